"""The steps of an import and a comparison. Both need an effect's code, which only a worker has."""

from datetime import datetime

from remit.books.findings import Comparison, Entered, Row
from remit.core.data import Data, JsonObject
from remit.protocol.activities import Activity
from remit.protocol.steps import Scope


class About(Data):
    scope: Scope
    effect: str


class Described(Data):
    arguments: JsonObject
    """A JSON schema, under the names that payloads use."""


class Import(About):
    rows: list[Row]
    by: str
    reason: str
    dry_run: bool = False


class Imported(Data):
    rows: list[Entered]


class Compare(About):
    """A file and the findings can both outgrow a payload, so they travel as pages in Postgres, under `id`."""

    id: str
    since: datetime | None = None
    until: datetime | None = None
    file_pages: int | None = None
    to_record: bool = False


class Compared(Data):
    totals: Comparison
    pages: int


DESCRIBE = Activity("remit.describe_effect", About, Described)
IMPORT = Activity("remit.import_rows", Import, Imported)
COMPARE = Activity("remit.compare", Compare, Compared)
