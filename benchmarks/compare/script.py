"""What the scripted model says. Each answer is built from the last tool result, so a lost result shows in the reply."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from benchmarks.compare import workload


class OffScript(Exception):
    """The request is not one that the workload makes."""


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Mapping[str, str | int]


def answer(request: Mapping[str, Any]) -> tuple[str, Call | str]:
    """The order that a Chat Completions request is about, and the model's next step."""
    tools = {tool["function"]["name"]: tool["function"] for tool in request.get("tools", ())}
    asked = next((_text(message) for message in request["messages"] if message["role"] == "user"), "")
    results = [message for message in request["messages"] if message["role"] == "tool"]
    last = _text(results[-1]) if results else ""
    order = _find(r"(ORD-\d+)", asked)
    if "billing" not in tools:
        return order, _specialist(order, asked, last, len(results))
    if len(results) < (2 if "Ask billing twice" in asked else 1):
        return order, Call("billing", {tools["billing"]["parameters"]["required"][0]: asked})
    return order, _find(rf"(Refunded as RF-[\d-]+\.|Checked \d+ pages\.|{workload.UNCONFIRMED})", last)


def _specialist(order: str, asked: str, last: str, steps: int) -> Call | str:
    if wanted := re.search(r"Read (\d+) pages", asked):
        read = int(_find(r"PAGE-(\d+)", last)) if steps else 0
        if steps and len(last) < workload.PAGE_BYTES:
            raise OffScript(f"Page {read} reached the model cut short.")
        return Call("get_order", {"order_id": f"PAGE-{read + 1}"}) if read < int(wanted[1]) else workload.audited(read)
    if steps == 0:
        return Call("get_order", {"order_id": order})
    if steps == 1:
        return Call("refund", {"order_id": order, "cents": int(_find(r"overcharged_cents\D+(\d+)", last))})
    receipt = re.search(r"RF-\d+-\d+", last)
    return workload.refunded(receipt[0]) if receipt else workload.UNCONFIRMED


def _text(message: Mapping[str, Any]) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _find(pattern: str, text: str) -> str:
    if found := re.search(pattern, text):
        return found[1]
    raise OffScript(f"The script expected {pattern} in {text[:300]!r}.")
