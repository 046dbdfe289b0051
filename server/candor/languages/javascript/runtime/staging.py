"""Write modules, and the data that they may read, into a guest's scratch folder."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from candor.languages.javascript.workspace.layout import Workspace, made_place, place
from candor.languages.javascript.workspace.modules import LINK, Modules
from candor.project.readable import is_code
from candor.sandbox.deno import FILES

GUEST = Path(__file__).with_name("guest")
_SUFFIXES = {"jsx": "jsx", "typescript": "mts", "tsx": "tsx"}
_MAY_READ = re.compile(r"\bfs\b|\bread(?:File|Text|dir|Dir)|__dirname|import\.meta")


class Stage:
    """Each module lies where it does in the project, so that paths relative to it hold."""

    def __init__(self, workspace: Workspace, scratch: Path) -> None:
        self._workspace, self._base = workspace, scratch / FILES
        self._runs, self._has_data = 0, False
        self._written: list[Path] = []

    def request(self, modules: Modules, may_require: bool) -> dict[str, Any]:
        """Every run gets new names, since Deno would not load a module twice."""
        workspace, base = self._workspace, self._base
        self._runs += 1
        for file in self._written:
            file.unlink()
        self._written = files = [
            made_place(base, module.path or base / "module").with_name(
                f".candor-{self._runs}-{number}.{_SUFFIXES[module.dialect]}"
            )
            for number, module in enumerate(modules.entries)
        ]
        for file, module in zip(files, modules.entries, strict=True):
            linked = LINK.sub(lambda found: json.dumps(files[int(found[1])].as_uri()), module.text)
            file.write_text(linked, "utf-8", "backslashreplace")
        for folder in workspace.package_folders if may_require and self._runs == 1 else ():
            with suppress(FileExistsError):
                made_place(base, folder).symlink_to(folder.resolve())
        request: dict[str, Any] = {
            "modules": [
                {"url": file.as_uri(), "name": module.path and module.path.name}
                | {"required": module.required, "isCommonJs": module.linkage.is_common_js}
                for file, module in zip(files, modules.entries, strict=True)
            ]
        }
        reads = any(map(_MAY_READ.search, modules.texts.values()))
        if reads and not self._has_data and workspace.root and workspace.root.is_dir():
            self._has_data = True
            workspace.copy(base, (path for path in workspace.files if not is_code(path)))
            absent = [*workspace.withheld, *filter(is_code, workspace.files)]
            (home := place(base, workspace.package or workspace.root)).mkdir(exist_ok=True)
            request |= {"home": str(home), "withheld": [str(place(base, p)) for p in absent]}
        return request
