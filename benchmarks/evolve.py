"""Run OpenEvolve with our model and our sandboxed objective, both served on loopback."""

import json
import math
import os
import re
import subprocess
import tempfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from pathlib import Path

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Sample
from candor.features.improve.search import Search
from candor.languages.base import Function
from candor.languages.python.replies.reading import code_blocks
from candor.models.base import Model

_EVALUATOR = """
import json, urllib.request
def evaluate(path):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
    with open(path) as file, opener.open({url!r}, json.dumps(file.read()).encode()) as reply:
        return json.load(reply)
"""
_FENCE = "```python\n"


def evolve(command: str, search: Search, function: Function, model: Model, seed: int, most: int):
    """Whole rewrites, since a small model cannot write its diffs; otherwise its own prompts."""
    rounds, scores = count(), count()

    def complete(request: dict) -> dict:
        # As for our own rows, the reply is begun for the model.
        begun = f"{_FENCE}{function.prompting.head}\n"
        message = "\n\n".join(message["content"] for message in request["messages"])
        branch = replace(search.batch(1).branches[0], prefill="   ", max_tokens=search.least_room)
        (sample,) = model.draw(
            Batch("", next(rounds), seed, message, begun, (branch,)), ProgressMonitor()
        )
        reply = {"role": "assistant", "content": f"{begun}   {sample.text}\n```"}
        return {"choices": [{"index": 0, "message": reply, "finish_reason": "stop"}]}

    def score(program: str) -> dict:
        if next(scores) == 0:
            return {"combined_score": search.start.score}
        search.attempt(Sample("code", 0, code_blocks(program)[0][0]))
        said = re.match(r"Score (\S+)\.", search.attempts[-1].feedback)
        return {"combined_score": float(said[1]) if said else 10 * -math.fabs(search.start.score)}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps(score(request) if self.path == "/score" else complete(request))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        context = function.prompting.context(2000, lambda _: True)
        config = {
            "random_seed": seed,
            "diff_based_evolution": False,
            "llm": {
                "api_base": f"{url}/v1",
                "api_key": "unused",
                "models": [{"name": "local", "weight": 1.0}],
                "timeout": 900,
            },
            "prompt": {
                "system_message": f"Improve {function.target.name} for this code:\n\n{context}",
                "num_top_programs": 1,
                "num_diverse_programs": 0,
            },
            "evaluator": {"cascade_evaluation": False, "parallel_evaluations": 1, "timeout": 900},
        }
        files = {
            "start.py": function.bodies.render(search.start.candidate),
            "evaluator.py": _EVALUATOR.format(url=f"{url}/score"),
            "config.yaml": json.dumps(config),
        }
        for name, text in files.items():
            Path(folder, name).write_text(text)
        options = ["--config", "config.yaml", "--iterations", str(most), "--log-level", "WARNING"]
        environment = {"PATH": os.environ["PATH"], "OPENAI_API_BASE": f"{url}/v1"}
        subprocess.run(
            [command, "start.py", "evaluator.py", *options], cwd=folder, env=environment, check=True
        )
        server.shutdown()
