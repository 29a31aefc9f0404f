"""Saved typers and checkpoints."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from fgtyping import EntityTyper
from fgtyping.attention import NoAttention
from fgtyping.base.errors import InputError
from fgtyping.dsam import DSAMConfig
from fgtyping.inference.description import FORMAT_VERSION
from fgtyping.training import checkpoints

STORED = Path(__file__).parent / "stored"
TEXT, SPANS = "Marie Curie left Warsaw for Paris.", [(28, 33), (0, 11)]


def answers(typer):
    return [[m.types, m.scores] for m in typer.predict(TEXT, spans=SPANS, top_k=99)]


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def quick(tiny, sample):
    return EntityTyper(encoder=tiny["roberta"], epochs=1, device="cpu").fit(sample.dev)


def test_a_new_process_gives_the_same_answers_without_the_original_encoders(tiny, sample, tmp_path):
    encoders = tmp_path / "encoders"
    shutil.copytree(tiny["roberta"].parent, encoders)
    (encoders / "vectors.txt").write_text("paris 1 2\nleft 3 -1\nthe 0 1\n")
    variants = [
        {"encoder": encoders / "roberta"},
        {"encoder": encoders / "electra", "objective": "pan-m"},
        {"encoder": encoders / "bert", "model": "dsam", "layers": [1], "lengths": [4]},
        {"encoder": encoders / "bert", "model": "attentive", "fine_tune": True},
        {"encoder": encoders / "vectors.txt", "model": "attentive", "objective": "pan-a"},
    ]
    expected = []
    for number, options in enumerate(variants):
        typer = EntityTyper(epochs=1, device="cpu", **options).fit(sample.dev)
        typer.save(tmp_path / "first" / str(number))
        expected.append(answers(typer))
    shutil.rmtree(encoders)
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    code = (
        "import json, sys; from fgtyping import EntityTyper; from test_saving import answers;"
        "print(json.dumps([answers(EntityTyper.load(f, device='cpu')) for f in sys.argv[1:]]))"
    )
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "none"), "PYTHONHASHSEED": "7"}
    command = [sys.executable, "-c", code, *sorted(moved.iterdir())]
    found = subprocess.check_output(command, env=os.environ | offline, cwd=STORED.parent)
    assert json.loads(found) == expected
    assert {path.suffix for path in contents(moved)} == {".json", ".safetensors", ".md", ".txt"}


@pytest.mark.parametrize("folder", sorted(STORED.glob("typer-*/*/")), ids=str)
def test_every_released_format_still_opens(folder, in_float32):
    expected = json.loads(folder.with_suffix(".json").read_text())
    with in_float32():
        found = answers(EntityTyper.load(folder, device="cpu"))
    assert found == [[types, pytest.approx(scores, abs=1e-3)] for types, scores in expected]


def test_an_old_typer_from_names_opens_whatever_options_it_was_given(tmp_path):
    folder = shutil.copytree(STORED / "typer-2" / "names", tmp_path / "names")
    saved = json.loads((folder / "typer.json").read_text())
    saved["config"] |= {"epochs": 3, "batch_size": 8}
    (folder / "typer.json").write_text(json.dumps(saved))
    assert answers(EntityTyper.load(folder)) == answers(
        EntityTyper.load(STORED / "typer-2" / "names")
    )


def test_the_current_format_has_a_stored_example():
    assert list((STORED / f"typer-{FORMAT_VERSION}").glob("*/typer.json"))


def test_saving_again_replaces_the_typer_and_keeps_other_files(quick, typer, tmp_path):
    typer.save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    quick.save(tmp_path)
    EntityTyper.load(tmp_path).save(tmp_path)
    assert answers(EntityTyper.load(tmp_path, device="cpu")) == answers(quick)
    names = {"README.md", "typer.json", "notes.txt", "encoder-3", "weights-3.safetensors"}
    assert {path.name for path in tmp_path.iterdir()} == names
    assert len({path.stat().st_mode for path in tmp_path.rglob("*.*")}) == 1
    assert "/person/artist" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("name", ["thesis.txt", "typer.json"])
def test_anything_else_is_never_overwritten(quick, tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    for target in (tmp_path, tmp_path / name, tmp_path / name / "below"):
        with pytest.raises(InputError, match="not a saved typer"):
            quick.save(target)
    assert contents(tmp_path) == {Path(name): b'{"mine": 1}'}


def test_a_failed_save_changes_nothing(quick, tmp_path, monkeypatch):
    quick.save(tmp_path / "old")
    before = contents(tmp_path)

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("fgtyping.models.fitted.save_tensors", full_disk)
    for name in ("old", "new"):
        with pytest.raises(OSError, match="No space"):
            quick.save(tmp_path / name)
    assert contents(tmp_path) == before and not (tmp_path / "new").exists()


def test_a_killed_first_save_does_not_block_the_next(quick, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()

    def copy_and_stop(*_):
        shutil.copytree(tmp_path / "empty", tmp_path / "killed")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("fgtyping.inference.saved.description_of", copy_and_stop)
        quick.save(tmp_path / "empty")
    assert not list((tmp_path / "empty").iterdir())
    assert (tmp_path / "killed" / "encoder-1").exists()
    for name in ("empty", "killed"):
        quick.save(tmp_path / name)
    assert contents(tmp_path / "killed") == contents(tmp_path / "empty")


def test_a_newer_format_is_refused(quick, tmp_path):
    (tmp_path / "typer.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    for action in (EntityTyper.load, quick.save):
        with pytest.raises(InputError, match="newer fgtyping.*Upgrade"):
            action(tmp_path)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"{}")])
@pytest.mark.parametrize(
    "name",
    ["weights-1.safetensors", *(f"encoder-1/{n}" for n in ("model.safetensors", "tokenizer.json"))],
)
def test_a_damaged_folder_is_refused(quick, tmp_path, name, damage):
    quick.save(tmp_path)
    damage(tmp_path / name)
    with pytest.raises(InputError, match="incomplete or damaged"):
        EntityTyper.load(tmp_path)


@pytest.mark.parametrize("name", ["weights-1.safetensors", "encoder-1/model.safetensors"])
def test_weights_that_load_but_have_changed_are_refused(quick, tmp_path, name):
    quick.save(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-64] + b"\1" * 64)
    with pytest.raises(InputError, match=f"{name} is not the file that was saved"):
        EntityTyper.load(tmp_path)


def test_a_word_vector_typer_outlives_the_files_that_it_was_loaded_from(tmp_path):
    typer = EntityTyper.load(shutil.copytree(STORED / "typer-1" / "dsam", tmp_path / "typer"))
    for _ in range(2):
        typer.save(tmp_path / "typer")
    expected = answers(EntityTyper.load(STORED / "typer-1" / "dsam"))
    assert answers(typer) == answers(EntityTyper.load(tmp_path / "typer")) == expected


class Flat(NoAttention):
    pass


def test_a_users_own_class_is_asked_for_and_never_stored(tiny, sample, tmp_path):
    config = DSAMConfig(attention=Flat)
    typer = EntityTyper(config, encoder=tiny["bert"], epochs=1, device="cpu").fit(sample.dev)
    typer.save(tmp_path)
    with pytest.raises(InputError, match="model=config"):
        EntityTyper.load(tmp_path)
    assert answers(EntityTyper.load(tmp_path, model=config, device="cpu")) == answers(typer)


def test_a_repository_name_loads(quick, tmp_path, monkeypatch):
    repository = tmp_path / "models--a-lab--a-typer"
    quick.save(repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert answers(EntityTyper.load("a-lab/a-typer", device="cpu")) == answers(quick)
    with pytest.raises(InputError, match="no typer could be fetched"):
        EntityTyper.load("a-lab/absent")


@pytest.mark.parametrize("options", [{}, {"model": "dsam", "objective": "pan-a", "batch_size": 16}])
@pytest.mark.parametrize("interval", [0, 300], ids=["within an epoch", "after an epoch"])
def test_interrupted_training_ends_as_if_it_had_not_been(
    tiny, sample, tmp_path, monkeypatch, capsys, options, interval
):
    def fit(**changes):
        typer = EntityTyper(encoder=tiny["roberta"], epochs=3, device="cpu", **options | changes)
        return typer.fit(sample.dev, sample.test, checkpoints=tmp_path / "kept")

    def offer_and_stop(self, state):
        offer(self, state)
        if len(state.curve) == 1 and len(state.losses) == 3:
            raise KeyboardInterrupt

    whole, offer = fit(), checkpoints.Checkpoint.offer
    whole.save(tmp_path / "whole")
    monkeypatch.setattr(checkpoints, "INTERVAL", interval)
    monkeypatch.setattr(checkpoints, "PATIENCE", 0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoints.Checkpoint, "offer", offer_and_stop)
        fit()
    fit(seed=1).save(tmp_path / "other")
    assert "Resuming" not in capsys.readouterr().err
    torch.manual_seed(99)
    resumed = fit()
    assert f"after 1 epoch(s) and {0 if interval else 3} batch" in capsys.readouterr().err
    assert resumed.fitted.curve == whole.fitted.curve and answers(resumed) == answers(whole)
    resumed.save(tmp_path / "resumed")
    assert not (tmp_path / "kept").exists()


def test_training_outlives_a_checkpoint_that_cannot_be_written(tiny, sample, tmp_path, capsys):
    (tmp_path / "file").touch()
    typer = EntityTyper(encoder=tiny["bert"], epochs=3, device="cpu")
    assert len(typer.fit(sample.dev, checkpoints=tmp_path / "file").fitted.curve) == 3
    assert capsys.readouterr().err.count("without checkpoints") == 1


def test_an_exported_typer_predicts_without_torch(tmp_path):
    (texts := tmp_path / "new.csv").write_text("text,mention\nOslo is cold.,Oslo\n")
    code = (
        "import sys; from fgtyping.cli import app; app(sys.argv[1:], standalone_mode=False);"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", code, "predict", STORED / "typer-1" / "onnx", texts]
    assert json.loads(subprocess.check_output(command))["mentions"][0]["types"]
