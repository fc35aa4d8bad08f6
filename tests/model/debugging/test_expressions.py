import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_gui.model import Bernoulli, Experiment, play, policy, setting
from bandit_gui.model.debugging.evaluator import FUNCTIONS
from bandit_gui.model.debugging.expressions import mistake, reveals_truth, watch
from bandit_gui.model.debugging.values import NAMES

ARMS = [Bernoulli(0.5, name="Old", script=[1, 0]), Bernoulli(0.8, name="Drug B", script=[0])]
RUN = play(Experiment(ARMS, [policy("ucb", sigma=0.5), policy("uniform")], horizon=3))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("t", "3"),
        ("arm", "1"),
        ("reward", "0"),
        ("counts", "[1, 1]"),
        ("means[1] - means[2]", "1"),
        ("upper", "[1.7412, 0.7412]"),
        ('lower["drug b"]', "−0.7412"),
        ("means[arm] + sqrt(0.5 * log(t) / counts[arm])", "1.7412"),
        ("(upper - lower)[2] / 2", "0.7412"),
        ("regret", "0.6000"),
        ("gaps", "[0.3000, 0]"),
        ("argmax(true_means)", "2"),
        ("argmin(counts)", "1"),
        ("max(index)", "1.7412"),
        ("min(t, horizon - 1, 7)", "2"),
        ("sum(counts > 0) + True", "3"),
        ("n_arms ** 3 // 3 % 2", "0"),
        ('arm == "Old" and not arm in (2,)', "true"),
        ("1 < t < 3", "false"),
        ("any(means > 0.5) and not all(means > 0.5)", "true"),
        ("t if reward else −t", "−3"),
        ("exp(-20)", "2.061e−09"),
        ("counts[arm - 1]", "–"),
        ("1 / 0", "∞"),
        ("9 ** 9 ** 9 ** 9", "∞"),
    ],
)
def test_values_in_round_three_of_the_greedy_trap(text, shown):
    assert watch(text, RUN, RUN.choice(3)) == (shown, True)


def test_undefined_values_compare_false_and_are_skipped_over_arms():
    second = RUN.choice(2)
    assert watch("means", RUN, second)[0] == "[1, –]"
    assert watch("means[2] < 1 or means[2] >= 1 or means[2] != 1", RUN, second)[0] == "false"
    assert watch("min(means) + sum(means)", RUN, second)[0] == "2"
    assert watch("argmax(means)", RUN, RUN.choice(1))[0] == "–"
    assert watch("reward", RUN, RUN.choice(4))[0] == "–"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "type an expression"),
        ("t = 5", "write == to compare"),
        ("t => 5", "write >="),
        ("t > 5 && arm == 1", "write 'and'"),
        ("t > 5 & arm == 1", "write 'and'"),
        ("t ^ 2 > 5", "** for a power"),
        ("t > 5 and", "unfinished"),
        ("counts[1 > 5", "'[' was never closed"),
        ("count[1] > 5", "did you mean 'counts'"),
        ("K > 1", "did you mean 'n_arms'"),
        ("ln(t) > 1", "did you mean 'log'"),
        ("counts(1) > 1", "square brackets"),
        ("counts[0] < 5", "arms count from 1"),
        ("t > 5 or arm == 0", "arms count from 1"),
        ("arm in [0, 1]", "arms count from 1"),
        ("counts[3] < 5", "no arm 3; the arms are 1 to 2"),
        ("counts[-1] < 5", "no arm -1"),
        ("counts[1.5] < 5", "no arm 1.5"),
        ('counts["Drug"] < 5', "did you mean 'Drug B'"),
        ("counts[Old] < 5", "in quotes"),
        ("counts < 5", "any(…)"),
        ("t + 1", "not a condition"),
        ("t[1] > 1", "is one value"),
        ("max(t) > 1", "a value for each arm"),
        ("sqrt(1, 2) > 1", "takes one value"),
        ("means[1] > 0,5", "decimals with a point"),
        ("probabilities[1] > 0.5", "UCB has no 'probabilities'"),
        ("math.sqrt(t) > 1", "a dot is not available"),
        ("t.__class__", "a dot is not available"),
        ("open('x')", "unknown function"),
        ("any(c for c in counts)", "not available"),
        ("1" * 400 + " > t", "too large"),
        ("t" + "+t" * 300, "at most 500 characters"),
        ("-" * 400 + "t", "nests at most"),
    ],
)
def test_mistakes_are_explained(text, advice):
    assert advice in mistake(text, RUN, condition=True)


def test_a_sound_expression_has_no_mistake_and_a_watch_reports_one():
    assert mistake("t > 100 and counts[1] < 5", RUN, condition=True) is None
    assert mistake("counts", RUN) is None
    assert watch("counts[0]", RUN, RUN.choice(3)) == (mistake("counts[0]", RUN), False)


def test_what_reveals_true_means():
    secret = {name for name in NAMES if reveals_truth(f"1 + {name}")}
    assert secret == {"regret", "pseudo_regret", "realised_regret", "true_means", "gaps", "offered"}
    assert not reveals_truth('counts["gaps"]')
    assert not reveals_truth("regret >")


ATOMS = st.sampled_from([*NAMES, "0", "1", "2.5", "1e999", "1j", "None", "True", "'Old'", "[]"])
FORMS = ["{} + {}", "{} ** {}", "{} % {}", "{} == {}", "({})[{}]", "{} and not {}", "{} in [{}]"]
FORMS += ["({}, {})", "-({}) if {} else t", "max({}, {})", "lambda: {}{}", "({})({})", "{} @ {}"]
FORMS += [name + "({})" for name in FUNCTIONS]
TEXTS = st.recursive(
    ATOMS, lambda part: st.builds(str.format, st.sampled_from(FORMS), part, part), max_leaves=6
)


@settings(derandomize=True, deadline=None, max_examples=600)
@given(TEXTS | st.text(max_size=12))
def test_whatever_is_typed_gives_a_value_or_its_mistake(text):
    shown, sound = watch(text, RUN, RUN.choice(2))
    assert shown
    assert mistake(text, RUN) == (None if sound else shown)


def patients():
    rows = [[61, 0.003], [35.7, 0.0007], [19, 0.011]]
    rounds = setting("contextual", rows=rows, labels=[1, 2, 2], columns=["Age", "dose"])
    return play(Experiment([], [policy("linucb")], setting=rounds, horizon=40))


def test_a_feature_has_the_units_and_the_digits_of_the_file():
    run = patients()
    for t in range(1, 41):
        label, choice = run.environment.means_at(t).argmax() + 1, run.choice(t)
        first = watch('feature["age"] == 61 and feature[2] == 0.003', run, choice)[0]
        other = watch('feature[1] in [35.7, 19] and feature["dose"] != 0.003', run, choice)[0]
        assert (first, other) == (("true", "false") if label == 1 else ("false", "true"))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("feature > 1", "pick a feature"),
        ("feature[0]", "from 1 to 2"),
        ("feature[3]", "from 1 to 2"),
        ("feature[t]", "from 1 to 2"),
        ('feature["agee"]', "Age"),
        ("context[1]", "did you mean 'feature'"),
    ],
)
def test_mistakes_about_features(text, advice):
    assert advice in mistake(text, patients())
    assert "only the contextual setting" in mistake("feature[1]", RUN)
