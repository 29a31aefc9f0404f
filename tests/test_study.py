import html
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import record, write_lines
from torch import nn

from fgtyping import load_dataset, run_study
from fgtyping.attention import ContextAttention
from fgtyping.base.destinations import remove
from fgtyping.base.errors import InputError
from fgtyping.dsam import DSAMConfig
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.experiments.results import PACKED, Study, run_path, stored_runs, write_record
from fgtyping.experiments.runs import Run
from fgtyping.metrics import score

VARIANTS = {"full": {}, "same": DSAMConfig(diversity=1), "flat": {"attention": "none"}}
SMALL = {
    "encoder": SMALL_ENCODER,
    "epochs": 2,
    "batch_size": 8,
    "seeds": 2,
    "device": "cpu",
    "workers": 1,
}


@pytest.fixture(scope="module")
def tiny(sample):
    return sample.limited(40, 15)


@pytest.fixture(scope="module")
def study(tiny, tmp_path_factory):
    return run_study(tiny, VARIANTS, output=tmp_path_factory.mktemp("study"), **SMALL)


@pytest.fixture
def folder(study, tmp_path):
    return shutil.copytree(study.folder, tmp_path / "copy")


def stored(folder):
    return {key: run.get("stamp") for key, run in stored_runs(folder).items()}


def own_attention(scale):
    class Linear(ContextAttention):
        def __init__(self, word_size, state_size, positions):
            super().__init__(word_size, state_size, positions)
            self.score = nn.Linear(word_size, 1)

        def forward(self, prepared, hidden, position):
            return scale * self.score(prepared[0])[..., 0]

    return Linear


def test_equal_variants_run_once(study):
    assert len(stored(study.folder)) == 4 and len(study.results()) == 6
    assert study.summary().loc["same", "difference"] == 0
    assert (study.estimate("flat", "pr_auc") - study.estimate("full", "pr_auc")).margin() > 0


def test_a_study_resumes_and_reruns_on_request(tiny, study, folder):
    lost, runs = study.facts["variants"]["flat"][1], stored_runs(folder)
    remove(*folder.iterdir())
    for key in runs.keys() - {lost}:  # as a killed study leaves them
        write_record(run_path(folder, key), runs[key] | {"stamp": "old"})
    resumed = run_study(tiny, VARIANTS, output=folder, **SMALL)
    assert [key for key, stamp in stored(folder).items() if not stamp] == [lost]
    assert not (folder / "runs").exists()
    assert resumed.estimate("flat", "pr_auc").by_seed == pytest.approx(
        study.estimate("flat", "pr_auc").by_seed, abs=0.01
    )
    run_study(tiny, VARIANTS, output=folder, rerun=True, **SMALL)
    assert stored(folder) == dict.fromkeys(runs)


def test_a_variant_with_fewer_seeds_is_paired_with_the_same_ones(tiny, study, folder):
    variants = {"full": {}, "flat": {"attention": "none", "seeds": 1}}
    uneven = run_study(tiny, variants, output=folder, **SMALL)
    assert uneven.difference("flat", "full").by_seed == [
        study.difference("flat", "full").by_seed[0]
    ]
    with pytest.raises(InputError, match="Study.difference"):
        uneven.estimate("flat") - uneven.estimate("full")
    assert len(stored(folder)) == 4  # a run that is no longer listed is kept


def test_a_damaged_file_of_runs_is_named(folder):
    (folder / PACKED).write_bytes((folder / PACKED).read_bytes()[:-50])
    with pytest.raises(InputError, match="runs.jsonl.xz is missing or is not"):
        Study.load(folder)


def test_a_failing_run_keeps_the_finished_ones(tiny, tmp_path):
    with pytest.raises(InputError, match="The loss was nan"):
        run_study(
            tiny, {"a": {}, "b": {"attention": own_attention(np.nan)}}, output=tmp_path, **SMALL
        )
    assert len(stored(tmp_path)) == 2


def test_own_attention_runs_in_workers_and_an_edit_runs_again(tiny, tmp_path):
    def keys(scale, workers):
        variants = {"mine": {"attention": own_attention(scale)}}
        options = SMALL | {"workers": workers, "seeds": 1}
        return run_study(tiny, variants, output=tmp_path, **options).facts["variants"]["mine"]

    assert keys(1, workers=2) == keys(1, workers=1) != keys(2, workers=1)
    assert len(stored(tmp_path)) == 2


