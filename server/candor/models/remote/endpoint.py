"""Where the server is, and the key that it takes."""

import ipaddress
import json
import re
import textwrap
from urllib.parse import quote, urlsplit

from candor.core.errors import ModelError
from candor.core.settings import API_KEY_VARIABLE, Settings

_QUOTE_CHARACTERS = 300


class Endpoint:
    def __init__(self, settings: Settings) -> None:
        self._key = settings.api_key.strip()
        if not re.fullmatch(r"[ -~]*", self._key):
            raise ModelError(
                f"The API key has characters that no key has. Copy it to {API_KEY_VARIABLE} again."
            )
        parts = urlsplit(settings.endpoint)
        if "@" in parts.netloc:
            raise ModelError(
                "The setting endpoint holds a user name or password. Remove it, and give the key "
                f"in {API_KEY_VARIABLE}."
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        if not re.search(r"/v\d", path):
            path += "/v1"
        self._query = f"?{parts.query}" if parts.query else ""
        # Messages show this, so it leaves out the query, which may hold a token.
        self.base = f"{parts.scheme}://{parts.netloc}{path}"
        self.is_local = _is_this_machine(parts.hostname or "")
        self.headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}

    def url(self, path: str) -> str:
        return f"{self.base}/{path}{self._query}"

    def ollama_url(self, path: str) -> str:
        return f"{self.base.removesuffix('/v1')}/api/{path}{self._query}"

    def quote(self, text: str) -> str:
        """Make the server's words fit to show: one short line, without the key."""
        if self._key:
            for spelling in (self._key, json.dumps(self._key)[1:-1], quote(self._key, safe="")):
                text = text.replace(spelling, "[key]")
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        return textwrap.shorten(printable, _QUOTE_CHARACTERS).rstrip(".")


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    # Servers print 0.0.0.0 as their address, and people paste it.
    return address.is_loopback or address.is_unspecified
