"""`remit ops`: the operator's desk."""

import getpass
import json
import sys
from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

import typer

from remit.cli import ledger_views as views
from remit.cli.running import require_worker, run
from remit.cli.terminal import AsJson, badge, brief, err, out, plain, print_json
from remit.client import Client, connect
from remit.client.operator import connections_of
from remit.core.data import Json
from remit.errors import Conflict, InvalidInput
from remit.ledger.outcomes import Outcome
from remit.ledger.records import Audit, Operation, shown_state
from remit.ledger.store import queries

T = TypeVar("T")

command = typer.Typer(no_args_is_help=True, help="The operator's desk: approvals, doubts, escalations, pausing.")

Id = Annotated[str, typer.Argument(metavar="OPERATION", help="An id from `remit ops list`.")]
By = Annotated[str | None, typer.Option(help="Who is acting. Left out, your user name.")]
Why = Annotated[str | None, typer.Option("--reason", help="Why. It goes on the record.")]
Reason = Annotated[str, typer.Option(help="Why. It goes on the record.")]
Groups = Annotated[list[str] | None, typer.Option("--group", help="An approver group that you act for.")]
Hash = Annotated[str | None, typer.Option("--hash", "--payload-hash", help="Act only if this is the payload's hash.")]
Team = Annotated[str | None, typer.Option(help="Only this team's.")]
Conversation = Annotated[str | None, typer.Option(help="Only this conversation's. Give --team too.")]
After = Annotated[str | None, typer.Option(help="The last id of the page before.")]
Limit = Annotated[int, typer.Option(help="The most to list.")]


def _with_client(act: Callable[[Client], Awaitable[T]]) -> T:
    async def connected() -> T:
        async with connect() as client:
            return await act(client)

    return run(connected())


def _who(by: str | None) -> str:
    try:
        return getpass.getuser() if by is None else by
    except (KeyError, OSError):
        raise InvalidInput("The system has no name for you. Give one with --by.") from None


def _tell(operation: Operation, as_json: bool, note: str = "") -> None:
    if as_json:
        print_json(operation)
    else:
        line = plain(f"{operation.id}  ") + brief(operation.key) + "  " + badge(shown_state(operation)) + plain(note)
        out.print(line, soft_wrap=True)


def _page_note(last_id: str) -> None:
    err.print(plain(f"There may be more: add --after {last_id}", "dim"), soft_wrap=True)


@command.command("list")
def list_operations(
    state: Annotated[str | None, typer.Option(help="Such as awaiting_approval or unknown.")] = None,
    key: Annotated[str | None, typer.Option(help="Only this business key.")] = None,
    team: Team = None,
    conversation: Conversation = None,
    after: After = None,
    limit: Limit = 1_000,
    as_json: AsJson = False,
) -> None:
    """List operations, oldest first."""

    async def read(client: Client) -> tuple[list[Operation], bool]:
        found = await client.operations(
            key=key, state=state, team=team, conversation_id=conversation, after=after, limit=limit
        )
        return found, await queries.paused(connections_of(client).db)

    found, paused = _with_client(read)
    if as_json:
        print_json(found)
    else:
        out.print(views.operations(found) if found else "No operations.")
    if len(found) == limit:
        _page_note(found[-1].id)
    if paused:
        err.print("Delivery is paused. `remit ops resume` starts it again.", style="yellow")


@command.command()
def show(
    operation: Annotated[str, typer.Argument(help="An id, or a business key for its newest operation.")],
    as_json: AsJson = False,
) -> None:
    """Show an operation with its payload, events, attempts and human acts."""

    async def read(client: Client) -> Audit:
        under_key = await queries.listed(connections_of(client).db, key=operation, newest_first=True, limit=1)
        return await client.audit(under_key[0].id if under_key else operation)

    audit = _with_client(read)
    if as_json:
        print_json(audit)
    else:
        out.print(views.details(audit), views.history(audit), sep="\n")


@command.command()
def approve(
    operation: Id,
    payload_hash: Hash = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    by: By = None,
    reason: Why = None,
    groups: Groups = None,
    as_json: AsJson = False,
) -> None:
    """Show the payload, then vote for exactly that payload. At a terminal it asks first."""
    audit = _with_client(lambda client: client.audit(operation))
    seen = audit.operation
    if seen.state == "proposed" and payload_hash in (None, seen.payload_hash):
        # A vote on a ticket is a vote on its whole decision, so that is what the approver must see.
        whole = seen.decision_id
        err.print(views.details(_with_client(lambda client: client.audit(whole)) if whole else audit))
        if sys.stdin.isatty() and not (yes or payload_hash or typer.confirm("Approve it?", err=True)):
            raise Conflict("Not approved. It still waits.")
    bound = seen.payload_hash if payload_hash is None else payload_hash
    after = _with_client(
        lambda client: client.approve(operation, by=_who(by), payload_hash=bound, groups=groups or (), reason=reason)
    )
    _tell(after, as_json, "  Your vote counts, and it needs more." if after.state == "proposed" else "")


