"""The span model, and fine-tuning in general."""

import math

import numpy as np
import pytest
import torch
from helpers import CPU
from hypothesis import given
from hypothesis import strategies as st
from tiny import KINDS
from transformers import AutoModelForMaskedLM

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.datasets.ontology import leaves
from fgtyping.datasets.sentences import Mention, from_text
from fgtyping.datasets.split import Split
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.encoders.examples import Examples
from fgtyping.encoders.layout import lay_out
from fgtyping.encoders.loading import tunable_encoder
from fgtyping.models.span import SpanModel
from fgtyping.models.span_config import SpanConfig

SENTENCES = {
    "Marie Curie left Warsaw for Paris.": [(28, 33), (0, 11), (17, 23)],
    "Oslo": [(0, 4)],
    "The ferry to Cork is late again, and the crew is tired.": [(13, 17), (4, 17)],
}


def spans_of(sentences):
    split = Split.from_sentences(
        from_text(text, [Mention(*span) for span in spans]) for text, spans in sentences.items()
    )
    return Examples(split).select(np.arange(len(split.mentions)))


def pieces(encoder, text, start, end):
    """The sentence's ids, and which of them overlap the mention."""
    found = encoder.tokenizer(text, return_offsets_mapping=True)
    own = [n for n, (a, b) in enumerate(found["offset_mapping"]) if a < end and b > start]
    return found["input_ids"], own


@pytest.mark.parametrize("kind", KINDS)
def test_pooling_matches_the_encoders_own_pass_in_outputs_and_gradients(tiny, kind):
    encoder, expected = tunable_encoder(str(tiny[kind]), (-1,), CPU).double(), []
    for text, spans in SENTENCES.items():
        for span in spans:
            ids, own = pieces(encoder, text, *span)
            states = encoder.model(torch.tensor([ids])).last_hidden_state[0, own]
            expected.append(torch.cat([states[0], states[-1], states.mean(0)]))
    found = SpanModel(encoder, None)(spans_of(SENTENCES)).states[:, 0]
    torch.testing.assert_close(found, torch.stack(expected))
    weights = encoder.model.encoder.layer[0].attention.self.key.weight
    losses = (vectors.pow(3).sum() for vectors in (found, torch.stack(expected)))
    torch.testing.assert_close(*(torch.autograd.grad(loss, weights) for loss in losses))


@pytest.mark.parametrize("kind", ["roberta", "bert"])
def test_a_slot_gives_the_language_models_own_answer(tiny, kind):
    encoder = tunable_encoder(str(tiny[kind]), (-1,), CPU)
    model = SpanModel(encoder, SpanConfig().slot)
    model.transform.load_state_dict(encoder.language_head)
    language_model, expected = AutoModelForMaskedLM.from_pretrained(tiny[kind]).eval(), []
    opening, such_as = encoder.tokenizer([" Any", " such as"], add_special_tokens=False).input_ids
    mask = encoder.tokenizer.mask_token_id
    for text, spans in SENTENCES.items():
        for span in spans:
            ids, own = pieces(encoder, text, *span)
            row = [*ids, *opening, mask, *such_as, *(ids[n] for n in own), ids[-1]]
            visible = torch.ones(1, 1, len(row), len(row), dtype=torch.bool)
            visible[..., : len(ids), len(ids) :] = False
            expected.append(language_model(torch.tensor([row]), visible).logits[0, row.index(mask)])
    found = language_model.get_output_embeddings()(model(spans_of(SENTENCES)).states[:, 0])
    torch.testing.assert_close(found, torch.stack(expected), atol=1e-4, rtol=1e-4)


def test_a_sentence_takes_one_row_however_many_mentions_it_has(tiny):
    encoder = tunable_encoder(str(tiny["roberta"]), (-1,), CPU)
    lines = lay_out(encoder.vocabulary, spans_of(SENTENCES), SpanConfig().slot)
    assert [len(line.mentions) for line in lines] == [3, 1, 2]


def test_a_training_batch_holds_whole_sentences(sample, typer):
    examples = Examples(sample.train)
    sampler = typer.fitted.network.objective.sampler(sample.train, examples, 9, whole_passages=True)
    batches = [rows for rows, _ in sampler(0, np.random.default_rng(0))]
    assert sorted(np.concatenate(batches)) == list(range(len(examples)))
    assert sum(len(examples.select(rows).passages) for rows in batches) == len(sample.train)


@pytest.fixture(scope="module")
def typers(tiny, sample, in_float32):
    options = {kind: {"encoder": folder} for kind, folder in tiny.items()}
    options["dsam"] = {"encoder": tiny["bert"], "model": "dsam", "fine_tune": True}
    train = sample.train.head(40)
    with in_float32():
        return {k: EntityTyper(epochs=1, device="cpu", **o).fit(train) for k, o in options.items()}


