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
