"""`remit migrate`"""

from remit.cli.terminal import AsJson, out, print_json


def command(as_json: AsJson = False) -> None:
    """Create or update Remit's tables in DATABASE_URL."""
    from remit.cli.running import run
    from remit.client import migrate

    applied = run(migrate())
    if as_json:
        print_json({"applied": applied})
    else:
        out.print("\n".join(f"Applied {name}" for name in applied) or "The schema is up to date.")
