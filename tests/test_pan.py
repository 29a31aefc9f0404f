"""PAN and the attentive model against plain loops over their equations."""

import math

import numpy as np
import pytest
import torch
from helpers import (
    ALONE,
    SHAPES,
    TREE,
    assert_same_loss_and_gradients,
    projected_sentences,
    toy_problem,
)

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.datasets.noise import distant_labels, noisy_share
from fgtyping.datasets.ontology import lineage
from fgtyping.datasets.sentences import Mention, from_text
from fgtyping.datasets.split import Split
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.encoders.examples import Examples
from fgtyping.mention_model import single_step
from fgtyping.models.objectives import Shares
from fgtyping.models.recipe import OBJECTIVES
from fgtyping.pan import entities

BAGS = [[0, 1, 2], [3], [4, 5, 6]]


def bag_loss(objective, kind, sentences, labels, drawn):
    loss = 0
    for t, name in enumerate(TREE.types):
        path = [objective.type_vectors[TREE.index[step]] for step in lineage(name)]
        p_t = {"an": path[-1], "pan-a": sum(path), "pan-m": math.prod(path)}[kind]
        alpha = torch.stack([s @ torch.diag(objective.diagonal) @ p_t for s in sentences]).softmax(
            0
        )
        s_t = sum(a * s for a, s in zip(alpha, sentences, strict=True)) if labels[t] else drawn
        p = torch.sigmoid(objective.head.weight[t] @ s_t + objective.head.bias[t])
        loss -= torch.log(p if labels[t] else 1 - p)
    return loss


@pytest.mark.parametrize("model", ["dsam", "attentive"])
@pytest.mark.parametrize("kind", ["an", "pan-a", "pan-m"])
def test_pan_matches_the_equations(model, kind):
    network, batch, targets = toy_problem(model=model, objective=kind)
    reading = network.read(batch)
    s = [states[real].mean(0) for states, real in zip(reading.states, reading.steps, strict=True)]
    losses = [
        bag_loss(network.objective, kind, [s[i] for i in bag], targets[bag].any(0), s[bag[0]])
        for bag in BAGS
    ]
    shares = Shares.of(torch.tensor([0, 0, 0, 3, 4, 4, 4]), torch.float64)
    loss = network.objective(network.read(batch), targets, shares)
    assert_same_loss_and_gradients(network, loss, sum(losses) / 3 + reading.penalty.mean())
    alone = network.objective.head(torch.stack(s)).sigmoid()
    torch.testing.assert_close(network.objective.probabilities(reading), alone)


def test_bags_of_one_are_plain_training():
    network, batch, targets = toy_problem(model="attentive", objective="pan-a")
    plain = toy_problem(model="attentive")[0].objective
    plain.head = network.objective.head
    inputs = network.read(batch), targets, ALONE
    torch.testing.assert_close(network.objective(*inputs), plain(*inputs))


def test_the_attentive_model_matches_the_equations():
    network, batch, targets = toy_problem(model="attentive")
    model, states = network.model, []
    for r, (words, first, last) in zip(projected_sentences(network, batch), SHAPES, strict=True):
        outputs = []
        for lstm, places in [
            (model.left, range(first - 10, first)),
            (model.right, range(last, last + 10)),
        ]:
            side = torch.stack([r[i] if 0 <= i < words else torch.zeros_like(r[0]) for i in places])
            outputs += [h for i, h in zip(places, lstm(side)[0], strict=True) if 0 <= i < words]
        e = [
            torch.exp(model.score.v.weight[0] @ torch.tanh(model.score.w.weight @ h))
            for h in outputs
        ]
        context = sum((e_i / sum(e) * h for e_i, h in zip(e, outputs, strict=True)), r.new_zeros(8))
        states.append(torch.cat([r[first:last].mean(0), context]))
    p = network.objective.head(torch.stack(states)).sigmoid()
    expected = -(targets * p.log() + (1 - targets) * (1 - p).log()).sum(1).mean()
    loss = network.objective(network.read(batch), targets, ALONE)
    assert_same_loss_and_gradients(network, loss, expected)


