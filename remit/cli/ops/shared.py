"""The options and helpers that the commands of `remit ops` have in common."""

import getpass
import json
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime, tzinfo
from typing import Annotated, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import typer

from remit.cli.running import run
from remit.cli.terminal import badge, brief, out, plain, print_json
from remit.client import Client, connect
from remit.core.data import Json, clip
from remit.errors import InvalidInput
from remit.files.dates import Dates, moment
from remit.files.source import Unreadable
from remit.ledger.records import Operation, shown_state

T = TypeVar("T")

Id = Annotated[str, typer.Argument(metavar="OPERATION", help="An id from `remit ops list`.")]
By = Annotated[str | None, typer.Option(help="Who is acting. Left out, your user name.")]
Why = Annotated[str | None, typer.Option("--reason", help="Why. It goes on the record.")]
Reason = Annotated[str, typer.Option(help="Why. It goes on the record.")]
Tenant = Annotated[str | None, typer.Option(help="Only this tenant's.")]
TeamName = Annotated[str, typer.Argument(metavar="TEAM")]
EffectName = Annotated[str, typer.Argument(metavar="EFFECT")]
Result = Annotated[str | None, typer.Option(help="If it happened: the result, as JSON or text.")]
Since = Annotated[str | None, typer.Option(help="From this date or time, such as 2026-03-01.")]
Until = Annotated[str | None, typer.Option(help="Up to this date or time, which is left out.")]
Zone = Annotated[str, typer.Option("--timezone", help="Of times that name none, such as Europe/Berlin.")]


def with_client(act: Callable[[Client], Awaitable[T]]) -> T:
    async def connected() -> T:
        async with connect() as client:
            return await act(client)

    return run(connected())


def who(by: str | None) -> str:
    try:
        return getpass.getuser() if by is None else by
    except (KeyError, OSError):
        raise InvalidInput("The system has no name for you. Give one with --by.") from None


def tell(operation: Operation, as_json: bool, note: str = "") -> None:
    if as_json:
        print_json(operation)
    else:
        line = plain(f"{operation.id}  ") + brief(operation.key) + "  " + badge(shown_state(operation)) + plain(note)
        out.print(line, soft_wrap=True)


def value_of(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def assignments(given: Sequence[str], example: str) -> list[tuple[str, str]]:
    if wrong := [each for each in given if "=" not in each]:
        raise InvalidInput(f'"{wrong[0]}" has no "=". Write NAME=VALUE, as in {example}.')
    return [(name, value) for name, _, value in (each.partition("=") for each in given)]


def zone_of(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInput(f'There is no time zone "{clip(name, 60)}". Use a name such as Europe/Berlin.') from None


def time_of(option: str, text: str, zone: str) -> datetime:
    try:
        return datetime.now(UTC) if text == "now" else moment(Dates((), day_first=None).read(text), zone_of(zone))
    except Unreadable as error:
        raise InvalidInput(f"{option}: {error}") from None


def period(since: str | None, until: str | None, zone: str) -> tuple[datetime | None, datetime | None]:
    zone_of(zone)
    start = None if since is None else time_of("--since", since, zone)
    end = None if until is None else time_of("--until", until, zone)
    if start and end and start >= end:
        raise InvalidInput("The period is empty: --until is not part of it. For all of March, end it on 1 April.")
    return start, end
