"""What `remit check` warns of: declarations that run, but that tend to go wrong."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

from remit.agents.agent import Agent, fixed_instructions
from remit.agents.params import named_in
from remit.agents.prompts import AgentSetup
from remit.agents.team import Roster, Team
from remit.core.data import Data, Json, clip
from remit.ledger.effects import Effect, Write
from remit.lint import key_shapes, param_use

_NOT_KNOWING = re.compile(
    r"\b(unknown|unsure|uncertain|unclear|unverifi|unconfirmed|undetermined|unresolved|unanswered|inconclusive"
    r"|insufficient|ambigu|confiden(ce|t\b)|certainty|doubt|caveat|assumption|missing|gaps?\b|open question|blind spot"
    r"|(could|can|do|did|does) ?(not|n ?t)\b|unable|not (known|found|sure|stated)|needs? (more )?(info|review|human))"
)
_GENERIC = """
    a about all an and any anything are as at by can each every everything for from has have how in into is it its not
    of on one only or other our s that the their them then they this to up what when where which who with you your yet
    agent answer case check customer deal do does find give handle help issue job look make manage matter problem
    process provide query queries question related request resolve specialist support task thing user work
"""
_DEFINES = re.compile(r"\b(means|defined as|counts as|refers to|is when)\b|^\W*\w+( \w+)? ?[:=] ", re.IGNORECASE)
_PASTED_WORDS = 12
_DEFINITION_WORDS = 6


class Finding(Data):
    code: str
    about: tuple[str, ...]
    message: str


class PromptSize(Data):
    """What every model call of an agent carries before any message."""

    agent: str
    system_chars: int
    tools_chars: int
    tokens: int
    """An estimate."""


def prompt_sizes(team: Team) -> list[PromptSize]:
    setups = [
        AgentSetup(team, agent, orchestrates=agent is team.orchestrator) for agent in Roster.of(team).agents.values()
    ]
    return [
        PromptSize(
            agent=setup.agent.name,
            system_chars=len(setup.system),
            tools_chars=setup.tools_chars,
            tokens=setup.tokens,
        )
        for setup in setups
    ]


def findings(team: Team, beside: Sequence[Team] = ()) -> list[Finding]:
    """`beside` are the teams on the same database, which share one space of keys."""
    checks = (_no_unknown_field, _overlapping_scopes, _pasted_definitions, _unused_params, _unsafe_effects, _unprepared)
    return [*(finding for check in checks for finding in check(team)), *_shared_keys(team, beside)]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def _listed(names: Iterable[str]) -> str:
    *first, last = (f'"{name}"' for name in names)
    return f"{', '.join(first)} and {last}" if first else last


def _no_unknown_field(team: Team) -> Iterator[Finding]:
    for agent in Roster.of(team).agents.values():
        labels = _labels(agent.output.model_json_schema()) if agent.output else ()
        if agent.output and not any(_NOT_KNOWING.search(" ".join(_words(label))) for label in labels):
            yield Finding(
                code="no-unknown-field",
                about=(agent.name,),
                message=f'The output of "{agent.name}" has no field for not knowing, so a gap becomes a guess. '
                f"Add one to {agent.output.__name__}, such as could_not_verify or confidence.",
            )


def _labels(schema: Json) -> Iterator[str]:
    """Field names, their descriptions and their choices, at any depth."""
    if isinstance(schema, dict):
        for name, field in schema.get("properties", {}).items():
            yield from (name, field.get("description", ""))
        yield from map(str, schema.get("enum", ()))
        inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
        for part in (*inner, schema.get("items")):
            yield from _labels(part)


def _stem(word: str) -> str:
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=\w{3})(ations?|ments?|ings?|ies|ed|es|[esy])$", "", word))


def _topics(text: str) -> dict[str, str]:
    generic = set(map(_stem, _GENERIC.split()))
    return {_stem(word): word for word in _words(text) if _stem(word) not in generic}


def _overlapping_scopes(team: Team) -> Iterator[Finding]:
    """Only among specialists, where a model chooses. In a flow, code chooses, and a panel overlaps on purpose."""
    claims = {s.name: _topics(s.does if isinstance(s, Agent) else s.description) for s in team.specialists}
    cedes = {s.name: _topics(s.does_not if isinstance(s, Agent) else "") for s in team.specialists}
    everyones = set.intersection(*map(set, claims.values())) if len(claims) > 2 else set()
    for (one, ours), (other, theirs) in combinations(claims.items(), 2):
        shared = ours.keys() & theirs.keys()
        if len(shared) < 0.75 * len(ours | theirs):
            shared -= {*cedes[one], *cedes[other], *everyones}
        if shared and len(shared) >= 0.5 * min(len(ours), len(theirs)):
            words = ", ".join(word for stem, word in ours.items() if stem in shared)
            yield Finding(
                code="overlapping-scopes",
                about=(one, other),
                message=f"The specialists {_listed((one, other))} both claim: {words}. "
                "Give that to one of them, and name it in the other's does_not.",
            )


def _passages(text: str) -> Iterator[str]:
    words = _words(text)
    yield from (" ".join(words[n : n + _PASTED_WORDS]) for n in range(len(words) - _PASTED_WORDS + 1))
    for sentence in re.split(r"(?<=[.;!?])\s+|\n", text):
        if _DEFINES.search(sentence) and len(_words(sentence)) >= _DEFINITION_WORDS and not named_in(sentence):
            yield " ".join(_words(sentence))


def _pasted_definitions(team: Team) -> Iterator[Finding]:
    holders: dict[str, list[str]] = defaultdict(list)
    for agent in Roster.of(team).agents.values():
        for passage in dict.fromkeys((*_passages(agent.does), *_passages(fixed_instructions(agent)))):
            holders[passage].append(agent.name)
    shared: dict[tuple[str, ...], str] = {}
    for passage, names in holders.items():
        if len(names) > 1:
            shared.setdefault(tuple(names), passage)
    for agents, passage in shared.items():
        yield Finding(
            code="pasted-definition",
            about=agents,
            message=f'The prompts of {_listed(agents)} hold the same text: "{clip(passage, 80)}". '
            "Make it a parameter, so that the copies cannot drift apart.",
        )


def _unused_params(team: Team) -> Iterator[Finding]:
    if team.params is None:
        return
    prompts = [f"{a.does}\n{a.does_not}\n{fixed_instructions(a)}" for a in Roster.of(team).agents.values()]
    named = set().union(*map(named_in, prompts))
    fields = [name for name in type(team.params).model_fields if name not in named]
    for name in param_use.unread(fields, list(param_use.sources(team))):
        yield Finding(
            code="unused-parameter",
            about=(name,),
            message=f'No prompt names the parameter "{name}" and no code reads it. '
            f"Write {{{name}}} where it applies, or remove it.",
        )


def _unsafe_effects(team: Team) -> Iterator[Finding]:
    for name, write in Roster.of(team).writes.items():
        if isinstance(write, Effect) and write.idempotent_for is None and write.reconciler is None:
            yield Finding(
                code="unsettled-effect",
                about=(name,),
                message=f'The effect "{name}" has neither idempotent_for nor reconcile, so a person must settle '
                "every timeout. Add whichever the provider supports.",
            )


def _unprepared(team: Team) -> Iterator[Finding]:
    roster = Roster.of(team)
    for name, write in roster.writes.items():
        holders = [agent.name for agent in roster.agents.values() if write in agent.tools]
        # Whatever is in the team's own tools is there for other people's agents.
        holders += [team.name] * (write in team.tools)
        if holders and write.preparer is None:
            yield Finding(
                code="no-prepare",
                about=(name,),
                message=f'The {write.kind} "{name}", held by {_listed(holders)}, has no prepare. Nothing checks whose '
                f"record a model names, and another spelling of it makes another key. Add @{name}.prepare.",
            )


def _shared_keys(team: Team, beside: Sequence[Team]) -> Iterator[Finding]:
    ours = Roster.of(team).writes
    # The ledger knows an effect by its name, so one that two teams hold is the same effect.
    theirs = {name: write for other in beside for name, write in Roster.of(other).writes.items() if name not in ours}
    shapes = {name: key_shapes.shape(write) for name, write in {**ours, **theirs}.items()}

    def clash(one: Write, other: Write) -> str | None:
        first, second = shapes[one.name], shapes[other.name]
        if first and second:
            return (key := key_shapes.shared(first, second)) and f'can share a key, such as "{key}"'
        return "have the same key function" if one.key.rule == other.key.rule else None

    for one, other in (*combinations(ours.values(), 2), *product(ours.values(), theirs.values())):
        if how := clash(one, other):
            yield Finding(
                code="shared-key",
                about=(one.name, other.name),
                message=f"{_listed((one.name, other.name))} {how}, so whichever comes second is a conflict. "
                "Unless only one of them should ever happen, start each key with a word of its own.",
            )
