"""The example shop under a drill, with a scripted model:

remit drill tests.drill.shop:team tests/drill/shop.yaml
"""

import re
from contextlib import asynccontextmanager
from dataclasses import replace

from remit.drill import Sandbox
from remit.examples.shop import Shop, team
from remit.examples.shop.gateway import Gateway
from remit.testing import ScriptedModel, call, report, say

local_team = replace(team, local_activities=True)


def script(request):
    order_id = re.findall(r"ORD-\d+", request.user)[0]
    if request.agent == "triage":
        return [call("billing", task=f"Refund the overcharge on {order_id}."), say("That is in hand.")][request.turn]
    if not request.turn:
        return call("get_order", order_id=order_id)
    order = request.results[0]
    refund = call("refund", order_id=order_id, cents=order["paid_cents"] - order["total_cents"])
    return refund if request.turn == 1 else report("Asked for the refund.")


@asynccontextmanager
async def sandbox(database_url):
    shop = Shop(database_url=database_url)
    async with Gateway() as gateway, ScriptedModel(script) as model:

        async def applied():
            moves = await shop.query("select sku from shop.stock_moves where change > 0")
            refunds = [f"refund:{refund.order_id}" for refund in gateway.refunds]
            return refunds + [f"restock:ORD-2044:{move['sku']}" for move in moves]

        env = {"OPENAI_BASE_URL": model.base_url, "OPENAI_API_KEY": "scripted", "REMIT_MODEL": "scripted"}
        yield Sandbox(applied=applied, env=env | {"SHOP_GATEWAY_URL": gateway.url})
