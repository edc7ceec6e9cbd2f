"""The HTML report."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from remit.core.data import well_formed
from remit.core.formatting import duration, money
from remit.evals import summary
from remit.evals.results import Results
from remit.reports import charts


def render(evaluation: Results) -> str:
    environment = Environment(loader=PackageLoader("remit.evals", ""), autoescape=True, undefined=StrictUndefined)
    by_case = zip(*(score.cases for score in evaluation.scores), strict=True)
    page = environment.get_template("report.html").render(
        evaluation=evaluation,
        verdict=summary.verdict(evaluation),
        rows=summary.rows(evaluation),
        charts=_charts(evaluation),
        cases=sorted(by_case, key=lambda row: not any(case.problems for case in row)),
    )
    return well_formed(page)


def _charts(evaluation: Results) -> dict[str, str]:
    scores, measure, percent = evaluation.scores, summary.measure(evaluation), summary.percent
    priced = all(score.usd is not None for score in scores)
    unit = "cost" if priced else "tokens"
    points = [charts.Point(s.name, (s.usd or 0) if priced else s.tokens, s.pass_rate, *s.interval) for s in scores]
    drawn = {}
    title = f"{measure} against {unit}, with 95% intervals"
    drawn[title] = charts.point_chart(
        points,
        title=title,
        x_label=f"{unit.capitalize()} a conversation",
        show_x=money if priced else charts.number,
        show_y=percent,
        y_max=1,
    )
    if any(len(score.pass_k) > 1 for score in scores):
        title = "pass^k: the chance that k trials of a case all pass"
        lines = {score.name: list(score.pass_k.items()) for score in scores}
        drawn[title] = charts.line_chart(lines, title=title, x_label="k", show_y=percent)
    for title, bars in (
        ("Typical latency", [(score.name, score.median_seconds) for score in scores]),
        ("p90 latency", [(score.name, score.p90_seconds) for score in scores]),
    ):
        if len(scores) > 1:
            drawn[title] = charts.bar_chart(bars, title=title, show=duration)
    return drawn
