"""Large inputs: merging, typing a file a block at a time, and resuming."""

import gzip
from dataclasses import replace

import pandas as pd
import pytest
from helpers import CASES, record, write_lines

from fgtyping import EntityTyper
from fgtyping.datasets.reading import Reader, read_split
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.inference import annotation, streaming
from fgtyping.inference.detection import Finder

ROWS = [record(f"Oslo froze {n} times", 0, 4) | {"id": n} for n in range(10)]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("fgtyping.datasets.writing.BLOCK", 3)
    monkeypatch.setattr(annotation, "CHUNK_MENTIONS", 3)


class Counting:
    """A predictor that counts its mentions, and is interrupted once it has seen `most`."""

    def __init__(self, typer, most=100):
        self.predictor, self.seen, self.most = typer.predictor, 0, most

    def __getattr__(self, name):
        return getattr(self.predictor, name)

    def probabilities(self, split):
        if self.seen >= self.most:
            raise KeyboardInterrupt
        self.seen += len(split.mentions)
        return self.predictor.probabilities(split)


def type_file(predictor, source, out, **options):
    streaming.type_file(
        predictor, [source], out, Reader(labelled=False, raw=True), Finder(), **options
    )
    return (gzip.open if out.suffix == ".gz" else open)(out, "rb").read()


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.tsv.gz", "out.json"])
def test_an_interrupted_file_resumes(typer, tmp_path, name):
    source, out = write_lines(tmp_path / "in.jsonl", ROWS), tmp_path / "results" / name
    whole = type_file(typer.predictor, source, tmp_path / name)
    with pytest.raises(KeyboardInterrupt):
        type_file(Counting(typer, most=6), source, out)
    assert not out.exists()
    with out.with_name(f".{name}.unfinished").open("ab") as file:
        file.write(b'{"half of a blo')
    assert type_file(again := Counting(typer), source, out) == whole
    assert again.seen == 4 and list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize(("rows", "options"), [(ROWS[::-1], {}), (ROWS, {"top_k": 9})])
def test_another_input_or_option_starts_again(typer, tmp_path, rows, options):
    source, out = write_lines(tmp_path / "in.jsonl", ROWS), tmp_path / "out.jsonl"
    with pytest.raises(KeyboardInterrupt):
        type_file(Counting(typer, most=6), source, out)
    written = type_file(again := Counting(typer), write_lines(source, rows), out, **options)
    assert again.seen == written.count(b"\n") == 10


def test_input_is_read_no_faster_than_it_is_typed(typer):
    rows = iter(ROWS)
    next(annotation.annotate(typer.predictor, Reader().sentences(rows)))
    assert len(list(rows)) == 7


def test_a_late_field_is_never_dropped_from_a_table(typer, tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [*ROWS, ROWS[0] | {"note": "late"}])
    type_file(typer.predictor, source, tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["note"].fillna("").tolist() == [""] * 10 + ["late"]


def test_a_typer_that_differs_only_in_its_weights_starts_again(tmp_path):
    source, out = write_lines(tmp_path / "in.jsonl", ROWS), tmp_path / "out.jsonl"
    first, second = (
        EntityTyper(ontology=CASES / f"type-lists/described-{n}.csv", encoder=SMALL_ENCODER).fit()
        for n in (1, 2)
    )
    with pytest.raises(KeyboardInterrupt):
        type_file(Counting(first, most=6), source, out)
    assert type_file(second.predictor, source, out).count(b'"types": ["B"]') == 10
    second.fitted.network.objective.head.bias.data[0] += 1
    assert replace(second.predictor).key != second.predictor.key


def test_a_split_merges_rows_however_far_apart(monkeypatch):
    rows = [
        {"text": f"{n % 5} b c d", "mention": "bcd"[n // 5], "types": str(n)} for n in range(15)
    ]
    expected, _ = read_split(rows)
    monkeypatch.setattr("fgtyping.datasets.reading.WINDOW", 2)
    assert list(read_split(rows)[0]) == list(expected) and len(expected) == 5
