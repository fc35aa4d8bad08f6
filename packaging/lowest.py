"""Print the lowest version that pyproject.toml allows of each dependency, as pip constraints."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
for requirement in project["project"]["dependencies"]:
    print(requirement.split(",")[0].replace(">=", "=="))
