import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_every_dependency_is_pinned_to_a_version_it_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    lines = (ROOT / "packaging" / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    for text in project["project"]["dependencies"] + project["dependency-groups"]["build"]:
        wanted = Requirement(text)
        name = canonicalize_name(wanted.name)
        versions = [each.version for pin in pins if pin.name == name for each in pin.specifier]
        assert versions and all(map(wanted.specifier.contains, versions)), text
