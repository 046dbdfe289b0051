"""HTTP to the server: bounded reads, waits while it is busy, and a limit on its silence."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import httpx2
from pydantic import BaseModel, ValidationError

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.models.remote.endpoint import Endpoint
from candor.models.remote.refusal import (
    CHECK_ADDRESS,
    CHECK_SERVER,
    RefusalError,
    decoded,
    is_error,
)
from candor.models.remote.wire import Chunk, ListedModel, Listing

_CONNECT_SECONDS = 10
_BACKOFF_SECONDS = (1, 2, 4, 8, 16)
_LONGEST_WAIT_SECONDS = 60
_LONGEST_PAGE = 1000
_LARGEST_BODY_BYTES = 16 * 2**20


# Below this level they log response headers, where a server may echo the key.
for _library in ("httpx2", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.WARNING)


class Connection:
    def __init__(
        self,
        endpoint: Endpoint,
        http: httpx2.AsyncClient,
        monitor: ProgressMonitor,
        silence: asyncio.Timeout,
        patience: float,
    ) -> None:
        self.endpoint = endpoint
        self.monitor = monitor
        self._http = http
        self._silence = silence
        self._patience = patience

    def note_progress(self, resuming_in: float = 0) -> None:
        """One clock serves all requests, since a queued one is silent while others are served."""
        if not self._silence.expired():
            now = asyncio.get_running_loop().time()
            resumed = now + resuming_in + self._patience
            self._silence.reschedule(max(resumed, self._silence.when() or 0))

    async def models(self) -> list[ListedModel]:
        url = self.endpoint.url("models")
        try:
            return await self._list(url, self.endpoint.headers)
        except RefusalError as refusal:
            if not (self.endpoint.headers and refusal.may_want_anthropic_headers):
                raise
        # Anthropic's listing belongs to its own protocol, and comes twenty to a page.
        every = str(httpx2.URL(url).copy_add_param("limit", _LONGEST_PAGE))
        return await self._list(every, self.endpoint.anthropic_headers)

    async def ask_ollama[Shape: BaseModel](self, path: str, shape: type[Shape]) -> Shape | None:
        """None from any other server, whatever it makes of the path."""
        url = self.endpoint.ollama_url(path)
        with suppress(RefusalError, ModelError, httpx2.HTTPError):
            async with self._http.stream("GET", url, headers=self.endpoint.headers) as response:
                if response.is_success:
                    return self._parse(shape, await self._read(response))
        return None

    async def chat(self, body: Mapping[str, object]) -> AsyncGenerator[Chunk]:
        url = self.endpoint.url("chat/completions")
        async with self._request("POST", url, self.endpoint.headers, body) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                yield self._parse(Chunk, await self._read(response))
                return
            async for event in httpx2.EventSource(response):
                if event.data == "[DONE]":
                    return
                if event.event == "error":
                    raise RefusalError(200, decoded(event.data), {})
                if event.data:
                    yield self._parse(Chunk, event.data)

    async def _list(self, url: str, headers: Mapping[str, str]) -> list[ListedModel]:
        async with self._request("GET", url, headers) as response:
            return self._parse(Listing, await self._read(response)).data or []

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: Mapping[str, object] | None = None,
    ) -> AsyncIterator[httpx2.Response]:
        # Escaped to ASCII, since an editor's buffer may hold a lone surrogate.
        content = json.dumps(body) if body else None
        for backoff in (*_BACKOFF_SECONDS, None):
            async with self._http.stream(method, url, headers=headers, content=content) as response:
                if response.is_success:
                    yield response
                    return
                said = decoded(await self._read(response))
            refusal = RefusalError(response.status_code, said, response.headers)
            if backoff is None or not refusal.is_temporary:
                raise refusal
            wait = backoff if refusal.retry_after is None else refusal.retry_after
            if wait > _LONGEST_WAIT_SECONDS:
                raise refusal
            self.monitor.report(f"The server is busy; trying again in {wait:.0f} s")
            self.note_progress(resuming_in=wait)
            await asyncio.sleep(wait)

    async def _read(self, response: httpx2.Response) -> str:
        body = bytearray()
        async for part in response.aiter_bytes():
            body += part
            if len(body) > _LARGEST_BODY_BYTES:
                raise ModelError(f"{self.endpoint.base} sent too large an answer. {CHECK_ADDRESS}")
        return body.decode(errors="replace")

    def _parse[Shape: BaseModel](self, shape: type[Shape], text: str) -> Shape:
        value = decoded(text)
        if is_error(value):
            raise RefusalError(200, value, {})
        try:
            return shape.model_validate(value)
        except ValidationError:
            raise ModelError(
                f"{self.endpoint.base} does not answer in OpenAI's protocol: "
                f"{self.endpoint.quote(text)}. {CHECK_ADDRESS}"
            ) from None


@asynccontextmanager
async def connect(
    endpoint: Endpoint, monitor: ProgressMonitor, patience: float
) -> AsyncIterator[Connection]:
    """Leaving closes every socket. Failures leave as `ModelError`, their causes cut off."""
    try:
        async with _client(endpoint) as http, asyncio.timeout(patience) as silence:
            yield Connection(endpoint, http, monitor, silence, patience)
    except RefusalError as refusal:
        raise refusal.explained(endpoint) from None
    except TimeoutError:
        raise ModelError(
            f"{endpoint.base} sent nothing for {patience:g} seconds. Check that the server is not "
            "stuck, or choose a smaller model."
        ) from None
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        raise ModelError(
            f"Cannot reach {endpoint.base}: {_reason(endpoint, error)}. Start the server, or "
            "correct the setting endpoint."
        ) from None
    except httpx2.InvalidURL:
        raise ModelError(f"{endpoint.base!r} is not a valid address. {CHECK_ADDRESS}") from None
    except (httpx2.HTTPError, OSError) as error:
        raise ModelError(
            f"The answer from {endpoint.base} broke off: {_reason(endpoint, error)}. {CHECK_SERVER}"
        ) from None


def _client(endpoint: Endpoint) -> httpx2.AsyncClient:
    try:
        return httpx2.AsyncClient(
            headers={"Content-Type": "application/json"},
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            # A client that is given its transport ignores the proxy variables.
            transport=httpx2.AsyncHTTPTransport() if endpoint.is_local else None,
        )
    except ImportError, ValueError, OSError, httpx2.InvalidURL:
        raise ModelError(
            "The proxy or certificate settings cannot be used. Check HTTP_PROXY, HTTPS_PROXY, "
            "ALL_PROXY and SSL_CERT_FILE; a SOCKS proxy needs the package socksio."
        ) from None


def _reason(endpoint: Endpoint, error: Exception) -> str:
    return endpoint.quote(str(error)) or type(error).__name__
