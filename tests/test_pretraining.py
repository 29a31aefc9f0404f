"""The general typer's lessons and training, on a WordNet of a few words."""

import numpy as np
import pytest
import torch
from helpers import CPU
from safetensors.torch import load_file

from fgtyping.encoders.transformer import TransformerEncoder
from fgtyping.models.general import general_weights
from fgtyping.pretraining import building
from fgtyping.pretraining.lessons import Lesson, Meaning, Unit
from fgtyping.pretraining.names import Names
from fgtyping.pretraining.wordnet import WordNet

# Each noun's file number and parent. WordNet's second senses are made by naming a word twice.
NOUNS = {"thing": (3, None), "act": (3, "thing"), "plant": (3, "thing")}
NOUNS |= dict.fromkeys(
    ["person", "location", "animal", "food", "substance", "event", "feeling"], (3, "thing")
)
NOUNS |= {"writer": (18, "person"), "document": (10, "thing"), "city": (15, "location")}
NOUNS |= {
    "poet": (18, "writer"),
    "novelist": (18, "writer"),
    "poem": (10, "document"),
    "book": (10, "document"),
}
SMALL = "distilbert/distilroberta-base"


@pytest.fixture(scope="module")
def wordnet(tmp_path_factory):
    folder, at = (
        tmp_path_factory.mktemp("wordnet"),
        {noun: f"{n:08}" for n, noun in enumerate(NOUNS)},
    )
    links = {
        noun: f"001 @ {at[parent]} n 0000" if parent else "000"
        for noun, (_, parent) in NOUNS.items()
    }
    files = {
        "data.noun": [f"{at[n]} {NOUNS[n][0]:02} n 01 {n} 0 {links[n]} | a {n}" for n in NOUNS],
        "index.noun": [f"{noun} n 2 0 2 0 {at[noun]} {at[noun]}" for noun in NOUNS],
        "cntlist.rev": ["poet%1:18:00:: 1 3"],
        "data.adj": [],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines))
    return WordNet(folder)


def test_a_guess_counts_only_under_the_corpus_label(wordnet):
    author, place = (
        Meaning(wordnet.named("person"), [], ["person"]),
        Meaning(wordnet.named("city"), ["city"], ["location"]),
    )
    names = Names(wordnet, [author, place], TransformerEncoder(SMALL, [1]))
    labels = names.labels(
        Unit(0, 1, author), [names.index["document"], names.index["writer"]], [0.6, 0.3]
    )
    [[targets, _]] = names.targets([labels])
    assert [targets[names.index[n]] for n in ("writer", "person", "document", "city")] == [
        3,
        1,
        -1,
        0,
    ]


def test_training_writes_weights_of_the_shipped_form(wordnet, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "DEFAULT_ENCODER", SMALL)
    monkeypatch.setattr("fgtyping.pretraining.names.GUESSES", 3)
    monkeypatch.setattr(building, "BATCH", 2)
    known = {"author": Meaning(wordnet.named("writer"), ["poet"], ["person"])}
    lessons = [
        Lesson([name, "wrote", "it"], [Unit(0, 1, known["author"])])
        for name in ("Ibsen", "Poe") * 3
    ]
    loss = building.build(lessons, wordnet, known, tmp_path / "changes", CPU)
    built, shipped = load_file(tmp_path / "changes"), general_weights()
    assert np.isfinite(loss) and all(torch.any(weights) for weights in built.values())
    six_layers = {name for name in shipped if not any(f"layer.{n}." in name for n in range(6, 12))}
    assert {name: built[name].shape for name in built} == {n: shipped[n].shape for n in six_layers}
