"""Between text and tokens: the chat template, and healing of the place where a prompt ends."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from llguidance import LLTokenizer
from transformers import PreTrainedTokenizerBase

from candor.core.text import shared_length

Ids = tuple[int, ...]

UNFINISHED_CHARACTER = "\ufffd"
_PLACEHOLDER = "\ue000"
_MOST_HEALED = 4
# Some templates tell the model today's date, which would change a seed's samples every night.
_TODAY = datetime(2025, 7, 8)
_CLOCK = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


@dataclass(frozen=True)
class Start:
    """A prompt without its last tokens, which the text that follows may have to merge with."""

    ids: Ids
    # Their text. A row must write it again, in whichever tokens suit its continuation.
    owed: str = ""
    # How the tokenizer spells `owed` at the end of a text, and before a word.
    spellings: tuple[Ids, ...] = ()
    # What a row must write after `ids`, if it has no choice.
    forced: Ids = ()


class Text:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, end_ids: Iterable[int] = ()) -> None:
        if not tokenizer.is_fast:
            raise ValueError("its tokenizer has no tokenizer.json form")
        self._tokenizer = tokenizer
        self._before = self._after = ""
        if tokenizer.chat_template:
            turn = [{"role": "user", "content": _PLACEHOLDER}]
            template = _CLOCK.sub(
                lambda call: repr(_TODAY.strftime(call[2])), tokenizer.get_chat_template()
            )
            rendered = tokenizer.apply_chat_template(
                turn,
                chat_template=template,
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
            self._before, _, self._after = str(rendered).partition(_PLACEHOLDER)
        added = tokenizer.added_tokens_decoder
        self._special = {token for token in added if added[token].special}
        self.end_ids = self._special | set(end_ids)
        # Some tokenizers drop a leading space, so tokens are always decoded after another.
        self._anchor = self._plain("a")
        self._anchor_length = len(self._decode_all([self._anchor])[0])
        pieces = self._decode_all([[*self._anchor, token] for token in range(len(tokenizer))])
        self._pieces = [piece[self._anchor_length :] for piece in pieces]
        ordinary = (token for token in range(len(pieces)) if token not in self.end_ids)
        self._alphabetical = sorted(ordinary, key=self._pieces.__getitem__)
        self.template_length = shared_length(self.encode("a", ""), self.encode("1", ""))

    @cached_property
    def guide(self) -> LLTokenizer:
        """The vocabulary as a grammar needs it, which takes a second to build."""
        return LLTokenizer(self._tokenizer.backend_tokenizer.to_str(), eos_token=min(self.end_ids))

    def encode(self, message: str, reply: str) -> Ids:
        """The user's `message` and a `reply` that has begun. Neither can hold a special token."""
        whole = f"{self._before}{message}{self._after}{reply}".encode(errors="replace").decode()
        typed = (
            range(len(self._before), len(self._before) + len(message)),
            range(len(whole) - len(reply), len(whole)),
        )
        encoding = self._tokenizer(
            whole, add_special_tokens=not self._tokenizer.chat_template, return_offsets_mapping=True
        )
        ids: list[int] = []
        for token, (start, end) in zip(encoding.input_ids, encoding.offset_mapping, strict=True):
            if token in self._special and any(end - 1 in span for span in typed):
                ids += self._plain(whole[start:end])
            else:
                ids.append(token)
        return tuple(ids) or (min(self.end_ids),)

    def start(self, message: str, reply: str, forced: str = "") -> Start:
        if forced:
            whole = self.encode(message, reply + forced)
            kept = shared_length(self.encode(message, reply), whole[:-1])
            return Start(whole[:kept], forced=whole[kept:])
        ids, before_word = self.encode(message, reply), self.encode(message, reply + "x")
        stable = shared_length(ids, before_word)
        for kept in range(max(1, len(ids) - _MOST_HEALED), len(ids)):
            owed = "".join(self._pieces[token] for token in ids[kept:])
            may_merge = kept >= stable or set(self._starting_with(owed)) - {ids[kept]}
            if may_merge and reply.endswith(owed):
                others = (before_word[kept:],) if kept <= stable else ()
                return Start(ids[:kept], owed, (ids[kept:], *others))
        return Start(ids)

    def allowed(self, start: Start, written: Ids) -> list[int]:
        """The tokens that agree with what is still owed after `written`."""
        owed = start.owed[len(self.decode(written)) :]
        count = len(written)
        usual = (ids[count] for ids in start.spellings if ids[:count] == written and ids[count:])
        shorter = (token for token in usual if owed.startswith(self._pieces[token]))
        return sorted({*self._starting_with(owed), *shorter})

    def decode(self, ids: Sequence[int]) -> str:
        return self._decode_all([[*self._anchor, *ids]])[0][self._anchor_length :]

    def _starting_with(self, text: str) -> list[int]:
        first, last = (
            bisect_left(self._alphabetical, bound, key=self._pieces.__getitem__)
            for bound in (text, text + "\U0010ffff")
        )
        return self._alphabetical[first:last]

    def _plain(self, text: str) -> list[int]:
        encoding = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)
        return list(encoding.input_ids)

    def _decode_all(self, sequences: list[list[int]]) -> list[str]:
        texts: list[str] = self._tokenizer.backend_tokenizer.decode_batch(
            sequences, skip_special_tokens=False
        )
        return texts
