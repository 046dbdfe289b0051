"""A small LSP client that keeps its own buffers, as an editor does."""

import itertools
import json
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress

WORKSPACE = {
    "applyEdit": True,
    "workspaceEdit": {"documentChanges": True},
    "codeLens": {"refreshSupport": True},
}
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
INVOKED, AUTOMATIC = 1, 2


class Editor:
    def __init__(
        self,
        command=None,
        encoding="utf-16",
        process_id=None,
        asks_for_settings=False,
        watches=None,
        **options,
    ):
        self.process = subprocess.Popen(
            command or [sys.executable, "-m", "candor", "serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.texts, self.versions, self.diagnostics = {}, {}, {}
        # An answer may be a function of the parameters and of an event that cancelling sets.
        self.heard, self.answers, self._working = [], {}, {}
        self._codec, self._width = CODECS[encoding]
        self._ids, self._pending, self.lock = itertools.count(1), {}, threading.RLock()
        threading.Thread(target=self._listen, daemon=True).start()
        params = {
            "processId": process_id or os.getpid(),
            "capabilities": {
                "general": {"positionEncodings": [encoding]},
                "window": {"workDoneProgress": True},
                "workspace": WORKSPACE
                | {
                    "configuration": asks_for_settings,
                    "didChangeWatchedFiles": {"dynamicRegistration": bool(watches)},
                },
            },
            "workspaceFolders": watches and [{"uri": watches.as_uri(), "name": "project"}],
            "initializationOptions": {"interpreter": sys.executable, **options},
        }
        self.capabilities = self.request("initialize", params)["capabilities"]
        self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait(30)

    def _send(self, **message):
        data = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self.lock:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))
            self.process.stdin.flush()

    def _listen(self):
        length = 0
        for line in self.process.stdout:
            if line.lower().startswith(b"content-length"):
                length = int(line.partition(b":")[2])
            elif not line.strip():
                try:
                    self._handle(json.loads(self.process.stdout.read(length)))
                except ValueError, BrokenPipeError:
                    return

    def _handle(self, message):
        method, params = message.get("method"), message.get("params")
        if method is None:
            self._pending.pop(message["id"]).set_result(message)
            return
        result = self.answers.get(method)
        if method == "$/cancelRequest" and params["id"] in self._working:
            self._working[params["id"]].set()
        if method == "textDocument/publishDiagnostics":
            self.diagnostics[params["uri"]] = params["diagnostics"]
        elif method == "workspace/applyEdit":
            result = {"applied": self.apply(params["edit"])}
        self.heard.append((method, params))
        if callable(result):
            cancelled = self._working[message["id"]] = threading.Event()
            work = [message["id"], result, params, cancelled]
            threading.Thread(target=self._answer_later, args=work, daemon=True).start()
        elif "id" in message:
            self._send(id=message["id"], result=result)

    def _answer_later(self, request_id, answer, params, cancelled):
        with suppress(ValueError, BrokenPipeError):  # The server may have left.
            self._send(id=request_id, result=answer(params, cancelled))

    def notify(self, method, params):
        self._send(method=method, params=params)

    def begin(self, method, params):
        future = Future()
        future.id = next(self._ids)
        self._pending[future.id] = future
        self._send(id=future.id, method=method, params=params)
        return future

    def request(self, method, params):
        reply = self.begin(method, params).result(500)
        assert "error" not in reply, reply
        return reply["result"]

    def all_heard(self, method):
        return [params for name, params in self.heard if name == method]

    def position(self, uri, offset):
        lines = re.split(r"\r\n|\r|\n", self.texts[uri][:offset])
        return {"line": len(lines) - 1, "character": self._units(lines[-1])}

    def offset(self, uri, position):
        text = self.texts[uri]
        at = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))][position["line"]]
        start = at
        while self._units(text[start:at]) < position["character"]:
            assert text[at] not in "\r\n", "a position past the end of its line"
            at += 1
        return at

    def _units(self, text):
        return len(text.encode(self._codec)) // self._width

    def open(self, text, uri="untitled:Untitled-1", language="python"):
        """Returns where `‸` stood, or else the end of the last line."""
        self.texts[uri], self.versions[uri] = text.replace("‸", ""), 1
        item = {"uri": uri, "languageId": language, "version": 1, "text": self.texts[uri]}
        self.notify("textDocument/didOpen", {"textDocument": item})
        return self.at(uri, text.index("‸") if "‸" in text else len(text.rstrip()))

    def close(self, uri):
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def at(self, uri, where):
        offset = self.texts[uri].index(where) if isinstance(where, str) else where
        return {"textDocument": {"uri": uri}, "position": self.position(uri, offset)}

    def replace(self, uri, start, end, text):
        with self.lock:
            span = {"start": self.position(uri, start), "end": self.position(uri, end)}
            self.texts[uri] = self.texts[uri][:start] + text + self.texts[uri][end:]
            self.versions[uri] += 1
            document = {"uri": uri, "version": self.versions[uri]}
            changes = [{"range": span, "text": text}]
            self.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": changes}
            )

    def retype(self, uri, old, new):
        start = self.texts[uri].index(old)
        self.replace(uri, start, start + len(old), new)

    def apply(self, edit):
        with self.lock:
            (change,) = edit["documentChanges"]
            uri = change["textDocument"]["uri"]
            if change["textDocument"]["version"] != self.versions[uri]:
                return False
            edits = [(*self._span(uri, e["range"]), n, e) for n, e in enumerate(change["edits"])]
            for start, end, _, one in sorted(edits, reverse=True):
                self.replace(uri, start, end, one["newText"])
            return True

    def _span(self, uri, span):
        return self.offset(uri, span["start"]), self.offset(uri, span["end"])

    def begin_completion(self, at, trigger=INVOKED):
        params = at | {"context": {"triggerKind": trigger}}
        return self.begin("textDocument/inlineCompletion", params)

    def complete(self, at, trigger=INVOKED):
        return self.begin_completion(at, trigger).result(500)["result"]["items"]

    def insert(self, at, item):
        uri = at["textDocument"]["uri"]
        self.replace(uri, *self._span(uri, item["range"]), item["insertText"])

    def accept(self, at, item):
        self.insert(at, item)
        self.execute(item["command"])

    def execute(self, command, **more):
        reply = self.begin_command(command, **more).result(500)
        assert "error" not in reply, reply

    def begin_command(self, command, **more):
        params = {"command": command["command"], "arguments": [command["arguments"][0] | more]}
        return self.begin("workspace/executeCommand", params)

    def titles(self, uri):
        return [lens["title"] for lens in self.lenses(uri)]

    def messages(self):
        return [told["message"] for told in self.all_heard("window/showMessage")]

    def status(self, uri):
        overall = self.all_heard("candor/status")[-1]
        return overall["documents"].get(uri, overall)

    def action(self, at, words):
        return next(action for action in self.actions(at) if words in action["title"])

    def hover(self, at):
        result = self.request("textDocument/hover", at)
        return result["contents"]["value"] if result else ""

    def lenses(self, uri):
        lenses = self.request("textDocument/codeLens", {"textDocument": {"uri": uri}})
        return [lens["command"] for lens in lenses or ()]

    def actions(self, at):
        span = {"start": at["position"], "end": at["position"]}
        params = {"textDocument": at["textDocument"], "range": span, "context": {"diagnostics": []}}
        return self.request("textDocument/codeAction", params)

    def choose(self, at, words, **more):
        action = self.action(at, words)
        return (
            self.apply(action["edit"])
            if "edit" in action
            else self.execute(action["command"], **more)
        )
