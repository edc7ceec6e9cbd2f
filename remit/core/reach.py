"""What a token may do, and how far it reaches. The HTTP API, the console and `remit mcp` share these rules."""

from typing import Literal

from remit.core import limits
from remit.core.data import Data, clip
from remit.errors import NotAllowed

Role = Literal["client", "recorder", "viewer", "approver", "admin"]
Power = Literal["send", "record", "read", "decide", "operate"]

# Only an admin can both ask for an effect and approve it.
HOLDERS: dict[Power, tuple[Role, ...]] = {
    "send": ("client", "admin"),
    "record": ("recorder", "admin"),
    "read": ("viewer", "approver", "admin"),
    "decide": ("approver", "admin"),
    "operate": ("admin",),
}


class Reach(Data):
    """Each field narrows. With none set, it is everything."""

    tenant: str | None = None
    teams: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    principal: str | None = None

    @property
    def operations_only(self) -> bool:
        """A conversation, a cost sheet or an escalation may concern any effect and any customer."""
        return bool(self.effects) or self.principal is not None

    def within(self, tenant: str | None) -> "Reach":
        """What is left when the caller asks for one tenant, or for none in particular."""
        return Reach(tenant=self.tenant_for(tenant), teams=self.teams, effects=self.effects, principal=self.principal)

    def tenant_for(self, asked: str | None) -> str | None:
        """The tenant to act for, when the caller named this one or none."""
        return _bound("tenant", self.tenant, limits.check_tenant(asked))

    def principal_for(self, asked: str | None) -> str | None:
        return _bound("principal", self.principal, limits.check_principal(asked))

    def has_team(self, team: str) -> bool:
        return not self.teams or team in self.teams

    def has_effect(self, effect: str) -> bool:
        return not self.effects or effect in self.effects

    def check_team(self, team: str) -> None:
        if not self.has_team(team):
            raise _outside("team", team, self.teams)

    def check_effect(self, effect: str) -> None:
        if not self.has_effect(effect):
            raise _outside("effect", effect, self.effects)

    def sees(self, *, tenant: str | None, team: str, effect: str, principal: str | None) -> bool:
        """Whether an operation is within reach. One with no tenant or no principal is outside a token that has one."""
        ours = self.tenant in (None, tenant) and self.principal in (None, principal)
        return ours and self.has_team(team) and self.has_effect(effect)


EVERYTHING = Reach()


def _bound(what: str, own: str | None, asked: str | None) -> str | None:
    if own is not None and asked not in (None, own):
        raise NotAllowed(f'This token acts only for the {what} "{own}". Leave the {what} out, or use another token.')
    return own or asked


def _outside(what: str, asked: str, own: tuple[str, ...]) -> NotAllowed:
    return NotAllowed(
        f'This token reaches {", ".join(own)}, and not the {what} "{clip(asked, 64)}". Use another token.'
    )
