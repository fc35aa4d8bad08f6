import json

import pytest

from bandit_gui.cli import main

# With sure rewards, explore-then-commit loses exactly m·Δ.
FILE = """
horizon = 50
runs = 3
arm = [{kind = "discrete", values = [1]}, {kind = "discrete", values = [0.5]}]
policy = [{kind = "etc", m = 4}, {kind = "greedy"}]
"""
SWEEPS = """
sweep = [{policy = 1, parameter = "m", values = [2, 10]}, {parameter = "gap", values = [0.25]}]
"""


@pytest.fixture
def sweep(tmp_path, capsys):
    def call(*arguments, sweeps=SWEEPS, status=0):
        (tmp_path / "sure.bandit").write_text(FILE + sweeps)
        assert main(["sweep", str(tmp_path / "sure.bandit"), *arguments]) == status
        return capsys.readouterr()

    return call


def test_json(sweep):
    m, gap = json.loads(sweep("--json").out)["sweeps"]
    etc, greedy = m.pop("policies")
    assert m == {"parameter": "m", "policy": 1, "arm": None, "values": [2, 10]}
    assert etc["pseudo_regret"] == {"mean": [1, 5], "stderr": [0, 0]}
    assert (greedy["pseudo_regret"]["mean"], greedy["upper_bound"]) == ([0.5, 0.5], [None, None])
    assert [entry["pseudo_regret"]["mean"] for entry in gap["policies"]] == [[1], [0.25]]


def test_csv_and_table(sweep):
    assert sweep("--csv").out.splitlines()[:2] == [
        "sweep,parameter,policy,value,pseudo_regret,stderr,upper_bound",
        "1,m of Explore-then-commit,Explore-then-commit,2.0,1.0,0.0,1.0",
    ]
    assert "10 5.00 ± 0.00 0.50 ± 0.00" in " ".join(sweep().out.split())


def test_no_sweep_or_an_unfit_one_is_status_2(sweep):
    assert "there is no [[sweep]]" in sweep(sweeps="", status=2).err
    out, err = sweep(sweeps=SWEEPS.replace("0.25", "-1"), status=2)
    assert out == ""
    assert "sweep 2: item 1 of values: gap must be at least 0, not -1" in err
