import re
import textwrap

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit.examples.contracts import script, team
from remit.examples.contracts.__main__ import describe, example
from remit.examples.contracts.clauses import split
from remit.files import read_text
from remit.testing import fail, report

SAMPLE = read_text(example.sample)
NUMBERS = ["¶1", "1.1", "1.2", "2.1", "2.2", "3", "4", "5", "6"]


async def test_a_person_sees_only_the_clauses_that_did_not_clear_and_a_failure_loses_no_other(stack):
    async with stack.serve(team, script=lambda r: fail(400) if "England" in r.user else script(r)) as client:
        first = await client.run("contracts", "review", SAMPLE, id="1")
        seen = [escalation.evidence["number"] for escalation in await client.escalations()]
        assert seen == [each["number"] for each in first["for_a_person"]] == ["1.2", "3", "5", "6"]
        stack.model.script = script
        second = await client.run("contracts", "review", SAMPLE, id="1")
        assert len(await client.escalations()) == 4
    assert describe(second).startswith("Decision: reject (8 points)\nCleared: ¶1, 1.1, 2.1, 2.2, 4, 6\n")
    assert len(stack.model.requests) == len(NUMBERS) + 1


async def test_a_standard_contract_clears_unless_the_assessor_has_a_doubt(stack):
    contract = "1. Each party keeps this confidential.\n2. The law of England and Wales governs."
    doubt = {"position": "standard", "hard_limits_broken": [], "reason": "Usual.", "could_not_assess": ["Annex A"]}
    async with stack.serve(team, script=script) as client:
        assert (await client.run("contracts", "review", contract))["decision"] == "clear"
        assert await client.escalations() == []
        stack.model.script = lambda _: report("Probably fine.", output=doubt)
        assert (await client.run("contracts", "review", contract))["decision"] == "needs_review"


@pytest.mark.parametrize("width", [25, 40, 200])
def test_plain_text_wrapped_as_in_a_pdf_gives_the_same_clauses(width):
    wrapped = "\n".join(textwrap.fill(line.lstrip("# "), width) for line in SAMPLE.splitlines() if line)
    assert [clause.number for clause in split(wrapped)] == NUMBERS


def test_a_word_file_gives_the_same_clauses(tmp_path):
    document = docx.Document()
    for block in SAMPLE.strip().split("\n\n"):
        style = f"Heading {block.count('#')}" if block.startswith("#") else None
        document.add_paragraph(" ".join(block.lstrip("# ").split()), style)
    document.save(tmp_path / "contract.docx")
    assert split(read_text(tmp_path / "contract.docx")) == split(SAMPLE)


@pytest.mark.parametrize(
    ("contract", "numbers"),
    [
        ("1. Fees are as in clause\n4.2 of the order, within\n2 days.\n2. No refunds.", ["1", "2"]),
        ("ARTICLE I. Fees\nPay them.\n\nARTICLE II. Law\nOurs.", ["I", "II"]),
        ("**Section 1** Fees.\n(a) Pay.\n**Section 3** Law.", ["1", "3"]),
        ("## Fees\nPay them.\n\nOn time.\n## Law\nOurs.", ["¶1", "¶2"]),
        ("Pay the fees.\n\nOur law governs.\n\nNo refunds.", ["¶1", "¶2", "¶3"]),
    ],
)
def test_other_layouts(contract, numbers):
    assert [clause.number for clause in split(contract)] == numbers


@given(
    st.lists(st.sampled_from(["", "1. ", "1.1 ", "1.2 ", "1.1.1 ", "2 ", "2.1 ", "# ", "## 1 ", "\n", "Section 3: "]))
)
def test_no_word_of_a_contract_is_left_out(openings):
    clauses = split("\n".join(f"{opening}Word{n}" for n, opening in enumerate(openings)))
    assert {int(n) for clause in clauses for n in re.findall(r"Word(\d+)", clause.text)} == set(range(len(openings)))
