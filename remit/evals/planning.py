"""Which cases to run, and every mistake in them that can be found before a model is paid."""

from collections.abc import Collection, Mapping, Sequence

from remit.agents.agent import Agent
from remit.agents.team import Roster, Team
from remit.cases import Case, check_gradable, effects_named
from remit.core.settings import Settings
from remit.errors import InvalidInput
from remit.ledger.effects import Effect


def plan(cases: Sequence[Case], variants: Mapping[str, Team], settings: Settings) -> tuple[list[Case], list[str]]:
    """The cases as they will be graded, and notes on what was left out. The first variant is the team."""
    team, *others = variants.values()
    chosen = [case for case in cases if case.team in (None, team.name)]
    if not chosen:
        raise InvalidInput(f'No case is for team "{team.name}". Add one, or correct their team fields.')
    if len({case.name for case in chosen}) < len(chosen):
        raise InvalidInput("Two cases have one name. Give each a name of its own.")
    notes = [f"{left} case(s) for other teams were left out."] if (left := len(cases) - len(chosen)) else []
    for case in chosen:
        check_gradable(case)
        _check_expectations(case, team)
        for variant in variants.values():
            _check_runs(case, variant, settings)
    shaped = [c for c in chosen if c.routing is not None and any(_hands(c, v) != _hands(c, team) for v in others)]
    if shaped or (others and any(case.flow and case.routing is not None for case in chosen)):
        return _without_routing(chosen, notes)
    return chosen, notes


def _without_routing(cases: Sequence[Case], notes: list[str]) -> tuple[list[Case], list[str]]:
    """A single agent cannot route, and holding only the team to that check would tilt the comparison."""
    kept = []
    for case in (case.model_copy(update={"routing": None}) for case in cases):
        try:
            check_gradable(case)
        except InvalidInput:
            continue
        kept.append(case)
    if not kept:
        raise InvalidInput("The cases check only routing, which these variants do not share. Check effects or replies.")
    left = f" {len(cases) - len(kept)} case(s) that check nothing else were left out." * (len(kept) < len(cases))
    return kept, [*notes, f"Routing is not checked, because the variants may hand work to different agents.{left}"]


def _hands(case: Case, team: Team) -> set[str]:
    if case.flow:
        return {used.name for used in Roster.of(team).flows[case.flow].uses if isinstance(used, Agent)}
    return {member.name for member in team.specialists}


def _known(case: Case, team: Team, kind: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        has = ", ".join(sorted(names)) or "none"
        raise InvalidInput(f'Case "{case.name}": team "{team.name}" has no {kind} "{name}". It has: {has}.')


def _check_expectations(case: Case, team: Team) -> None:
    roster = Roster.of(team)
    if case.flow:
        _known(case, team, "flow", case.flow, roster.flows)
    for name in case.routing or ():
        # A spreadsheet capitalises what is typed into it.
        if name.lower() not in map(str.lower, _hands(case, team)):
            _known(case, team, "specialist", name, _hands(case, team))
    for name in case.stand_ins:
        _known(case, team, "effect", name, [n for n, write in roster.writes.items() if isinstance(write, Effect)])
    on_reply = case.reply_status or case.reply_contains or case.reply_excludes or case.reply_matches
    if case.requests and (on_reply or case.output is not None or case.routing is not None):
        raise InvalidInput(f'Case "{case.name}": requests have no reply or routing. Check effects, or use a check.')


def _check_runs(case: Case, team: Team, settings: Settings) -> None:
    roster = Roster.of(team)
    if team.require_tenant and case.tenant is None:
        raise InvalidInput(f'Case "{case.name}": team "{team.name}" requires a tenant. Give the case a tenant field.')
    for name in effects_named(case):
        _known(case, team, "effect", name, roster.writes)
    if case.messages and team.orchestrator is None:
        raise InvalidInput(f'Case "{case.name}": team "{team.name}" has no orchestrator to send to. Name a flow.')
    if case.flow:
        _known(case, team, "flow", case.flow, roster.flows)
        try:
            roster.flows[case.flow].parse(case.input)
        except InvalidInput as error:
            raise InvalidInput(f'Case "{case.name}": {error}') from None
    for name in roster.agents if case.messages else sorted(_hands(case, team)) if case.flow else ():
        if not (roster.agents[name].model or settings.model):
            raise InvalidInput(f'Agent "{name}" has no model. Set REMIT_MODEL, or give it model=.')
