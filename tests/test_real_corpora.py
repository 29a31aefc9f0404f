"""Counts on the real corpora. Each test runs if its files are in the data folder."""

import pytest

from fgtyping import load_dataset
from fgtyping.base.errors import InputError
from fgtyping.base.folders import data_folder
from fgtyping.datasets.cutting import clusters, without
from fgtyping.datasets.ontology import Ontology
from fgtyping.datasets.reading import read_split
from fgtyping.datasets.type_lists import read_ontology
from fgtyping.experiments.runs import Run


def found(*names):
    paths = [data_folder() / name for name in names]
    if not all(path.is_file() for path in paths):
        pytest.skip(f"{names[0]} is not in the data folder")
    return paths[0]


def majority(dataset):
    record = Run(None, dataset.train, dataset.dev, dataset.test).measure("cpu")
    scores = record["decoders"]["path"]["scores"]
    return [round(100 * scores[name], 1) for name in ("strict", "macro_f1", "micro_f1")]


@pytest.mark.parametrize(
    ("name", "sentences", "mentions", "skipped"),
    [
        ("bbn/train-slice.json", 2525, 2646, 0),
        ("bbn/test.json", 6431, 13282, 484),
        ("ontonotes/dev.json", 256, 2202, 0),
        ("ontonotes/test.json", 1074, 8963, 0),
        ("figer/train-slice.json", 8953, 8999, 1),
        ("figer/test.json", 434, 563, 0),
        ("formats/figer-bio.label", 434, 563, 0),
        ("formats/shimaoka-tsv.txt", 256, 2201, 0),
        ("formats/plet-tsv.txt", 12662, 12825, 0),
        ("formats/tag-first.txt", 1953, 5686, 0),
        ("formats/box4types.json", 330, 330, 0),
        ("formats/ernie.json", 1995, 1998, 0),
        ("formats/label-studio.json", 2, 13, 0),
        ("formats/doccano.jsonl", 454, 444, 0),
        ("formats/doccano-relations.jsonl", 1, 4, 0),
        ("formats/prodigy.jsonl", 500, 238, 0),
        ("formats/docbin.spacy", 51, 795, 0),
        ("formats/gliner.json", 64, 236, 0),
        ("formats/brat/protocol.ann", 1, 107, 0),
    ],
)
def test_file_counts(name, sentences, mentions, skipped):
    split, repairs = read_split(found(name), skip_invalid=True)
    assert (len(split.mentions), len(repairs.skipped)) == (mentions, skipped)
    assert len(split) == pytest.approx(sentences, abs=1)


def test_ernie_keeps_the_mentions_of_no_known_type():
    split, _ = read_split(found("formats/ernie.json"))
    assert split.type_sets().count([]) == 386


def test_two_taggings_need_a_column():
    with pytest.raises(InputError, match="columns 2, 4 all hold tags"):
        read_split(found("formats/two-tag-columns.txt"))
    split, _ = read_split(found("formats/two-tag-columns.txt"), columns="types=2")
    assert (len(split), len(split.mentions)) == (4607, 4337)


def test_hyphens_in_tags_make_no_levels():
    assert len(Ontology(read_split(found("bionlp13cg/train.tsv"))[0].types)) == 16


def test_two_formats_of_figer_agree():
    bio, afet = (read_split(found(n))[0] for n in ("formats/figer-bio.label", "figer/test.json"))
    assert bio.names() == afet.names()


def test_bbn():
    found("bbn/train-slice.json", "bbn/test.json")
    bbn = load_dataset("bbn", train_data="slice")
    notes = " ".join(bbn.notes)
    for fact in ("Skipped 484", "/FACILITY in 95", "Dropped 6", "8 test type(s), on 55 mention"):
        assert fact in notes
    assert bbn.train.distant and "/FAC" not in bbn.ontology.index
    assert len(without(bbn.train, bbn.test)) == len(bbn.train)
    assert clusters(bbn.test).max() < 459  # by document
    assert majority(bbn) == pytest.approx([22, 22, 16], abs=0.5)


def test_ontonotes():
    found("ontonotes/train-slice.json", "ontonotes/dev.json", "ontonotes/test.json")
    ontonotes = load_dataset("ontonotes", train_data="slice")
    assert len(ontonotes.train.mentions) == 3000
    assert not any("geograpy" in name for name in ontonotes.ontology.types)


def test_figer():
    found("figer/train-slice.json", "figer/test.json", "figer/types.txt")
    figer = load_dataset("figer", train_data="slice")
    assert set(figer.ontology.types) == set(read_ontology(found("figer/types.txt")).types)
    assert sum("Renamed" in note for note in figer.notes) == 3


def test_ultrafine():
    found(*(f"ultrafine/{name}" for name in ("train.json", "dev.json", "test.json", "types.txt")))
    ultrafine = load_dataset("ultrafine")
    assert (len(ultrafine.ontology), ultrafine.ontology.levels.max()) == (10331, 1)
    assert len(ultrafine.dev.mentions) == len(ultrafine.test.mentions) == 1998


def test_fewnerd():
    found("fewnerd/train.txt", "fewnerd/dev.txt", "fewnerd/test.txt")
    fewnerd = load_dataset("fewnerd", train_data="slice")
    levels = Ontology(fewnerd.train.types).levels.tolist()
    assert (levels.count(1), levels.count(2), len(levels)) == (8, 66, 74)
    assert 9900 < len(fewnerd.train) <= 10000
    if any("not the official" in note for note in fewnerd.notes):
        assert (len(fewnerd.dev.mentions), len(fewnerd.test.mentions)) == (5829, 11618)
