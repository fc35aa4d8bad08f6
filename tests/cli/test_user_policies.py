"""`trace` and `run` with users' code: consent, exit statuses, and a clean standard output."""

import json

import pytest

from bandit_gui.cli import main

EXPERIMENT = """
horizon = 30
runs = 3
[[arm]]
kind = "bernoulli"
p = 0.2
[[arm]]
kind = "bernoulli"
p = 0.7
[[policy]]
kind = "python"
file = "mine.py"
"""

POLICY = """\
import os, random
open(__file__ + ".ran", "w").close()
class Mine:
    def select(self, t):
        print("thinking in", t); os.write(1, b"from C\\n")
        return {arm}
    def update(self, arm, reward):
        pass
"""


@pytest.fixture
def command(tmp_path, capfd):
    def run(name, *flags, arm="random.randrange(2)"):
        (tmp_path / "mine.py").write_text(POLICY.format(arm=arm))
        (tmp_path / "a.bandit").write_text(EXPERIMENT)
        return main([name, str(tmp_path / "a.bandit"), *flags]), *capfd.readouterr()

    return run


@pytest.mark.parametrize("name", ["trace", "run"])
def test_code_does_not_run_without_consent(name, command, tmp_path):
    status, out, err = command(name)
    assert (status, out) == (2, "") and "--allow-code" in err
    assert not (tmp_path / "mine.py.ran").exists()


def test_trace_is_that_run_of_the_comparison_and_prints_stay_out(command):
    status, out, _ = command("run", "--json", "--allow-code")
    regrets = json.loads(out)["policies"][0]["final_pseudo_regret"]
    assert status == 0 and len(set(regrets)) > 1
    status, out, err = command("trace", "--run", "3", "--allow-code")
    rounds = [json.loads(line) for line in out.splitlines()]
    assert (status, len(rounds), rounds[-1]["pseudo_regret"]) == (0, 30, regrets[2])
    assert err == "".join(f"thinking in {t}\nfrom C\n" for t in range(1, 31))


@pytest.mark.parametrize("arm", ["1 // (8 - t) * 0", "os.abort() if t == 8 else 0"])
@pytest.mark.parametrize("name", ["trace", "run"])
def test_a_failing_policy_is_status_1(name, arm, command):
    status, out, err = command(name, "--allow-code", arm=arm)
    assert status == 1 and "round 8, line 6" in err.lower() and "Traceback" not in err
    assert len(out.splitlines()) == 7 if name == "trace" else "failed" in out


def test_trace_warns_of_a_run_that_cannot_be_repeated(command):
    status, _, err = command("trace", "--allow-code", arm="os.urandom(1)[0] % 2")
    assert status == 0 and "cannot be repeated" in err
