"""`python -m remit.examples.tickets`"""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import asyncpg
import typer
from dotenv import dotenv_values

from remit.errors import NotFound, Unavailable
from remit.examples.runner import AsJson, Example, complete, show
from remit.examples.tickets import desk, script, team
from remit.files import read_rows
from remit.local import Postgres
from remit.testing import eventually


def read(path: Path) -> list[dict[str, Any]]:
    rows = read_rows(path, columns=["id", "body"])
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


def describe(result: dict[str, Any]) -> str:
    ticket, status = result["ticket"], result["status"].replace("_", " ")
    lines = [f"{ticket['id']} {ticket['subject']}: {status}"]
    if draft := result.get("draft"):
        lines += [
            f"Severity: {result['triage']['severity']}",
            f"Draft: {draft['text']}",
            f"Confidence: {draft['confidence']}. {draft['confidence_reason']}",
        ]
    if gap := result.get("research", {}).get("docs_gap"):
        lines.append(f"Documentation gap: {gap}")
    if result["status"] not in ("awaiting_approval", "succeeded"):
        lines.append(str(result["reason"]))
    return "\n  ".join(lines)


example = Example(
    team=team,
    script=script,
    sample=Path(__file__).with_name("tickets.csv"),
    read=read,
    describe=describe,
)
app = typer.Typer(add_completion=False)


@app.command("approve")
def approve(ticket_id: str, by: Annotated[str, typer.Option(help="Your name, for the record.")]) -> None:
    """Approve the draft for one ticket, and send it."""

    async def work() -> None:
        async with example.serve() as client:
            if not (found := await client.operations(key=f"reply:{ticket_id}")):
                raise NotFound(f'There is no draft for the ticket "{ticket_id}". Run the example first.')
            draft = found[-1]
            await client.approve(draft.id, by=by, payload_hash=draft.payload_hash)

            async def settled() -> str | None:
                state = (await client.audit(draft.id)).operation.state
                return None if state in ("approved", "started") else state

            show(f"{draft.key} {await eventually(settled)}: {draft.payload['text']}")

    complete(work())


@app.command("backlog")
def backlog(as_json: AsJson = False) -> None:
    """List the questions that the documentation did not answer, most asked first."""

    async def gaps() -> list[dict[str, Any]]:
        """From the example's own runs in this folder, or else from `remit dev` or DATABASE_URL."""
        if example.folder.exists():
            async with Postgres(example.folder / "postgres") as postgres:
                return await desk.backlog(postgres.url)
        url = os.environ.get("DATABASE_URL") or dotenv_values(".remit/dev.env").get("DATABASE_URL")
        try:
            return await desk.backlog(url) if url else []
        except (OSError, ValueError, asyncpg.PostgresError) as error:
            raise Unavailable(f"Cannot read the backlog ({type(error).__name__}). Check DATABASE_URL.") from None

    async def work() -> None:
        found = await gaps()
        lines = (
            f"{rank}. {gap['question']} ({len(gap['tickets'])}: {', '.join(gap['tickets'])})"
            for rank, gap in enumerate(found, 1)
        )
        show(json.dumps(found, indent=2) if as_json else "\n".join(lines) or "No gaps have been collected yet.")

    complete(work())


if __name__ == "__main__":
    example.main(app)
