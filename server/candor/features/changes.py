"""The functions that differ from a revision, or that rest on code or have a test that does."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from candor.core.errors import InputError
from candor.core.target import ABSENT, Target
from candor.core.text import with_lf
from candor.languages.choose import BY_SUFFIX, language_of
from candor.languages.javascript.workspace.references import JavaScriptReferences
from candor.languages.python.syntax.references import PythonReferences
from candor.languages.references import Dotted, References, dotted_names
from candor.project.files import SourceFile
from candor.project.git import repository_of
from candor.project.ignored import is_ignored, walk
from candor.project.revision import Revision

# A name in a file. Those of functions and classes' shells start with a sign, as no variable does.
Node = tuple[Path, Dotted]
Bindings = Mapping[str, Sequence[str]]

# Files and folders that are judged only where they are named.
PASSED_OVER = re.compile(
    r"\..*|build|dist|node_modules|site-packages|tests?|test_.*|__tests__|.*_test\.py|.*\.(?:test|spec|min|d)\.[cm]?[jt]sx?"
)
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_IMPLICIT = re.compile(r"__\w+__|constructor|setUp\w*|setup_\w+")


class Changes:
    """Found by name and import, so it may hold too much."""

    def __init__(self, revision: Revision, texts: Mapping[Path, str] = frozendict()) -> None:
        """The `texts` outrank the work tree."""
        self.revision, self.texts = revision, texts
        sources = [path for path in revision.blobs if path.suffix in BY_SUFFIX]
        known = {path: "" for path in sources if not os.path.lexists(path)}
        known |= {path: text.removeprefix(ABSENT) for path, text in texts.items()}
        self._python, self._script = PythonReferences(known), JavaScriptReferences(known)
        self._old_texts: dict[Path, str] = {}
        self._files: dict[Path, tuple[Bindings, Bindings]] = {}
        self._members: dict[tuple[Path, str], set[str]] = defaultdict(set)
        self._edges: dict[Node, set[Node]] = {}
        self._differing: dict[Path, bool] = {}

    def differs(self, path: Path) -> bool:
        """What the repository ignores, or leaves to another, has no history to differ from."""
        if path not in self._differing:
            root = self.revision.root
            if path in self.revision.blobs and path in self.texts:
                differs = self.before(path) != self.texts[path]
            elif path in self.revision.blobs:
                differs = not self.revision.is_same(path)
            else:
                is_there = (
                    self.texts[path] != ABSENT if path in self.texts else os.path.isfile(path)
                )
                differs = is_there and repository_of(path) == root
                differs = differs and not is_ignored(path, root)
            self._differing[path] = differs
        return self._differing[path]

    def before(self, path: Path) -> str:
        """Its text at the revision, or `ABSENT`."""
        if path not in self.revision.blobs:
            return ABSENT
        if path not in self._old_texts:
            data, encoding = self.revision.read(path), "utf-8"
            with suppress(SyntaxError):
                encoding = language_of(path).encoding_of(data)
            self._old_texts[path] = with_lf(data.decode(encoding, "replace"))
        return self._old_texts[path]

    def now(self, path: Path) -> str:
        """Or `ABSENT`. Raises `InputError` if it cannot be read."""
        if path in self.texts or not os.path.lexists(path):
            return self.texts.get(path, ABSENT)
        return SourceFile.read(path, language_of(path)).text

    @cached_property
    def changed_files(self) -> list[Path]:
        present = (path for path, _ in walk(self.revision.root, _is_own))
        known = {*present, *self.revision.blobs, *self.texts}
        sources = (path for path in known if path.suffix in BY_SUFFIX)
        return list(filter(self.differs, sources))

    def among(self, functions: Iterable[tuple[Path, Target]]) -> set[tuple[Path, Target]]:
        """Their paths are real ones."""
        nodes = {(path, target): (path, (_key(target.name),)) for path, target in functions}
        tests = list(self._tests())
        reached = closure([*nodes.values(), *tests], self.uses)
        users = defaultdict[Node, list[Node]](list)
        for node in reached:
            for used in self.uses(node):
                users[used].append(node)
        affected = set(closure(filter(self.is_changed, reached), users.__getitem__))
        tested = self._tested([test for test in tests if test in affected])
        return {
            (path, target)
            for (path, target), node in nodes.items()
            if node in affected or tested(path, target)
        }

    def _tests(self) -> Iterator[Node]:
        """The tests of changed files, and those under a changed file of fixtures or helpers."""
        root, changed = self.revision.root, self.changed_files
        files = {path for path in changed if _TEST_FILE.fullmatch(path.name)}
        folders = {p.parent for p in changed if p not in files and is_for_tests(p, root)}
        for path in self.revision.blobs if folders else ():
            if _TEST_FILE.fullmatch(path.name) and not folders.isdisjoint(path.parents):
                files.add(path)
        for path in files:
            names = self.names(path)[1]
            yield from ((path, (n,)) for n in names if re.match(r"=(?:\w+\.)*test", n))

    def _tested(self, tests: list[Node]) -> Callable[[Path, Target], bool]:
        """Whether they, or their fixtures and helpers, import a function and name it."""

        def is_theirs(node: Node) -> bool:
            return is_for_tests(node[0], self.revision.root)

        reached = closure(tests, self.uses)
        theirs = closure(tests, lambda node: filter(is_theirs, self.uses(node)))
        codes = (code for p, n in theirs if n for code in self.names(p)[1].get(n[0], ()))
        words = set(re.findall(r"\w+", " ".join(codes)))
        imported = {(path, name[0] if name else "") for path, name in reached}

        def is_tested(path: Path, target: Target) -> bool:
            top = target.name.partition(".")[0]
            spelled = top if _IMPLICIT.fullmatch(target.short_name) else target.short_name
            return spelled in words and not imported.isdisjoint([(path, top), (path, "")])

        return is_tested

    def is_changed(self, node: Node) -> bool:
        (path, name), (before, now) = node, self.names(node[0])
        if not name or not self.differs(path):
            return before != now
        # A name that the file does not bind may come from an import of everything.
        key = name[0] if name[0] in before or name[0] in now else "*"
        return before.get(key) != now.get(key)

    def uses(self, node: Node) -> set[Node]:
        if node not in self._edges:
            self._edges[node] = set(self._found_uses(*node))
        return self._edges[node]

    def _found_uses(self, path: Path, name: Dotted) -> Iterator[Node]:
        now, references = self.names(path)[1], self._references(path)
        if not name:
            yield from ((path, (key,)) for key in now)
            return
        head, is_function = name[0], name[0][0] in "=@"
        for code in () if is_function else now.get(head) or now.get("*", ()):
            for origin, there in references.origins(path, code, name):
                yield origin, () if there == ("*",) else there
        if head not in now and is_for_tests(path, root := self.revision.root):
            folders = (folder for folder in path.parents if folder.is_relative_to(root))
            yield from ((f / "conftest.py", name[:1]) for f in folders if not is_function)
        if len(name) > 1:
            yield from [(path, name[:1])] * any(not _is_import(code) for code in now.get(head, ()))
            return
        for code in (code for code in now.get(head, ()) if not _is_import(code)):
            for used in dotted_names(code):
                yield path, used
                if "import" in code or "require" in code:
                    yield from references.origins(path, code, used)
        owner = head[1:].rpartition(".")[0]
        if head[0] == "=" and owner:
            # The function around it, or its class and the members that it may call.
            yield path, (_key(owner) if _key(owner) in now else f"@{owner}",)
            words = set(re.findall(r"[\w$#]+", " ".join(now.get(head, ()))))
            for member in self._members[path, owner]:
                if member in words or _IMPLICIT.fullmatch(member):
                    yield path, (_key(f"{owner}.{member}"),)

    def free_names(self, path: Path, code: str) -> set[str]:
        return self._references(path).free_names(path, code)

    def _references(self, path: Path) -> References:
        return self._python if language_of(path).name == "Python" else self._script

    def names(self, path: Path) -> tuple[Bindings, Bindings]:
        """Its names at the revision, and now. A file that cannot be read has none."""
        if path not in self._files:
            before: Bindings = {}
            now: Bindings = {}
            with suppress(InputError, RecursionError):
                now = self._bindings(path, self.now(path))
            if not self.differs(path):
                before = now
            else:
                with suppress(InputError, RecursionError, LookupError):
                    before = self._bindings(path, self.before(path))
            self._files[path] = before, now
        return self._files[path]

    def _bindings(self, path: Path, text: str) -> Bindings:
        if text == ABSENT:
            return {}
        found = {n: list(codes) for n, codes in self._references(path).bindings(path, text).items()}
        methods = defaultdict[str, list[str]](list)
        for target in language_of(path).targets(text):
            found.setdefault(_key(target.name), []).append(target.span.of(text))
            owner = target.name.rpartition(".")[0]
            self._members[path, owner].add(target.short_name)
            methods[owner].append(target.span.of(text))
        for owner in filter(None, methods):
            top = owner.partition(".")[0]
            found[f"@{owner}"] = [_shell(code, methods[owner], top) for code in found.get(top, ())]
        return found


def _key(function: str) -> str:
    return f"={function}"


def _shell(code: str, methods: list[str], name: str) -> str:
    """A class without its methods, and without its name, which would lead to them all."""
    parts, done = [], 0
    for method in methods:
        if (start := code.find(method, done)) >= 0:
            parts.append(code[done:start].rstrip())
            done = start + len(method)
    return re.sub(rf"\b{re.escape(name)}\b", "_Self", "".join(parts) + code[done:].rstrip())


def _is_import(code: str) -> bool:
    return code.startswith(("import ", "from "))


def is_for_tests(path: Path, root: Path) -> bool:
    folders = path.parts[len(root.parts) : -1]
    is_named = path.name == "conftest.py" or _TEST_FILE.fullmatch(path.name)
    return path.suffix == ".py" and bool(is_named or {"test", "tests"}.intersection(folders))


def _is_own(entry: os.DirEntry[str]) -> bool:
    return entry.name != "node_modules" and not os.path.exists(f"{entry.path}/pyvenv.cfg")


def closure[Item: Hashable](
    starts: Iterable[Item], step: Callable[[Item], Iterable[Item]]
) -> list[Item]:
    """The nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for item in found:
        found += (more := [new for new in dict.fromkeys(step(item)) if new not in seen])
        seen.update(more)
    return found
