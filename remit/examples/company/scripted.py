"""A scripted model for when none is configured. It follows keyword rules, and understands nothing."""

import re
from typing import Any

from remit.examples.briefings import given
from remit.testing import ModelRequest, report

_STRENGTHS = {
    "product": {"uptime": "It publishes its uptime.", "open api": "It can be integrated."},
    "finance": {"profitable": "It makes a profit.", "revenue grew": "It is growing."},
    "security": {"encrypted": "It encrypts stored data.", "disclosed": "It owns up to incidents."},
}
_RISKS = {
    "product": {"beta|waiting list": "The product is unfinished."},
    "finance": {"one customer": "It leans on one customer.", "loss": "It loses money."},
    "security": {"breach": "It has been breached.", "audit is planned": "It has never been audited."},
}
_UNSEEN = {"product": "A trial of the product.", "finance": "Its cash.", "security": "Its subcontractors."}
_NOBODY_SAW = "Any source but the company itself."
_STANCES = ["proceed", "caution", "decline"]


def script(request: ModelRequest) -> Any:
    briefed = given(request)
    if request.agent == "adjudicator":
        return _adjudicate([each["output"] for each in briefed.values() if isinstance(each, dict) and each["output"]])
    source, lens = " ".join(briefed["task"].lower().split()), request.agent
    strengths, risks = (
        [said for sign, said in rules[lens].items() if re.search(sign, source)] for rules in (_STRENGTHS, _RISKS)
    )
    sells_data = lens == "security" and re.search(r"\bsells? [\w' ]*data", source)
    # On a second look, a reviewer with something good to say softens a refusal.
    harshest = 1 if "points_in_dispute" in briefed and strengths else 2
    review = {
        "stance": "decline" if sells_data else _STANCES[min(len(risks) or int(not strengths), harshest)],
        "strengths": strengths,
        "risks": risks,
        "dealbreaker": "It sells its customers' data." if sells_data else None,
        "could_not_verify": [_UNSEEN[lens], _NOBODY_SAW],
    }
    return report("Reviewed, by keyword.", output=review)


def _adjudicate(reviews: list[dict[str, Any]]) -> Any:
    stances = [review["stance"] for review in reviews]
    split = "proceed" in stances and "decline" in stances
    unseen = list(dict.fromkeys(what for review in reviews for what in review["could_not_verify"]))
    shared = [what for what in unseen if all(what in review["could_not_verify"] for review in reviews)]
    verdict = {
        "verdict": "undecided" if split else max(stances, key=_STANCES.index),
        "reason": f"The reviewers said: {', '.join(stances)}.",
        "dealbreaker": next(filter(None, (review["dealbreaker"] for review in reviews)), None),
        "disagreements": ["Whether the risks rule the company out."] if split else [],
        "shared_blind_spots": shared,
        "strengths": [each for review in reviews for each in review["strengths"]],
        "risks": [each for review in reviews for each in review["risks"]],
        "open_questions": [what for what in unseen if what not in shared],
    }
    return report("Compared, by rule.", output=verdict)
