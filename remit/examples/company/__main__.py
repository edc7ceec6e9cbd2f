"""`python -m remit.examples.company`"""

from pathlib import Path
from typing import Any

from remit.examples.company import script, team
from remit.examples.runner import Example
from remit.files import read_text


def describe(result: dict[str, Any]) -> str:
    lines = []
    for name, value in (result["adjudication"] or {"no_verdict": result["summary"]}).items():
        said = "".join(f"\n  - {each}" for each in value) if isinstance(value, list) else value and f" {value}"
        lines.append(f"{name.replace('_', ' ').capitalize()}:{said or ' none'}")
    ending = "It has gone to a person." if result["escalated"] else "The panel settled it."
    return "\n".join([*lines, f"Rounds: {result['rounds']}. {ending}"])


example = Example(
    team=team,
    script=script,
    sample=Path(__file__).with_name("company.md"),
    read=lambda path: [read_text(path)],
    describe=describe,
)

if __name__ == "__main__":
    example.main()
