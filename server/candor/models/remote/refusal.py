"""What a server says when it will not answer, and what the user can do about it."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from candor.core.errors import ModelError
from candor.core.settings import API_KEY_VARIABLE
from candor.models.remote.endpoint import Endpoint

CHECK_ADDRESS = "Set endpoint to the base URL of an OpenAI-compatible server."
CHECK_SERVER = "Look at the server's log, then try again."

_TOO_LONG = re.compile(r"context[ _](length|size|window)|(prompt|input) (is )?too long", re.I)


class RefusalError(Exception):
    """An error status, or an error in a body under status 200. Its words may hold the key."""

    def __init__(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        super().__init__(status)
        error = (body.get("error") or body) if isinstance(body, dict) else body
        details = error if isinstance(error, dict) else {}
        self.status = status
        self.words = str(details.get("message") or details.get("detail") or error)
        self.parameter = str(details.get("param") or "")
        self.retry_after = _seconds(headers.get("retry-after", ""))
        self._code = str(details.get("code") or "")

    @property
    def is_temporary(self) -> bool:
        return self.status in (429, 502, 503, 504) and self._code != "insufficient_quota"

    @property
    def is_about_length(self) -> bool:
        return self.status == 413 or bool(_TOO_LONG.search(f"{self._code} {self.words}"))

    def explained(self, endpoint: Endpoint) -> ModelError:
        cause, remedy = self._cause_and_remedy(has_key=bool(endpoint.headers))
        # A rejected key comes back partly masked, which no search for the whole would find.
        words = "" if self.status == 401 else endpoint.quote(self.words)
        status = "" if self.status == 200 else f" (HTTP {self.status})"
        said = f": {words}" if words else ""
        return ModelError(f"{endpoint.base} {cause}{status}{said}. {remedy}")

    def _cause_and_remedy(self, has_key: bool) -> tuple[str, str]:
        if self.status in (401, 403):
            cause = "did not accept the API key" if has_key else "wants an API key"
            return cause, f"Set {API_KEY_VARIABLE} to a key that may use this model."
        if self.is_about_length:
            return "found the prompt too long", (
                "Lower context_tokens to the server's context size, or start the server with a "
                "larger one."
            )
        if self.is_temporary:
            when = f"in {self.retry_after:.0f} seconds" if self.retry_after else "later"
            return "is busy", f"Try again {when}, or lower samples."
        if self.status in (402, 429):
            return "has no credit left for this key", "Add some, or use another key."
        if self.status == 404:
            return "has no such model or path", "Check the settings model and endpoint."
        if 300 <= self.status < 400:
            return "redirects elsewhere", "Set endpoint to the final address."
        if 400 <= self.status < 500:
            return "refused the request", "Check that model names a chat model on this server."
        return "failed", CHECK_SERVER


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
