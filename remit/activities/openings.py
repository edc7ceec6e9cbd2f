"""What an orchestrator is shown when it begins to answer a message."""

from remit.activities.runtime import Runtime
from remit.agents import voices
from remit.agents.messages import Message
from remit.protocol.steps import Scope
from remit.store import conversations


async def opening_of(rt: Runtime, scope: Scope) -> list[Message]:
    text, notices = await conversations.opening(rt.db, rt.conversation(scope), scope.message_id or "")
    return [*voices.ledger(notices), voices.customer(text)]