@pytest.mark.parametrize("kind", ["an", "pan-a", "pan-m"])
def test_attention_over_a_bag_starts_out_even(kind):
    torch.manual_seed(0)
    objective = OBJECTIVES[kind](328, TREE, torch.full((len(TREE),), 0.3))
    blank = torch.ones(20, 1, dtype=torch.bool)
    alpha = objective.relevance(single_step(torch.randn(20, 328), blank, blank)).softmax(0)
    assert alpha.max() < 3 / 20


def test_the_sentence_that_stands_for_a_bag_is_a_random_one():
    split = Split.from_sentences(from_text("Oslo", [Mention(0, 4, ["/city"])]) for _ in range(4))
    order = OBJECTIVES["an"](2, TREE, torch.ones(len(TREE))).order(split, Examples(split), 8)
    shuffle = np.random.default_rng(0)
    assert np.bincount([order.batches(n, shuffle)[0][0][0] for n in range(200)]).min() > 30


def test_an_entity_id_outranks_the_string():
    mentions = [("Big Blue", "ibm"), ("IBM", "ibm"), ("IBM", None), ("IBM", None)]
    split = Split.from_sentences(
        from_text(name, [Mention(0, len(name), ["/company"], entity)]) for name, entity in mentions
    )
    assert entities(split).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("model", ["dsam", "attentive"])
def test_a_prediction_never_depends_on_other_test_sentences(sample, model, monkeypatch):
    monkeypatch.setenv("FGTYPING_PRECISION", "float32")
    typer = EntityTyper(model, objective="pan-a", encoder=SMALL_ENCODER, epochs=2, device="cpu")
    typer.fit(distant_labels(sample.train.head(80), 2), dev=sample.dev)
    test = distant_labels(sample.test.head(30), 4)  # every mention shares its entity with others

    def probabilities(split):
        with typer.fitted.feed(split, cached=True) as feed:
            return typer.fitted.network.probabilities(feed)

    alone = np.concatenate([probabilities(test.take([row])) for row in range(len(test))])
    np.testing.assert_allclose(probabilities(test), alone, atol=1e-5)


def test_simulated_noise_only_adds_types_that_the_entity_has(sample):
    clean, shares = sample.train, []
    for level in (1, 2, 3):
        noisy = distant_labels(clean, level)
        entity, truth = entities(noisy), clean.type_sets()
        for number, types in zip(entity, noisy.type_sets(), strict=True):
            assert set(types) == {t for row in np.flatnonzero(entity == number) for t in truth[row]}
        assert noisy.names() == clean.names() and noisy.distant
        shares.append(noisy_share(clean, noisy))
    assert 0 < shares[0] < shares[1] < shares[2]


@pytest.mark.parametrize("header", ["", "4 2\n"], ids=["GloVe", "word2vec"])
def test_the_attentive_model_reads_context_from_static_vectors(tmp_path, header):
    path = tmp_path / "vectors.txt"
    path.write_text(f"{header}jordan 1 1 \nscored 1 -1 \nborders -1 1 \n. . . 0.5 0.5 \n")
    uses = [("Jordan scored", "/person"), ("Jordan borders", "/location")] * 40
    split = Split.from_sentences(from_text(text, [Mention(0, 6, [name])]) for text, name in uses)
    typer = EntityTyper("attentive", encoder=path, epochs=10).fit(split)
    assert typer.predict("JORDAN borders Iraq", spans=[(0, 6)])[0].types == ["/location"]
    assert typer.predict("Then Jordan scored", spans=[(5, 11)])[0].types == ["/person"]


@pytest.mark.parametrize("line", ["b 1", "b 1 x", "b nan 1"])
def test_a_broken_vector_file_is_named(tmp_path, sample, line):
    path = tmp_path / "vectors.txt"
    path.write_text(f"a 1 2\n{line}\n")
    with pytest.raises(InputError, match="line 2: expected a word and 2 numbers"):
        EntityTyper("attentive", encoder=path).fit(sample.dev)