def test_slots_are_used_where_the_encoder_has_a_head(typers, tiny, sample):
    readings = [typers[kind].recipe.model.reading for kind in KINDS]
    assert readings == ["slots", "slots", "pooling"]
    with pytest.raises(InputError, match="language-model head"):
        EntityTyper(encoder=tiny["electra"], reading="slots").fit(sample.dev)


WORDS = ["Oslo", "Turin-based", "\u200b", "é", "<mask>", "(", "n't", "東京", "x1" * 90, "\n"]


@pytest.mark.parametrize("kind", [*KINDS, "dsam"])
@given(data=st.data())
def test_a_mention_scores_the_same_alone_and_beside_others(typers, in_float32, kind, data):
    words = data.draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6))
    text = "A " + " ".join(words * data.draw(st.sampled_from([1, 1, 1, 40])))
    starts = [n for n, letter in enumerate(text) if letter.strip()]
    drawn = st.tuples(st.sampled_from(starts), st.integers(1, 12))
    spans = [
        (s, min(s + n, len(text))) for s, n in data.draw(st.lists(drawn, min_size=2, max_size=3))
    ]
    with in_float32():
        beside = typers[kind].predict(text, spans=spans, top_k=99)[-1]
        [alone] = typers[kind].predict(text, spans=spans[-1:], top_k=99)
    assert alone.scores == pytest.approx(beside.scores, abs=1e-5)
    assert all(math.isfinite(score) for score in alone.scores.values())


def test_more_slots_than_a_row_holds(typers, in_float32):
    with in_float32():
        many = typers["roberta"].predict("Oslo is cold", spans=[(0, 4), (8, 12)] * 400)
    assert many[-2].scores == pytest.approx(many[0].scores, abs=1e-5) != many[1].scores


def test_the_order_of_sentences_changes_nothing(span_typer, sample):
    rows = np.arange(len(sample.test))[::-1]
    forward, backward = (
        {(m.sentence, m.start): m.types for m in span_typer.predict(split)}
        for split in (sample.test, sample.test.take(rows))
    )
    assert np.mean([forward[key] == backward[key] for key in forward]) >= 0.99


@pytest.mark.parametrize("model", ["span", "dsam", "attentive"])
@pytest.mark.parametrize("objective", ["plain", "pan-m"])
def test_fine_tuning_trains_the_layers_but_not_the_embeddings(tiny, sample, model, objective):
    options = {"objective": objective, "encoder": tiny["roberta"], "epochs": 1, "device": "cpu"}
    first, again = (
        EntityTyper(model, fine_tune=True, **options).fit(sample.dev).fitted for _ in range(2)
    )
    before = tunable_encoder(str(tiny["roberta"]), (-1,), CPU).model.state_dict()
    after = first.encoder.model.state_dict()
    assert torch.equal(*(state["embeddings.word_embeddings.weight"] for state in (before, after)))
    assert not torch.equal(*(s["encoder.layer.0.output.LayerNorm.bias"] for s in (before, after)))
    assert first.curve == again.curve


def test_the_default_model_learns_the_sample(span_typer, sample):
    scores = span_typer.evaluate(sample.test)
    assert scores["macro_f1"] > 0.8 and scores["strict"] > 0.6


def test_several_paths_in_training_give_several_paths():
    kinds = {"novel": ["/work/book"], "film": ["/work/film"], "franchise": ["/brand", "/work/film"]}
    rows = [
        {"text": f"The {kind} Dune sold {n} copies.", "mention": "Dune", "types": types}
        for n in range(13)
        for kind, types in kinds.items()
    ]
    typer = EntityTyper(encoder=SMALL_ENCODER, device="cpu", epochs=6).fit(rows[:-3])
    assert [leaves(mention.types) for mention in typer.predict(rows[-3:])] == list(kinds.values())


def test_fifty_examples_over_ten_thousand_types_can_be_overfitted(sample):
    names = [f"kind {number}" for number in range(10_000)]
    firsts = [(sentence.text, sentence.mentions[0]) for sentence in sample.train.head(50)]
    rows = [
        {"text": text, "start": m.start, "end": m.end, "types": names[7 * n : 7 * n + 1 + n % 3]}
        for n, (text, m) in enumerate(firsts)
    ]
    typer = EntityTyper(encoder=SMALL_ENCODER, ontology=names, device="cpu").fit(rows)
    assert len(typer.fitted.ontology) == 10_000
    assert typer.evaluate(rows)["macro_f1"] > 0.95
