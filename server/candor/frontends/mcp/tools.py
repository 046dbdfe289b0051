"""The four tools. Their docstrings and signatures are what an agent reads."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from candor.core.errors import InputError
from candor.core.progress import ProgressMonitor
from candor.core.report import Report
from candor.core.settings import Settings, load_settings
from candor.core.target import Source
from candor.features.check.batch import check_all
from candor.features.check.selection import Review, choose_functions, source_files
from candor.features.check.suites import Suites
from candor.features.diff.review import diff
from candor.features.request import Request
from candor.features.suggest.targets import MOST_CANDIDATES, choose_targets
from candor.features.suggest.workflow import suggest
from candor.frontends.mcp.calls import Calls
from candor.frontends.mcp.folder import Folder
from candor.frontends.mcp.results import Json, comparison, judgement, listing, suggestion
from candor.languages.choose import language_of
from candor.models.base import Model
from candor.models.local import cached_model
from candor.models.replay import ReplayModel
from candor.project.files import SourceFile

File = Annotated[str, Field(description="A Python, JavaScript or TypeScript file")]
Name = Annotated[str, Field(description="f, Class.method or outer.inner")]
Paths = Annotated[list[str], Field(min_length=1, description="Files and folders")]


class Tools:
    def __init__(self, flags: Mapping[str, object], folder: Folder, calls: Calls) -> None:
        self._flags, self._folder, self._calls = flags, folder, calls

    async def check(self, context: Context, paths: Paths) -> Json:
        """Run each documented function against its own examples, contracts and tests.

        `refuted` comes with the `input` that shows it, and `suspect` with one on which
        independent implementations disagree with it. `unverified` is no pass.
        """
        places, notes = list(map(self._folder.path, paths)), list[str]()
        settings = self._settings(Path("_"))

        def work(_model: Model, monitor: ProgressMonitor) -> Json:
            rows: list[Json] = []
            files, blame = source_files(places, notes.append), Suites(settings, notes.append).blame
            functions = choose_functions(files, notes.append, is_blamed=blame)
            own = {path: asdict(self._settings(path)) for path in dict(functions)}
            items = [(Review(f.source, f.target, (), own[path]), f) for path, f in functions]
            # In one process, since others would not be confined to the folder.
            findings = check_all(items, settings, monitor.muted(), jobs=1)
            for (finding, _), (path, function) in zip(findings, functions, strict=True):
                line = function.source.text.count("\n", 0, function.target.name_span.start) + 1
                rows.append(finding.as_json() | {"file": str(path), "line": line})
                monitor.report(f"running: {len(rows)} of {len(functions)} done")
            return listing(rows, Counter(row["verdict"] for row in rows), notes)

        return await self._calls.run(context, settings, work)

    async def diff(
        self,
        context: Context,
        revision: Annotated[str, Field(description="The git revision to compare with")] = "HEAD",
        paths: Paths = ["."],  # noqa: B006
        staged: Annotated[bool, Field(description="Take the index, not the work tree")] = False,
    ) -> Json:
        """Find out whether edits changed what any function does, by running both versions.

        `changed` comes with an `input`, the results `before` and `after`, and the `callers` that
        it reaches. `unverified` is no pass. It needs no docstrings, types or tests.
        """
        places, settings = list(map(self._folder.in_repository, paths)), self._settings(Path("_"))

        def work(_: Model, monitor: ProgressMonitor) -> Json:
            notes: list[str] = []
            found = diff(places, revision, staged, settings, monitor, skip=notes.append)
            return comparison(list(found), notes)

        return await self._calls.run(context, settings, work)

    async def judge(
        self,
        context: Context,
        file: File,
        function: Name,
        candidates: Annotated[
            list[str],
            Field(
                min_length=1,
                max_length=MOST_CANDIDATES,
                description="Whole definitions, each with any imports and helpers",
            ),
        ],
    ) -> Json:
        """Try your own definitions of a function, which may be a stub, before you save one.

        For each, in order: whether it `passed` the function's examples, contracts and tests, and
        if not, the failing `call`. A `question` is a call on which they differ: ask the user.
        """
        return judgement(await self._report(context, file, function, candidates))

    async def suggest(self, context: Context, file: File, function: Name) -> Json:
        """Have Candor's own model write a function from its signature and docstring.

        There is `code` only if the verdict is `suggest`; saving it is up to you. A `question` is
        for the user. It can take a minute.
        """
        return suggestion(await self._report(context, file, function, []))

    async def _report(self, context: Context, file: str, name: str, given: list[str]) -> Report:
        path = self._folder.path(file)
        settings = self._settings(path)
        if settings.model == "none" and not given:
            raise InputError(
                "This server has no model, and downloads none. Write candidates and call judge, "
                "or have the user start it with --endpoint, or with a --model that is on disk."
            )

        def work(model: Model, monitor: ProgressMonitor) -> Report:
            language = language_of(path)
            text = SourceFile.read(path, language).text
            (target,) = choose_targets(language, text, name, force=True)
            function = language.open(Source(text, path.resolve()), target)
            request = Request(function, settings, "given" if given else "write")
            return suggest(request, ReplayModel.of_code(given, model) if given else model, monitor)

        return await self._calls.run(context, settings, work)

    def _settings(self, file: Path) -> Settings:
        """No agent's call starts a download of gigabytes."""
        settings = load_settings(self._flags, file)
        has_model = settings.is_remote or (settings.model != "none" and cached_model(settings))
        return settings if has_model else replace(settings, model="none")
