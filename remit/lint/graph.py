"""Who can call what in a team."""

from collections.abc import Sequence

from remit.agents.agent import Agent
from remit.agents.flow import Flow
from remit.agents.team import Team
from remit.agents.tools import Toolbox
from remit.core.capability import Capability
from remit.core.data import Data
from remit.ledger.effects import Write

Member = Agent | Flow | Capability | Toolbox

_SHAPES = {"agent": '(["{}"])', "flow": '[["{}"]]', "effect": '{{{{"{}"}}}}', "decision": '{{{{"{}"}}}}'}


class Node(Data):
    name: str
    kind: str
    """agent, flow, tool, toolbox, effect or decision."""
    approval: bool = False
    uses: tuple["Node", ...] = ()

    @property
    def label(self) -> str:
        return f"{self.name} ({self.kind}{', approval' * self.approval})"


def graph(team: Team) -> list[Node]:
    """A tree for each way into the team: its orchestrator, its flows, and the effects and tools that no agent holds."""
    lead = [_node(team.orchestrator, team.specialists)] if team.orchestrator else []
    return [*lead, *map(_node, (*team.flows, *team.effects, *team.tools))]


def _node(member: Member, specialists: Sequence[Member] = ()) -> Node:
    if isinstance(member, Agent):
        return Node(name=member.name, kind="agent", uses=tuple(map(_node, (*member.tools, *specialists))))
    if isinstance(member, Flow):
        return Node(name=member.name, kind="flow", uses=tuple(map(_node, member.uses)))
    if isinstance(member, Toolbox):
        return Node(name=type(member).__name__, kind="toolbox")
    return Node(name=member.name, kind=member.kind, approval=isinstance(member, Write) and member.approval is not None)


def mermaid(teams: Sequence[Team]) -> str:
    lines = ["flowchart LR"]
    # Ids are made up, because a name may be one of Mermaid's own words, such as "end".
    ids: dict[tuple[str, str], str] = {}

    def draw(team: str, node: Node) -> str:
        if (team, node.label) not in ids:
            here = ids[team, node.label] = f"n{len(ids)}"
            lines.append(f"    {here}" + _SHAPES.get(node.kind, '["{}"]').format(node.label))
            for used in node.uses:
                there = draw(team, used)
                lines.append(f"    {here} --> {there}")
        return ids[team, node.label]

    for number, team in enumerate(teams):
        lines.append(f'  subgraph t{number}["{team.name}"]')
        for root in graph(team):
            draw(team.name, root)
        lines.append("  end")
    return "\n".join(lines)
