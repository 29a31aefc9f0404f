"""What `predict` and `explain` take and return."""

import numpy as np
import pandas as pd
import pytest
from helpers import CASES

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.base.folders import PACKAGE
from fgtyping.datasets.ontology import with_ancestors
from fgtyping.datasets.reading import read_split
from fgtyping.encoders import SMALL_ENCODER

RAW = "\"We don't fly to Lyon (France),\" said Curie's aide."
TOKENS = "`` We do n't fly to Lyon -LRB- France -RRB- , '' said Curie 's aide .".split(" ")  # noqa: SIM905


def test_raw_text_and_tokens_score_the_same(span_typer):
    raw = span_typer.predict(RAW, spans=[(17, 21), (38, 43)])
    tokenised = span_typer.predict(TOKENS, spans=[(6, 7), (13, 14)])
    joined = span_typer.predict(" ".join(TOKENS), spans=[m.characters for m in tokenised])
    assert [(m.text, m.start, m.end) for m in tokenised] == [("Lyon", 6, 7), ("Curie", 13, 14)]
    assert [m.scores for m in raw] == [m.scores for m in tokenised] == [m.scores for m in joined]


def test_decomposed_accents_score_the_same(span_typer):
    composed, decomposed = (
        span_typer.predict(f"{name} froze.", spans=[(0, len(name))])[0].scores
        for name in ("Z\u00fcrich", "Zu\u0308rich")
    )
    assert composed == decomposed


def test_a_frame_keeps_its_order_index_and_columns(span_typer):
    texts = [
        "Marie Curie left Warsaw.",
        "The ferry sailed to Helsinki.",
        "Marie Curie left Warsaw.",
    ]
    table = pd.DataFrame(
        {"Text": texts, "start": [17, None, 0], "end": [23, None, 11], "id": [5, 6, 7]},
        index=["c", "a", "c"],
    ).assign(mention=[None, "Helsinki", "Marie Curie"])
    before = table.copy()
    typed = span_typer.predict(table).to_frame()
    assert typed.index.tolist() == ["c", "a", "c"] and typed["id"].tolist() == [5, 6, 7]
    assert typed["mention"].tolist() == ["Warsaw", "Helsinki", "Marie Curie"]
    assert [types[0] for types in typed["types"]] == ["/location", "/location", "/person"]
    assert table.equals(before)
    assert span_typer.evaluate(typed)["strict"] == 1
    assert span_typer.predict(table.head(0)).to_frame().shape == (0, 8)


def test_each_prediction_keeps_its_own_index_when_the_list_is_reordered(span_typer):
    index = pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["file", "line"])
    for labels in (index, pd.Index([5, 3], name="id")):
        table = pd.DataFrame({"text": "Curie left Warsaw.", "mention": ["Curie", "Warsaw"]}, labels)
        predictions = span_typer.predict(table)
        predictions.reverse()
        pd.testing.assert_series_equal(predictions.to_frame()["mention"], table["mention"][::-1])
        del predictions[0]
        assert predictions.to_frame().index.tolist() == [labels[0]]


def test_every_way_to_score_takes_every_kind_of_data(span_typer, sample):
    path = PACKAGE / "sample" / "test.jsonl"
    for data in (path, str(path), "sample", sample, span_typer.predict(path).to_frame()):
        assert len(span_typer.evaluation(data).gold) == span_typer.evaluate(data)["mentions"] == 202


def test_chunks_do_not_disturb_the_order(span_typer, sample, monkeypatch):
    monkeypatch.setattr("fgtyping.inference.annotation.CHUNK_MENTIONS", 7)
    assert [m.text for m in span_typer.predict(sample.dev)] == sample.dev.names()


