import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.base.folders import cache_folder
from fgtyping.base.hardware import fast_dtype
from fgtyping.datasets.ontology import leaves, with_ancestors
from fgtyping.datasets.sentences import Mention, from_text, from_tokens
from fgtyping.datasets.split import Split
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.metrics import score, score_marks
from fgtyping.training.job import Job

TEXT = "Marie Curie left Warsaw for Paris."
SPANS = [(28, 33), (0, 11), (17, 23)]
TOLERANCE = 1e-5 if fast_dtype(torch.device("cpu")) == torch.float32 else 0.05


def small(**options):
    return EntityTyper(
        **{"model": "dsam", "encoder": SMALL_ENCODER, "device": "cpu", "epochs": 2} | options
    )


def test_importing_the_package_or_its_data_loads_no_torch():
    code = "import sys, fgtyping; fgtyping.load_dataset('sample'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_it_learns_the_sample(typer, sample):
    scores = typer.evaluate(sample.test)
    assert scores["mentions"] == 202
    assert scores["macro_f1"] > 0.7 and scores["strict"] > 0.5


def test_the_best_epoch_is_kept(sample, tiny):
    typer = EntityTyper(
        "dsam",
        encoder=tiny["bert"],
        fine_tune=True,
        epochs=6,
        learning_rate=0.05,
        decoding="threshold",
    )
    fitted = typer.fit(sample.train.head(60), dev=sample.dev).fitted
    scored = fitted.evaluation(sample.dev)
    predicted = scored.predicted("threshold", fitted.thresholds["threshold"])
    assert score_marks(scored.gold, predicted)["macro_f1"] == max(
        p["macro_f1"] for p in fitted.curve
    )


def test_a_frozen_encoders_epochs_are_averaged_by_their_merit(sample, monkeypatch):
    scores, scored = iter([0.70, 0.50, 0.69]), []

    def dev_point(job, probabilities):
        scored.append(networks[-1].objective.head.weight.detach().clone())
        return {"macro_f1": next(scores), "mentions": 500}

    networks, untrained = [], Job.untrained
    monkeypatch.setattr(
        Job, "untrained", lambda *given: networks.append(untrained(*given)) or networks[-1]
    )
    monkeypatch.setattr(
        Job, "dev_point", lambda *given: dev_point(*given) if len(scored) < 3 else {}
    )
    kept = small(epochs=3).fit(sample.train.head(60), dev=sample.dev).fitted.network.objective.head
    torch.testing.assert_close(kept.weight, (scored[0] + scored[2] / math.e) / (1 + 1 / math.e))


def test_predictions_keep_order_and_offsets(typer):
    mentions = typer.predict(TEXT, spans=SPANS, top_k=2)
    assert [(m.start, m.end) for m in mentions] == SPANS
    assert [m.text for m in mentions] == ["Paris", "Marie Curie", "Warsaw"]
    assert [m.types[0] for m in mentions] == ["/location", "/person", "/location"]
    for mention in mentions:
        assert set(mention.types) == with_ancestors(mention.types) <= mention.scores.keys()
    assert typer.predict("", spans=[]) == []


def test_predict_agrees_with_evaluate(typer, sample):
    dev = sample.dev.head(25)
    predicted = [
        mention.types
        for sentence in dev
        for mention in typer.predict(sentence.text, spans=[m[:2] for m in sentence.mentions])
    ]
    expected = typer.evaluate(dev)["macro_f1"]
    assert score(dev.type_sets(), predicted)["macro_f1"] == pytest.approx(expected, abs=0.03)


def test_a_mention_scores_the_same_alone(typer):
    together = typer.predict(TEXT, spans=SPANS, top_k=26)
    for span, mention in zip(SPANS, together, strict=True):
        [alone] = typer.predict(TEXT, spans=[span], top_k=26)
        assert alone.scores == pytest.approx(mention.scores, abs=TOLERANCE)


def test_a_late_mention_is_typed_from_the_words_around_it(typer):
    filler, ending = "The minutes were read and approved. " * 150, "The ferry sailed to Helsinki."
    near, far = (
        typer.predict(text, spans=[(len(text) - 9, len(text) - 1)], top_k=26)[0]
        for text in (filler + ending, "Something else entirely. " * 9 + filler + ending)
    )
    assert near.text == "Helsinki" and near.types[0] == "/location"
    assert near.scores == pytest.approx(far.scores, abs=TOLERANCE)


