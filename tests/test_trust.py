"""Noisy labels, calibrated scores, and the audit."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from fgtyping import EntityTyper, audit
from fgtyping.base.errors import InputError
from fgtyping.datasets.noise import distant_labels, looks_distant
from fgtyping.datasets.ontology import leaves
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.models.objectives import Choice, Objective, PartialLabels
from fgtyping.scoring.calibration import Calibration


def test_the_labels_alone_choose_the_span_models_decoder_and_loss(sample, tiny):
    noisy = replace(distant_labels(sample.train, 3), distant=False)
    rows = np.unique(noisy.names(), return_index=True)[1]
    unrepeated = replace(noisy.only(np.sort(rows)), distant=True)
    assert not looks_distant(sample.train, sample.ontology)
    for train, expected in ((noisy, ("path", "partial")), (unrepeated, ("threshold", "plain"))):
        config = EntityTyper(encoder=tiny["bert"], epochs=1).fit(train, sample.dev).recipe
        assert (config.decoding, config.objective) == expected


def test_with_one_path_or_none_partial_labels_are_plain(sample):
    tree, prior = sample.ontology, torch.full((len(sample.ontology),), 0.5)
    targets = torch.tensor(tree.encode([[], *([name] for name in tree.types)]).toarray()).float()
    logits = torch.randn(targets.shape, generator=torch.Generator().manual_seed(0)) * 9
    found, plain = (
        kind(2, tree, prior).step_losses(logits, targets) for kind in (PartialLabels, Objective)
    )
    torch.testing.assert_close(found, plain)
    expected = torch.cat([torch.zeros(1), -logits[1:].log_softmax(1).diagonal()])
    torch.testing.assert_close(Choice(2, tree, prior).step_losses(logits, targets)[:, 0], expected)


def test_a_span_typer_is_left_calibrated_on_dev(span_typer, sample, saved):
    scored = span_typer.evaluation(sample.dev)
    assert span_typer.fitted.calibration != pytest.approx((1, 0), abs=0.1)
    assert Calibration.fitted(scored.gold, scored.probabilities()) == pytest.approx(
        (1, 0), abs=0.06
    )
    assert EntityTyper.load(saved).predictor.calibration == span_typer.fitted.calibration


def test_a_small_dev_set_calibrates_nothing(sample, tiny):
    typer = EntityTyper(encoder=tiny["bert"], epochs=1).fit(sample.dev, sample.test.head(5))
    assert typer.fitted.calibration == (1, 0)


@pytest.fixture(scope="module")
def spoiled(sample, tmp_path_factory):
    """A CSV file in which every 40th label is a type under another root, and those lines."""
    rows = [
        {"text": s.text, "start": m.start, "end": m.end, "types": leaves(m.types)[0]}
        for s in sample.train
        for m in s.mentions
    ]
    for row in rows[::40]:
        row["types"] = "/location/city" if row["types"].startswith("/person") else "/person/artist"
    pd.DataFrame(rows).to_csv(path := tmp_path_factory.mktemp("audit") / "labels.csv", index=False)
    return path, {f"line {n + 2}" for n in range(0, len(rows), 40)}


def test_the_audit_ranks_planted_errors_first(run, spoiled, tmp_path):
    (path, planted), out = spoiled, tmp_path / "doubts.csv"
    options = ["--encoder", SMALL_ENCODER, "--epochs", 6, "--top", len(planted), "--json"]
    first = [json.loads(line) for line in run("audit", path, *options, "--out", out).splitlines()]
    assert np.mean([row["place"] in planted for row in first]) > 0.6
    table = pd.read_csv(out)
    assert len(table) == len(pd.read_csv(path)) and table["doubt"].is_monotonic_decreasing
    assert "is an input" in run("audit", path, "--out", path, fails=True)


def test_the_audit_prints_control_characters_as_text(run, tiny, tmp_path):
    rows = (f"\x1b[2J N{n} won,N{n},/{'ab'[n % 2]}" for n in range(6))
    (path := tmp_path / "labels.csv").write_text("\n".join(["text,mention,types", *rows]))
    printed = run("audit", path, "--encoder", tiny["bert"], "--epochs", 1)
    assert "\x1b" not in printed and printed.count("is labelled") == 6


def test_an_audit_needs_enough_names():
    with pytest.raises(InputError, match="3 folds and 1 name"):
        audit([{"text": "Oslo", "mention": "Oslo", "types": "/city"}])


def test_by_default_the_general_typer_audits(spoiled):
    table = pd.read_csv(spoiled[0])[:200]
    first = audit(table)[:5]
    assert set(first["text"]) == set(table["text"][::40])
    assert (first["doubt"] > 0.5).all()


PLACES = ["Oslo", "Lima", "Cairo", "Madrid", "Tokyo", "Nairobi", "Dublin", "Vienna", "Sydney"]
PLACES += ["Toronto", "Lisbon", "Seoul"]
PEOPLE = ["Ibsen", "Darwin", "Mozart", "Lincoln", "Picasso", "Gandhi", "Tolstoy", "Einstein"]
PEOPLE += ["Chaplin", "Newton"]


def rows(names, label):
    return [{"text": f"We spoke of {n} today.", "mention": n, "types": label} for n in names]


def answers(typer, names):
    return [m.type for m in typer.predict(rows(names, []))]


def test_wrong_labels_are_outvoted_and_a_type_with_no_example_still_works(capsys):
    train = rows(PLACES[:8] + PEOPLE[:3], "city") + rows(PEOPLE[3:] + PLACES[8:10], "person")
    typer = EntityTyper(ontology=["city", "person", "disease"], epochs=2, device="cpu").fit(train)
    assert "seem to be no better than guesses" in capsys.readouterr().err
    # A quarter are wrong, which is what guessing half of them would give.
    assert typer.predictor.curve[-1]["trust"] == pytest.approx(0.5, abs=0.1)
    assert answers(typer, ["Ibsen", "Toronto", "malaria"]) == ["person", "city", "disease"]


def test_labels_stay_in_charge_where_the_names_say_nothing():
    train = rows(PLACES[:8], "T1") + rows(PEOPLE[:8], "T2")
    typer = EntityTyper(epochs=2, progress=False, device="cpu").fit(train)
    assert typer.predictor.curve[-1]["trust"] > 0.95
    assert answers(typer, ["Seoul", "Newton"]) == ["T1", "T2"]


def test_a_low_rank_typer_is_stored_like_any_other(sample, tiny, tmp_path):
    options = {"encoder": tiny["roberta"], "epochs": 1, "device": "cpu"}
    before = EntityTyper(ontology=sample.ontology, encoder=tiny["roberta"]).fit()
    typer = EntityTyper(rank=2, encoder_rate=0.05, **options).fit(sample.dev)
    old, new = (t.fitted.encoder.model.encoder.layer[0].output.dense for t in (before, typer))
    sizes = torch.linalg.svdvals(new.weight.float() - old.weight.float())
    assert sizes[2] < 0.05 * sizes[0]
    typer.save(tmp_path)
    assert EntityTyper.load(tmp_path, device="cpu").score(sample.test) == typer.score(sample.test)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rank": -1}, "rank must be"),
        ({"rank": 2, "model": "dsam"}, "needs an encoder that is trained"),
        ({"doubts": True}, "only from the general typer"),
    ],
)
def test_rank_and_doubts_are_refused_where_they_cannot_work(sample, tiny, options, message):
    with pytest.raises(InputError, match=message):
        EntityTyper(encoder=tiny["roberta"], **options).plan(sample.dev)


def test_many_types_with_no_example_do_not_crowd_out_the_labelled_ones():
    kinds = ["town", "capital", "metropolis", "municipality", "port", "settlement", "village"]
    tree, train = ["city", "place", "person", *kinds], rows(PLACES[:9], "city|place")
    typer = EntityTyper(ontology=tree, decoding="threshold", epochs=1, progress=False, device="cpu")
    [found] = typer.fit(train + rows(PEOPLE[:9], "person")).predict(rows(["Seoul"], []))
    assert found.types == ["city", "place"]