def test_min_score_backs_off_to_the_parent_and_then_to_nothing(span_typer, sample):
    everything = span_typer.predict(sample.dev, top_k=99)
    for least in (0.6, 0.9, 1):
        for full, found in zip(
            everything, span_typer.predict(sample.dev, min_score=least), strict=True
        ):
            sure = [
                t for t in full.types if all(full.scores[a] >= least for a in with_ancestors([t]))
            ]
            assert found.types == sure
    assert all(mention.types for mention in everything)
    assert any(
        0 < len(m.types) < len(e.types)
        for m, e in zip(span_typer.predict(sample.dev, min_score=0.6), everything, strict=True)
    )


def test_scores_cover_the_predicted_types_and_the_top_k(span_typer):
    none, three = (span_typer.predict("Oslo", spans=[(0, 4)], top_k=k)[0] for k in (0, 3))
    assert set(none.scores) == set(none.types) and len(three.scores) == max(3, len(three.types))
    assert list(three.scores.values()) == sorted(three.scores.values(), reverse=True)


def test_examples_of_no_type_teach_the_typer_to_give_none():
    rows = [
        {"text": f"{name} came {n}", "mention": name, "types": types}
        for n in range(30)
        for name, types in (("Ibsen", ["person"]), ("rain", []))
    ]
    typer = EntityTyper(encoder=SMALL_ENCODER, device="cpu", epochs=2).fit(rows)
    assert [mention.types for mention in typer.predict(rows[:2])] == [["person"], []]
    assert typer.evaluate(rows)["strict"] == 1


def test_a_late_mention_is_typed_from_the_words_around_it(span_typer):
    [late] = span_typer.predict(CASES / "late-mention.jsonl")
    explanation = span_typer.explain(late.sentence, span=late.characters)
    assert len(late.sentence[: late.start].split()) >= 900
    assert " ".join(explanation.words[slice(*explanation.span)]) == late.text
    assert late.sentence.endswith(explanation.words[-1]) and len(explanation.words) == 128


def test_the_span_model_explains_by_leaving_words_out(span_typer):
    explanation = span_typer.explain("The novelist Quill wrote a book", span=(13, 18))
    [weights] = explanation.attention
    assert sum(weights) == pytest.approx(1, abs=0.01) and weights[2] == 0
    assert explanation.words[np.argmax(weights)] in ("novelist", "wrote", "book")
    assert span_typer.explain(["Oslo"], span=(0, 1)).attention == [[0]]


def test_markup_stays_text_in_html_and_csv(span_typer, tmp_path):
    predictions = span_typer.predict(CASES / "markup.jsonl")
    html = predictions._repr_html_()
    assert "<script" not in html and "&lt;b&gt;<mark>Acme</mark>" in html and "{{ 7*7 }}" in html
    predictions.to_csv(tmp_path / "typed.csv")
    assert (tmp_path / "typed.csv").read_text().splitlines()[1].startswith("\"'=SUM")
    [sentence] = read_split(tmp_path / "typed.csv")[0]
    assert sentence.text == predictions[0].sentence
    assert sentence.mentions[0][:3] == (12, 16, sorted(predictions[0].types))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": "notes.jsonl"}, "pass a pathlib.Path"),
        ({"data": ["Oslo"], "spans": [(0, 4)]}, "in tokens"),
        ({"data": None, "spans": [(0, 4)]}, "a string or a list of tokens"),
        ({"data": [7]}, "record 1: expected a JSON object"),
        ({"data": "Oslo \ud83d", "spans": [(0, 4)]}, "surrogate"),
        ({"data": "Oslo", "spans": [(0, 4)], "min_score": 50}, "from 0 to 1"),
        ({"data": "Oslo", "spans": [(0, 4)], "top_k": -1}, "0 or more"),
        ({"data": pd.DataFrame({"text": ["a a"], "mention": ["a"]}, [9])}, "row 9: .*ambiguous"),
    ],
)
def test_bad_input_says_the_next_step(span_typer, arguments, message):
    with pytest.raises(InputError, match=message):
        span_typer.predict(**arguments)
