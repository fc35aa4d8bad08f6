"""The record of one decision. Views show it and never recompute it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from bandit_gui.model.arrays import Flags, Floats, Integers
from bandit_gui.model.display.charts import MOST_ARMS, ArmMarks, Chart, arms_chart
from bandit_gui.model.display.tables import Columns, Fields
from bandit_gui.model.linear_beliefs import LinearBeliefs

CURVE_POINTS = 61


class Motive(StrEnum):
    OPENING = "Opening"
    EXPLORING = "Exploring"
    EXPLOITING = "Exploiting"
    TIE = "Tie"
    FORCED = "Forced"
    STOP = "Stop"


@dataclass(frozen=True)
class Weighting:
    """How a policy estimates losses: L ← L + (1 − X)/(P + `extra`), for the arm that is played."""

    losses: Floats
    chances: Floats
    extra: float = 0.0

    def step(self, arm: int, reward: float) -> float:
        return float((1 - reward) / (max(self.chances[arm], 1e-100) + self.extra))

    def sentence(self, arm: int, reward: float | None) -> str:
        """Before the reward is known, or after."""
        if reward is None:
            return f"A loss here will count {fixed(self.step(arm, 0), 1)} times."
        if reward == 1:
            return "That is no loss, so no estimate changes."
        return f"Its loss of {brief(1 - reward)} counts as {fixed(self.step(arm, reward), 2)}."

    def working(self, arm: int, reward: float | None) -> str:
        divisor = latex(fixed(self.chances[arm]))
        divisor = f"({divisor} + {latex(brief(self.extra))})" if self.extra else divisor
        paid = "X" if reward is None else latex(brief(reward))
        text = rf"L \leftarrow {latex(brief(self.losses[arm]))} + (1 - {paid}) / {divisor}"
        if reward is None:
            return text
        return f"{text} = {latex(brief(self.losses[arm] + self.step(arm, reward)))}"


@dataclass
class Choice:
    """What a policy knew in a round and what it did. Arrays are per arm; NaN is "not tried"."""

    round: int
    arm: int | None  # None where no arm was chosen: the policy failed, or has not been asked
    counts: Integers
    means: Floats  # sample means
    lower: Floats | None = None
    upper: Floats | None = None
    index: Floats | None = None  # what the policy maximises
    probabilities: Floats | None = None
    estimates: Floats | None = None  # the policy's own, where they are not the sample means
    terms: dict[str, Floats] = field(default_factory=dict)  # the columns behind the decision
    density: tuple[Floats, Floats] | None = None  # a belief: values and heights, (arms, points)
    beta: tuple[Floats, Floats] | None = None  # a and b, where it draws from Beta(a, b) beliefs
    remembered: Floats | None = None  # the pulls that still count, where old ones are forgotten
    dropped: Flags | None = None
    leader: int | None = None  # where the best arm is sought: the arm that is ahead
    rival: int | None = None  # and the one most likely to overtake it
    weighting: Weighting | None = None  # where it learns from importance-weighted losses
    models: LinearBeliefs | None = None  # where it learns from features
    tied: tuple[int, ...] = ()
    motive: Motive | None = None
    reason: str = ""
    working: str = ""  # LaTeX: the formula with this round's numbers; "\n" splits lines
    names: Sequence[str] = field(default=(), repr=False, compare=False)  # set by its run

    @property
    def beliefs(self) -> Floats:
        """The estimates that the policy goes by."""
        return self.means if self.estimates is None else self.estimates

    def value(self, name: str) -> Floats | None:
        """A per-arm value by the name that expressions use for it."""
        values: Floats | None = self.beliefs if name == "estimates" else getattr(self, name)
        return values

    @property
    def leaders(self) -> Integers:
        """The tried arms with the best estimate."""
        beliefs = np.where(np.isnan(self.beliefs), -np.inf, self.beliefs)
        return np.flatnonzero((beliefs == beliefs.max()) & (beliefs > -np.inf))

    @cached_property
    def digits(self) -> int:
        """Enough decimals to tell the winner from the runner-up: late indices lie close."""
        scores = self.beliefs if self.index is None else self.index
        top = np.unique(scores[np.isfinite(scores)])[-2:].tolist()
        if len(top) < 2:
            return 3
        return next((d for d in range(3, 8) if fixed(top[0], d) != fixed(top[1], d)), 8)

    def show(self, value: float) -> str:
        return fixed(value, self.digits)

    def tex(self, value: float) -> str:
        """`show`, for the working."""
        return latex(self.show(value))

    def take_models(self, models: LinearBeliefs) -> None:
        """Fill in all the numbers that follow from linear models."""
        self.models, self.estimates, self.index = models, models.estimates, models.scores
        if models.radii is not None:
            bonus = self.index - self.estimates
            self.terms = {"bonus": bonus, "index": self.index}
            self.lower, self.upper = self.estimates - bonus, self.index
        elif models.draws is not None:
            spread = models.spread * models.widths
            self.terms = {"spread": spread, "draw": self.index}
            self.density = bell_curves(self.estimates, spread) if spread.all() else None

    def in_context(self, context: Floats) -> "Choice":
        """What the same models would make of another context. It has no reason."""
        if self.models is None:
            return self
        other = Choice(self.round, None, self.counts, self.means, names=self.names)
        other.take_models(
            replace(self.models, vectors=np.broadcast_to(context, self.models.vectors.shape))
        )
        assert other.index is not None
        other.arm = int(other.index.argmax())
        return other

    def by_arm(self) -> Columns:
        arms = np.arange(len(self.counts))
        columns: Fields = {"arm": arms, "name": self.names or None, "chosen": arms == self.arm}
        columns |= {"pulls": self.counts, "mean": self.means, "estimate": self.estimates}
        columns |= {"lower": self.lower, "upper": self.upper, "index": self.index}
        columns["probability"] = self.probabilities
        return Columns(columns, f"Round {self.round:,}. {self.reason}")

    def _repr_html_(self) -> str:
        return self.by_arm()._repr_html_()

    def chart(self) -> Chart:
        """Each arm's estimate and interval. Of many arms: the chosen one, and the most pulled."""
        rows = sorted(self.by_arm(), key=lambda row: (not row["chosen"], -row["pulls"]))
        arms = []
        for row in sorted(rows[:MOST_ARMS], key=lambda row: row["arm"]):
            arm, interval = row["arm"], (row.get(key, math.nan) for key in ("lower", "upper"))
            pulls = plural(row["pulls"], "pull") if row["pulls"] else "not tried"
            captions = row.get("name", str(arm)), pulls, "▲ chosen" * row["chosen"]
            arms.append(ArmMarks(arm, captions, float(self.beliefs[arm]), *interval))
        some = f": {len(arms)} of {len(self.counts):,} arms" * (len(arms) < len(self.counts))
        return arms_chart(f"Round {self.round:,}{some}", arms)


