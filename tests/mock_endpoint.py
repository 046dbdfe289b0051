"""An OpenAI-compatible server on loopback.

    with MockEndpoint(lambda message: "def f(): ...") as server:
        settings = Settings(endpoint=server.url)
        ...
        assert "secret" not in "".join(server.messages)

The function is called once for each choice, one call at a time. If it returns `ENDLESS` or
`SILENT`, the request stays open: wait on `server.streaming`, then on `server.wait_until_idle()`.
"""

import json
import random
import re
import select
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, zip_longest
from typing import Any, Self

from candor.core.sampling import Batch, Branch, Kind
from candor.models.remote.variety import PROBE

ENDLESS = "<tokens until the client leaves>"
SILENT = "<not a byte until the client leaves>"
WAIT_SECONDS = 20

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    body: Json

    @property
    def message(self) -> str:
        return self.body["messages"][-1]["content"]


@dataclass(frozen=True)
class Answer:
    """A whole body: JSON, or bytes as they are."""

    body: Json | list[Json] | bytes
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


# A stream holds events, raw bytes, and numbers of seconds to pause.
Stream = Iterable[Json | bytes | float]


def error(status: int, message: str, headers: Mapping[str, str] | None = None, **more) -> Answer:
    return Answer({"error": {"message": message, **more}}, status, headers or {})


def delta(text: str | None = None, index: int = 0, finish: str | None = None, **more) -> Json:
    choice = {"index": index, "delta": {"content": text}, "finish_reason": finish, **more}
    return {"object": "chat.completion.chunk", "choices": [choice]}


def usage(completion_tokens: int, prompt_tokens: int = 10, **more) -> Json:
    counts = {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    return {"choices": [], "usage": {**counts, "total_tokens": sum(counts.values()), **more}}


def chosen(token: str, logprob: float, alternatives: Iterable[float] = ()) -> Json:
    listed = [{"token": "?", "logprob": other} for other in alternatives]
    return {"token": token, "logprob": logprob, "top_logprobs": listed}


def endless(index: int = 0) -> Iterator[Json | float]:
    """Never the same twice, since a loop would be stopped."""
    while True:
        yield delta(random.choice("abcdefghijklmnopqrstuvwxyz"), index)
        yield 0.02


def branch(kind: Kind = "code", count: int = 1, chat: str = "", max_tokens: int = 64) -> Branch:
    return Branch(kind, count, max_tokens, 0.8, prefill="", find_end=len, chat=chat or kind)


def batch(*branches: Branch, seed: int = 0, round: int = 0) -> Batch:
    return Batch("f", round, seed, message="", opening="", branches=branches or (branch(),))


class MockEndpoint:
    """`respond` sees each chat request first, and may answer it in place of `reply`.

    `route` sees every request before that, whatever its path.
    """

    def __init__(
        self,
        reply: Callable[[str], str] = lambda _: "pass",
        *,
        respond: Callable[[Request], Answer | Stream | None] = lambda _: None,
        route: Callable[[Request], Answer | Stream | None] = lambda _: None,
        models: Sequence[str] | Answer = ("mock-model",),
        takes_n: bool = True,
        logprobs: bool = True,
        samples: bool = True,
    ) -> None:
        # Chat requests. Candor's checks that the server samples are kept apart, in `probes`.
        self.requests: list[Request] = []
        self.probes: list[Request] = []
        self.listings: list[Request] = []
        self.streaming = threading.Event()
        self.most_at_once = 0
        self._reply, self._respond, self._models = reply, respond, models
        self._route = route
        self._takes_n, self._logprobs, self._samples = takes_n, logprobs, samples
        self._open = 0
        self._changed = threading.Condition()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def messages(self) -> list[str]:
        return [request.message for request in self.requests]

    def wait_until_idle(self) -> bool:
        """True once no answer is under way: for an endless one, once the client has left."""
        with self._changed:
            return self._changed.wait_for(lambda: self._open == 0, WAIT_SECONDS)

    def count_open(self, change: int) -> None:
        with self._changed:
            self._open += change
            self.most_at_once = max(self.most_at_once, self._open)
            self._changed.notify_all()

    def answer(self, request: Request) -> Answer | Stream:
        if (routed := self._route(request)) is not None:
            return routed
        path = request.path.partition("?")[0]
        if path.endswith("/v1/models"):
            self.listings.append(request)
            if isinstance(self._models, Answer):
                return self._models
            return Answer({"object": "list", "data": [{"id": name} for name in self._models]})
        if not path.endswith("/v1/chat/completions"):
            return error(404, "Not found")
        (self.probes if request.message == PROBE else self.requests).append(request)
        answer = self._respond(request)
        return self._complete(request) if answer is None else answer

    def _complete(self, request: Request) -> Stream:
        count = request.body.get("n", 1) if self._takes_n else 1
        with self._changed:
            texts = [self._text(request) for _ in range(count)]
        if SILENT in texts:
            return [3600.0]
        rows = [self._row(request, index, text) for index, text in enumerate(texts)]
        interleaved = (part for parts in zip_longest(*rows) for part in parts if part is not None)
        return chain(interleaved, [b"data: [DONE]\n\n"])

    def _text(self, request: Request) -> str:
        if request.message == PROBE and self._samples:
            return str(random.random())
        return self._reply(request.message)

    def _row(self, request: Request, index: int, text: str) -> Iterator[Json | float]:
        if text == ENDLESS:
            yield from endless(index)
        for token in re.findall(r"\s*\S+|\s+", text):
            wanted = self._logprobs and request.body.get("logprobs")
            logprobs = {"content": [chosen(token, -0.05, [-0.05, -3.0])]} if wanted else None
            yield delta(token, index, logprobs=logprobs)
        yield delta(None, index, "stop")


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, endpoint: MockEndpoint) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = endpoint


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        endpoint = self.server.endpoint
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        endpoint.count_open(+1)
        try:
            answer = endpoint.answer(Request(self.path, headers, json.loads(body or "{}")))
            with suppress(ConnectionError):
                if isinstance(answer, Answer):
                    self._send_whole(answer)
                else:
                    endpoint.streaming.set()
                    self._send_stream(answer)
        finally:
            endpoint.count_open(-1)

    def do_GET(self) -> None:
        self.do_POST()

    def log_message(self, *_: object) -> None:
        pass

    def _send_whole(self, answer: Answer) -> None:
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self._begin(answer.status, {"Content-Type": "application/json", **answer.headers})
        self.wfile.write(body)

    def _send_stream(self, stream: Stream) -> None:
        begun = False
        for part in stream:
            if isinstance(part, float):
                # The client has nothing more to send, so a readable socket is a closed one.
                if select.select([self.connection], [], [], part)[0]:
                    return
                continue
            if not begun:
                self._begin(200, {"Content-Type": "text/event-stream"})
                begun = True
            event = part if isinstance(part, bytes) else f"data: {json.dumps(part)}\n\n".encode()
            self.wfile.write(event)

    def _begin(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
