"""What each provider's answers mean, by its own SDK or OpenAPI file. An answer that is not listed means nothing."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from remit.core.data import Json, JsonObject

Meaning = Literal["happened", "pending", "held", "failed", "cancelled"]
"""`held` is money that is reserved and has not moved."""


@dataclass(frozen=True)
class Reading:
    """What a 2xx answer says."""

    meaning: Meaning | None = None
    ref: str | None = None
    status: str | None = None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Provider:
    name: str
    reader: Callable[[JsonObject, str], Reading]
    key_header: str | None = None
    key_field: str | None = None
    """The member of the JSON body that takes the key, where no header does."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Sent unless the caller gives them."""
    key_in_use: frozenset[str] = frozenset()
    """Error codes for an earlier request under this key, which may be running or done."""
    too_fast: frozenset[str] = frozenset()
    """Error codes for a rate limit, whatever their status."""

    def read(self, body: Json, path: str) -> Reading:
        """Cancelled is the success of a request to cancel, and the failure of any other."""
        said = self.reader({} if body is None else body, path) if isinstance(body, dict | None) else Reading()
        meaning = said.meaning
        if path.rstrip("/").endswith(("/cancel", "/void")):
            meaning = "happened" if meaning == "cancelled" else "pending" if meaning == "pending" else None
        elif meaning == "cancelled":
            meaning = "failed"
        return Reading(meaning, said.ref, said.status, said.reason)


def _meanings(**statuses: str) -> Mapping[str | None, Meaning]:
    kinds: tuple[Meaning, ...] = ("happened", "pending", "held", "failed", "cancelled")
    return {status: kind for kind in kinds for status in statuses.get(kind, "").split()}


def _text(body: Json, *path: str) -> str | None:
    for name in path:
        body = body.get(name) if isinstance(body, dict) else None
    return body if isinstance(body, str) and body.strip() else None


def _objects(body: Json, name: str) -> list[JsonObject]:
    listed = body.get(name) if isinstance(body, dict) else None
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


_STRIPE = _meanings(
    happened="succeeded paid issued",
    pending="pending processing in_transit requires_action requires_confirmation requires_payment_method",
    held="requires_capture",
    failed="failed",
    cancelled="canceled void",
)
_STRIPE_DONE_ONCE_MADE = ("transfer", "transfer_reversal", "fee_refund")


def _stripe(body: JsonObject, _path: str) -> Reading:
    ref, status = _text(body, "id"), _text(body, "status")
    if ref and "status" not in body and body.get("object") in _STRIPE_DONE_ONCE_MADE:
        return Reading("happened", ref)
    return Reading(_STRIPE.get(status), ref, status, _text(body, "failure_reason") or _text(body, "failure_message"))


_ADYEN = _meanings(
    happened="Authorised",
    pending="Received Pending RedirectShopper IdentifyShopper ChallengeShopper PresentToShopper",
    failed="Refused Error",
    cancelled="Cancelled",
)


def _adyen(body: JsonObject, _path: str) -> Reading:
    ref, code, status = _text(body, "pspReference"), _text(body, "resultCode"), _text(body, "status")
    if code is None:
        # A refund, capture or cancellation is only ever "received". Its outcome comes by webhook.
        return Reading("pending" if status == "received" else None, ref, status)
    return Reading(_ADYEN.get(code), ref, code, _text(body, "refusalReason"))


_SQUARE = _meanings(
    happened="COMPLETED", pending="PENDING", held="APPROVED", failed="REJECTED FAILED", cancelled="CANCELED"
)


def _square(body: JsonObject, _path: str) -> Reading:
    made = body.get("refund") or body.get("payment")
    status = _text(made, "status")
    meaning = _SQUARE.get(status)
    if body.get("errors") and meaning != "failed":
        meaning = None
    return Reading(meaning, _text(made, "id"), status, explanation(body))


_PAYPAL = _meanings(
    # A repeat is answered with the latest status, and by then a capture may have been refunded.
    happened="COMPLETED PARTIALLY_REFUNDED REFUNDED",
    pending="PENDING",
    held="CREATED",
    failed="FAILED DECLINED DENIED",
    cancelled="CANCELLED VOIDED",
)


def _paypal(body: JsonObject, path: str) -> Reading:
    if not body and path.endswith("/void"):
        return Reading("cancelled")
    if "purchase_units" not in body and "/checkout/orders" not in path:
        return _paypal_payment(body)
    # An order is COMPLETED even when its payment was declined, so only the payments in it count.
    units = [unit.get("payments") for unit in _objects(body, "purchase_units")]
    payments = [_objects(unit, "captures") or _objects(unit, "authorizations") or [{}] for unit in units]
    readings = [_paypal_payment(payment) for of_unit in payments for payment in of_unit]
    if len({reading.meaning for reading in readings}) != 1:
        return Reading()
    # No one id stands for several payments.
    return readings[0] if len(readings) == 1 else Reading(readings[0].meaning, None, readings[0].status)


