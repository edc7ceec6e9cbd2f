"""Where a model is served, and which parts of that may be shown."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from remit.core.urls import is_http

OPENAI = "https://api.openai.com/v1"
_AZURE = re.compile(r"\.(azure\.(com|us|cn)|azure-api\.net)$")


@dataclass(frozen=True)
class Address:
    url: str
    """Without credentials or a query, so safe to show."""
    host: str
    query: str = field(repr=False)
    basic_auth: str | None = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    @property
    def azure(self) -> bool:
        return bool(_AZURE.search(self.host))

    @property
    def openai(self) -> bool:
        return self.host.endswith("api.openai.com")


@lru_cache(maxsize=256)
def parse(base_url: str) -> Address | None:
    if not is_http(base_url := base_url.strip()):
        return None
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
    if " " in url or not url.isprintable():
        return None
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    basic = b64encode(f"{user}:{password}".encode()).decode() if user or password else None
    secrets = (password or user, basic or "", *(v for name, v in parse_qsl(parts.query) if name != "api-version"))
    return Address(url, parts.hostname or "", parts.query, basic, secrets)
