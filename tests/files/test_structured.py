from datetime import date

import pytest
from pydantic import BaseModel

from remit.errors import InvalidInput
from remit.files import load_params, read_data

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


class Limits(BaseModel):
    cents: int


class Params(BaseModel):
    country: str
    since: date
    limits: Limits
    strict: bool = True


def save(folder, name, text, encoding="utf-8"):
    (folder / name).write_text(text, encoding, newline="\r\n")
    return folder / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.toml", 'country = "NO"\nsince = 2026-03-01\nstrict = false\n[limits]\ncents = 5\n'),
        ("p.YML", "country: NO\nsince: 2026-03-01\nstrict: no\nlimits:\n  cents: 5\n"),
        ("p.json", '{"country": "NO", "since": "2026-03-01", "strict": false, "limits": {"cents": 5}}'),
    ],
)
def test_each_format_gives_the_same_params(tmp_path, name, text, encoding):
    expected = Params(country="NO", since=date(2026, 3, 1), strict=False, limits=Limits(cents=5))
    assert load_params(Params, save(tmp_path, name, text, encoding)) == expected


def test_yaml_changes_no_text(tmp_path):
    texts = ["no", "on", "12:30", "0123", "2026-03-01", "1e3", "0x1F", "1_000", "+4420"]
    path = save(tmp_path, "p.yaml", f"on: [{', '.join(texts)}]\n1: [true, null, 12, -1.5, '12', !!str 12]")
    assert read_data(path) == {"on": texts, "1": [True, None, 12, -1.5, "12", "12"]}


def test_yaml_merges_may_be_overridden(tmp_path):
    assert read_data(save(tmp_path, "p.yaml", "a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}"))["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.json", '{"a": {"b": 1, "b": 2}}', '"b" appears twice'),
        ("p.yaml", "a: 1\na: 2", 'line 2: The key "a" appears twice'),
        ("p.toml", "a = 1\na = 2\n", "line 2"),
        ("p.json", '{"a": 1,\n}', "not valid JSON.*comma"),
        ("p.json", '{"a": NaN}', "finite"),
        ("p.yaml", "a:\n\tb: 1", "line 2: This is not valid YAML"),
        ("p.yaml", "a: !!python/name:os.getcwd ''", "not supported"),
        ("p.yaml", "a: 1\n---\na: 2", "second YAML document"),
        ("p.yaml", "&a [*a]", "nested too deeply"),
        pytest.param("p.yaml", ALIAS_BOMB, "aliases expanded", id="alias bomb"),
        pytest.param("p.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("p.ini", "a = 1", r"\.toml"),
    ],
)
def test_bad_data_is_refused_on_one_line(tmp_path, name, text, message):
    with pytest.raises(InvalidInput, match=message) as caught:
        read_data(save(tmp_path, name, text))
    assert name in str(caught.value) and "\n" not in str(caught.value)


def test_unknown_and_missing_fields_are_named_at_any_depth(tmp_path):
    with pytest.raises(InvalidInput) as caught:
        load_params(Params, save(tmp_path, "p.yaml", "contry: NO\nsince: 2026-03-01\nlimits: {cents: 1, pence: 2}"))
    for problem in ("contry: unknown field", "country: Field required", "limits.pence: unknown field"):
        assert problem in str(caught.value)
