"""A pretend payment gateway over HTTP. It treats idempotency keys as Stripe does, and fails on request.

    POST   /refunds   {"order_id", "cents", "reference"?}, with an optional Idempotency-Key header
    GET    /refunds   ?order_id=&reference=&key= gives {"data": [...]}, pending and failed refunds included
    POST   /faults    {"next": [fault, ...], "rates": {fault: 0.1}, "seed": 0, "delay": 1.0}, each optional
    DELETE /faults    back to good behaviour
    POST   /release   end every delay now

The same refunds are served in Stripe's form, for the official package, at POST /v1/refunds, GET /v1/refunds and
GET /v1/refunds/ID. Each order has the charge "ch_" and its id. When a pending refund settles, or a paid one comes back,
a signed event goes to the webhook, if there is one.

It keeps everything in memory and has no authentication.
"""

import argparse
import asyncio
import contextlib
import os
import random
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Literal, Self, TypeAlias

from aiohttp import ClientError, web
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from remit.core.data import Json, JsonObject, problems
from remit.errors import InvalidInput
from remit.examples.shop import gateway_stripe
from remit.examples.shop.gateway_stripe import Refund

__all__ = ["Fault", "Gateway", "Refund"]

Fault: TypeAlias = Literal[
    "applied_then_dropped",
    "dropped_before_applied",
    "applied_then_500",
    "500_before_applied",
    "forgotten_key",
    "pending_then_succeeds",
    "pending_then_fails",
    "slow_to_apply",
    "slow_answer",
    "declined",
    "rate_limited",
]
# These shape a first result. A replay has its result already, so it leaves them for the next new request.
_FIRST_RESULT_FAULTS = {
    "applied_then_500",
    "500_before_applied",
    "pending_then_succeeds",
    "pending_then_fails",
    "slow_to_apply",
    "declined",
}


class _RefundRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    order_id: str = Field(min_length=1)
    cents: int = Field(gt=0)
    reference: str | None = None


class _Switches(BaseModel):
    model_config = ConfigDict(extra="forbid")

    next: list[Fault] = []
    rates: dict[Fault, Annotated[float, Field(ge=0, le=1)]] | None = None
    seed: int = 0
    delay: float | None = Field(default=None, ge=0)

    @field_validator("rates")
    @classmethod
    def _one_fault_per_request(cls, rates: dict[Fault, float] | None) -> dict[Fault, float] | None:
        if rates and round(sum(rates.values()), 9) > 1:
            raise ValueError("a request meets one fault at most, so the rates must add up to 1 or less")
        return rates


@dataclass(frozen=True)
class _Answer:
    status: int
    body: Json

    def response(self, headers: Mapping[str, str] | None = None) -> web.Response:
        return web.json_response(self.body, status=self.status, headers=headers)


def _error(status: int, kind: str, code: str, message: str) -> _Answer:
    return _Answer(status, {"error": {"type": kind, "code": code, "message": message}})


def _invalid(message: str) -> web.Response:
    return _error(400, "invalid_request_error", "parameter_invalid", message).response()


def _drop(request: web.Request) -> web.Response:
    if request.transport is not None:
        request.transport.abort()
    return web.Response()


def _shown(refund: Refund) -> Json:
    return {"object": "refund", **{name: value for name, value in asdict(refund).items() if name != "created"}}


@dataclass
class _KeyUse:
    asked: _RefundRequest
    answer: _Answer | None = None


