"""Taking a Postgres address apart, in the forms that providers and other tools print. No message here quotes it."""

import re
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urlencode

from remit.errors import InvalidInput

_SCHEME = re.compile(r"(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_KEYWORD = re.compile(r"(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s'\\])+))(?:\s+|$)")
_HOST = re.compile(r"(\[[\w:.%]+\]|[\w.%~-]*)(?::([0-9]{0,5}))?")
# An @ after one of these is part of its value. Any other may be the one that ends an unescaped password.
_MAY_HOLD_AT = re.compile(r"[?&](?:user|password|dbname|database|host|options|passfile|ssl\w+|\w*application_?name)=")
_USUAL = {"user", "host", "port", "dbname", "ssl", "sslmode"}
_ALIASES = {"database": "dbname", "unix_sock": "host"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Url:
    user: str
    password: str
    hosts: list[tuple[str, str]]
    """Each a name, an IP address or a socket's folder, with its port. Either may be empty, for libpq's default."""
    dbname: str
    parameters: dict[str, str]
    quotable: bool = True
    """False if a part of an unescaped password may have been read as something else."""

    @property
    def place(self) -> str:
        if not self.quotable:
            return "the address given"
        return ",".join(_host_and_port(*each, safe="/:") for each in self.hosts) + f"/{self.dbname}"

    def text(self) -> str:
        """The standard form, which libpq and asyncpg read alike."""
        login = quote(self.user, safe="") + (f":{quote(self.password, safe='')}" if self.password else "")
        hosts = ",".join(_host_and_port(*each, safe="") for each in self.hosts)
        path, query = quote(self.dbname, safe=""), urlencode(self.parameters, quote_via=quote)
        return f"postgresql://{login and login + '@'}{hosts}{path and '/' + path}{query and '?' + query}"


def with_database(text: str, name: str) -> str:
    return replace(parse(text), dbname=name).text()


def parse(text: str) -> Url:
    text = text.strip()
    if re.search(r"[\x00\ud800-\udfff]", text):
        raise _malformed()
    if not (scheme := _SCHEME.match(text)):
        return _assembled({}, [], _keywords(text), quotable=True)
    rest = text[scheme.end() :]
    query_begins = _MAY_HOLD_AT.search(rest)
    at = rest.rfind("@", 0, query_begins.start() if query_begins else None)
    # In host/a@b the @ is in the database's name, unless it ends a password that holds a / and no database follows.
    unsure = at >= 0 and "/" in rest[:at] and "/" not in rest[at:].partition("?")[0]
    if unsure:
        at = rest.rfind("@", 0, rest.index("/"))
    user, _, password = rest[: max(at, 0)].partition(":")
    address, _, query = rest[at + 1 :].partition("?")
    hosts, _, dbname = address.partition("/")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    if not all(equals and re.fullmatch(r"[\w.-]+", name) for name, equals, _ in pairs):
        raise _malformed()
    return _assembled(
        {"user": _decoded(user), "password": _decoded(password), "dbname": _decoded(dbname)},
        [_host(each) for each in hosts.split(",")] if hosts else [],
        [(name, _decoded(value.replace("+", " "))) for name, _, value in pairs],
        quotable=not unsure,
    )


def _keywords(text: str) -> list[tuple[str, str]]:
    """libpq's other form: host=db port=5432 password='a b'."""
    pairs, position = [], 0
    while found := _KEYWORD.match(text, position):
        pairs.append((found[1], re.sub(r"\\(.)", r"\1", found[2] or found[3] or "")))
        position = found.end()
    if position < len(text) or not {"host", "dbname", "service"} & dict(pairs).keys():
        raise _malformed()
    return pairs


def _assembled(
    parts: dict[str, str], hosts: list[tuple[str, str]], pairs: list[tuple[str, str]], *, quotable: bool
) -> Url:
    pairs = [(_ALIASES.get(name, name), value) for name, value in pairs if value]
    parameters = dict(pairs)
    # What follows a password here may be the rest of it, after an unescaped & or space.
    names = [name for name, _ in pairs]
    if "password" in names and not set(names[names.index("password") + 1 :]) <= _USUAL:
        quotable = False
    for name in ("user", "password", "dbname"):
        given = {parts.get(name, ""), parameters.pop(name, "")} - {""}
        if len(given) > 1:
            raise _twice(name)
        parts[name] = given.pop() if given else ""

    if parameters.pop("host", None):
        named = [_named_host(each) for name, value in pairs if name == "host" for each in value.split(",")]
        # Prisma needs some host in the URL, so Cloud SQL's socket comes with "localhost" there.
        if not {host for host, _ in hosts} <= {"", "localhost", *(host for host, _ in named)}:
            raise _twice("host")
        hosts = [(host, port or (hosts[0][1] if hosts else "")) for host, port in named]
    if ports := parameters.pop("port", None):
        hosts = _with_ports(hosts or [("", "")], ports.split(","))
    if not all(re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65_536 for _, port in hosts if port):
        raise _malformed()
    return Url(
        user=parts["user"],
        password=parts["password"],
        dbname=parts["dbname"],
        hosts=hosts or [("", "")],
        parameters=parameters,
        quotable=quotable,
    )


def _with_ports(hosts: list[tuple[str, str]], ports: list[str]) -> list[tuple[str, str]]:
    ports = ports * len(hosts) if len(ports) == 1 else ports
    if len(ports) != len(hosts) or any(own not in ("", port) for (_, own), port in zip(hosts, ports, strict=True)):
        raise _twice("port")
    return [(host, port) for (host, _), port in zip(hosts, ports, strict=True)]


def _host(text: str) -> tuple[str, str]:
    if not (found := _HOST.fullmatch(text)):
        raise _malformed()
    return _decoded(found[1].strip("[]")), found[2] or ""


def _named_host(text: str) -> tuple[str, str]:
    if text.startswith("/"):
        folder, _, port = text.partition("/.s.PGSQL.")
        return folder, port
    return (text, "") if text.count(":") > 1 and not text.startswith("[") else _host(text)


def _host_and_port(host: str, port: str, *, safe: str) -> str:
    name = f"[{quote(host, safe=':')}]" if ":" in host and not host.startswith("/") else quote(host, safe=safe)
    return f"{name}:{port}" if port else name


def _decoded(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        # Not an escape at all, as in the password 100%cafe.
        return text


def _malformed() -> InvalidInput:
    return InvalidInput(
        "DATABASE_URL is not a Postgres URL. Use postgresql://user:password@host:5432/name, "
        "and percent-encode any punctuation in the password."
    )


def _twice(name: str) -> InvalidInput:
    return InvalidInput(f"DATABASE_URL gives the {name} in two ways that do not agree. Keep one.")
