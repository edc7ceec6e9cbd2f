from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit.reports.charts import Point, bar_chart, line_chart, point_chart

values = st.floats(-1e12, 1e12) | st.sampled_from([float("nan"), float("inf")])
labels = st.text(max_size=8) | st.sampled_from(['"><script>alert(1)</script>', "\x00\ud800&"])


def elements(svg, tag="*"):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


@given(st.lists(st.tuples(labels, values, values), max_size=4), labels)
def test_any_data_gives_plain_svg_that_a_strict_policy_allows(rows, title):
    for svg in (
        bar_chart([(label, y) for label, _, y in rows], title=title),
        line_chart({title: [(x, y) for _, x, y in rows]}, title=title, x_label=title),
        point_chart([Point(label, x, y, y - 1, y + 1) for label, x, y in rows], title=title),
    ):
        for element in elements(svg):
            assert element.tag.partition("}")[2] in ("title", "g", "rect", "text", "path", "polyline", "circle")
            assert "style" not in element.attrib
            assert not any("nan" in value or "inf" in value for value in element.attrib.values())


def test_bars_are_in_proportion_and_a_missing_value_has_none():
    svg = bar_chart([("a", 4), ("b", 1), ("<c>", None)], title="Cost", none="unpriced")
    assert [float(bar.get("width")) for bar in elements(svg, "rect")] == [350, 87.5]
    assert [text.text for text in elements(svg, "text")][-2:] == ["<c>", "unpriced"]


def test_a_line_rises_with_its_values():
    (line,) = elements(line_chart({"a": [(1, 0), (2, 50), (3, 100)]}, title="Context"), "polyline")
    assert line.get("points") == "72.0,232.0 338.0,124.0 604.0,16.0"


def test_an_error_bar_spans_its_interval():
    svg = point_chart([Point("team", 2, 0.5, 0, 1)], title="Accuracy", y_max=1)
    (bar,) = [path.get("d") for path in elements(svg, "path") if path.get("class") == "chart-error"]
    assert "232.0" in bar and "V16.0" in bar
    assert float(elements(svg, "circle")[0].get("cy")) == pytest.approx(124)
