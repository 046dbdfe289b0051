"""Ask the model what some calls should give, with the documentation in view and no code."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from candor.core.sampling import Batch, Branch, Sample
from candor.decision.oracle import RAISES, SURE, Likelihoods
from candor.features.prompts.batches import Prompt
from candor.features.prompts.privacy import redact
from candor.languages.base import Function
from candor.languages.fences import first_line_end, without_reasoning

# For each call, the results to choose from.
type Choices = Mapping[str, Sequence[str]]

_RESULT_TOKENS, _CHAT_TOKENS = 64, 128
_ANSWER = re.compile(r"^\W*(\d+)\W+([A-Z])\b", re.MULTILINE)
_REQUEST = (
    "By the documentation of `{name}`, the last function below, what should each call give? "
    "Reply with one line for each, such as `1: B`. Write `1: ?` where the documentation allows "
    "more than one answer."
)


def scoring(choices: Choices, prompt: Prompt, function: Function) -> Batch:
    """A local model is made to write each result as an example."""
    examples = (
        function.prompting.example(call, None if result == RAISES else result)
        for call, results in choices.items()
        for result in results
    )
    return prompt.continued(
        [
            Branch(
                "result",
                1,
                _RESULT_TOKENS,
                0,
                redact(head, True),
                first_line_end,
                "",
                forced=result,
            )
            for head, result in examples
        ]
    )


def read_scores(choices: Choices, samples: Sequence[Sample]) -> Likelihoods:
    asked = [(call, result) for call, results in choices.items() for result in results]
    found: Likelihoods = {}
    for sample in samples:
        if sample.tokens:
            call, result = asked[sample.index]
            found.setdefault(call, {})[result] = sum(token.logprob for token in sample.tokens)
    return found


def multiple_choice(choices: Choices, prompt: Prompt, function: Function) -> Batch:
    """For a model that only answers messages. It has no branch if the values may not leave."""
    lines = []
    for number, (call, results) in enumerate(choices.items(), 1):
        lines.append(f"{number}. {call}")
        lines += [f"   {letter}) {result}" for letter, result in _lettered(results).items()]
    questions = prompt.cleared("\n".join(lines))
    chat = f"{_REQUEST.format(name=function.target.name)}\n\n{prompt.stub}\n\n{questions}"
    branch = Branch("result", 1, _CHAT_TOKENS, 0, "", first_line_end, chat)
    return prompt.continued([branch] if questions else [])


def read_choices(choices: Choices, samples: Sequence[Sample]) -> Likelihoods:
    picked = dict(_ANSWER.findall("\n".join(without_reasoning(one.text) for one in samples)))
    found: Likelihoods = {}
    for number, (call, results) in enumerate(choices.items(), 1):
        if (chosen := _lettered(results).get(picked.get(str(number), ""))) is not None:
            found[call] = {result: 0 if result == chosen else -SURE for result in results}
    return found


def _lettered(results: Sequence[str]) -> dict[str, str]:
    return dict(zip(ascii_uppercase, results, strict=False))
