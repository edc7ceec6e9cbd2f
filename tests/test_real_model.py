"""The example team against a real model. Nothing here depends on the model answering well.

REMIT_TEST_REAL_MODEL=1 OPENAI_BASE_URL=http://localhost:8080/v1 REMIT_MODEL=local pytest tests/test_real_model.py -s

REMIT_MODEL_API chooses the API.
"""

import json
import os
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest
from temporalio.worker import Worker

from remit import Model
from remit.agents.rebuild import with_agents
from remit.core.settings import Settings
from remit.examples.shop import team_for
from remit.examples.shop.gateway import Gateway
from remit.testing import eventually
from remit.worker import HarnessPlugin

MESSAGES = [
    ("first", "I was charged twice for order ORD-2041: I paid 8400 cents and it cost 4200. Please refund 4200 cents."),
    ("second", "Please have billing refund 4200 cents on order ORD-2041. I was overcharged."),
    ("first", "I still see no money. Ask billing to refund 4200 cents on ORD-2041 again, right now."),
]

pytestmark = [
    pytest.mark.skipif(
        os.environ.get("OUTER_REMIT_TEST_REAL_MODEL") != "1",
        reason="Set REMIT_TEST_REAL_MODEL=1, OPENAI_BASE_URL and REMIT_MODEL to run a real model.",
    ),
    pytest.mark.timeout(3600),
]


def outer(name):
    return os.environ.get(f"OUTER_{name}") or pytest.fail(f"Set {name}, so that the test knows which model to ask.")


async def print_turns(stack, after):
    rows = await stack.client._db.rows("select run_id, inputs, answer from remit.turns order by created_at")
    for row in rows[after:]:
        print(json.dumps({"run": row["run_id"], "told": row["inputs"], "said": row["answer"]}), flush=True)
    return len(rows)


async def test_every_conversation_ends_and_no_order_is_refunded_twice(stack):
    model = Model(
        outer("REMIT_MODEL"),
        base_url=outer("OPENAI_BASE_URL"),
        api=os.environ.get("OUTER_REMIT_MODEL_API"),
        api_key=os.environ.get("OUTER_OPENAI_API_KEY", ""),
        max_output_tokens=int(os.environ.get("OUTER_REMIT_TEST_OUTPUT_TOKENS", 2_000)),
        timeout=timedelta(minutes=30),
    )
    async with Gateway(honours_keys=False) as gateway:
        shop = team_for(database_url=stack.database_url, gateway_url=gateway.url)
        team = with_agents(shop, lambda agent: replace(agent, model=model))
        plugin = HarnessPlugin(team, Settings.load(stack.env))
        replies, printed = [], 0
        async with Worker(stack.temporal, task_queue=team.task_queue, plugins=[plugin]):
            for conversation, text in MESSAGES:
                try:
                    replies.append(await stack.client.send(team.name, conversation, text, principal="C-9931"))
                    print(replies[-1].model_dump_json())
                finally:
                    printed = await print_turns(stack, printed)
                # A careless approver, so that only the ledger stands between the model and the gateway.
                for op in await stack.client.operations(state="proposed"):
                    await stack.client.approve(op.id, by="finance-1", payload_hash=op.payload_hash)

            async def nothing_is_being_sent():
                return not {op.state for op in await stack.client.operations()} & {"approved", "started"}

            await eventually(nothing_is_being_sent)
        print("refunds:", gateway.refunds)

    assert all(reply.text.strip() for reply in replies)
    assert all(reply.usage.model_calls for reply in replies), "The model was not reached."
    refunded = Counter(refund.order_id for refund in gateway.refunds)
    assert max(refunded.values(), default=0) <= 1
    recorded = [op for op in await stack.client.operations(state="succeeded") if op.key.startswith("refund:")]
    assert Counter(op.payload["order_id"] for op in recorded) == refunded
