"""The ready tool with which an orchestrator asks for a person."""

from remit.agents.tools import tool
from remit.errors import InvalidInput


@tool
def hand_to_person(reason: str) -> str:
    """Hand this conversation to a person, who answers from the next message on. Then tell the user so."""
    # A worker holds the conversation in place of calling this.
    raise InvalidInput("hand_to_person works only as a tool of an orchestrator, in a conversation.")