class Gateway:
    """`async with Gateway() as gateway:` serves at `gateway.url`. With `honours_keys=False` it applies every POST."""

    def __init__(self, *, honours_keys: bool = True, host: str = "127.0.0.1", port: int = 0, delay: float = 1) -> None:
        self.honours_keys = honours_keys
        self.delay = delay
        """Seconds that a slow request takes, and that a refund stays pending."""
        self.url = ""
        self.posts = 0
        """Refund requests received, whatever became of them."""
        self.faults: Counter[Fault] = Counter()
        """How often each fault has struck."""
        self.webhook: tuple[str, str] | None = None
        """The address that events are sent to, once each, and the secret that signs them."""
        self.events: list[JsonObject] = []
        """Every event, oldest first, whether or not it was delivered."""
        self._address = host, port
        self._record: list[Refund] = []
        self._keys: dict[str, _KeyUse] = {}
        self._next: deque[Fault] = deque()
        self._rates: dict[Fault, float] = {}
        self._random = random.Random(0)
        self._released = asyncio.Event()
        self._settling: set[asyncio.Task[None]] = set()

    @property
    def refunds(self) -> list[Refund]:
        """Every refund applied, oldest first. A pending one counts until it fails."""
        return [refund for refund in self._record if refund.status != "failed"]

    def fail_next(self, fault: Fault, *, times: int = 1) -> None:
        """Queue a fault for the next refund requests, after any already queued."""
        self._switch({"next": [fault] * times})

    def fail_at_rates(self, rates: Mapping[Fault, float], *, seed: int = 0) -> None:
        """Give each refund request these chances of a fault. The same seed gives the same sequence."""
        self._switch({"rates": dict(rates), "seed": seed})

    def clear_faults(self) -> None:
        self._next.clear()
        self._rates = {}

    async def release(self) -> None:
        """End every delay now: slow requests go on, and pending refunds settle."""
        released, self._released = self._released, asyncio.Event()
        released.set()
        await asyncio.gather(*self._settling)

    async def bounce(self, refund_id: str) -> None:
        """The customer's bank sends back a refund that had been paid."""
        refund = next((each for each in self._record if each.id == refund_id and each.status == "succeeded"), None)
        if refund is None:
            raise InvalidInput(f"The gateway has paid no refund {refund_id!r}.")
        refund.status = "failed"
        # Stripe counts whole seconds, and a real bank takes more than one.
        await self._announce(refund, int(time.time()) + 1)

    async def deliver(self, event: JsonObject) -> int | None:
        """Send an event to the webhook, perhaps again. Returns the answer's status, if there was an answer."""
        with contextlib.suppress(ClientError, TimeoutError):
            return await gateway_stripe.post_signed(*self.webhook, event) if self.webhook else None
        return None

    async def __aenter__(self) -> Self:
        app = web.Application()
        app.router.add_post("/refunds", self._post_refund)
        app.router.add_get("/refunds", self._get_refunds)
        app.router.add_post("/v1/refunds", self._post_stripe_refund)
        app.router.add_get("/v1/refunds", self._get_stripe_refunds)
        app.router.add_get("/v1/refunds/{id}", self._get_stripe_refund)
        app.router.add_post("/faults", self._post_faults)
        app.router.add_delete("/faults", self._delete_faults)
        app.router.add_post("/release", self._post_release)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        host, port = self._address
        try:
            await web.TCPSite(self._runner, host, port).start()
        except (OSError, OverflowError) as error:
            await self._runner.cleanup()
            raise InvalidInput(f"The gateway cannot listen on {host}:{port} ({error}). Choose another.") from None
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self.delay = 0
        await self.release()
        await self._runner.cleanup()

    def _switch(self, settings: Json) -> None:
        try:
            switches = _Switches.model_validate(settings)
        except ValidationError as error:
            raise InvalidInput(f"Those fault settings are wrong: {problems(error)}.") from None
        self._next.extend(switches.next)
        if switches.rates is not None:
            self._rates, self._random = switches.rates, random.Random(switches.seed)
        if switches.delay is not None:
            self.delay = switches.delay

    def _draw(self, *, replay: bool) -> Fault | None:
        if self._next:
            fault: Fault | None = self._next[0]
        else:
            chances = [*self._rates.values(), max(0, 1 - sum(self._rates.values()))]
            (fault,) = self._random.choices([*self._rates, None], chances)
        if fault is None or (replay and fault in _FIRST_RESULT_FAULTS):
            return None
        if self._next:
            self._next.popleft()
        self.faults[fault] += 1
        return fault

    async def _linger(self, released: asyncio.Event) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(released.wait(), self.delay)

    async def _post_refund(self, request: web.Request) -> web.Response:
        body = await request.read()
        self.posts += 1
        try:
            asked = _RefundRequest.model_validate_json(body)
        except ValidationError as error:
            return _invalid(problems(error))
        return await self._refund(request, asked, _shown)

    async def _post_stripe_refund(self, request: web.Request) -> web.Response:
        form = await request.post()
        self.posts += 1
        try:
            asked = _RefundRequest.model_validate(gateway_stripe.asked(form))
        except ValueError as error:
            return _invalid(problems(error) if isinstance(error, ValidationError) else str(error))
        return await self._refund(request, asked, gateway_stripe.shown)

    async def _refund(
        self, request: web.Request, asked: _RefundRequest, show: Callable[[Refund], Json]
    ) -> web.Response:
        key = request.headers.get("Idempotency-Key") or None
        if key and len(key) > 255:
            return _invalid("The Idempotency-Key header is invalid: it may have 255 characters at most.")

        fault = self._draw(replay=key in self._keys)
        if fault == "dropped_before_applied":
            return _drop(request)
        if fault == "rate_limited":
            return _error(429, "invalid_request_error", "rate_limit", "Too many requests.").response()
        if fault == "forgotten_key" and key:
            self._keys.pop(key, None)

        if key and key in self._keys:
            response = self._repeat(self._keys[key], asked)
        else:
            use = _KeyUse(asked)
            if key and self.honours_keys:
                self._keys[key] = use
            use.answer = await self._execute(asked, key, fault, show)
            response = use.answer.response()

        if fault == "slow_answer":
            await self._linger(self._released)
        return _drop(request) if fault == "applied_then_dropped" else response

    def _repeat(self, use: _KeyUse, asked: _RefundRequest) -> web.Response:
        if use.asked != asked:
            return _error(400, "idempotency_error", "key_reused", "This key came with other parameters.").response()
        if use.answer is None:
            busy = _error(409, "idempotency_error", "idempotency_key_in_use", "A request with this key is running.")
            return busy.response({"Stripe-Should-Retry": "true"})
        return use.answer.response({"Idempotent-Replayed": "true"})

    async def _execute(
        self, asked: _RefundRequest, key: str | None, fault: Fault | None, show: Callable[[Refund], Json]
    ) -> _Answer:
        broken = _error(500, "api_error", "internal", "Something went wrong at the gateway.")
        if fault == "500_before_applied":
            return broken
        if fault == "declined":
            return _error(402, "card_error", "card_declined", "The card's issuer declined the refund.")
        if fault == "slow_to_apply":
            await self._linger(self._released)
        refund = Refund(f"re_{len(self._record) + 1}", asked.order_id, asked.cents, asked.reference, key, "succeeded")
        self._record.append(refund)
        if fault in ("pending_then_succeeds", "pending_then_fails"):
            refund.status = "pending"
            task = asyncio.create_task(self._settle(refund, self._released, fails=fault == "pending_then_fails"))
            self._settling.add(task)
            task.add_done_callback(self._settling.discard)
        return broken if fault == "applied_then_500" else _Answer(200, show(refund))

    async def _settle(self, refund: Refund, released: asyncio.Event, *, fails: bool) -> None:
        await self._linger(released)
        refund.status = "failed" if fails else "succeeded"
        await self._announce(refund, int(time.time()))

    async def _announce(self, refund: Refund, at: int) -> None:
        self.events.append(gateway_stripe.event(len(self.events) + 1, refund, at))
        await self.deliver(self.events[-1])

    async def _get_stripe_refunds(self, request: web.Request) -> web.Response:
        try:
            return web.json_response(gateway_stripe.page(self._record, request.query))
        except ValueError as error:
            return _invalid(str(error))

    async def _get_stripe_refund(self, request: web.Request) -> web.Response:
        for refund in self._record:
            if refund.id == request.match_info["id"]:
                return web.json_response(gateway_stripe.shown(refund))
        return _error(404, "invalid_request_error", "resource_missing", "No such refund.").response()

    async def _get_refunds(self, request: web.Request) -> web.Response:
        found = self._record
        for name, wanted in request.query.items():
            if name not in ("order_id", "reference", "key"):
                return _invalid(f"There is no filter {name!r}. Use order_id, reference or key.")
            if wanted:
                found = [refund for refund in found if getattr(refund, name) == wanted]
        return web.json_response({"object": "list", "data": [_shown(refund) for refund in found]})

    async def _post_faults(self, request: web.Request) -> web.Response:
        try:
            self._switch(await request.json())
        except InvalidInput as error:
            return _invalid(str(error))
        except ValueError:
            return _invalid('Send JSON, such as {"next": ["declined"]}.')
        return web.Response(status=204)

    async def _delete_faults(self, _: web.Request) -> web.Response:
        self.clear_faults()
        return web.Response(status=204)

    async def _post_release(self, _: web.Request) -> web.Response:
        await self.release()
        return web.Response(status=204)


async def _serve(gateway: Gateway) -> None:
    async with gateway:
        print(f"Gateway listening on {gateway.url}", flush=True)
        await asyncio.Event().wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--ignore-keys", action="store_true", help="apply every POST, whatever its key")
    parser.add_argument("--webhook", metavar="URL", help="send events here, signed with STRIPE_WEBHOOK_SECRET")
    options = parser.parse_args()
    gateway = Gateway(honours_keys=not options.ignore_keys, host=options.host, port=options.port)
    if options.webhook:
        if not options.webhook.startswith(("http://", "https://")) or not os.environ.get("STRIPE_WEBHOOK_SECRET"):
            parser.error("--webhook takes an http or https address, and needs STRIPE_WEBHOOK_SECRET to be set")
        gateway.webhook = options.webhook, os.environ["STRIPE_WEBHOOK_SECRET"]
    try:
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(_serve(gateway))
    except InvalidInput as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
