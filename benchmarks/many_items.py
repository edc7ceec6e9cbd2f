"""One flow runs an agent for each of many items. Checks their order, and that the histories stay within limits."""

import argparse
import asyncio
import json
import re
import sys
from dataclasses import asdict, dataclass

from pydantic import BaseModel

from remit import Agent, Run, Team, flow
from remit.testing import ModelRequest, Stack, open_stack, report

MOST_EVENTS = 51_200
MOST_BYTES = 50 * 1024 * 1024


class Seen(BaseModel):
    number: int


reader = Agent(name="reader", does="Reads one item's number.", does_not="Read other items.", output=Seen)


@flow(uses=[reader])
async def read_all(run: Run, items: list[str]) -> list[int | None]:
    return [each.output and each.output.number for each in await run.each(reader, items, concurrency=20)]


def scripted(request: ModelRequest) -> object:
    return report("Read.", output={"number": int(re.findall(r"Item (\d+):", request.user)[0])})


@dataclass(frozen=True)
class Measured:
    items: int
    in_order: bool
    model_calls: int
    flow_events: int
    flow_bytes: int
    flow_children: int
    first_child: str
    first_child_events: int

    @property
    def passed(self) -> bool:
        fits = max(self.flow_events, self.first_child_events) < MOST_EVENTS and self.flow_bytes < MOST_BYTES
        return self.in_order and self.model_calls == self.items and fits


async def measure(stack: Stack, count: int) -> Measured:
    items = [f"Item {number}: ".ljust(200, "x") for number in range(count)]
    async with stack.serve(Team(name="many", flows=[read_all]), script=scripted) as client:
        numbers = await client.run("many", "read_all", items, id="all")
    handle = stack.temporal.get_workflow_handle("many/read_all:all")
    info = (await handle.describe()).raw_info
    children = [
        event.start_child_workflow_execution_initiated_event_attributes.workflow_id
        async for event in handle.fetch_history_events()
        if event.HasField("start_child_workflow_execution_initiated_event_attributes")
    ]
    first = await stack.temporal.get_workflow_handle(children[0]).describe()
    return Measured(
        items=count,
        in_order=numbers == list(range(count)),
        model_calls=stack.model.usage.model_calls,
        flow_events=info.history_length,
        flow_bytes=info.history_size_bytes,
        flow_children=len(children),
        first_child=first.workflow_type,
        first_child_events=first.history_length,
    )


async def main(count: int) -> bool:
    async with open_stack() as stack:
        measured = await measure(stack, count)
    print(json.dumps({"model": "scripted", **asdict(measured), "passed": measured.passed}, indent=2))
    return measured.passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=5_000)
    sys.exit(0 if asyncio.run(main(max(1, parser.parse_args().items))) else 1)
