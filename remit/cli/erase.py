"""`remit erase`"""

import getpass
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from remit.cli.terminal import AsJson, brief, out, print_json
from remit.client.erasing import Erasure
from remit.errors import InvalidInput

_SHOWN = 20


def command(
    team: Annotated[str | None, typer.Argument(help="Without one, every team.")] = None,
    conversation: Annotated[str | None, typer.Argument(help="A conversation, or a flow run as FLOW:ID.")] = None,
    principal: Annotated[str | None, typer.Option(help="This principal's conversations.")] = None,
    older_than: Annotated[str | None, typer.Option(help="Those idle for this long (90d), or since this date.")] = None,
    tenant: Annotated[str | None, typer.Option(help="The tenant that they belong to.")] = None,
    reason: Annotated[str, typer.Option(help="Why. It goes on the record.")] = "",
    by: Annotated[str | None, typer.Option(help="Who. By default, your login name.")] = None,
    histories: Annotated[bool, typer.Option("--histories", help="Delete their Temporal histories too.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Include those in progress.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count them and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase what was said in conversations, for good. The ledger and the costs stay."""
    from remit.cli.running import run
    from remit.client import connect

    age = None if older_than is None else _age(older_than)

    async def erase() -> Erasure:
        async with connect() as client:
            return await client.erase(
                team,
                conversation,
                principal=principal,
                older_than=age,
                tenant=tenant,
                by=_login() if by is None else by,
                reason=reason or ("A dry run." if dry_run else ""),
                histories=histories,
                force=force,
                dry_run=dry_run,
            )

    done = run(erase())
    if as_json:
        print_json(done.model_dump() | {"dry_run": dry_run})
        return
    out.print(f"{'Would erase' if dry_run else 'Erased'} {done.erased:,} conversation{'s' * (done.erased != 1)}.")
    if done.histories:
        out.print(f"Temporal is deleting {done.histories:,} workflow histories.")
    if done.skipped:
        out.print(f"Skipped {len(done.skipped):,} in progress. Run this again later, or add --force:")
        for key in done.skipped[:_SHOWN]:
            out.print(brief(key))


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise InvalidInput("This account has no login name. Say who you are with --by.") from None


def _age(text: str) -> timedelta:
    from remit.reports.times import moment

    # "6m", meant as months and read as minutes, would erase nearly everything.
    if re.fullmatch(r"[\d.\s]+m(\s+ago)?", text.strip(), re.IGNORECASE):
        raise InvalidInput(f'--older-than {text.strip()} could be minutes or months. Write "min" or "mo".')
    now = datetime.now(UTC)
    age = now - moment(text, now=now, option="--older-than")
    if age <= timedelta(0):
        raise InvalidInput("--older-than must reach into the past. Give an age such as 90d.")
    return age
