"""A user's module, with a team beside a sandboxed workflow of their own."""

from temporalio import workflow

from remit import Agent, Team

team = Team(name="support", orchestrator=Agent(name="triage", does="Greets.", does_not="Refund."))


@workflow.defn
class Greet:
    @workflow.run
    async def run(self):
        return f"Hello from {team.name}."
