"""Where a model is served, and which parts of that may be shown."""

import re
from base64 import b64encode
from dataclasses import dataclass, field, replace
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from remit.core.apis import Api
from remit.core.urls import is_http

OPENAI = "https://api.openai.com/v1"
ANTHROPIC = "https://api.anthropic.com"

# Not all of azure.com: a host under cloudapp.azure.com, for one, is anybody's machine.
_AZURE = re.compile(
    r"\.((openai|cognitiveservices|ai)\.azure\.(com|us|cn)|api\.cognitive\.microsoft\.com|azure-api\.net)$"
)
_SUFFIXES: dict[str, Api | None] = {"/chat/completions": None, "/responses": "responses", "/messages": "anthropic"}


@dataclass(frozen=True)
class Address:
    url: str
    """Without credentials or a query, so safe to show."""
    host: str
    query: str = field(repr=False)
    basic_auth: str | None = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    api: Api | None = field(compare=False)
    """The API that the end of the given path named."""

    @property
    def azure(self) -> bool:
        """One of Azure's model services, which take the key in a header of their own."""
        return bool(_AZURE.search(self.host))

    @property
    def openai(self) -> bool:
        return f".{self.host}".endswith(".api.openai.com")

    @property
    def runs_openai(self) -> bool:
        """OpenAI, or its service on Azure. Azure serves other makers' models under other paths."""
        return self.openai or (self.azure and (".openai." in self.host or "/openai/" in f"{self.url}/"))

    def for_responses(self) -> "Address":
        """Azure's older form of address, which names a deployment, has Chat Completions only."""
        resource, older, _ = self.url.partition("/openai/deployments/")
        query = "&".join(part for part in self.query.split("&") if not part.startswith("api-version="))
        return replace(self, url=f"{resource}/openai/v1", query=query) if older else self

    def of(self, api: Api) -> str:
        """The whole URL of a request. Anthropic writes its address without the version, and others with it."""
        paths = {"chat": "chat/completions", "responses": "responses", "anthropic": "v1/messages"}
        base = self.url.removesuffix("/v1") if api == "anthropic" else self.url
        return f"{base}/{paths[api]}" + (f"?{self.query}" if self.query else "")


@lru_cache(maxsize=256)
def parse(base_url: str) -> Address | None:
    if not is_http(base_url := base_url.strip()):
        return None
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/")
    suffix = next((each for each in _SUFFIXES if path.endswith(each)), "")
    url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path.removesuffix(suffix)}"
    if " " in url or not url.isprintable():
        return None
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    basic = b64encode(f"{user}:{password}".encode()).decode() if user or password else None
    secrets = (password or user, basic or "", *(v for name, v in parse_qsl(parts.query) if name != "api-version"))
    return Address(url, parts.hostname or "", parts.query, basic, secrets, _SUFFIXES.get(suffix))