@command.command()
def reject(
    operation: Id,
    payload_hash: Hash = None,
    by: By = None,
    reason: Why = None,
    groups: Groups = None,
    as_json: AsJson = False,
) -> None:
    """Reject a waiting operation. Its key stays held until `reopen`."""
    after = _with_client(
        lambda c: c.reject(operation, by=_who(by), reason=reason, payload_hash=payload_hash, groups=groups or ())
    )
    _tell(after, as_json)


@command.command()
def edit(
    operation: Id,
    changes: Annotated[list[str], typer.Argument(metavar="NAME=VALUE...", help="Such as cents=4000.")],
    payload_hash: Hash = None,
    by: By = None,
    reason: Why = None,
    groups: Groups = None,
    as_json: AsJson = False,
) -> None:
    """Replace a waiting operation with a changed one, which goes through every check again."""
    if wrong := [change for change in changes if "=" not in change]:
        raise InvalidInput(f'"{wrong[0]}" is not a change. Write NAME=VALUE, as in cents=4000.')

    async def change(client: Client) -> Outcome:
        old = (await client.audit(operation)).operation
        texts = dict(each.split("=", 1) for each in changes)
        values = {n: text if isinstance(old.payload.get(n), str) else _value(text) for n, text in texts.items()}
        await require_worker(client, old.team)
        bound = old.payload_hash if payload_hash is None else payload_hash
        return await client.edit(operation, values, by=_who(by), payload_hash=bound, groups=groups or (), reason=reason)

    outcome = _with_client(change)
    if as_json:
        print_json(outcome)
    else:
        out.print(plain(f"Replaced by {outcome.operation_id}  ") + badge(outcome.status), soft_wrap=True)


def _value(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


@command.command()
def resolve(
    operation: Id,
    reason: Reason,
    happened: Annotated[bool, typer.Option("--happened", help="The provider has it.")] = False,
    did_not_happen: Annotated[bool, typer.Option("--did-not-happen", help="It has not, and never will.")] = False,
    result: Annotated[str | None, typer.Option(help="With --happened: the result, as JSON or text.")] = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Settle an unknown outcome from what the provider shows. --did-not-happen frees the key."""
    if happened == did_not_happen:
        raise InvalidInput("Say what the provider shows: give one of --happened and --did-not-happen.")
    found = None if result is None else _value(result)
    after = _with_client(lambda c: c.resolve(operation, happened=happened, by=_who(by), reason=reason, result=found))
    _tell(after, as_json)


@command.command()
def cancel(operation: Id, reason: Reason, by: By = None, as_json: AsJson = False) -> None:
    """Withdraw an operation that has not been sent, and free its key."""
    _tell(_with_client(lambda client: client.cancel_operation(operation, by=_who(by), reason=reason)), as_json)


@command.command()
def reopen(operation: Id, reason: Reason, by: By = None, as_json: AsJson = False) -> None:
    """Free a key that a rejection holds, or thaw a frozen one."""
    after = _with_client(lambda client: client.reopen(operation, by=_who(by), reason=reason))
    _tell(after, as_json, "  Reopened.")


@command.command()
def pause(
    reason: Reason = "No reason given.",
    restored: Annotated[
        bool, typer.Option("--restored", help="After a database restore: what was ready to send becomes unknown.")
    ] = False,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Stop all sending, for every team. Requests are still recorded."""
    doubted = _with_client(lambda client: client.pause(by=_who(by), reason=reason, restored=restored))
    if as_json:
        print_json({"paused": True, "now_unknown": doubted})
    else:
        out.print("Delivery is paused." + f" Operations now unknown: {doubted:,}." * restored)


@command.command()
def resume(reason: Reason = "No reason given.", by: By = None, as_json: AsJson = False) -> None:
    """Start sending again."""
    _with_client(lambda client: client.resume(by=_who(by), reason=reason))
    if as_json:
        print_json({"paused": False})
    else:
        out.print("Delivery has resumed.")


@command.command()
def escalations(
    closed: Annotated[bool, typer.Option("--closed", help="The closed ones, in place of the open.")] = False,
    team: Team = None,
    conversation: Conversation = None,
    after: After = None,
    limit: Limit = 1_000,
    as_json: AsJson = False,
) -> None:
    """List what a person must look at, oldest first."""
    found = _with_client(
        lambda c: c.escalations(team=team, conversation_id=conversation, closed=closed, after=after, limit=limit)
    )
    if as_json:
        print_json(found)
    else:
        out.print(views.escalations(found) if found else f"No {'closed' if closed else 'open'} escalations.")
    if len(found) == limit:
        _page_note(found[-1].id)


@command.command()
def close(escalation: str, reason: Reason, by: By = None, as_json: AsJson = False) -> None:
    """Close an escalation."""
    closed = _with_client(lambda client: client.close_escalation(escalation, by=_who(by), reason=reason))
    if as_json:
        print_json(closed)
    else:
        out.print(plain(f"{closed.id}  closed"))
