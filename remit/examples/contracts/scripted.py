"""A scripted model for when none is configured. It follows keyword rules, and understands nothing."""

import re
from typing import Any

from remit.examples.briefings import given
from remit.testing import ModelRequest, report

_HARD_LIMITS = {
    "unlimited_liability": r"liability.* unlimited|unlimited liability",
    "data_ownership": r"supplier (owns|shall own).* data",
}
_POSITIONS = [
    (r"invoice.* within [12]?\d days", "negotiable", "The playbook asks for 30 days to pay."),
    (r"invoice.* within [3-9]\d days", "standard", "There are at least 30 days to pay."),
    (r"renews for ([1-9]|1[0-2]) months", "standard", "It renews for a year or less."),
    (r"either party may terminate.* ([1-8]?\d|90) days", "standard", "Both sides can leave in time."),
    (r"each party.* confidential", "standard", "It binds both sides."),
    (r"law of england and wales", "standard", "It is the playbook's law."),
    (r"agreement is between", "standard", "It names the parties."),
    ("", "not_covered", "No scripted rule matches it."),
]


def script(request: ModelRequest) -> Any:
    text = given(request)["input"]["text"].lower()
    broken = [name for name, sign in _HARD_LIMITS.items() if re.search(sign, text)]
    position, reason = next((position, reason) for sign, position, reason in _POSITIONS if re.search(sign, text))
    if broken:
        position, reason = "unacceptable", "Its wording matches the limit."
    assessment = {"position": position, "hard_limits_broken": broken, "reason": reason, "could_not_assess": []}
    return report("Assessed, by keyword.", output=assessment)
