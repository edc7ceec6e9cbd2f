"""Opening a team's toolboxes."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from remit.agents.rebuild import with_agents
from remit.agents.team import Roster, Team
from remit.agents.tools import Toolbox
from remit.core.capability import Capability


async def mounted(team: Team, stack: AsyncExitStack) -> Team:
    """The team with each toolbox opened and replaced by its tools."""
    held = [*(each for agent in Roster.of(team).agents.values() for each in agent.tools), *team.tools]
    boxes = dict.fromkeys(each for each in held if isinstance(each, Toolbox))
    if not boxes:
        return team
    opened = {box: await stack.enter_async_context(box.open()) for box in boxes}

    def unpacked(tools: Sequence[Capability | Toolbox]) -> list[Capability]:
        return [tool for each in tools for tool in (opened[each] if isinstance(each, Toolbox) else [each])]

    team = with_agents(team, lambda agent: replace(agent, tools=unpacked(agent.tools)))
    return replace(team, tools=unpacked(team.tools))