def bell_curves(means: Floats, sds: Floats) -> tuple[Floats, Floats]:
    """Gaussian beliefs, as a `Choice` holds them."""
    z = np.linspace(-4, 4, CURVE_POINTS)
    bell = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    return means[:, None] + sds[:, None] * z, bell / sds[:, None]


def decimals(size: float, figures: int, most: int = 8) -> int:
    """How many decimals give a number of that size so many significant digits."""
    power = math.floor(math.log10(abs(size)) + 1e-9) if size and math.isfinite(size) else 0
    return min(max(figures - 1 - power, 0), most)


def fixed(value: float, digits: int = 3, *, commas: bool = False) -> str:
    """A number with `digits` decimals, a true minus sign and no "−0.000".

    A small one, such as a click rate, gets more decimals, so that it keeps two significant digits.
    """
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if abs(value) < max(0.1, 0.1**digits):
        needed = f"{value:.{decimals(value, 2)}f}".rstrip("0").partition(".")[2]
        digits = max(digits, len(needed))
    text = f"{value:.3e}" if abs(value) >= 1e9 else f"{value:z{',' * commas}.{digits}f}"
    return text.replace("-", "−")


def brief(value: float) -> str:
    """A parameter or reward, with no trailing zeros."""
    text = f"{value:z.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:z.4g}"
    return text.replace("-", "−")


def percent(chance: float) -> str:
    """A chance, never rounded to an impossible 0% or a certain 100%."""
    if 0 < chance < 0.001:
        return "under 0.1%"
    return "over 99.9%" if 0.999 < chance < 1 else f"{chance:.1%}".replace(".0%", "%")


def latex(number: str) -> str:
    """The text of a number in LaTeX: 1e−06 becomes a power of ten."""
    text = number.replace("−", "-").replace("∞", r"\infty")
    if parts := re.fullmatch(r"(-?)([\d.]+)e([-+]\d+)", text):
        sign, mantissa, exponent = parts.groups()
        times = "" if float(mantissa) == 1 else rf"{float(mantissa):g} \cdot "
        return f"{sign}{times}10^{{{int(exponent)}}}"
    return text


def factor(number: str) -> str:
    """`latex`, in brackets where multiplying or squaring it would otherwise misread."""
    text = latex(number)
    return f"({text})" if "-" in text or "^" in text else text


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(arms: Sequence[int], names: Sequence[str]) -> str:
    """Two or three arms by name, more by number."""
    if len(arms) > 3:
        return f"{len(arms)} arms"
    return ", ".join(names[arm] for arm in arms[:-1]) + f" and {names[arms[-1]]}"


def duration(seconds: float) -> str:
    for unit, name in ((86_400, "days"), (3_600, "hours"), (60, "minutes")):
        if seconds >= 1.5 * unit:
            return f"{seconds / unit:,.0f} {name}"
    return f"{math.ceil(seconds)} s"