def test_prediction_writes_nothing_to_disk(typer):
    def sizes():
        return {path: path.stat().st_mtime_ns for path in cache_folder().rglob("*")}

    before = sizes()
    typer.explain("A private note about Lyon.", span=(21, 25))
    assert sizes() == before


def test_an_explanation_shows_text_as_typed(typer):
    text = "=SUM(A1) <b>Acme</b> & <script>alert(1)</script> sold {{ 7*7 }} units at $5_$."
    explanation = typer.explain(text, span=(12, 16))
    assert "".join(explanation.words) == text.replace(" ", "")
    assert explanation.words[slice(*explanation.span)] == ["Acme"]
    for step in explanation.attention:
        assert sum(weight or 0 for weight in step) == pytest.approx(1, abs=0.02)
    assert "<script" not in explanation._repr_html_() and "49" not in explanation.words


def test_the_same_seed_gives_the_same_model(sample):
    first, again, other = (
        small(seed=seed).fit(sample.train.head(60)).fitted.curve for seed in (1, 1, 2)
    )
    assert first == again != other


def test_decoding_follows_the_kind_of_labels():
    two_paths = [from_text(f"Dune {n}", [Mention(0, 4, ["/book", "/film"])]) for n in range(10)]
    clean = Split.from_sentences([*two_paths, from_text("Emma", [Mention(0, 4, ["/book"])])])
    for train, paths in [(clean, 2), (replace(clean, distant=True), 1)]:
        [mention] = small().fit(train).predict("Dune 77", spans=[(0, 4)])
        assert len(leaves(mention.types)) == paths


@pytest.mark.parametrize("model", ["dsam", "attentive", "mention-only"])
@pytest.mark.parametrize("objective", ["plain", "pan-a"])
def test_degenerate_data_stays_finite(model, objective):
    token_lists = [["Nairobi"], ["\u200b"], ["New", "\ufffd", "York"], ["", "Oslo"]]
    split = Split.from_sentences(
        from_tokens(tokens, [Mention(0, len(tokens), ["place", "city"][: len(tokens)])])
        for tokens in token_lists
    )
    fitted = small(model=model, objective=objective).fit(split)
    assert all(math.isfinite(point["loss"]) for point in fitted.fitted.curve)
    assert np.isfinite(fitted.evaluation(split).probabilities()).all()
    assert fitted.explain("Nairobi", span=(0, 7)).types[0] in ("place", "city")


def test_a_gold_type_that_the_model_lacks_is_a_miss(typer):
    [mention] = typer.predict(TEXT, spans=[(28, 33)])
    split = Split.from_sentences([from_text(TEXT, [Mention(28, 33, [*mention.types, "/new"])])])
    scores = typer.evaluate(split)
    assert (scores["strict"], scores["macro_precision"]) == (0, 1)
    assert scores["macro_recall"] == len(mention.types) / (len(mention.types) + 1)


@pytest.mark.parametrize("spans", [[(-1, 4)], [(5, 6)], [(30, 99)], (0, 4), [(0.0, 4.0)]])
def test_bad_spans_are_refused(typer, spans):
    with pytest.raises(InputError, match="end excluded"):
        typer.predict(TEXT, spans=spans)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "dasm"}, "Did you mean 'dsam'"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"epochs": 0}, "at least 1"),
        ({"objective": "pan"}, "pan-a, pan-m"),
        ({"device": "gpu"}, "not usable"),
    ],
)
def test_bad_options_are_refused_at_once(options, message):
    with pytest.raises(InputError, match=message):
        EntityTyper(**options)


def test_misuse_says_the_next_step(sample):
    with pytest.raises(InputError, match="Call fit first"):
        small().evaluate(sample.test)
    with pytest.raises(InputError, match="Give a path, a list of dictionaries"):
        small().fit(7)
    with pytest.raises(InputError, match="Pass its dev part"):
        small().fit(sample.train, dev=sample)
