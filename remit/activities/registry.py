"""Binds each activity to its code, with what all of them need: log context, heartbeats and plain errors."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import structlog
from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from remit.activities import books, effects, endings, flows, news, people, receiving, tools, turns
from remit.activities.runtime import Runtime
from remit.agents.agent import CHECK_LEDGER
from remit.agents.team import Roster, Team
from remit.agents.tools import Tool
from remit.core.data import Data, pack
from remit.core.logs import describe, log
from remit.errors import RemitError, Unavailable
from remit.ledger.operator import Operator
from remit.ledger.requester import Requester
from remit.ledger.sender import Sender
from remit.protocol import activities, steps
from remit.protocol.activities import In, Out
from remit.protocol.books import COMPARE, DESCRIBE, IMPORT

HEARTBEAT_SECONDS = 3
_TRIES_FOR_A_BUG = 3


class Activities:
    """Registered before the worker runs; `attach` then supplies what only a running worker has."""

    _rt: Runtime
    _sender: Sender
    _requester: Requester

    def __init__(self, team: Team) -> None:
        held = (each for agent in Roster.of(team).agents.values() for each in agent.tools)
        self._reads = {CHECK_LEDGER, *(each.name for each in held if isinstance(each, Tool))}

    def attach(self, rt: Runtime, sender: Sender) -> None:
        self._rt, self._sender, self._requester = rt, sender, Requester(rt.db, rt.catalog, sender)
        rt.named_reads = self._reads

    def all(self) -> list[Callable[..., Any]]:
        return [
            _bind(activities.RECEIVE, lambda step: receiving.receive(self._rt, step)),
            _bind(activities.IMPORT, lambda step: receiving.import_messages(self._rt, step)),
            _bind(activities.TAKE_OVER, lambda step: people.take_over(self._rt, step)),
            _bind(activities.SAY, lambda step: people.say(self._rt, step)),
            _bind(activities.HAND_BACK, lambda step: people.hand_back(self._rt, step)),
            _bind(activities.FOLLOW_UP, lambda step: news.follow_up(self._rt, step)),
            _bind(activities.CANCEL_FOLLOW_UPS, lambda step: news.cancel_follow_ups(self._rt, step)),
            _bind(activities.NEXT_NEWS, lambda step: news.next_news(self._rt, step)),
            _bind(activities.CLOSE_MESSAGE, lambda step: news.close_message(self._rt, step)),
            _bind(activities.MODEL_TURN, lambda step: turns.take_turn(self._rt, step)),
            _bind(activities.STOP, lambda step: endings.stop(self._rt, step)),
            _bind(activities.TOOL, lambda step: tools.run_tool(self._rt, step)),
            *(_bind(activities.quick_read(name), lambda step: tools.run_tool(self._rt, step)) for name in self._reads),
            _bind(activities.EFFECT, lambda step: effects.run_effect(self._rt, self._requester, step)),
            _bind(activities.REQUEST, lambda step: effects.request(self._rt, self._requester, step)),
            _bind(activities.CONFIRM, lambda step: Operator(self._rt.db).confirm(**dict(step))),
            _bind(activities.DELIVER, lambda step: self._sender.advance(step.id)),
            _bind(activities.OPEN_FLOW, lambda step: flows.open_flow(self._rt, step)),
            _bind(activities.READ_PIECE, lambda step: flows.read_piece(self._rt, step)),
            _bind(activities.WRITE_PIECE, lambda step: flows.write_piece(self._rt, step)),
            _bind(activities.ESCALATE, lambda step: flows.escalate(self._rt, step)),
            _bind(activities.END_FLOW, lambda step: flows.end_flow(self._rt, step)),
            _bind(DESCRIBE, lambda step: books.describe(self._rt, step)),
            _bind(IMPORT, lambda step: books.import_rows(self._rt, self._requester, step)),
            _bind(COMPARE, lambda step: books.compare(self._rt, step)),
        ]


def _bind(spec: activities.Activity[In, Out], code: Callable[[In], Awaitable[Out]]) -> Callable[..., Any]:
    @activity.defn(name=spec.name)
    async def run(data: Any) -> Any:
        step, info = spec.takes.model_validate(data), activity.info()
        structlog.contextvars.bind_contextvars(**_ids(step))
        pulse = None if info.is_local else _Pulse()
        try:
            return pack(await code(step))
        except ApplicationError:
            raise
        except RemitError as error:
            passing = isinstance(error, Unavailable)
            log.warning("step_failed", step=spec.name, attempt=info.attempt, error=str(error))
            kind, benign = type(error).__name__, ApplicationErrorCategory.BENIGN
            raise ApplicationError(str(error), type=kind, non_retryable=not passing, category=benign) from None
        except Exception as error:
            raise ApplicationError(describe(error), non_retryable=info.attempt >= _TRIES_FOR_A_BUG) from error
        finally:
            if pulse:
                pulse.stop()

    return run


class _Pulse:
    """Heartbeats on a timer, so that a quick activity sends none."""

    def __init__(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS / 2, self._beat)

    def _beat(self) -> None:
        activity.heartbeat()
        self._timer = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, self._beat)

    def stop(self) -> None:
        self._timer.cancel()


def _ids(step: Data) -> dict[str, str | None]:
    if isinstance(step, steps.Reference):
        return {"operation": step.id}
    if isinstance(step, steps.ConfirmStep):
        return {"operation": step.operation_id}
    if isinstance(step, steps.Address):
        named = {"team": step.team, "conversation": step.conversation_id, "message": vars(step).get("message_id")}
        return named | ({"tenant": step.tenant} if step.tenant else {})
    scope: steps.Scope = vars(vars(step).get("run", step))["scope"]
    return {"conversation": scope.conversation_id, "message": scope.message_id, "agent": scope.agent or None}