def _paypal_payment(body: JsonObject) -> Reading:
    status = _text(body, "status")
    return Reading(_PAYPAL.get(status), _text(body, "id"), status, _text(body, "status_details", "reason"))


PROVIDERS = {
    "stripe": Provider(
        name="Stripe",
        reader=_stripe,
        key_header="Idempotency-Key",
        key_in_use=frozenset({"idempotency_key_in_use"}),
        too_fast=frozenset({"rate_limit"}),
    ),
    "adyen": Provider(name="Adyen", reader=_adyen, key_header="Idempotency-Key", key_in_use=frozenset({"704"})),
    "square": Provider(name="Square", reader=_square, key_field="idempotency_key"),
    "paypal": Provider(
        name="PayPal",
        reader=_paypal,
        key_header="PayPal-Request-Id",
        # The default answer may leave out the payments in an order.
        headers={"Prefer": "return=representation"},
        key_in_use=frozenset({"DUPLICATE_REQUEST_ID", "PREVIOUS_REQUEST_IN_PROGRESS"}),
    ),
}


def _errors(body: Json) -> list[JsonObject]:
    """The objects that describe an error, the most specific first."""
    if not isinstance(body, dict):
        return []
    inner = [body["error"]] if isinstance(body.get("error"), dict) else []
    return [*inner, *_objects(body, "errors"), *_objects(body, "details"), body]


def error_codes(body: Json) -> set[str]:
    return {
        str(each[name]) for each in _errors(body) for name in ("code", "errorCode", "issue", "name") if name in each
    }


def explanation(body: Json) -> str | None:
    """The provider's own words for an error."""
    names = ("message", "detail", "title", "error", "failure_reason", "code")
    said = (
        _text(each, name) for each in _errors(body) for name in (("description", "issue") if "issue" in each else names)
    )
    return body if isinstance(body, str) else next(filter(None, said), None)


_REFUSALS = frozenset({"declined", "denied", "error", "failed", "failure", "refused", "rejected", "unsuccessful"})
_VERDICT = re.compile(r"(status|state|result|result_?code|outcome|decision)$", re.IGNORECASE)
_CODE = re.compile(r"(http_?)?status(_?code)?", re.IGNORECASE)
_ACK = re.compile(r"(?:^|&)ack=(\w+)", re.IGNORECASE)
_NO_ERROR = ("0", "false", "none", "None", "null", "ok", "OK")


def refusal_in(body: Json) -> str | None:
    """The word that makes an unknown provider's 2xx look like a refusal, if there is one."""
    if isinstance(body, str):
        clause = ack[1] if (ack := _ACK.search(body)) else re.split(r"[:.,\n]", body.strip(), maxsplit=1)[0]
        return next(filter(_is_refusal, (*clause.split()[:1], clause)), None)
    if isinstance(body, list) and (flags := [_flag_in(each) for each in body if isinstance(each, dict)]) and any(flags):
        return next(filter(None, flags))
    if isinstance(body, dict):
        # What "succeeded" has inside it is its past, such as a card that was declined before this one.
        if body.get("status") == "succeeded":
            return None
        if flag := _flag_in(body):
            return flag
        for word in (_text(body, "resultCode"), _text(body, "refund", "status")):
            if word and word.lower() in ("canceled", "cancelled"):
                return word
    return next(filter(_is_refusal, _verdicts(body)), None)


def is_unfinished(body: Json) -> bool:
    """As Adyen and Square say it."""
    words = (_text(body, "resultCode"), _text(body, "refund", "status"))
    return any(word and word.lower() in ("received", "pending") for word in words)


def _is_refusal(verdict: str) -> bool:
    words = set(re.findall(r"[a-z]+", verdict.lower()))
    return len(words) <= 3 and bool(words & _REFUSALS) and not words & {"no", "not", "without"}


def _flag_in(body: JsonObject, depth: int = 2) -> str | None:
    """A flag or an error in the answer, or in its wrappers, such as GraphQL's `data`."""
    for name, value in body.items():
        if name.lower() in ("success", "ok") and value in (False, "false"):
            return f"{name}: false"
        if name.lower() in ("error", "errors", "usererrors") and value and value not in _NO_ERROR:
            return name
        if _CODE.fullmatch(name) and type(value) is int and 400 <= value < 600:
            return f"{name}: {value}"
        if depth and name != "metadata" and isinstance(value, dict) and (found := _flag_in(value, depth - 1)):
            return found
    return None


def _verdicts(body: Json) -> Iterator[str]:
    waiting = [body]
    while waiting:
        each = waiting.pop()
        if isinstance(each, list):
            waiting += each
        elif isinstance(each, dict):
            yield from (value for name, value in each.items() if isinstance(value, str) and _VERDICT.search(name))
            # Metadata is the caller's own, sent back.
            waiting += [value for name, value in each.items() if name != "metadata"]
