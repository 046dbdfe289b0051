"""Serve the tools on stdio. The library keeps all other output off it."""

import os
import signal
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing
from functools import partial, wraps

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from candor import __version__
from candor.core.errors import CandorError
from candor.core.settings import load_settings
from candor.frontends.mcp.calls import Calls
from candor.frontends.mcp.folder import Folder
from candor.frontends.mcp.results import Json
from candor.frontends.mcp.tools import Tools

_INSTRUCTIONS = (
    "Candor runs Python, JavaScript and TypeScript functions in a sandbox, and reports concrete "
    "inputs. After you edit code, call diff. It reads saved files under {}, and writes none."
)


def serve(flags: Mapping[str, object]) -> int:
    folder, settings = Folder(), load_settings(flags)
    server = MCPServer(
        "candor",
        instructions=_INSTRUCTIONS.format(folder.root),
        version=__version__,
        log_level=None,
    )
    hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    with closing(Calls()) as calls:
        tools = Tools(flags, folder, calls)
        for tool in (tools.check, tools.diff, tools.judge, tools.suggest):
            server.add_tool(_explained(tool), annotations=hints)
        folder.confine(settings)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, partial(_leave, calls))
        server.run()
    return 0


def _leave(calls: Calls, *_: object) -> None:
    """The library would wait for a thread that is blocked on stdin."""
    calls.close()
    os._exit(130)


def _explained(tool: Callable[..., Awaitable[Json]]) -> Callable[..., Awaitable[Json]]:
    """The library passes on the words of no other error than its own."""

    @wraps(tool)
    async def run(**arguments: object) -> Json:
        try:
            return await tool(**arguments)
        except CandorError as error:
            raise ToolError(str(error)) from error

    return run
