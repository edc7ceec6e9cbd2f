"""Which API a model is asked through, at which address and with which key."""

import re
from dataclasses import dataclass, field

from remit.agents.model import Model
from remit.core.apis import Api
from remit.core.settings import Settings
from remit.models.address import ANTHROPIC, OPENAI, Address, parse
from remit.models.failures import Failure

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class Route:
    api: Api
    address: Address
    api_key: str = field(repr=False)
    may_switch: bool = False
    """Nobody named the API, so the server may ask for another."""

    def to_responses(self) -> "Route":
        return Route("responses", self.address.for_responses(), self.api_key)

    def secrets(self, model: Model) -> list[str]:
        in_headers = (word for value in model.headers.values() for word in value.split()[-1:])
        return [secret for secret in (self.api_key, *self.address.secrets, *in_headers) if len(secret) > 5]


def route_of(model: Model, settings: Settings) -> Route:
    """What the Model says wins over the settings. One provider's key is never sent to the other's address."""
    shared = parse(settings.openai_base_url or OPENAI)
    own = parse(model.base_url) if model.base_url else None
    api = model.api or (own.api if own else None) or settings.model_api
    if not (api or model.base_url):
        api = shared.api if shared else None
    address, api_key = shared, settings.openai_api_key
    if api == "anthropic" and not _shares_a_server(model, settings, shared):
        address, api_key = parse(settings.anthropic_base_url or ANTHROPIC), settings.anthropic_api_key
    if (address := own if model.base_url else address) is None:
        variable = "ANTHROPIC_BASE_URL" if api == "anthropic" else "OPENAI_BASE_URL"
        way_out = f"Set its base_url, or {variable}, to an address such as http://localhost:8000/v1."
        raise Failure("has no valid endpoint", way_out)
    api_key = api_key if model.api_key is None else model.api_key
    return Route(api or "chat", address, (api_key or "").strip(), may_switch=not api)


def _shares_a_server(model: Model, settings: Settings, shared: Address | None) -> bool:
    """With nothing set for Anthropic, a server of the user's own serves that API too, as a scripted one does."""
    if model.base_url or shared is None:
        return False
    if shared.api == "anthropic" and not (model.api or settings.model_api):
        return True
    return not (model.api_key or settings.anthropic_base_url or settings.anthropic_api_key or shared.runs_openai)


def check_credentials(model: Model, route: Route) -> None:
    if not route.api_key and not model.headers:
        if route.address.url.startswith(ANTHROPIC) and route.api == "anthropic":
            raise Failure("needs an API key", "Set ANTHROPIC_API_KEY, or set ANTHROPIC_BASE_URL to another server.")
        if route.address.openai:
            other = " For Anthropic's own API, set REMIT_MODEL_API=anthropic." * model.name.startswith("claude")
            raise Failure("needs an API key", f"Set OPENAI_API_KEY, or set OPENAI_BASE_URL to another server.{other}")
    for name, value in (("Authorization", route.api_key), *model.headers.items()):
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise Failure(f'cannot be sent the header "{name}"', "Keep API keys and headers to printable ASCII.")
