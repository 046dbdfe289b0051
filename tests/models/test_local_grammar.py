"""Even a model with random weights writes only what a branch's grammar allows."""

import re
from dataclasses import replace

from local_support import batch, branch, tiny_model

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.formats.grammar import binary_grammar, text_grammar
from candor.models.local.loading import load_engine


def test_rows_keep_to_their_grammar_and_others_are_unchanged(tmp_path):
    engine = load_engine(tiny_model(tmp_path), Settings(), ProgressMonitor())
    short = r"(?:[a-c]{2}|x \+ x)=[0-9]\n"
    grammars = short, text_grammar([]), binary_grammar(["x"], "data", True)
    held = [replace(branch("format", prefill="\n    retu"), grammar=one) for one in grammars]
    samples = list(engine.draw(batch(branch(temperature=0), *held), ProgressMonitor()))
    texts = [s.text for s in sorted(samples, key=lambda s: s.index) if s.kind == "format"]
    assert len(texts) == 9 and all(re.fullmatch(short, text) for text in texts[:3])
    assert all(re.match(r"x:|_|assert |if |match ", text) for text in texts[6:])
    alone = engine.draw(batch(branch(temperature=0)), ProgressMonitor())
    assert {s.text for s in samples if s.kind == "code"} == {s.text for s in alone}
