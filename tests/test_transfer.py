"""Starting from another typer, from several corpora, or from names alone."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import record, write_lines

from fgtyping import EntityTyper, mix_corpora
from fgtyping.base.errors import InputError
from fgtyping.datasets.cutting import without
from fgtyping.datasets.ontology import Ontology, leaves
from fgtyping.encoders import SMALL_ENCODER

WITH_SLOTS = "distilbert/distilroberta-base"
TEXT = "The zebra came from Nairobi."
SPANS = [(4, 9), (20, 27)]


def renamed(split):
    """The same labels under another root, in capitals."""
    type_sets = ([f"/THING{name.upper()}" for name in types] for types in split.type_sets())
    return replace(split.labelled(type_sets), ontology=None)


@pytest.mark.parametrize("start", ["span_typer", "typer"])
def test_a_start_carries_its_types_over_and_is_left_alone(request, sample, start):
    start, model = request.getfixturevalue(start), "span" if start == "span_typer" else "dsam"
    before, train, test = start.evaluate(sample), renamed(sample.dev.head(40)), renamed(sample.test)
    options = {"encoder": SMALL_ENCODER, "epochs": 1, "batch_size": 64, "device": "cpu"}
    fresh, started = (
        EntityTyper(model, **options).fit(train, start=s).evaluate(test) for s in (None, start)
    )
    assert started["strict"] > fresh["strict"] + 0.2
    assert start.evaluate(sample) == before


def test_a_start_with_slots_keeps_its_wording_and_reads_a_mask_as_text(tiny, sample, tmp_path):
    first = EntityTyper(encoder=tiny["roberta"], slot="{mention}: {type}", epochs=1).fit(sample.dev)
    first.save(tmp_path)
    second = EntityTyper(epochs=1).fit(renamed(sample.dev), start=tmp_path).fitted
    assert second.recipe.model == first.recipe.model
    [(ids, _)] = second.encoder.vocabulary.split(["<mask>"])
    assert second.encoder.vocabulary.mask not in ids


def test_a_start_of_another_model_or_encoder_is_refused(typer, span_typer, sample, tiny):
    others = EntityTyper(encoder=tiny["bert"]), EntityTyper(slot="{mention}, a {type}")
    for new, start in ((EntityTyper(), typer), *((other, span_typer) for other in others)):
        with pytest.raises(InputError, match="keeps both"):
            new.fit(sample, start=start)


@pytest.mark.parametrize("encoder", [SMALL_ENCODER, WITH_SLOTS])
def test_names_or_descriptions_alone_make_a_typer(encoder, tmp_path):
    named = Ontology(["/being/animal", "/being/person", "/place/city", "/place/river"])
    meanings = {"k1": "an animal", "k2": "a person", "k3": "a city", "k4": "a river"}
    for tree, expected in (
        (named, ["/being/animal", "/place/city"]),
        (Ontology(meanings, descriptions=meanings), ["k1", "k3"]),
    ):
        typer = EntityTyper(ontology=tree, encoder=encoder, device="cpu").fit()
        found = typer.predict(TEXT, spans=SPANS, top_k=9)
        assert [mention.types[-1] for mention in found] == expected
    assert sum(found[0].scores.values()) == pytest.approx(1, abs=1e-3)
    typer.save(tmp_path)
    assert EntityTyper.load(tmp_path, device="cpu").predict(TEXT, spans=SPANS, top_k=9) == found


def test_no_examples_need_names_and_the_span_model(tiny):
    for typer in (EntityTyper(encoder=tiny["bert"]), EntityTyper("dsam", ontology=["a"])):
        with pytest.raises(InputError, match="With no examples"):
            typer.fit()


def test_a_mixture_holds_no_sentence_that_will_be_scored(sample):
    leaky = [record(s.text, *s.mentions[0][:2], "Thing") for s in (*sample.test, *sample.dev)]
    own = [record(f"Xyzq {n} sold.", 0, 4, "Novel") for n in range(30)]
    mixed = mix_corpora(sample, leaky + own, exclude=[own[:10]])
    assert len(without(without(mixed.train, sample.test), sample.dev)) == len(mixed.train)
    assert len(without(mixed.dev, sample.test)) == len(mixed.dev)
    assert sum(part.names().count("Xyzq") for part in (mixed.train, mixed.dev)) == 20


def test_a_corpus_says_nothing_of_a_type_that_it_lacks():
    def corpus(first, second):
        return [
            record(f"{name} spoke {n} {first} times.", 0, len(name), kind)
            for n in range(20)
            for name, kind in (("Ada", first), ("Oslo", second))
        ]

    mixed = mix_corpora(corpus("person", "place"), corpus("woman", "city"))
    typer = EntityTyper(encoder=SMALL_ENCODER, epochs=5, device="cpu", decoding="threshold")
    [ada] = typer.fit(mixed).predict("Ada spoke.", spans=[(0, 3)])
    assert ada.types == ["person", "woman"] and min(ada.scores[t] for t in ada.types) > 0.8


def test_the_commands_make_a_general_typer_and_build_on_it(run, tiny, tmp_path):
    own = write_lines(
        tmp_path / "own.jsonl",
        [record(f"Dune {n}", 0, 4, "/ship" if n % 3 else "/novel") for n in range(9)],
    )
    general, options = tmp_path / "general", ["--epochs", 1, "--encoder", tiny["roberta"]]
    run("train", "sample", own, "--out", general, *options)
    assert {"novel", "city"} < set(EntityTyper.load(general).predictor.ontology.types)
    (types := tmp_path / "types.txt").write_text("/novel\n/ship\n")
    for data in ([], [own]):
        run("train", *data, "--ontology", types, "--start", general, "--out", tmp_path / "new")
        [mention] = json.loads(run("predict", tmp_path / "new", own).splitlines()[0])["mentions"]
        assert mention["scores"].keys() == {"/novel", "/ship"}
    assert "would be lost" in run("train", own, "--start", general, "--out", general, fails=True)
    assert "--exclude is for" in run("train", own, "--exclude", own, "--out", general, fails=True)


def test_a_new_types_bias_gives_it_its_share(span_typer, sample):
    train = renamed(sample.dev.head(50))
    still = {"learning_rate": 1e-9, "encoder_rate": 1e-9, "epochs": 1, "device": "cpu"}
    fitted = EntityTyper(**still).fit(train, train.head(5), start=span_typer).fitted
    shares = train.marks(fitted.ontology).mean(0)
    assert np.allclose(fitted.probabilities(train).mean(0), shares, atol=0.03)
    assert torch.isfinite(fitted.network.objective.head.bias).all()


def test_five_examples_a_type_improve_on_none_even_under_opaque_names(sample):
    finest = np.array([leaves(types)[0] for types in sample.train.type_sets()])
    rows = np.concatenate([np.flatnonzero(finest == name)[:5] for name in set(finest)])
    few, options = sample.train.only(np.sort(rows)), {"encoder": WITH_SLOTS, "device": "cpu"}
    none, five = (EntityTyper(ontology=sample.ontology, **options).fit(t) for t in (None, few))
    assert five.recipe.objective == "choice"
    assert five.evaluate(sample)["macro_f1"] > none.evaluate(sample)["macro_f1"] + 0.05
    codes = {name: f"c{n}" for n, name in enumerate(sample.ontology.types)}
    train, test = (
        replace(s.labelled([codes[leaves(t)[0]]] for t in s.type_sets()), ontology=None)
        for s in (few, sample.test)
    )
    opaque = EntityTyper(**options).fit(train)
    assert opaque.recipe.objective == "partial" and opaque.evaluate(test)["strict"] > 0.7


def test_few_examples_keep_a_share_of_their_change_and_report_the_kept_weights(
    tiny, sample, monkeypatch
):
    monkeypatch.setattr("fgtyping.training.job.name_lift", lambda *_: 1.0)
    train, dev = sample.train.head(40), sample.dev.head(20)
    options = {"encoder": tiny["roberta"], "ontology": sample.ontology, "device": "cpu"}
    none = EntityTyper(**options).fit()
    whole, part = (
        EntityTyper(objective=objective, epochs=2, **options).fit(train, dev)
        for objective in ("choice", "auto")
    )
    first, last, kept = (t.fitted.network.objective.head.weight for t in (none, whole, part))
    assert not torch.allclose(first, last, atol=1e-3)
    assert torch.allclose(kept, 0.3 * first + 0.7 * last, atol=1e-6)
    assert part.predictor.dev_scores == part.evaluate(dev)
