"""Whether the better variant pays for itself, in one sentence."""

import re
from dataclasses import dataclass
from statistics import fmean

from remit.core.formatting import money
from remit.errors import InvalidInput
from remit.evals.results import Comparison, Score
from remit.evals.statistics import paired_interval

_NUMBER = r"(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+)"


@dataclass(frozen=True, kw_only=True)
class Stakes:
    """Conversations a month, and what one wrong conversation costs."""

    volume: int | None = None
    usd: float | None = None
    minutes: float | None = None

    @classmethod
    def of(cls, volume: int | None, error_cost: str | None) -> "Stakes":
        if volume is not None and volume < 1:
            raise InvalidInput(f"The volume is {volume}. Give the number of conversations a month.")
        if error_cost is None:
            return cls(volume=volume)
        if volume is None:
            raise InvalidInput("The cost of an error needs a volume too: the number of conversations a month.")
        text = str(error_cost).strip().lower()
        if found := re.fullmatch(rf"(?:\$|usd) ?{_NUMBER}|{_NUMBER} ?(?:\$|usd|dollars?)", text):
            return cls(volume=volume, usd=float((found[1] or found[2]).replace(",", "")))
        if found := re.fullmatch(rf"{_NUMBER} ?(m|mins?|minutes?|h|hours?)", text):
            return cls(volume=volume, minutes=float(found[1].replace(",", "")) * (60 if found[2][0] == "h" else 1))
        raise InvalidInput(f'The cost of an error is "{error_cost}". Give money or time, as in 5usd or 8min.')


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def compare(team: Score, other: Score, stakes: Stakes) -> Comparison:
    rates = {case.name: case.passed / case.graded for case in other.cases if case.graded}
    differences = [c.passed / c.graded - rates[c.name] for c in team.cases if c.graded and c.name in rates]
    low, high = paired_interval(differences)
    difference = fmean(differences or [0])
    extra = None if team.usd is None or other.usd is None else team.usd - other.usd
    if extra is not None and abs(extra) < 1e-12:
        extra = 0.0
    noise = low <= 0 <= high
    conversations = difference * stakes.volume if stakes.volume else None
    found = Comparison(
        against=other.name,
        cases=len(differences),
        difference=difference,
        interval=(low, high),
        within_noise=noise,
        extra_usd=extra,
        conversations_a_month=conversations,
        hours_a_month=None if conversations is None or stakes.minutes is None else conversations * stakes.minutes / 60,
        break_even_usd=extra / difference if extra and not noise and extra / difference > 0 else None,
    )
    names = f'"{team.name}"', f'"{other.name}"'
    said = _undecided(found, *names, stakes) if noise else _decided(found, *names, stakes)
    label = "Scripted, so not a finding about any model: " if team.scripted or other.scripted else ""
    return found.model_copy(update={"sentence": label + said})


def _spend(extra: float, stakes: Stakes) -> str:
    period = "a month" if stakes.volume else "a conversation"
    return f"{money(abs(extra) * (stakes.volume or 1))} {'more' if extra > 0 else 'less'} {period}"


def _undecided(found: Comparison, team: str, other: str, stakes: Stakes) -> str:
    low, high = found.interval
    noise = (
        f"{team} differs from {other} by {found.difference * 100:+.0f} points, which is within noise "
        f"(95% interval {low * 100:+.0f} to {high * 100:+.0f} over {found.cases:,} case{'s' * (found.cases != 1)})"
    )
    if found.extra_usd is None:
        return f"{noise}, and a model's price is unknown, so there is no break-even to give."
    cost = _spend(found.extra_usd, stakes) if found.extra_usd else "the same"
    return f"{noise}, and it costs {cost}, so a break-even needs more cases."


def _decided(found: Comparison, team: str, other: str, stakes: Stakes) -> str:
    side = 1 if found.difference > 0 else -1
    better, worse = (team, other)[::side]
    scale = stakes.volume or 100
    low, high = sorted(side * bound * scale for bound in found.interval)
    gained = abs(found.difference) * scale
    volume = f"Of {scale:,} conversations" + " a month" * bool(stakes.volume)
    said = f"{volume}, {better} gets {_amount(gained)} more right than {worse}"
    said += f" (95% interval {_amount(low)} to {_amount(high)})"
    if stakes.usd is not None:
        said += f", which saves {money(gained * stakes.usd)} in errors"
    elif stakes.minutes is not None:
        said += f", which frees {_amount(gained * stakes.minutes / 60)} hours"
    if found.extra_usd is None:
        return f"{said}, but a model's price is unknown, so there is no break-even to give."
    if found.break_even_usd is None:
        cost = _spend(side * found.extra_usd, stakes) if found.extra_usd else "the same"
        return f"{said}, and it costs {cost}, so it wins whatever an error costs."
    said += f", and it costs {_spend(side * found.extra_usd, stakes)}, so it "
    even = money(found.break_even_usd)
    if stakes.minutes:
        return said + f"pays for itself if an hour is worth over {money(found.break_even_usd * 60 / stakes.minutes)}."
    if stakes.usd is None:
        return said + f"pays for itself if an error costs over {even}."
    pays = "pays" if stakes.usd >= found.break_even_usd else "does not pay"
    return said + f"{pays} for itself: the break-even is {even} an error."
