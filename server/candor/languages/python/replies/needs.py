"""Work out which imports and helpers a body needs, and where they can safely go."""

import ast
import builtins
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from candor.core.target import Candidate, Rejected
from candor.core.text import shorten, words_in
from candor.languages.fences import hidden_character
from candor.languages.python.replies.helpers import Helper, Helpers, changed_names
from candor.languages.python.replies.reading import Reply
from candor.languages.python.syntax.imports import (
    FileImports,
    is_standard,
    single_imports,
    starred_imports,
)
from candor.languages.python.syntax.known_names import KNOWN_IMPORTS
from candor.languages.python.syntax.outline import Definition, Outline, field, with_decorators
from candor.languages.python.syntax.snippets import (
    FUNCTIONS,
    bound_names,
    free_names,
    global_names,
    own_names,
    parse_expression,
    try_parse,
    used_names,
)

# The import statements that a reply has for each name.
Offered = dict[str, list[str]]


class _UnsavableError(Exception):
    """A statement of the reply cannot be kept."""


class Scope:
    """The names that a function can already see."""

    def __init__(self, outline: Outline, earlier: list[Outline], definition: Definition) -> None:
        self._outline, self._definition = outline, definition
        self._files = [*earlier, outline]
        self.names = {name for file in self._files for s in file.statements for name in s.names}
        start = definition.target.span.start
        later = {name for s in outline.statements if s.span.end > start for name in s.names}
        sooner = {name for s in outline.statements if s.span.end <= start for name in s.names}
        self._defined_later = later - sooner
        self._local: set[str] = set()
        for node in (*definition.ancestors, definition.node):
            if node.type == "function_definition":
                for parameter in field(node, "parameters").named_children:
                    spelled = outline.source_of(parameter).replace("=", ":").partition(":")[0]
                    self._local |= words_in(spelled)
                if node != definition.node:
                    self._local.update(outline.bound_names(field(node, "body")))

    @cached_property
    def _imports(self) -> FileImports:
        return FileImports(self._files, self._definition.target.span.start)

    @cached_property
    def _has_star_import(self) -> bool:
        return any(text.endswith("*") for text in self._imports.ready | self._imports.late)

    @cached_property
    def visible(self) -> frozenset[str] | None:
        """None if an import of everything hides them."""
        return None if self._has_star_import else frozenset(self.names | self._local)

    def knows(self, name: str) -> bool:
        """Whether an example or a contract may use it."""
        is_standard = name in KNOWN_IMPORTS or hasattr(builtins, name)
        return is_standard or name in self.names or self._has_star_import

    @cached_property
    def signature_imports(self) -> tuple[str, ...]:
        """For names such as `Optional` that the signature uses and the file forgot."""
        target = self._definition.target
        tree = try_parse(target.signature.of(self._outline.text) + " pass")
        missing = used_names(tree) - self.names - self._local if tree else set()
        known = [] if self._has_star_import else sorted(missing & KNOWN_IMPORTS.keys())
        return tuple(KNOWN_IMPORTS[name] for name in known)

    def complete(self, reply: Reply) -> Candidate | Rejected:
        try:
            self._check_surroundings(reply)
            candidate = self._complete(reply)
        except _UnsavableError as error:
            return Rejected(str(error))
        return hidden_character("".join([candidate.body, *candidate.helpers])) or candidate

    def still_missing(self, candidate: Candidate) -> Candidate:
        """The file may have gained some of its imports and helpers since it was drawn."""
        imports = tuple(line for line in candidate.imports if line not in self._imports.ready)
        helpers = list(map(Helper, candidate.helpers))
        gained = self.names & {name for helper in helpers for name in helper.binds}
        missing = (h.text for h in helpers if gained.isdisjoint(h.binds | h.changes))
        return Candidate(candidate.body, imports, tuple(missing))

    def imports_for(
        self, needed: set[str], offered: Mapping[str, Sequence[str]]
    ) -> tuple[tuple[str, ...], list[str]]:
        """Imports for the top of the file, and imports that could change or break it there."""
        top, inside, own = set(self.signature_imports), [], self._imports
        for name in sorted(needed - self._local):
            unreliable, is_taken = own.unreliable(name), self._is_taken(name)
            known = [KNOWN_IMPORTS[name]] if name in KNOWN_IMPORTS and not is_taken else []
            for text in offered.get(name) or unreliable or known:
                if text in own.ready:
                    continue
                is_only_late = text in own.late and text in unreliable and is_standard(text)
                # Any other module may be the project's, and import this file.
                if is_only_late or (is_standard(text) and not is_taken):
                    top.add(text)
                else:
                    inside.append(text)
        return tuple(sorted(top, key=lambda text: (text.startswith("from"), text))), inside

    def _is_taken(self, name: str) -> bool:
        maybe_starred = self._has_star_import and name in self._outline.text
        return name in self.names or name in vars(builtins) or maybe_starred

    def _check_surroundings(self, reply: Reply) -> None:
        """Only the body is the reply's: the decorators and the class stay the user's."""
        outline, name = self._outline, self._definition.target.short_name
        parts = with_decorators(self._definition.node).named_children
        own = {_unqualified(outline.source_of(p)[1:]) for p in parts if p.type == "decorator"}
        for decorator in reply.decorators:
            if _unqualified(decorator) not in own:
                raise _UnsavableError(
                    f"adds @{shorten(decorator, 60)} to {name}; decorate a helper instead"
                )
        ancestors = self._definition.ancestors
        receivers = {"self", "cls", *map(outline.name_of, ancestors)} if ancestors else set()
        defined = reply.members.union(*(Helper(text).binds for text in reply.others))
        for node in ast.walk(ast.parse(reply.body)):
            is_member = isinstance(node, ast.Attribute) and ast.unparse(node.value) in receivers
            member = getattr(node, "attr", "") if is_member else ""
            if member in defined and member not in words_in(outline.text):
                raise _UnsavableError(f"adds {member} to the class; define it inside {name}")

    def _complete(self, reply: Reply) -> Candidate:
        body, hoisted = self._hoisted(reply.body)
        statements = list(map(Helper, reply.others))
        offered = self._offered(statements) | hoisted
        function = self._definition.target.name.partition(".")[0]
        new = (s for s in statements if not any(single_imports(s.node)) and not self._has(s))
        helpers, tree = Helpers(new, function), ast.parse(body)
        needed = free_names(tree) - self._local
        kept = helpers.needed_for(needed)
        defined = {name for helper in kept for name in helper.binds}
        used_by_helpers = {name for helper in kept for name in helper.uses} - defined
        needed |= used_by_helpers
        setup = set(statements[: reply.above])
        for helper in helpers.all:
            reached = (offered.keys() | self.names) - {function} if helper in setup else set()
            is_call = isinstance(helper.node, ast.Expr) and function in helpers.reach(helper.runs)
            changed = helper.changes & (needed | reached) - vars(builtins).keys()
            rebinds = function in helper.binds and not isinstance(helper.node, ast.ClassDef)
            if helper not in kept and (rebinds or (changed and not is_call)):
                line = shorten(helper.text.partition("\n")[0], 60)
                raise _UnsavableError(f"runs `{line}` outside the function")
        top, inside = self.imports_for(needed - defined, offered)
        imported_inside = own_names(ast.parse("\n".join(inside)))
        # Helpers go above the function, where a later name would not exist yet.
        run_at_once = helpers.reach({name for helper in kept for name in helper.runs})
        texts = [helper.text for helper in kept]
        if (
            any(map(self._is_taken, defined))
            or used_by_helpers & imported_inside
            or run_at_once & self._defined_later
        ):
            self._check_nesting(kept, tree)
            body, texts = "\n".join([*(f"{text}\n" for text in texts), body]), []
        return Candidate("\n".join([*inside, body]), top, tuple(texts))

    def _offered(self, statements: list[Helper]) -> Offered:
        offered: Offered = {}
        for name, text in (pair for s in statements for pair in single_imports(s.node)):
            pairs = [(name, text)] if name != "*" or text in self._imports.ready else None
            if (pairs := pairs or starred_imports(text)) is None:
                raise _UnsavableError(f"has `{shorten(text)}`; import each name instead")
            for bound, one in pairs:
                _offer(offered, bound, one)
        return offered

    def _has(self, helper: Helper) -> bool:
        """Whether it only repeats the file, as a reply often does."""
        if not helper.binds:
            return ast.dump(helper.node) in self._actions
        if helper.binds.isdisjoint(self.names):
            return False
        stubs = {target.name for target in self._outline.targets if target.state == "stub"}
        if isinstance(helper.node, FUNCTIONS) and helper.node.name in stubs:
            return True
        return any(_repeats(helper.node, own) for own in self._parsed(helper.binds.issubset))

    @cached_property
    def _actions(self) -> set[str]:
        """The file's statements that bind no name."""
        return set(map(ast.dump, self._parsed(lambda names: not names)))

    def _parsed(self, has_names: Callable[[tuple[str, ...]], bool]) -> list[ast.stmt]:
        texts = (s.span.of(f.text) for f in self._files for s in f.statements if has_names(s.names))
        return [node for tree in map(try_parse, texts) if tree for node in tree.body]

    def _check_nesting(self, helpers: list[Helper], body: ast.Module) -> None:
        """Inside the body, they must mean what they meant above it."""
        local = self._local | (own_names(body) - global_names(body))
        callers = [body, *(h.tree for h in helpers if isinstance(h.node, FUNCTIONS))]
        changed = {name for tree in callers for name in (*global_names(tree), *changed_names(tree))}
        for helper in helpers:
            is_class = isinstance(helper.node, ast.ClassDef)
            clashes = (helper.binds | helper.uses) & local
            clashes |= helper.binds & self.names if is_class else set()
            clashes |= set() if helper.is_plain_function else helper.binds & changed
            if clashes:
                raise _UnsavableError(
                    f"has its own {min(clashes)}, which fits neither above the function nor "
                    "inside it; use the file's names, or new ones"
                )

    def _hoisted(self, body: str) -> tuple[str, Offered]:
        """Leading standard-library imports move out; others may be there to break a cycle."""
        lines, offered = body.split("\n"), Offered()
        statements = ast.parse(body).body
        for at, node in enumerate(statements[:-1], 1):
            found, rest = list(single_imports(node)), ast.Module(statements[at:], [])
            names = {name for name, _ in found}
            is_movable = names <= used_names(rest) - self._local - bound_names(rest)
            standard = all(is_standard(text) for _, text in found)
            if not (found and standard and is_movable) or statements[at].lineno == node.end_lineno:
                break
            for name, text in found:
                _offer(offered, name, text)
            for row in range(node.lineno - 1, node.end_lineno or 0):
                lines[row] = "\0"
        return "\n".join(line for line in lines if line != "\0").strip("\n"), offered


