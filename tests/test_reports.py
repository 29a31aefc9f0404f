"""Reports drawn from stored results, as on a machine without the corpora."""

import csv
import shutil
from pathlib import Path

import pandas as pd
import pytest

from fgtyping.base.folders import reports_folder
from fgtyping.experiments.results import PACKED, Study, pack_runs
from fgtyping.reports.ablation import ablation_report
from fgtyping.reports.accuracy import accuracy_report
from fgtyping.reports.benchmark import benchmark_report
from fgtyping.reports.control import control_report
from fgtyping.reports.noise import noise_report
from fgtyping.reports.sizes import sizes_report
from fgtyping.reports.summary import write_summary

DRAW = {"ablation": ablation_report, "benchmark": benchmark_report, "noise": noise_report}
DRAW |= {"accuracy": accuracy_report, "control": control_report, "sizes": sizes_report}
COMMITTED = [
    *(f"ablation/{name}" for name in ("bbn", "ontonotes", "figer", "fewnerd")),
    *(f"benchmark/{name}" for name in ("bbn", "ontonotes", "figer", "sample")),
    "noise/fewnerd",
    "sizes/fewnerd",
    "control/cues",
    *(f"{p.parent.name}/{p.name}" for p in sorted(reports_folder().glob("*accuracy/[!s]*"))),
]


def copied(name, tmp_path):
    return shutil.copytree(reports_folder() / name, tmp_path / name)


@pytest.mark.parametrize("name", COMMITTED)
def test_a_committed_report_is_what_its_records_give(name, tmp_path):
    folder = {other: copied(other, tmp_path) for other in COMMITTED}[name]  # they quote each other
    DRAW[folder.parent.name.removeprefix("plain-")](Study.load(folder))
    for file in ("README.md", "results.csv", "scores.tex"):
        assert (folder / file).read_bytes() == (reports_folder() / name / file).read_bytes()


def test_the_committed_verdicts_and_tables_are_what_the_records_give(tmp_path):
    for name in COMMITTED:
        copied(name, tmp_path)
    write_summary(tmp_path)
    for file in ("README.md", "tables.md", "tables.tex"):
        assert (tmp_path / file).read_bytes() == (reports_folder() / file).read_bytes()


def test_a_study_of_format_1_opens_whole_and_stays_so_when_packed(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored" / "study-1", tmp_path / "study")
    written, old = pd.read_csv(folder / "results.csv"), Study.load(folder)
    pack_runs(folder)
    assert {path.name for path in folder.iterdir()} == {"study.json", PACKED, "results.csv"}
    assert (new := Study.load(folder)).runs == old.runs
    assert "| λ = 4 |" in ablation_report(new).markdown()
    pd.testing.assert_frame_equal(pd.read_csv(folder / "results.csv")[list(written)], written)


def test_the_control_shows_that_a_gain_from_attention_would_be_seen():
    study = Study.load(reports_folder() / "control" / "cues")
    gain = study.difference("DSAM", "DSAM-NoAtt")
    assert gain.mean > gain.margin()
    assert all(
        run["probe"]["attention"] > 3 * run["probe"]["uniform"] for run in study.runs["DSAM"]
    )


def test_a_users_names_stay_text(tmp_path):
    name = r"=SUM(A1) <script>alert(1)</script> {{ 7*7 }} $5_$ \x"
    study = Study.load(copied("benchmark/sample", tmp_path))
    study.facts["setting"]["dataset"] = study.facts["data"]["title"] = name
    for runs in study.runs.values():
        for run in runs:
            run["types"][name] = [500, 1, 1]
    benchmark_report(study)
    page = (study.folder / "report.html").read_text()
    assert "<script" not in page
    assert page.count(name.replace("<", "&lt;").replace(">", "&gt;")) == 3  # title, heading, type
    with (study.folder / "results.csv").open() as file:
        assert next(csv.DictReader(file))["dataset"] == "'" + name
