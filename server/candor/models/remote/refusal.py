"""What a server says when it will not answer, and what the user can do about it."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from candor.core.errors import ModelError
from candor.core.settings import API_KEY_VARIABLE
from candor.models.remote.endpoint import Endpoint

CHECK_ADDRESS = "Set endpoint to the base URL of an OpenAI-compatible server."
CHECK_SERVER = "Look at the server's log, then try again."

_TOO_LONG = re.compile(r"context[ _](length|size|window)|(prompt|input) (is )?too long", re.I)
# Gemini says "exceeded your current quota" of a minute's limit too, so that does not count.
_USED_UP = re.compile(
    r"per[-_ ]?day|credit balance|(usage|spend|key)[_ ]limit|limit: 0\b|credits are depleted", re.I
)
_BAD_KEY = re.compile(
    r"API_KEY_INVALID|valid API key|API key (not valid|expired)|incorrect API key", re.I
)
_RETRY_DELAY = re.compile(r'"retryDelay": "([0-9.]+)s"')


class RefusalError(Exception):
    """An error status, or an error in a body under status 200. Its words may hold the key."""

    def __init__(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        super().__init__(status)
        error = _error_in(body)
        code = error.get("code")
        # Once a stream has begun, only the body can give the status.
        is_late = status == 200 and isinstance(code, int) and 400 <= code < 600
        self.status = int(str(code)) if is_late else status
        self.words = _words(error)
        # OpenRouter says only that a provider failed, and adds the provider's own answer.
        metadata = error.get("metadata")
        if raw := isinstance(metadata, dict) and metadata.get("raw"):
            error = _error_in(decoded(raw) if isinstance(raw, str) else raw)
            self.words += f": {_words(error)}"
        self.parameter = str(error.get("param") or "")
        self._code = str(error.get("code") or "")
        self._details = json.dumps(error.get("details"))
        self._announced_wait = _seconds(headers.get("retry-after", ""))

    @property
    def retry_after(self) -> float | None:
        delay = _RETRY_DELAY.search(self._details)
        if delay and self._announced_wait is None:
            return _seconds(delay[1])
        return self._announced_wait

    @property
    def is_temporary(self) -> bool:
        return self.status in (402, 429, 502, 503, 504, 529) and not self._is_about_quota

    @property
    def may_be_about_form(self) -> bool:
        return not (self._is_about_length or self._is_about_quota or self._is_about_key)

    @property
    def may_want_anthropic_headers(self) -> bool:
        return self.status == 401 or "anthropic-version" in self.words

    @property
    def _is_about_quota(self) -> bool:
        if self._code == "insufficient_quota":
            return True
        # Gemini's `retryDelay` is no such promise: it may be seconds for a whole day's quota.
        if self._announced_wait is not None:
            return False
        is_said = _USED_UP.search(f"{self.words} {self._details}")
        return self.status == 402 or (self.status in (400, 403, 429) and bool(is_said))

    @property
    def _is_about_key(self) -> bool:
        return self.status == 401 or bool(_BAD_KEY.search(f"{self.words} {self._details}"))

    @property
    def _is_about_length(self) -> bool:
        return self.status == 413 or bool(_TOO_LONG.search(f"{self._code} {self.words}"))

    def explained(self, endpoint: Endpoint) -> ModelError:
        cause, remedy = self._cause_and_remedy(has_key=bool(endpoint.headers))
        # A rejected key comes back partly masked, which no search for the whole would find.
        words = "" if self._is_about_key else endpoint.quote(self.words)
        status = "" if self.status == 200 else f" (HTTP {self.status})"
        said = f": {words}" if words else ""
        return ModelError(f"{endpoint.base} {cause}{status}{said}. {remedy}")

    def _cause_and_remedy(self, has_key: bool) -> tuple[str, str]:
        if self._is_about_quota:
            return "has no credit or quota left for this key", (
                "Add credit or wait for the quota to renew, or use another key or model."
            )
        if self._is_about_key or self.status == 403:
            cause = "did not accept the API key" if has_key else "wants an API key"
            return cause, f"Set {API_KEY_VARIABLE} to a key that may use this model."
        if self._is_about_length:
            return "found the prompt too long", (
                "Lower context_tokens to the server's context size, or start the server with a "
                "larger one."
            )
        if self.is_temporary:
            when = f"in {self.retry_after:.0f} seconds" if self.retry_after else "later"
            return "is busy", f"Try again {when}, or lower samples."
        if self.status == 404:
            return "has no such model or path", "Check the settings model and endpoint."
        if 300 <= self.status < 400:
            return "redirects elsewhere", "Set endpoint to the final address."
        if 400 <= self.status < 500:
            return "refused the request", "Check that model names a chat model on this server."
        return "failed", CHECK_SERVER


def decoded(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def is_error(body: object) -> bool:
    body = _unlisted(body)
    return isinstance(body, dict) and bool(body.get("error") or body.get("object") == "error")


def _unlisted(body: object) -> object:
    """Gemini sends an error as a list of one."""
    return body[0] if isinstance(body, list) and body else body


def _error_in(body: object) -> dict[str, object]:
    body = _unlisted(body)
    error = (body.get("error") or body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": str(error)}


def _words(error: dict[str, object]) -> str:
    return str(error.get("message") or error.get("detail") or error.get("message", error))


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError, OverflowError:
        return None
