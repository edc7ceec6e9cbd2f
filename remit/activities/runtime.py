"""What one worker's activities share."""

from collections.abc import Collection
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

from remit.activities.transcripts import Transcripts
from remit.agents.agent import Agent
from remit.agents.model import Model
from remit.agents.prompts import AgentSetup
from remit.agents.team import Roster, Team
from remit.core import ids
from remit.core.capability import Capability
from remit.core.context import Context
from remit.core.data import digest
from remit.core.settings import Settings
from remit.core.usercode import Invoker
from remit.errors import InvalidInput, NotFound
from remit.ledger.catalog import Catalog
from remit.ledger.store.requests import Caller
from remit.models import Endpoints
from remit.postgres.database import Database
from remit.protocol.steps import AgentRun, Call, Scope


class Runtime:
    def __init__(self, team: Team, settings: Settings, *, separate_ledgers: bool = False) -> None:
        self.team = team
        self.roster = Roster.of(team)
        self.settings = settings
        self.db = Database(settings.database_url, pool_size=settings.pool_size)
        self.endpoints = Endpoints(settings=settings)
        self.transcripts = Transcripts(self.db)
        self.named_reads: Collection[str] = ()
        """The tools that have an activity type of their own. A toolbox's are known too late to get one."""
        self.quick_reads: set[str] = set()
        self._separate_ledgers = separate_ledgers
        self._lead = AgentSetup(team, team.orchestrator, orchestrates=True) if team.orchestrator else None
        self._setups = {name: AgentSetup(team, agent, orchestrates=False) for name, agent in self.roster.agents.items()}
        self.deps: object = None
        """What the team's `lifespan` yielded."""
        self.invoke = Invoker()
        self.catalog = Catalog(team.name, self.roster.writes, team.params)

    async def close(self) -> None:
        self.invoke.close()
        self.catalog.close()
        await self.endpoints.close()
        await self.db.close()

    def setup(self, run: AgentRun) -> AgentSetup:
        setup = self._lead if run.orchestrates else self._setups.get(run.scope.agent)
        if setup is None:
            raise NotFound(f'Team "{self.team.name}" no longer has the agent "{run.scope.agent}".')
        return setup

    def held(self, scope: Scope, name: str) -> Capability | None:
        """A tool or effect, if the agent or flow at work still holds it."""
        agent, flow = self.roster.agents.get(scope.agent), self.roster.flows.get(scope.agent)
        held = agent.tools if agent else flow.uses if flow else ()
        return next((each for each in held if isinstance(each, Capability) and each.name == name), None)

    def models(self, agent: Agent) -> list[Model]:
        """The agent's model, then its fallbacks."""
        chosen = agent.model or self.settings.model
        if not chosen:
            raise InvalidInput(f'Agent "{agent.name}" has no model. Set REMIT_MODEL, or give it model=.')
        return _chain(Model(chosen) if isinstance(chosen, str) else chosen)

    def conversation(self, scope: Scope) -> str:
        return ids.conversation_key(self.team.name, scope.conversation_id or "", scope.tenant)

    def key_prefix(self, scope: Scope) -> str:
        """Empty, except in an evaluation, where each trial has a ledger of its own."""
        return f"{digest(scope.conversation_id)[:16]}|" if self._separate_ledgers else ""

    def context(self, scope: Scope) -> Context:
        return Context(
            principal=scope.principal,
            tenant=scope.tenant,
            team=self.team.name,
            conversation_id=scope.conversation_id,
            agent=scope.agent or None,
            params=self.team.params,
            # A copy, so that one tool's change reaches no other.
            metadata=deepcopy(scope.metadata),
            deps=self.deps,
        )

    def caller(self, scope: Scope, call: Call, turn: int, wait: timedelta = timedelta(0)) -> Caller:
        return Caller(
            id=call.id,
            name=call.name,
            run_id=scope.run_id,
            conversation=self.conversation(scope) if scope.message_id else None,
            conversation_id=scope.conversation_id,
            agent=scope.agent or None,
            turn=turn,
            position=call.position,
            wait=wait,
        )


def _chain(model: Model) -> list[Model]:
    named = (replace(model, name=m, fallbacks=(), price=None) if isinstance(m, str) else m for m in model.fallbacks)
    return [model, *(each for fallback in named for each in _chain(fallback))]
