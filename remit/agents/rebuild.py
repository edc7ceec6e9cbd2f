"""A copy of a team with its agents changed, wherever they appear."""

import copy
from collections.abc import Callable
from dataclasses import replace

from remit.agents.agent import Agent
from remit.agents.flow import Flow
from remit.agents.team import Roster, Team


def with_agents(team: Team, change: Callable[[Agent], Agent]) -> Team:
    roster = Roster.of(team)
    agents = {name: change(agent) for name, agent in roster.agents.items()}
    flows: dict[str, Flow] = {}
    for name, flow in roster.flows.items():
        flows[name] = copy.copy(flow)
        flows[name].uses = tuple(agents[used.name] if isinstance(used, Agent) else used for used in flow.uses)
    return replace(
        team,
        orchestrator=team.orchestrator and agents[team.orchestrator.name],
        specialists=[agents[s.name] if isinstance(s, Agent) else flows[s.name] for s in team.specialists],
        flows=[flows[flow.name] for flow in team.flows],
    )
