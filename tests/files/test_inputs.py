import pytest
from pydantic import BaseModel, Field, TypeAdapter

from remit.errors import InvalidInput
from remit.files.inputs import read_inputs


class Row(BaseModel):
    ticket_id: str = Field(alias="ticketId")
    cents: int | None
    priority: int = 3
    tags: list[str] = []


class Document(BaseModel):
    name: str
    text: str
    language: str = "en"


ROW = {"ticketId": "7", "cents": None}


def read(tmp_path, name, text, kind):
    (tmp_path / name).write_text(text)
    return read_inputs(tmp_path / name, TypeAdapter(kind).json_schema())


@pytest.mark.parametrize(
    ("name", "text", "kind", "values", "batch"),
    [
        ("a.csv", "Open\n\nTICKET ID;Cents;Priority\n7;;\n", Row, [ROW], True),
        ("a.txt", "ticket_id\tcents\n7\t\n", Row, [ROW], True),
        ("a.csv", 'ticket_id,cents,tags\n7,,"[""a""]"\n', list[Row], [[ROW | {"tags": ["a"]}]], False),
        ("a.jsonl", '{"ticket_id": 7, "cents": null, "priority": null}\n', Row, [ROW], True),
        ("a.json", '{"ticketId": "7", "cents": null}', Row, [ROW], False),
        ("a.yaml", "tickets:\n- {Ticket ID: 7, cents: null}", Row, [ROW], True),
        ("a.toml", "items = [1, 2]", list[int], [[1, 2]], False),
        ("a.json", '{"items": [1, 2]}', dict[str, list[int]], [{"items": [1, 2]}], False),
        ("a.csv", "name\nAcme\nBolt\n", str, ["Acme", "Bolt"], True),
        ("a.txt", "Acme\n\nBolt\n", list[str], [["Acme", "Bolt"]], False),
        ("a.md", "# Terms", str, ["# Terms\n"], False),
        ("a.md", "# Terms", Document, [{"name": "a.md", "text": "# Terms\n"}], False),
    ],
)
def test_a_file_is_fitted_to_the_flows_input(tmp_path, name, text, kind, values, batch):
    inputs = read(tmp_path, name, text, kind)
    assert (inputs.values, inputs.batch) == (values, batch)


def test_columns_with_no_field_are_named(tmp_path):
    inputs = read(tmp_path, "a.csv", "ticket_id,cents,prority\n7,,1\n", Row)
    assert (inputs.values, inputs.ignored) == ([ROW], ["prority"])


@pytest.mark.parametrize(
    ("name", "text", "kind", "cause"),
    [
        ("a.csv", "ticket_id,amount\n7,1\n", Row, 'no column "cents"'),
        ("a.csv", "name,city\nAcme,Oslo\n", str, "Keep one column of: name, city"),
        ("a.md", "# Terms", Row, "the flow takes: ticketId, cents"),
    ],
)
def test_a_file_that_cannot_fit_is_refused(tmp_path, name, text, kind, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(tmp_path, name, text, kind)