def test_a_new_results_version_changes_the_keys(tiny, study, folder, monkeypatch):
    monkeypatch.setattr("fgtyping.training.keys.RESULTS_VERSION", -1)
    edited = run_study(tiny, {"full": {}}, output=folder, **SMALL | {"seeds": 1})
    assert edited.facts["variants"]["full"][0] not in study.facts["variants"]["full"]


def test_results_give_the_seed_and_not_its_position(tiny, tmp_path):
    study = run_study(tiny, {"a": {}, "b": {"seed": 20}}, output=tmp_path, seed=7, **SMALL)
    assert study.results()["seed"].tolist() == [7, 8, 20, 21]


def test_other_data_never_replaces_a_study(sample, tiny, folder, tmp_path, monkeypatch):
    other, floor = sample.limited(41, 15), {"floor": "majority"}
    with pytest.raises(InputError, match="Choose another output"):
        run_study(other, floor, output=folder, **SMALL)
    with pytest.raises(InputError, match="Choose another output"):
        run_study(tiny, floor, output=folder, encoder="another")
    monkeypatch.setattr("fgtyping.experiments.study.reports_folder", lambda: tmp_path)
    first, second, again = (run_study(data, floor).folder for data in (tiny, other, other))
    assert first.name == "sample" and first != second == again


def test_a_folder_with_a_readme_of_its_own_is_refused(tiny, folder, tmp_path):
    (folder / "report.html").unlink()
    for output in (tmp_path, folder):
        (output / "README.md").write_text("My project")
        with pytest.raises(InputError, match="Choose another output"):
            run_study(tiny, {"floor": "majority"}, output=output, **SMALL)


def test_a_single_file_gets_a_test_set(tmp_path):
    rows = [record(f"Town {number}", 0, 4, "/location") for number in range(50)]
    dataset = load_dataset(write_lines(tmp_path / "towns.jsonl", rows))
    data = run_study(dataset, {"floor": "majority"}, output=tmp_path / "out").facts["data"]
    assert [sizes[0] for sizes in data["sizes"].values()] == [36, 5, 9]


def test_records_hold_no_corpus_text(tiny, study):
    content = json.dumps([study.facts, stored_runs(study.folder)], ensure_ascii=False)
    names = [name for split in (tiny.train, tiny.test) for name in split.names() if len(name) > 7]
    assert names and not [name for name in names if name in content]


def test_a_newer_format_is_refused(folder):
    facts = json.loads((folder / "study.json").read_text())
    (folder / "study.json").write_text(json.dumps(facts | {"format": 3}))
    with pytest.raises(InputError, match="newer fgtyping"):
        Study.load(folder)


def test_the_majority_class_is_the_commonest_set(sample):
    record = Run(None, sample.train, sample.dev, sample.train).measure("cpu")
    commonest = pd.Series(map(tuple, sample.train.type_sets())).value_counts(normalize=True).max()
    assert record["decoders"]["threshold"]["scores"]["strict"] == pytest.approx(commonest)


def test_any_study_writes_its_report_whatever_its_variants_are_called(tiny, tmp_path):
    name = r"<b>50% $_\x | & </b>"
    study = run_study(tiny, {"floor": "majority", name: {}}, output=tmp_path, **SMALL)
    page = (tmp_path / "report.html").read_text()
    assert study._repr_html_() in page and html.escape(name) in page and name not in page
    assert "mean of 2 seeds" in page and set(pd.read_csv(tmp_path / "results.csv")["variant"]) == {
        "floor",
        name,
    }
    assert r"<b>50\% \$\_\textbackslash{}x | \& </b> & " in (tmp_path / "scores.tex").read_text()


def test_kept_predictions_give_the_recorded_scores(tiny, study, folder):
    with pytest.raises(InputError, match="keep_predictions=True"):
        study.predictions()
    kept = run_study(tiny, {"full": {}}, output=folder, keep_predictions=True, **SMALL)
    table, texts = Study.load(folder).predictions(), [sentence.text for sentence in tiny.test]
    for seed, rows in table.groupby("seed"):
        assert [texts[r.sentence][r.start : r.end] for r in rows.itertuples()] == tiny.test.names()
        found = score(rows["gold"].tolist(), rows["types"].tolist())["macro_f1"]
        assert found == pytest.approx(kept.estimate("full").by_seed[seed])
    assert kept.facts["variants"]["full"] == study.facts["variants"]["full"]
