"""Small teams and scripts that many tests share."""

from dataclasses import fields

from remit import Agent, Team
from remit.testing import say


def agent(name, *tools, **options):
    return Agent(name=name, does=f"Does {name} work.", does_not="Anything else.", tools=tools, **options)


def team(*specialists, tools=(), lead=None, **options):
    return Team(name="support", orchestrator=lead or agent("triage", *tools), specialists=specialists, **options)


def restless(original, events=1):
    """The same team, with workflows that continue as new once their history has this many events."""
    kind = type("RestlessTeam", (Team,), {"_history_events": events})
    return kind(**{field.name: getattr(original, field.name) for field in fields(original)})


def by_turn(**steps):
    """A script that gives each agent its nth step on its nth turn of every message, and then says "Done."."""

    def script(request):
        own = steps.get(request.agent, ())
        return own[request.turn] if request.turn < len(own) else say("Done.")

    return script


def seen_by(stack, name):
    return [request for request in stack.model.requests if request.agent == name]


async def histories(stack, workflow_id):
    """The history of a workflow's newest run, and of every child below it."""
    history = await stack.temporal.get_workflow_handle(workflow_id).fetch_history()
    found = [history]
    for event in history.events:
        if event.HasField("child_workflow_execution_started_event_attributes"):
            child = event.child_workflow_execution_started_event_attributes.workflow_execution
            found += await histories(stack, child.workflow_id)
    return found
