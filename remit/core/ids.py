"""Readable ids, derived and never random, so that a workflow reset or a rerun produces the same ones."""

from remit.core.data import Json, digest


def task_queue(team: str) -> str:
    return f"remit.{team}"


def conversation_key(team: str, conversation_id: str, tenant: str | None = None) -> str:
    """A conversation's workflow id, and its id in Postgres."""
    return f"{_owner(team, tenant)}/{conversation_id}"


def flow_run_name(flow: str, run_id: str) -> str:
    """The conversation id under which a flow's run is kept."""
    return f"{flow}:{run_id}"


def message_run(team: str, conversation_id: str, message_id: str, tenant: str | None = None) -> str:
    """The id of the run that answers a message. The ids of all runs below it extend it with a slash."""
    return f"{_owner(team, tenant)}/{_segment(conversation_id)}/{_segment(message_id)}"


def call_id(run_id: str, turn: int, position: int, name: str, arguments: Json) -> str:
    return digest(run_id, turn, position, name, arguments)[:24]


def child_run(run_id: str, name: str, call: str) -> str:
    return f"{run_id}/{name}-{call[:12]}"


def operation_workflow(operation_id: str) -> str:
    return f"operation:{operation_id}"


def _owner(team: str, tenant: str | None) -> str:
    """A team's name has no "@" and this has no "/", so no choice of tenant and id can spell another's key."""
    return team if tenant is None else f"{team}@{_segment(tenant)}"


def _segment(text: str) -> str:
    escaped = text.replace("%", "%25").replace("/", "%2F")
    # A workflow id holds 1,000 bytes. "%~" cannot result from escaping, so a shortened id meets no other.
    return escaped if len(escaped.encode()) <= 200 else f"{escaped[:40]}%~{digest(text)[:20]}"
