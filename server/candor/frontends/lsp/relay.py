"""Carries prompts to the editor's own model, and its replies back."""

import asyncio
from collections.abc import Callable
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from candor.models.base import RelayError

# The first request waits for the user's consent, and some models reason unseen.
_PATIENCE_SECONDS = 300


class EditorRelay:
    def __init__(self, server: LanguageServer) -> None:
        """Made on the server's event loop, from which alone the editor may be written to."""
        self._server, self._loop = server, asyncio.get_running_loop()
        # For each reply under way, its pieces and then None.
        self._pieces: dict[str, asyncio.Queue[str | None]] = {}

    def heard(self, reply: str, text: str) -> None:
        if pieces := self._pieces.get(reply):
            pieces.put_nowait(text)

    async def ask(
        self, model: str, prompt: str, temperature: float | None, take: Callable[[str], bool]
    ) -> None:
        params = {"model": model, "prompt": prompt, "temperature": temperature}
        asking = asyncio.run_coroutine_threadsafe(self._ask(params, take), self._loop)
        await asyncio.wrap_future(asking)

    async def _ask(
        self, params: dict[str, str | float | None], take: Callable[[str], bool]
    ) -> None:
        protocol, reply = self._server.protocol, str(uuid4())
        pieces = self._pieces[reply] = asyncio.Queue()
        request = protocol.send_request("candor/askModel", params | {"reply": reply}, msg_id=reply)
        request.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while (text := await asyncio.wait_for(pieces.get(), _PATIENCE_SECONDS)) is not None:
                if not take(text):
                    return
            if fault := request.result():
                raise RelayError(fault.code, fault.message)
        except TimeoutError:
            raise RelayError("", f"it sent nothing for {_PATIENCE_SECONDS} seconds") from None
        except JsonRpcException as error:
            raise RelayError("", error.message) from error
        finally:
            del self._pieces[reply]
            if request.cancel():
                protocol.notify(types.CANCEL_REQUEST, types.CancelParams(reply))
