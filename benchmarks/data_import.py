"""How long large data and large saved runs take: `python benchmarks/data_import.py`.

Each table has a million rows of visitor, variant and spend, and nearly every spend is different,
which is the slowest case. An import is timed from the file to the text of the experiment, and
that text is then opened again. The saved run has ten million Gaussian rewards over 1,000 arms,
the largest there can be. Each figure is one measurement, in wall and in CPU seconds.
"""

import tempfile
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from bandit_gui.model import Experiment, Gaussian, dumps, loads, policy
from bandit_gui.model.formats import tables
from bandit_gui.model.formats.saving import Work, open_work, save_work
from bandit_gui.model.settings.environment import MAX_ARMS
from bandit_gui.model.simulation.experiment import MAX_HORIZON
from bandit_gui.model.simulation.recording import Recording

ROWS = 1_000_000
SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"


@contextmanager
def timed(what):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{what:42}{time.perf_counter() - wall:6.1f} s, {time.process_time() - cpu:5.1f} s CPU")


def write_csv(path, rows, separator=",", mark="."):
    lines = ["visitor,variant,spend", *(f"{n},Button {arm},{spend}" for n, arm, spend in rows)]
    path.write_text("\n".join(lines).replace(",", separator).replace(".", mark))


def write_xlsx(path, rows):
    """The least that makes a workbook, with shared strings as Excel writes them."""

    def relation(kind, target):
        return (
            f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships"><Relationship Id="r1" '
            f'Type="{RELATIONS}/{kind}" Target="{target}"/></Relationships>'
        )

    strings = [*(f"Button {arm}" for arm in range(4)), "visitor", "variant", "spend"]
    head = "".join(f'<c r="{c}1" t="s"><v>{i}</v></c>' for i, c in enumerate("ABC", 4))
    body = "".join(
        f'<row r="{n + 1}"><c r="A{n + 1}"><v>{n}</v></c><c r="B{n + 1}" t="s"><v>{arm}</v></c>'
        f'<c r="C{n + 1}"><v>{spend}</v></c></row>'
        for n, arm, spend in rows
    )
    parts = {
        "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/sheet1.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONS}"><sheets>'
        '<sheet name="Data" sheetId="1" r:id="r1"/></sheets></workbook>',
        "xl/sharedStrings.xml": f"<sst>{''.join(f'<si><t>{s}</t></si>' for s in strings)}</sst>",
        "xl/worksheets/sheet1.xml": f'<worksheet><dimension ref="A1:C{len(rows) + 1}"/>'
        f'<sheetData><row r="1">{head}</row>{body}</sheetData></worksheet>',
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def imports(folder, rng):
    arms, spends = rng.integers(4, size=ROWS).tolist(), rng.exponential(20, ROWS).round(6).tolist()
    rows = list(zip(range(1, ROWS + 1), arms, spends, strict=True))
    write_csv(folder / "commas.csv", rows)
    write_csv(folder / "semicolons.csv", rows, ";", ",")
    write_xlsx(folder / "workbook.xlsx", rows)
    del rows, arms, spends
    for path in sorted(folder.iterdir()):
        with timed(f"import {path.name} ({path.stat().st_size / 1e6:.0f} MB)"):
            table = tables.read_table(path)
            found = tables.detect(table, tables.Choices()).preview
            text = dumps(found.experiment())
        assert sum(arm.count for arm in found.arms) == ROWS
    with timed(f"open what it wrote ({len(text) / 1e6:.0f} MB)"):
        loads(text)


def saved_run(path, rng):
    experiment = Experiment([Gaussian(0, 1)] * MAX_ARMS, [policy("uniform")], MAX_HORIZON)
    recording = Recording(rng.integers(MAX_ARMS, size=MAX_HORIZON), rng.normal(size=MAX_HORIZON))
    with timed("save ten million rounds"):
        save_work(path, Work(experiment, recording=recording))
    with timed(f"open them ({path.stat().st_size / 1e6:.0f} MB)"):
        opened = open_work(path).recording
    assert (opened.arms == recording.arms).all() and (opened.rewards == recording.rewards).all()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        imports(Path(scratch), np.random.default_rng(0))
        saved_run(Path(scratch) / "run.bandit", np.random.default_rng(0))
