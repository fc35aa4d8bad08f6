"""The commands in the adversarial setting, and importing a table for it."""

import json

import pytest

from bandit_gui.cli import main
from bandit_gui.model import dumps, loads, policy, preset


@pytest.fixture
def command(tmp_path, capsys):
    def run(name, content, *options):
        path = tmp_path / ("data.csv" if name == "import" else "game.bandit")
        path.write_bytes(content.encode())
        status = main([name, str(path), *options])
        return status, *capsys.readouterr()

    return run


EXPERTS = preset("two-experts").but(runs=4, horizon=6)


def test_run_has_no_pseudo_regret_and_keeps_the_two_kinds_of_bound_apart(command):
    text = dumps(EXPERTS.with_only(policy("hedge"), policy("exp3-ix")))
    hedge, ix = json.loads(command("run", text, "--json")[1])["policies"]
    assert hedge["pseudo_regret"] is None and hedge["final_pseudo_regret"] is None
    assert hedge["realised_regret"]["mean"] == sum(hedge["final_realised_regret"]) / 4
    assert (len(hedge["bounds"]), ix["bounds"], ix["bounds_on_runs"][0]["delta"]) == (1, [], 0.05)
    assert "Realised regret" in command("run", text)[1]


def test_trace_has_every_arms_reward(command):
    lines = [json.loads(line) for line in command("trace", dumps(EXPERTS))[1].splitlines()]
    assert [line["offered"] for line in lines[:3]] == [[0.5, 0], [0, 1], [1, 0]]
    assert lines[-1]["pseudo_regret"] is None and lines[-1]["realised_regret"] >= 2.5


@pytest.mark.parametrize(
    "table",
    [
        "Ada,Ben\n1,0\n0.5,1\n0,1\n",
        "\ufeffForecasts\r\n\r\nDate;Ada;Ben\r\n2024-01-01;1;0\r\n\r\n2024-01-02;0,5;1\r\n2024-01-03;0;1\r\n",
        "t\tAda\tBen\tnote\n1\t100%\tno\tdry\n2\t50%\tyes\twet\n3\t0%\tyes\twet\n",
    ],
)
def test_import_keeps_the_order_of_the_rounds(command, table):
    experiment = loads(command("import", table, "--as", "table")[1])
    assert (experiment.names, experiment.horizon) == (["Ada", "Ben"], 3)
    assert experiment.setting.rewards == ((1, 0), (0.5, 1), (0, 1))


def test_import_names_the_round_at_fault_and_its_advice_works(command):
    table = "a,b\n0,1\n-2,2\n1,\n"
    status, _, error = command("import", table, "--as", "table")
    assert status == 2 and "round 2 (row 3): a is '-2'" in error and "--rescale" in error
    assert "round 3 (row 4): b is empty" in error and "--complete" in error
    mended = loads(command("import", table, "--as", "table", "--rescale", "--complete")[1])
    assert mended.setting.rewards == ((0.5, 0.75), (0, 1))


RACE = preset("when-to-stop").but(runs=5, horizon=300)


def test_run_reports_the_verdicts_and_tells_of_the_cap(command):
    status, out, err = command("run", dumps(RACE), "--json")
    report = json.loads(out)
    tracking, lucb, _ = report["policies"]
    for key in ("error_rate", "simple_regret", "stopping_time"):
        assert tracking[key].keys() == {"mean", "stderr"}
    assert status == 0 and f"KL-LUCB: {lucb['unfinished']} of 5 runs met the cap" in err
    assert report["stopping_time_lower_bound"] == pytest.approx(222, abs=1)
    assert "needs 222 pulls on average" in command("run", dumps(RACE))[1]


def test_only_the_last_line_of_a_trace_has_the_recommendation(command):
    *earlier, last = map(json.loads, command("trace", dumps(RACE))[1].splitlines())
    assert (last["round"], last["recommended"], last["unfinished"]) == (286, 3, False)
    assert not any("recommended" in line for line in earlier)


@pytest.mark.parametrize(
    ("data", "sigma"),
    [
        ("arm,clicks,views\nA,50,1000\nB,70,1000\n", None),
        ("arm,pay\nA,0\nA,0\nA,0\nA,8\nB,1\n", 3.46),
    ],
)
def test_imported_arms_can_be_raced(command, data, sigma):
    raced, plain = (loads(command("import", data, *more)[1]) for more in (["--as", "best-arm"], []))
    assert raced.arms == plain.arms and (raced.setting.delta, raced.setting.sigma) == (0.05, sigma)
    assert [each.kind for each in raced.policies] == ["round-robin", "track-and-stop"]
