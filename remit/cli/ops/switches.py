"""Acts on the whole ledger, or on a tenant's part of it."""

import sys
from typing import Annotated

import typer

from remit.cli.ops.shared import By, Reason, Tenant, who, with_client
from remit.cli.terminal import AsJson, out, plain, print_json
from remit.client import Client
from remit.client.operator import connections_of
from remit.errors import Conflict
from remit.ledger.store import queries


def pause(
    reason: Reason = "No reason given.",
    restored: Annotated[
        bool, typer.Option("--restored", help="After a database restore: what was ready to send becomes unknown.")
    ] = False,
    tenant: Tenant = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Stop all sending, or one tenant's, for every team. Requests are still recorded."""
    doubted = with_client(lambda client: client.pause(by=who(by), reason=reason, restored=restored, tenant=tenant))
    if as_json:
        print_json({"paused": True, "now_unknown": doubted})
    else:
        out.print(plain(f"Delivery is paused{_whose(tenant)}." + f" Operations now unknown: {doubted:,}." * restored))


def resume(reason: Reason = "No reason given.", tenant: Tenant = None, by: By = None, as_json: AsJson = False) -> None:
    """End the pause that was made with the same --tenant. Any other stays."""

    async def act(client: Client) -> bool:
        await client.resume(by=who(by), reason=reason, tenant=tenant)
        return await queries.paused(connections_of(client).db, tenant)

    still = with_client(act)
    if as_json:
        print_json({"paused": still})
    elif still:
        out.print("This tenant's pause has ended, but all delivery is paused. `remit ops resume` ends that.")
    else:
        out.print(plain(f"Delivery has resumed{_whose(tenant)}."))


def _whose(tenant: str | None) -> str:
    return "" if tenant is None else f' for "{tenant}"'


def adopt(
    tenant: Annotated[str, typer.Argument(metavar="TENANT")],
    reason: Reason,
    team: Annotated[str | None, typer.Option(help="Only this team's.")] = None,
    key_prefix: Annotated[str | None, typer.Option(help="Only keys that begin so.")] = None,
    principal: Annotated[str | None, typer.Option(help="Only this customer's.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count them, and change nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Give a tenant the operations that have none. It is for good, so at a terminal it asks first."""

    def act(*, dry_run: bool) -> int:
        return with_client(
            lambda client: client.adopt(
                tenant,
                by=who(by),
                reason=reason,
                team=team,
                key_prefix=key_prefix,
                principal=principal,
                dry_run=dry_run,
            )
        )

    if sys.stdin.isatty() and not (yes or dry_run):
        question = f'Give {act(dry_run=True):,} operation(s) to "{tenant}" for good?'
        if not typer.confirm(question, err=True):
            raise Conflict("Nothing was changed.")
    count = act(dry_run=dry_run)
    if as_json:
        print_json({"adopted": count, "dry_run": dry_run})
    else:
        out.print(plain(f'{count:,} operation(s) {"would" if dry_run else "now"} belong to "{tenant}".'))
