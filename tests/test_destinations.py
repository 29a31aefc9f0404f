"""Output has one owner, replaces no input, and is in the format that its name says."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import torch
from helpers import write_lines

from fgtyping import EntityTyper
from fgtyping.base.destinations import claimed
from fgtyping.base.errors import InputError
from fgtyping.base.files import files_in
from fgtyping.datasets.reading import read_split
from fgtyping.models.fitted import Fitted

LABELS = "text,mention,types\n" + "".join(f"=N{n} won,N{n},/{'ab'[n % 2]}\n" for n in range(8))
PROGRAM = Path(sys.executable).with_name("fgtyping")


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "fold").mkdir()
    (tmp_path / "fold" / "train.csv").write_text(LABELS)
    return tmp_path / "fold" / "train.csv"


def test_no_command_replaces_a_file_that_it_reads(run, saved, labels, tmp_path):
    typer = shutil.copytree(saved, tmp_path / "typer")
    (types := tmp_path / "types.csv").write_text("type\n/a\n/b\n")
    (link := tmp_path / "link.csv").hardlink_to(labels)
    before = {path: path.read_bytes() for path in files_in(tmp_path)}
    for *command, out in [
        ("audit", labels.parent, labels),
        ("audit", labels, "--ontology", types, types),
        ("convert", labels, link),
        ("predict", typer, labels, typer / "typer.json"),
        ("predict", typer, labels, typer / "encoder-1" / "config.json"),
        ("train", labels, "--encoder", typer / "encoder-1", typer),
        ("distill", typer, labels, typer),
    ]:
        assert "would be lost" in run(*command, "--out", out, fails=True), command
    with pytest.raises(InputError, match="would be lost"):
        EntityTyper.load(typer).predict(labels).to_csv(labels)
    assert {path: path.read_bytes() for path in files_in(tmp_path)} == before


def test_standard_input_is_an_input_too(labels):
    with labels.open() as file:
        finished = subprocess.run(
            [PROGRAM, "convert", "-", "--out", labels], stdin=file, capture_output=True
        )
    assert b"would be lost" in finished.stderr and labels.read_text() == LABELS


@pytest.mark.parametrize(
    "command", [["train"], ["audit"], ["predict", "absent"], ["distill", "absent"]]
)
def test_the_destination_is_checked_before_the_work(run, labels, command):
    encoder = ["--encoder", "absent"] * (command[0] != "predict")
    message = run(*command, labels, *encoder, "--out", labels / "below" / "out", fails=True)
    assert "absent" not in message and str(labels) in message


@pytest.mark.parametrize("name", ["x.parquet", "x.XLSX", "x.yaml.gz", "x.html"])
def test_a_format_that_cannot_be_written_is_refused(run, saved, labels, name):
    for command in (["predict", saved], ["convert"], ["audit"]):
        assert "Cannot write ." in run(
            *command, labels, "--out", labels.with_name(name), fails=True
        )
    assert list(labels.parent.iterdir()) == [labels]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("x.csv", pd.read_csv),
        ("x.tsv.gz", partial(pd.read_csv, sep="\t")),
        ("x.json", pd.read_json),
        ("x.jsonl", partial(pd.read_json, lines=True)),
    ],
)
def test_a_file_is_what_its_name_says_and_reads_back(run, labels, tmp_path, name, read):
    run("convert", labels, "--out", tmp_path / name)
    assert len(read(tmp_path / name)) == 8
    assert read_split(tmp_path / name)[0].fingerprint == read_split(labels)[0].fingerprint


def test_a_table_of_a_long_text_grows_with_the_text_alone(run, saved, tmp_path):
    text = "The ferry sailed to Helsinki. " * 400
    spans = [
        {"start": start, "end": start + 8, "types": ["/a"]} for start in range(20, len(text), 30)
    ]
    source = write_lines(tmp_path / "in.jsonl", [{"text": text, "mentions": spans}])
    run("predict", saved, source, "--out", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert table["text"].str.len().max() < 810
    assert (table["text_start"] + table["start"]).tolist() == [span["start"] for span in spans]
    assert set(read_split(tmp_path / "out.csv")[0].names()) == {"Helsinki"}
    assert json.loads(run("score", source, tmp_path / "out.csv", "--json"))["mentions"] == 400


def test_a_second_writer_is_refused(run, saved, span_typer, labels, tmp_path, monkeypatch):
    monkeypatch.setattr("fgtyping.base.destinations.LOCK_WAIT", 0)
    with claimed(tmp_path / "out"), ThreadPoolExecutor(1) as other:
        for command in (["predict", saved], ["convert"], ["train"], ["audit"]):
            message = other.submit(run, *command, labels, "--out", tmp_path / "out", fails=True)
            assert "Another program is writing" in message.result()
        assert "Another program" in str(other.submit(span_typer.save, tmp_path / "out").exception())
    assert list(tmp_path.iterdir()) == [labels.parent]


def test_saves_at_once_leave_one_whole_typer(tiny, labels, tmp_path):
    typers = [EntityTyper(encoder=tiny["bert"], epochs=1, seed=n).fit(labels) for n in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda typer: typer.save(tmp_path / "typer"), typers * 6))
    loaded = EntityTyper.load(tmp_path / "typer")
    assert loaded.predictor.key == typers[loaded.recipe.seed].predictor.key
    assert json.loads((tmp_path / "typer" / "typer.json").read_text())["generation"] == 12


def test_a_failed_save_costs_no_training(run, tiny, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    command = ["train", "sample", "--encoder", tiny["bert"], "--epochs", 2, "--out"]
    whole = run(*command, tmp_path / "whole")
    with monkeypatch.context() as patch:
        patch.setattr(Fitted, "write", full_disk)
        assert "No space" in run(*command, tmp_path / "typer", fails=True)
    monkeypatch.setattr(torch.optim.AdamW, "step", full_disk)
    assert run(*command, tmp_path / "typer") == whole.replace("whole", "typer")
    assert len({EntityTyper.load(folder).predictor.key for folder in tmp_path.iterdir()}) == 1
