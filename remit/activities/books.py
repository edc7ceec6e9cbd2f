"""The worker's part of an import and of a comparison."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from remit.activities.runtime import Runtime
from remit.books import gathering, matching, store
from remit.books.findings import Comparison, Entered, Finding, Row
from remit.books.reading import Reader
from remit.books.sides import SKEW, Listed, Terms
from remit.core.data import JsonObject, clip, pack
from remit.errors import InvalidInput, NotFound
from remit.ledger.effects import Effect
from remit.ledger.proposing import outside_arguments
from remit.ledger.records import Outside
from remit.ledger.requester import Requester
from remit.ledger.store.outside import check_past
from remit.protocol.books import About, Compare, Compared, Described, Import, Imported

_AT_LEAST = timedelta(days=31)


def _effect(rt: Runtime, step: About) -> Effect:
    if rt.team.require_tenant and step.scope.tenant is None:
        raise InvalidInput(f'Team "{rt.team.name}" requires a tenant. Name one.')
    if step.effect not in rt.catalog.effects:
        known = ", ".join(rt.catalog.effects) or "none"
        raise NotFound(f'Team "{rt.team.name}" has no effect "{step.effect}". It has: {known}.')
    return rt.catalog.effects[step.effect]


async def describe(rt: Runtime, step: About) -> Described:
    signature = _effect(rt, step).signature
    shown = signature.schema.get("properties", {})
    # An alias shows a model another name than the payload's.
    own = dict(zip(shown, signature.names if len(shown) == len(signature.names) else shown, strict=True))
    own = own if set(shown) != set(signature.names) else {name: name for name in shown}
    renamed = {
        "properties": {own[name]: schema for name, schema in shown.items()},
        "required": [own.get(name, name) for name in signature.schema.get("required", ())],
    }
    return Described(arguments=signature.schema | renamed)


async def import_rows(rt: Runtime, requester: Requester, step: Import) -> Imported:
    effect = _effect(rt, step)

    async def enter(row: Row) -> Entered:
        context = rt.context(step.scope.model_copy(update={"principal": row.principal}))
        try:
            if step.dry_run:
                effect.key.build(outside_arguments(effect, row.arguments), principal=row.principal)
                check_past(row.at, datetime.now(UTC))
                await asyncio.sleep(0)
                return Entered()
            outside = Outside(at=row.at, by=step.by, reason=step.reason, ref=row.ref)
            outcome = await requester.record_outside(context, effect, row.arguments, outside)
        except InvalidInput as error:
            return Entered(status="refused", reason=clip(str(error), 400))
        if outcome.status == "conflict":
            return Entered(status="conflict", operation_id=outcome.operation_id, reason=outcome.reason)
        return Entered(status="duplicate" if outcome.duplicate else "recorded", operation_id=outcome.operation_id)

    return Imported(rows=[await enter(row) for row in step.rows])


async def compare(rt: Runtime, step: Compare) -> Compared:
    effect, tenant = _effect(rt, step), step.scope.tenant
    books = store.Books(rt.db, effect.name, tenant)
    if step.to_record and tenant is None and await books.has_tenants():
        raise InvalidInput(f"{effect.title} has tenants' operations. To record what is missing, name whose it is.")
    here = await store.installation(rt.db)
    reader = Reader(effect, team=rt.team.name, installation=here["id"], upgraded=here["upgraded"])
    until = step.until or here["now"]
    since = step.since or min(until - _AT_LEAST, (await books.first_at() or until) - SKEW)
    if since >= until:
        raise InvalidInput(f"The period from {since.isoformat()} to {until.isoformat()} is empty. Begin it earlier.")

    entries = await _entries(rt, step, effect, reader, since, until)
    # After the provider's side, so that whatever Remit has sent it is in the ledger's.
    operations = await gathering.ledger(books, since - matching.SLACK, until + matching.SLACK, entries, reader)
    terms = Terms(
        since=since,
        until=until,
        read_at=here["now"],
        tenant=tenant,
        repeat_after=effect.repeat_after,
        edge=timedelta(0) if step.file_pages is None else SKEW,
    )
    verdict = await asyncio.to_thread(matching.compare, entries, operations, terms)

    starts = range(0, len(verdict.findings), store.PAGE)
    for position, start in enumerate(starts):
        page = _page(verdict.findings[start : start + store.PAGE], with_rows=step.to_record)
        await store.write_page(rt.db, step.id, "findings", position, page)
    totals = Comparison(since=since, until=until, matched=verdict.matched, unchecked=verdict.unchecked)
    return Compared(totals=totals, pages=len(starts))


async def _entries(
    rt: Runtime, step: Compare, effect: Effect, reader: Reader, since: datetime, until: datetime
) -> list[Listed]:
    if step.file_pages is not None:
        entries: list[Listed] = []
        async for page in store.read_pages(rt.db, step.id, "rows", step.file_pages):
            entries += await asyncio.to_thread(list, map(reader.row, map(Row.model_validate, page)))
        return entries
    if effect.statement_reader is None:
        raise InvalidInput(
            f"{effect.title} has no statement. Give it one with @{effect.name}.statement, "
            "or compare with the provider's export: remit ops compare --file."
        )
    invoke, context = rt.catalog.invokers[effect.name], rt.context(step.scope)
    return await gathering.statement(
        effect.statement_reader, invoke, context, since - matching.MARGIN, until + matching.MARGIN, reader
    )


def _page(findings: Sequence[tuple[Finding, Listed | None]], *, with_rows: bool) -> list[JsonObject]:
    page = []
    for finding, entry in findings:
        item = pack(finding)
        if with_rows and entry and finding.kind == "not_in_ledger":
            row = Row(arguments=entry.arguments or {}, at=entry.at, ref=entry.ref, principal=entry.principal)
            item["row"] = pack(row)
        page.append(item)
    return page