def _offer(offered: Offered, name: str, statement: str) -> None:
    """A later import replaces an earlier one, but `import a.b` and `import a.c` add up."""
    both = [*offered.get(name, ()), statement]
    adds_up = all(text.startswith("import ") and " as " not in text for text in both)
    offered[name] = list(dict.fromkeys(both)) if adds_up else [statement]


def _unqualified(decorator: str) -> str:
    node = parse_expression(decorator)
    name, opening, arguments = (ast.unparse(node) if node else decorator).partition("(")
    return name.rpartition(".")[2] + opening + arguments


def _repeats(copy: ast.stmt, own: ast.stmt) -> bool:
    """Apart from docstrings and hints, and from what the copy leaves out."""
    if isinstance(copy, ast.ClassDef) and isinstance(own, ast.ClassDef):
        return all(any(_repeats(part, o) for o in own.body) for part in _code_of(copy.body))
    if isinstance(copy, FUNCTIONS) and isinstance(own, FUNCTIONS) and copy.name == own.name:
        return not _code_of(copy.body) or _essence(copy) == _essence(own)
    if isinstance(copy, ast.Assign | ast.AnnAssign) and isinstance(own, ast.Assign | ast.AnnAssign):
        is_elided = isinstance(copy.value, ast.Constant) and copy.value.value is ...
        values = [node.value and ast.dump(node.value) for node in (copy, own)]
        if names := bound_names(copy):
            return names == bound_names(own) and (is_elided or values[0] == values[1])
    return ast.dump(copy) == ast.dump(own)


def _essence(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    parts = [*function.decorator_list, *function.args.defaults, *_code_of(function.body)]
    parameters = (node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg))
    return [*parameters, *map(ast.dump, parts)]


def _code_of(body: list[ast.stmt]) -> list[ast.stmt]:
    return [
        node
        for node in body
        if not isinstance(node, ast.Pass)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
