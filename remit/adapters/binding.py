"""What every adapter does: choose the tools, and work out who is calling from the framework's context."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

from remit.core import limits
from remit.core.data import Json, digest
from remit.embedded import BlockingLedger, Ledger
from remit.embedded.toolset import Answer, Asker, Toolset
from remit.errors import InvalidInput

Identity: TypeAlias = str | Callable[[Any], str | None] | None
"""A value, or a function of the framework's own context."""


def not_installed(framework: str, package: str) -> InvalidInput:
    return InvalidInput(f"This adapter needs {framework}. Install it with: pip install {package}")


class Binding:
    def __init__(
        self, ledger: Ledger | BlockingLedger, principal: Identity, tenant: Identity, only: Collection[str] | None
    ) -> None:
        self._toolset = Toolset(ledger)
        for option, given, check in (
            ("principal", principal, limits.check_principal),
            ("tenant", tenant, limits.check_tenant),
        ):
            if inspect.iscoroutinefunction(given):
                raise InvalidInput(f"{option}= takes text or a plain function. Look it up before the run starts.")
            if not callable(given):
                check(given)
        team = self._toolset.team
        if team.require_tenant and tenant is None:
            raise InvalidInput(f'Team "{team.name}" requires a tenant. Give tools() a tenant=.')
        if isinstance(only, str):
            raise InvalidInput(f'only= takes a list of names, such as ["{only}"].')
        self._principal, self._tenant = principal, tenant
        self.specs = [
            self._toolset.spec(name) for name in dict.fromkeys(self._toolset.writes if only is None else only)
        ]

    async def call(self, name: str, arguments: Json, context: object, place: Json) -> Answer:
        """`place` is the same when the framework resumes this call, and differs between runs. None is unknown."""
        return await self._toolset.call(name, arguments, self._asker(context, place))

    def call_blocking(self, name: str, arguments: Json, context: object, place: Json) -> Answer:
        return self._toolset.start(name, arguments, self._asker(context, place)).result()

    def _asker(self, context: object, place: Json) -> Asker:
        principal, tenant = (each(context) if callable(each) else each for each in (self._principal, self._tenant))
        return Asker(principal=principal, tenant=tenant, request_id=place and digest(place)[:32])

    @property
    def needs_context(self) -> bool:
        return callable(self._principal) or callable(self._tenant)
