"""One moment of a run, as the window shows it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

from bandit_gui.model.arrays import Floats
from bandit_gui.model.choice import Choice
from bandit_gui.model.display.scales import round_up
from bandit_gui.model.settings.stopping import Verdict
from bandit_gui.model.simulation.run import Run


class Phase(IntEnum):
    CHOOSE = 0
    REWARD = 1
    UPDATE = 2


@dataclass(frozen=True)
class Frame:
    """Widgets draw only from a frame, so they agree even while a new run is being computed."""

    run: Run
    round: int
    phase: Phase
    choice: Choice
    after: Choice | None = None  # in the Update phase: what the policy knows next
    original_run: Run | None = None  # the same run without its interventions
    choice_hidden: bool = False  # until the user has guessed it
    stepped: bool = False  # reached by a step rather than a jump
    elsewhere: Floats | None = None  # another context than the round's, which `choice` is about

    @classmethod
    def of(cls, run: Run, t: int, phase: Phase = Phase.CHOOSE) -> Self:
        """The frame of a round that `run` has reached."""
        choice = run.choice(t)
        after = run.choice(t + 1) if phase is Phase.UPDATE else None
        # A user's code shows its estimates only as it chooses. After its last choice they stay
        # on show, or the sample means would pass for them.
        if after and after.arm is None and after.estimates is None and choice.estimates is not None:
            after = None
        if after and run.experiment.setting.problem.contexts is not None:
            # The next round has another context, and its numbers would pass for this one's.
            unknown = run.policy.is_user_code and after.models is None
            after = None if unknown else after.in_context(run.environment.contexts_in(t - 1, t)[0])
        return cls(run, t, phase, choice, after)

    @property
    def arm(self) -> int | None:
        """The chosen arm, unless there is none or it is hidden."""
        return None if self.choice_hidden else self.choice.arm

    @property
    def reward(self) -> float | None:
        paid = self.phase is not Phase.CHOOSE
        return float(self.run.history.rewards[self.round - 1]) if paid else None

    @property
    def done(self) -> int:
        """How many rounds are complete."""
        return self.round if self.phase is Phase.UPDATE else self.round - 1

    @property
    def verdict(self) -> Verdict | None:
        """At the very end of a run that has one."""
        verdict = self.run.history.verdict
        return verdict if verdict is not None and self.done == verdict.round else None

    @cached_property
    def known(self) -> Choice:
        """The latest numbers. With a verdict, its reason is that of the stop."""
        return self.after or (self.run.choice(self.round + 1) if self.verdict else self.choice)

    @property
    def last_round(self) -> int:
        """Where a timeline ends. A cap is usually far off, and would squeeze the run."""
        run, horizon = self.run, self.run.experiment.horizon
        if not run.experiment.setting.problem.has_cap:
            return horizon
        if run.history.verdict is not None:
            return run.history.verdict.round
        return min(horizon, int(round_up(max(len(run.history), 200))))

    @cached_property
    def names(self) -> list[str]:
        """For a user's code, each has the index that the code knows it by: "Arm 2 [1]"."""
        names = self.run.environment.names
        if self.run.policy.is_user_code:
            return [f"{name} [{index}]" for index, name in enumerate(names)]
        return names

    @property
    def true_means(self) -> Floats:
        environment = self.run.environment
        means = None if self.elsewhere is None else environment.means_for(self.elsewhere)
        return environment.means_at(self.round) if means is None else means
