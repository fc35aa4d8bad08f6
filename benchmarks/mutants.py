"""How often a check catches a one-line fault, and names its line.

    python benchmarks/mutants.py [FILE.toml ...] [--all]

Each policy in mutated_policies/ is checked as written, and then with each of its one-line changes.
The policies and their changes are model-written.
"""

import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from bandit_gui.model import Bernoulli, Experiment, check, policy

LAB = Experiment([Bernoulli(0.3), Bernoulli(0.5), Bernoulli(0.6)], [policy("ucb")], horizon=1000)


def checked(code, against, folder):
    (folder / "mine.py").write_text(code, "utf-8")
    return check(folder / "mine.py", LAB, against)


def main():
    named = [Path(each) for each in sys.argv[1:] if not each.startswith("-")]
    files = named or sorted(Path(__file__).with_name("mutated_policies").glob("*.toml"))
    policies = [p for file in files for p in tomllib.loads(file.read_text("utf-8"))["policy"]]
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for base in policies:
            code, against = base["code"], base["against"]
            if not (result := checked(code, against, Path(folder))).passed:
                print(f"{base['name']}: the correct policy did not pass\n{result}")
                outcomes["correct, but not passed"] += 1
            for mutant in base["mutant"]:
                line = code[: code.index(mutant["old"])].count("\n") + 1
                result = checked(code.replace(mutant["old"], mutant["new"]), against, Path(folder))
                blamed = result.diagnosis and result.diagnosis.line
                outcome = "at its line" if blamed == line else "at another" if blamed else "no line"
                # A crash is reported where it happens, which is no diagnosis of a departure.
                outcome = {"passed": "passed", "failed": "crashed"}.get(result.result, outcome)
                outcomes[outcome] += 1
                if outcome != "at its line" or "--all" in sys.argv:
                    said = result.diagnosis.text if result.diagnosis else ""
                    print(f"{outcome}: {base['name']}, line {line}, {mutant['what']}. {said}")
    for outcome, count in outcomes.most_common():
        print(f"{count:4} {outcome}")


if __name__ == "__main__":
    main()
