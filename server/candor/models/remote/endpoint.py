"""Where the server is, and the key that it takes."""

import ipaddress
import json
import re
import textwrap
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from candor.core.errors import ModelError
from candor.core.settings import API_KEY_VARIABLE, Settings

_QUOTE_CHARACTERS = 300
_SHORTEST_TOKEN = 8
_AZURE_DEPLOYMENT = re.compile(r"/openai/deployments/([^/]+)$")
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_AZURE_VERSION = "2024-10-21"
_ANTHROPIC_VERSION = "2023-06-01"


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
        query, fields = parts.query, dict(parse_qsl(parts.query))
        self.is_azure = (parts.hostname or "").endswith(_AZURE_HOSTS)
        deployment = _AZURE_DEPLOYMENT.search(path)
        self.deployment = unquote(deployment[1]) if deployment else ""
        if not deployment and not re.search(r"/v\d", path):
            path += "/openai/v1" if self.is_azure and not path else "/v1"
        if deployment and "api-version" not in fields:
            query = f"{query}&api-version={_AZURE_VERSION}".removeprefix("&")
        self._query = f"?{query}" if query else ""
        fields.pop("api-version", None)
        tokens = [value for value in fields.values() if len(value) >= _SHORTEST_TOKEN]
        self._secrets = sorted(filter(None, [self._key, *tokens]), key=len, reverse=True)
        # Messages show this, so it leaves out the query, which may hold a token.
        self.base = f"{parts.scheme}://{parts.netloc}{path}"
        self.is_local = _is_this_machine(parts.hostname or "")
        self.headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        # At a deployment, only a token from Microsoft Entra, which is a JWT, goes as a bearer's.
        if deployment and self._key and not re.fullmatch(r"eyJ[^.]*\.[^.]+\.[^.]+", self._key):
            self.headers = {"api-key": self._key}

    @property
    def anthropic_headers(self) -> dict[str, str]:
        return {"x-api-key": self._key, "anthropic-version": _ANTHROPIC_VERSION}

    def url(self, path: str) -> str:
        return f"{self.base}/{path}{self._query}"

    def ollama_url(self, path: str) -> str:
        return f"{self.base.removesuffix('/v1')}/api/{path}{self._query}"

    def quote(self, text: str) -> str:
        """Make the server's words fit to show: one short line, without the key."""
        for secret in self._secrets:
            escaped = json.dumps(secret)[1:-1]
            in_urls = (quote(secret), quote(secret, safe=""))
            for spelling in (secret, escaped, escaped.replace("/", r"\/"), *in_urls):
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
