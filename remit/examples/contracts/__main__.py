"""`python -m remit.examples.contracts`"""

from pathlib import Path
from typing import Any

from remit.examples.contracts import script, team
from remit.examples.runner import Example
from remit.files import read_text


def describe(result: dict[str, Any]) -> str:
    lines = [
        f"Decision: {result['decision'].replace('_', ' ')} ({result['points']} points)",
        f"Cleared: {', '.join(result['cleared']) or 'none'}",
        f"For a person: {len(result['for_a_person'])}",
        *(f"  {each['number']} {each['text']}\n    {each['concern']}" for each in result["for_a_person"]),
    ]
    return "\n".join(lines)


example = Example(
    team=team,
    script=script,
    sample=Path(__file__).with_name("contract.md"),
    read=lambda path: [read_text(path)],
    describe=describe,
)

if __name__ == "__main__":
    example.main()
