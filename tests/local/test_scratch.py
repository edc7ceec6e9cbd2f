from remit.local.scratch import new_ledger
from remit.postgres.database import Database
from remit.postgres.schema import check


async def test_each_new_ledger_is_migrated_and_an_installation_of_its_own(remit_services):
    ids = set()
    for _ in range(2):
        async with new_ledger(remit_services) as url, Database(url) as db:
            await check(db)
            ids.add(await db.value("select id from remit.installation"))
    assert len(ids) == 2
