"""What a setting tells the rest of the program."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from bandit_gui.model.arrays import Floats, Integers
from bandit_gui.model.records import Record
from bandit_gui.model.settings.bounds import BoundContext, Slope
from bandit_gui.model.settings.environment import Environment
from bandit_gui.model.settings.metrics import AVERAGE_REWARD, REALISED_REGRET, Metric
from bandit_gui.model.settings.reward_table import RewardTable
from bandit_gui.model.settings.scorer import Scorer

SETTING_KINDS: dict[str, type["Setting"]] = {}


@dataclass(frozen=True)
class Setting(Record):
    """Where rewards come from, what a policy sees of them, and how it is judged."""

    kind: ClassVar[str]
    title: ClassVar[str]
    idea: ClassVar[str]
    place: ClassVar[int]  # in lists of settings
    # Totals after a round, of which less is better. Policies are judged by the first.
    outcomes: ClassVar[tuple[Metric, ...]] = (REALISED_REGRET,)
    rates: ClassVar[tuple[Metric, ...]] = (AVERAGE_REWARD,)  # per round, in comparisons only
    unit_rewards: ClassVar[bool] = False  # it refuses rewards outside [0, 1]
    imports_as: ClassVar[str] = ""  # its name after `import --as`, if data can make one

    def __init_subclass__(cls) -> None:
        SETTING_KINDS[cls.kind] = cls

    @classmethod
    def from_columns(cls, names: Sequence[str], rows: Floats) -> Self:
        """From imported data, (rows, columns)."""
        raise NotImplementedError

    @classmethod
    def fitted_to(cls, unit_rewards: bool) -> Self:
        """Where to start when a user picks it, given whether the present rewards lie in [0, 1]."""
        return cls()

    @property
    def judged_by(self) -> Metric:
        return self.outcomes[0]

    @property
    def full_feedback(self) -> bool:
        """Whether a policy may see every arm's reward after each round."""
        return False

    @property
    def policy_groups(self) -> tuple[str, ...]:
        """The headings of the policies that suit it, which lead the picker."""
        return ()

    @property
    def own_environment(self) -> Environment | None:
        """None where the experiment's arms pay."""
        return None

    def scorer(self, table: RewardTable, *, every_round: bool) -> Scorer:
        return Scorer(table, every_round=every_round)

    def even_split(self, environment: Environment, rounds: Integers | Floats) -> Floats | None:
        """The mean outcome of sharing these rounds equally among the arms, if it is known."""
        return None

    def slope(self, context: BoundContext) -> Slope | None:
        """How fast regret must grow in the limit, where the setting has such a theorem."""
        return None
