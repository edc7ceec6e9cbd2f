"""Where an MCP server is, and which parts of that may be shown."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from remit.core.redaction import redact, secrets_of
from remit.core.urls import is_http
from remit.errors import InvalidInput


@dataclass(frozen=True, kw_only=True, repr=False)
class Endpoint:
    command: Sequence[str] | None
    env: Mapping[str, str]
    cwd: str | os.PathLike[str] | None
    url: str | None
    headers: Mapping[str, str]
    name: str | None

    def __post_init__(self) -> None:
        if (self.command is None) == (self.url is None):
            raise InvalidInput('An McpServer needs either command=["program", "argument"] or url="https://...".')
        if self.url is None:
            self._check_command()
        else:
            self._check_url(self.url)
        for option, values in (("env", self.env), ("headers", self.headers)):
            if not isinstance(values, Mapping):
                raise InvalidInput(f"{self.title} needs a dict for {option}=.")
            for name, value in values.items():
                if not isinstance(value, str):
                    raise InvalidInput(f'{self.title} has no text for {option}["{name}"]. Is its variable set?')
        for name, value in self.headers.items():
            if not re.fullmatch(r"[!-~]+( +[!-~]+)*", value):
                raise InvalidInput(f'{self.title} has a header "{name}" that is not one trimmed line of ASCII.')

    def _check_command(self) -> None:
        if not isinstance(self.command, list | tuple) or not self.command:
            raise InvalidInput('The command of an McpServer is a list, such as ["python", "server.py"].')
        if not all(isinstance(part, str | os.PathLike) for part in self.command):
            raise InvalidInput("Every part of an McpServer's command must be text or a path.")
        if self.headers:
            raise InvalidInput(f"{self.title} has headers, which go with url=. Give a command its secrets in env=.")

    def _check_url(self, url: str) -> None:
        if not is_http(url):
            raise InvalidInput("The url of an McpServer must be an address such as https://example.com/mcp.")
        if self.env or self.cwd:
            raise InvalidInput(
                f"{self.title} has env or cwd, which go with command=. Give a url its secrets in headers=."
            )

    @property
    def title(self) -> str:
        """Only the host or the program: some servers take their secret in the path, or as an argument."""
        place = Path(self.command[0]).name if self.command else urlsplit(self.url or "").netloc.rpartition("@")[2]
        return f'MCP server "{self.name or place}"'

    def scrubbed(self, text: str) -> str:
        """Servers quote a credential when they reject it."""
        from_env = (value for value in self.env.values() if len(value) > 5)
        return redact(text, [*secrets_of(self.url or "", self.headers), *from_env])
