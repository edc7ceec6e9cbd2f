"""Variants of a team, to compare with it on the same cases."""

import asyncio
import copy
import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from remit.agents.agent import Agent, capabilities_of, fixed_instructions
from remit.agents.flow import Flow
from remit.agents.model import Model
from remit.agents.params import fill
from remit.agents.rebuild import with_agents
from remit.agents.team import Roster, Team
from remit.agents.tools import Tool, Toolbox
from remit.core.capability import Capability
from remit.core.context import Context
from remit.core.signature import Function
from remit.errors import InvalidInput
from remit.protocol.results import PanelReport
from remit.workflows.run import Run

_ROLES = (
    "You hold all the roles below, and use their tools yourself. Where one says to hand work to another, do that "
    "work. What a role does not do, you do only if another role does it."
)


def single_agent(team: Team, *, model: Model | str | None = None) -> Team:
    """One agent with every specialist's instructions, tools and turns, on the orchestrator's model unless given."""
    agents = [member for member in team.specialists if isinstance(member, Agent)]
    if team.orchestrator is None or not agents:
        raise InvalidInput(f'Team "{team.name}" has no specialist agents, so there is nothing to collapse.')
    agents.insert(0, team.orchestrator)
    alone = replace(
        team.orchestrator,
        does=" ".join(agent.does for agent in agents),
        does_not="Anything that none of your roles does.",
        instructions=_all_instructions(agents),
        tools=_all_tools(agents),
        model=model or team.orchestrator.model,
        max_iterations=sum(agent.max_iterations for agent in agents),
    )
    return replace(team, orchestrator=alone, specialists=[s for s in team.specialists if isinstance(s, Flow)])


def _all_instructions(agents: Sequence[Agent]) -> str | Callable[[Context], Awaitable[str]]:
    roles = [f"Role: {a.name}. {a.does}\nIt does not: {a.does_not}\n{fixed_instructions(a)}".strip() for a in agents]
    fixed = "\n\n".join([_ROLES, *roles])
    varying = {agent.name: agent.instructions for agent in agents if not isinstance(agent.instructions, str)}

    async def instructions(ctx: Context) -> str:
        parts = [fill("The single agent", fixed, ctx.params)]
        for name, function in varying.items():
            said = await asyncio.to_thread(function, replace(ctx, agent=name))
            if said := await said if inspect.isawaitable(said) else said:
                parts.append(f"For the role {name}:\n{said}")
        return "\n\n".join(parts)

    return instructions if varying else fixed


def _all_tools(agents: Sequence[Agent]) -> list[Capability | Toolbox]:
    tools: dict[Capability | Toolbox, Capability | Toolbox] = {}
    writes = {held.name for agent in agents for held in capabilities_of(agent) if not isinstance(held, Tool)}
    for agent in agents:
        for held in agent.tools:
            taken = writes | {each.name for each in tools.values() if isinstance(each, Capability)}
            if held not in tools and isinstance(held, Tool) and held.name in taken:
                tools[held] = renamed = copy.copy(held)
                renamed.name = f"{agent.name}_{held.name}"[:64]
            tools.setdefault(held, held)
    return list(tools.values())


def with_model(team: Team, agent: str, model: Model | str) -> Team:
    """The team with one agent on another model. A bare name keeps the endpoint, but not the price or fallbacks."""
    agents = Roster.of(team).agents
    if agent not in agents:
        raise InvalidInput(f'Team "{team.name}" has no agent "{agent}". It has: {", ".join(agents) or "none"}.')
    if isinstance(model, str):
        old = agents[agent].model
        model = replace(old, name=model, price=None, fallbacks=()) if isinstance(old, Model) else Model(model)
    return with_agents(team, lambda each: replace(each, model=model) if each.name == agent else each)


def one_reviewer(team: Team, reviewer: str) -> Team:
    """The team with this reviewer alone on each panel that it sits on. The adjudicator still gives the verdict."""
    narrowed = with_agents(team, lambda agent: agent)
    flows = Roster.of(narrowed).flows.values()
    seated = [flow for flow in flows if any(isinstance(u, Agent) and u.name == reviewer for u in flow.uses)]
    if not seated:
        names = dict.fromkeys(used.name for flow in flows for used in flow.uses if isinstance(used, Agent))
        raise InvalidInput(
            f'No flow of "{team.name}" uses an agent "{reviewer}". They use: {", ".join(names) or "none"}.'
        )
    for flow in seated:
        flow.function = _Narrowed(flow.function, reviewer)
    return narrowed


def idle_reviewer(team: Team) -> str | None:
    """After the trials: the reviewer, if this variant was to narrow a panel and never met one to narrow."""
    found = [flow.function for flow in Roster.of(team).flows.values() if isinstance(flow.function, _Narrowed)]
    return found[0].reviewer if found and not any(each.used for each in found) else None


class _Narrowed:
    def __init__(self, function: Function, reviewer: str) -> None:
        self.__wrapped__ = function
        self.reviewer = reviewer
        self.used = False

    async def __call__(self, run: Run, input: object) -> Any:
        whole = run.panel

        async def panel(reviewers: Sequence[Agent], input: object, **options: Any) -> PanelReport:
            kept = [each for each in reviewers if each.name == self.reviewer][:1]
            self.used |= 0 < len(kept) < len(reviewers)
            return await whole(kept or reviewers, input, **options)

        vars(run)["panel"] = panel
        return await self.__wrapped__(run, input)
