"""The figures as words, so that the terminal and the HTML report say the same."""

from remit.core.formatting import duration, money
from remit.evals.results import Results, Score


def percent(share: float) -> str:
    """Never rounded up to 100% or down to 0%: a single failure must show."""
    return f"{share:.0%}" if share in (0, 1) or 0.01 <= share <= 0.99 else f"{min(max(share, 0.001), 0.999):.1%}"


def measure(evaluation: Results) -> str:
    if evaluation.scripted:
        return "Scripted pass rate"
    return "Accuracy" if all(score.accuracy is not None for score in evaluation.scores) else "Pass rate"


def rows(evaluation: Results) -> list[list[str]]:
    """One row for each figure: its name, then a cell for each variant."""
    k = min(max(score.pass_k) for score in evaluation.scores)
    columns = [_cells(score, measure(evaluation), k) for score in evaluation.scores]
    return [[name, *(column[name] for column in columns)] for name in columns[0]]


def _cells(score: Score, measured: str, k: int) -> dict[str, str]:
    about = "~" * score.estimated
    return {
        measured: percent(score.pass_rate),
        "95% interval": " to ".join(f"{bound:.0%}" for bound in score.interval),
        **({f"pass^{k}": percent(score.pass_k[k])} if k > 1 else {}),
        "Cost a conversation": "unknown" if score.usd is None else about + money(score.usd),
        "Tokens": f"{about}{score.tokens:,.0f}",
        "Model calls": f"{score.model_calls:.1f}",
        "Typical latency": duration(score.median_seconds),
        "p90 latency": duration(score.p90_seconds),
        "Trials graded": f"{score.graded:,} of {score.graded + score.ungraded:,}",
        "Models": ", ".join(score.models) or "none called",
    }


def verdict(evaluation: Results) -> str | None:
    score, threshold = evaluation.scores[0], evaluation.threshold
    if evaluation.verdict == "inconclusive":
        return "Inconclusive: too many trials could not be graded. Run it again."
    if threshold is None:
        return None
    opening, stands = ("Passed", "meets") if evaluation.verdict == "passed" else ("Failed", "is below")
    figure = f"{measure(evaluation).lower()} of {score.pass_rate * 100:.4g}%"
    return f"{opening}: the {figure} {stands} the threshold of {threshold * 100:g}%."
