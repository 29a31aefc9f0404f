"""The experiment notebooks, run through papermill as users run them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import write_lines

from fgtyping import InputError
from fgtyping.base.folders import checkout
from fgtyping.datasets.cutting import without
from fgtyping.datasets.formats.records import record_of
from fgtyping.experiments.ablation import plan_ablation
from fgtyping.experiments.notebooks import EXPERIMENTS, defined_in
from fgtyping.experiments.results import Study
from fgtyping.experiments.search import fold_datasets
from fgtyping.experiments.settings import Settings
from fgtyping.reports.ablation import ablation_report

COLUMNS = "dataset train_data encoder study variant seed strict macro_f1 micro_f1"
MORE_COLUMNS = "macro_precision macro_recall roc_auc pr_auc"


def papermill(notebook, folder, **parameters):
    """Run from `folder`. With piped input, papermill would overwrite the notebook."""
    command = [
        Path(sys.executable).with_name("papermill"),
        checkout() / "nbs" / f"{notebook}.ipynb",
    ]
    for name, value in parameters.items():
        command += ["-p", name, str(value)]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.run(command, cwd=folder, text=True, **streams)


def quick_report(notebook, folder, **parameters):
    finished = papermill(notebook, folder, quick="true", output="out", **parameters)
    assert finished.returncode == 0, finished.stderr
    assert f"The report is at {folder / 'out' / 'report.html'}" in finished.stderr
    markdown, page = ((folder / "out" / name).read_text() for name in ("README.md", "report.html"))
    figures = re.findall(r"!\[.*\]\((.*)\)", markdown)
    assert figures and all((folder / "out" / name).is_file() for name in figures)
    assert re.findall(r'src="(.{14})', page) == ["data:image/png"] * len(figures)
    assert not re.search(r"\bnan\b", markdown)
    results = pd.read_csv(folder / "out" / "results.csv")
    assert {*COLUMNS.split(), *MORE_COLUMNS.split()} <= set(results)
    return markdown, results.set_index("variant")


@pytest.mark.parametrize("notebook", EXPERIMENTS)
def test_the_defaults_are_tagged_so_that_papermill_overrides_them(notebook):
    cells = json.loads((checkout() / "nbs" / f"{notebook}.ipynb").read_text())["cells"]
    [defaults] = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
    assert defaults["source"][0].startswith("dataset = ")


def test_the_quick_ablation_runs_every_variant(tmp_path):
    markdown, results = quick_report("ablation", tmp_path)
    assert {name for study in defined_in("ablation", "STUDIES").values() for name in study} < set(
        results.index
    )
    assert results["run"].nunique() == 24 and set(results["seed"]) == {0}
    assert results["macro_f1"].drop("Majority class").min() > results["macro_f1"]["Majority class"]
    steps = results["mean_steps"].to_dict()
    assert steps["DSAM-AMC"] > steps["Three-length-Att"]
    runs = Study.load(tmp_path / "out").runs
    assert runs["λ = 512"][0]["overlap"] < runs["λ = 0"][0]["overlap"] / 2
    assert len(runs["Twice the epochs"][0]["curve"]) == 2 * len(runs["DSAM"][0]["curve"])
    assert "model-labelled" in markdown and "from one seed" in markdown


@pytest.fixture
def corpus(sample, tmp_path):
    """Part of the sample, as a user's own folder."""
    (tmp_path / "corpus").mkdir()
    for part, count in {"train": 150, "dev": 100, "test": 50}.items():
        write_lines(
            tmp_path / "corpus" / f"{part}.jsonl", map(record_of, getattr(sample, part).head(count))
        )
    return "corpus"


def test_the_quick_benchmark_with_a_search(tmp_path, corpus):
    markdown, results = quick_report("benchmark", tmp_path, dataset=corpus, folds=2)
    assert {"DSAM, searched", "DSAM, softmax loss", "Attentive"} < set(results.index)
    assert "DSAM + PAN-M" not in results.index  # so few sentences hardly repeat a name
    search = Study.load(tmp_path / "out").facts["details"]["search"]
    assert [sum(folds) for folds in search.values()] == sorted(
        map(sum, search.values()), reverse=True
    )
    assert "2-fold cross-validation" in markdown and "Published" not in markdown


def test_the_quick_accuracy_study_keeps_its_typer(tmp_path, corpus):
    markdown, results = quick_report("accuracy", tmp_path, dataset=corpus, save="kept")
    assert results["macro_f1"]["The default"] > 0.6 and "calibrated on dev" in markdown
    assert (tmp_path / "kept" / "corpus-0" / "typer.json").is_file()


def test_the_quick_noise_study(tmp_path, corpus):
    markdown, results = quick_report("noise", tmp_path, dataset=corpus, workers=1, batch_size=128)
    assert "batch_size 128" in markdown
    assert len(results) == 13
    assert markdown.count("| PAN-A, level 2 |") == 3  # under both decoders, and for its attention


def test_the_quick_study_of_sizes(tmp_path, corpus):
    markdown, results = quick_report("sizes", tmp_path, dataset=corpus, workers=1)
    assert results["run"].nunique() == 20 and "Lead over DSAM-NoAtt" in markdown


def test_attention_wins_the_quick_control_and_lands_on_the_cue(tmp_path):
    _, results = quick_report("control", tmp_path, workers=1, batch_size=16)
    assert results["macro_f1"]["DSAM"] > results["macro_f1"]["DSAM-NoAtt"] + 0.1
    [probe], [mean] = (
        [r["probe"] for r in Study.load(tmp_path / "out").runs[v]] for v in ("DSAM", "DSAM-NoAtt")
    )
    assert probe["attention"] > 3 * probe["uniform"]
    assert mean["attention"] == pytest.approx(mean["uniform"], rel=0.01)


def test_a_new_line_in_the_cell_is_a_new_variant(sample, tmp_path):
    studies = {"mine <b>": {"Narrow": {"state_size": 8}, "Attentive": {"model": "attentive"}}}
    settings = Settings(quick=True, output=str(tmp_path), workers=1)
    page = ablation_report(
        plan_ablation(settings, sample.limited(30, 10), "all", studies).run()
    ).markdown()
    assert r"variants of mine \<b\> compare?" in page and "| Narrow |" in page
    with pytest.raises(InputError, match="Two different variants are called 'DSAM'"):
        plan_ablation(settings, sample, "mine", {"mine": {"DSAM": {"state_size": 8}}})


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"datset": "bbn"}, "Did you mean 'dataset'"),
        ({"studies": "lenghts"}, "Did you mean 'lengths'"),
    ],
)
def test_a_mistyped_parameter_stops_the_run(tmp_path, parameters, message):
    finished = papermill("ablation", tmp_path, output="out", **parameters)
    assert finished.returncode != 0 and message in finished.stderr
    assert not list(tmp_path.iterdir())


def test_folds_share_no_sentence(sample):
    for fold in fold_datasets(sample, 3):
        assert len(without(without(fold.train, fold.test), fold.dev)) == len(fold.train)
        assert len(without(fold.dev, fold.test)) == len(fold.dev)
        assert len(fold.train) + len(fold.dev) + len(fold.test) == len(sample.train)
