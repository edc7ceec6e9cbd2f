"""What an orchestrator is shown when it begins to answer a message."""

from remit.activities.runtime import Runtime
from remit.agents import voices
from remit.agents.messages import Message
from remit.protocol.attachments import Attached
from remit.protocol.steps import Scope
from remit.store import conversations


async def opening_of(rt: Runtime, scope: Scope) -> list[Message]:
    shown = await conversations.shown(rt.db, rt.conversation(scope), scope.message_id or "")
    return [message for said in shown for message in _in_its_voice(said)]


def _in_its_voice(said: conversations.Said) -> list[Message]:
    match said.role:
        case "user":
            return [voices.customer(said.text, [Attached.model_validate(each) for each in said.attachments])]
        case "assistant":
            return [voices.imported("assistant", said.text)]
        case "person":
            return [voices.person(said.author or "", said.text)]
        case "application":
            return [voices.application(said.text)]
        case "ledger":
            return voices.ledger(said.notices)
