"""A scripted model for when none is configured. It follows keyword rules, and understands nothing."""

import re
from typing import Any

from remit.examples.briefings import given
from remit.testing import ModelRequest, call, report

_SEVERITIES = {"critical": r"charged|outage|is down", "high": r"cannot|can't|fails|error", "normal": ""}


def script(request: ModelRequest) -> Any:
    found = given(request)["input"]
    ticket = found["ticket"]
    question, text = ticket["subject"] or ticket["body"][:100], f"{ticket['subject']} {ticket['body']}"
    if request.agent == "triage":
        severity = next(name for name, words in _SEVERITIES.items() if re.search(words, text, re.IGNORECASE))
        return report("Classified.", output={"severity": severity, "reason": "Scripted, by keyword.", "unclear": []})
    if request.agent == "researcher":
        return _research(question, request.results[0]) if request.results else call("search_docs", words=text[:1_000])
    if facts := " ".join(found["research"]["facts"]):
        confidence, why = "high", f"It repeats {', '.join(found['research']['sources'])}."
    else:
        facts = "Our documentation does not cover this, so a colleague will look into it."
        confidence, why = "low", "The research found nothing."
    draft = {"text": f"Thank you for writing. {facts}", "confidence": confidence, "confidence_reason": why}
    return report("Drafted.", output=draft)


def _research(question: str, sections: Any) -> Any:
    if not isinstance(sections, list):
        return report(f"The search failed. {sections}", status="blocked")
    for section in sections:
        if any(word[:5] in question.lower() for word in re.findall(r"\w{5,}", section["heading"].lower())):
            found = {"facts": [section["text"]], "sources": [section["source"]], "docs_gap": None}
            return report("Found.", output=found)
    return report("Not documented.", output={"facts": [], "sources": [], "docs_gap": question})
