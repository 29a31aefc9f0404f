"""The batched DSAM against a plain loop over the paper's equations."""

import pytest
import torch
from helpers import ALONE, SHAPES, assert_same_loss_and_gradients, projected_sentences, toy_problem

from fgtyping.base.errors import InputError
from fgtyping.dsam import DSAMConfig
from fgtyping.experiments.notebooks import defined_in


def context_score(model, r, i, m, h):
    kind, attention = model.config.attention, model.context_attention
    if kind == "mention-aware":  # Eq. 5
        i = min(i, model.positions - 1)
        w_c = torch.cat([attention.from_word.weight[i], attention.from_mention.weight[i]])
        return attention.from_hidden.weight[i] @ h + w_c @ torch.cat([r, m])
    if kind == "dot":
        w = torch.cat([attention.from_hidden.weight, attention.from_mention.weight], dim=1)
        return r @ (w @ torch.cat([h, m]))
    if kind == "self":
        return attention.score.v.weight[0] @ torch.tanh(attention.score.w.weight @ r)
    return r.new_zeros(())


def one_mention(network, r, first, last, y, softmax):
    model = network.model
    v, w_m = model.mention_attention.score.v.weight[0], model.mention_attention.score.w.weight
    e = torch.stack([v @ torch.tanh(w_m @ r[i]) for i in range(first, last)])  # Eq. 3
    m = sum(a * r[i] for a, i in zip(e.softmax(0), range(first, last), strict=True))  # Eq. 1, 2

    segments = model.config.segments(len(r))
    mean = torch.stack([r[i] for start, end in segments for i in range(start, end)]).mean(0)
    c, h = model.first_cell(mean), model.first_hidden(mean)  # Eq. 8, 9
    z_h, z_c = model.step_gates.weight.split([len(h), len(m)], dim=1)
    z = torch.cat([z_h, model.mention_gates.weight, z_c], dim=1)

    loss, predictions, maps = 0, [], []
    for start, end in segments:
        words = [i for i in range(start, end) if not first <= i < last]
        scores = [context_score(model, r[i], i - start, m, h) for i in words]
        a = dict(zip(words, torch.stack(scores).softmax(0), strict=True)) if words else {}
        x = torch.cat([m, sum((a[i] * r[i] for i in words), torch.zeros_like(m))])  # Eq. 4, 6
        i_t, f_t, o_t, g_t = (z @ torch.cat([h, x]) + model.mention_gates.bias).chunk(4)  # Eq. 7
        c = f_t.sigmoid() * c + i_t.sigmoid() * g_t.tanh()
        h = o_t.sigmoid() * c.tanh()
        logits = network.objective.head(h)
        p = logits.softmax(0) if softmax else logits.sigmoid()
        loss -= (y * p.log()).sum() + (0 if softmax else ((1 - y) * (1 - p).log()).sum())
        predictions.append(p)
        maps.append(a)
    overlap = sum(
        maps[t - 1].get(i, 0) * a for t in range(1, len(maps)) for i, a in maps[t].items()
    )
    loss += model.config.diversity * overlap / len(maps)  # Eq. 11, 13
    return loss, torch.stack(predictions).mean(0), maps


STUDIES = defined_in("ablation", "STUDIES")
VARIANTS = {
    name: change
    for study in ("lengths", "attention", "constraints")
    for name, change in STUDIES[study].items()
} | {"λ = 4": {"diversity": 4}}
VARIANTS |= {"softmax": {"objective": "softmax"}, "three encoder layers": {"layers": 3}}


@pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)
def test_outputs_and_gradients_match_the_equations(options):
    network, batch, targets = toy_problem(**options)
    softmax = options.get("objective") == "softmax"
    inputs = zip(projected_sentences(network, batch), SHAPES, targets, strict=True)
    expected = [
        one_mention(network, r, first, last, y, softmax) for r, (_, first, last), y in inputs
    ]
    losses, predictions, maps = zip(*expected, strict=True)

    reading = network.read(batch)
    torch.testing.assert_close(network.objective.probabilities(reading), torch.stack(predictions))
    wanted = torch.zeros_like(reading.attention)
    for mention, steps in enumerate(maps):
        for step, weights in enumerate(steps):
            for word, weight in weights.items():
                wanted[mention, step, word] = weight
    torch.testing.assert_close(reading.attention, wanted)
    loss = network.objective(reading, targets, ALONE)
    assert_same_loss_and_gradients(network, loss, torch.stack(losses).mean())


@pytest.mark.parametrize(
    ("attention", "aware"),
    [("mention-aware", True), ("dot", True), ("self", False), ("none", False)],
)
def test_which_maps_follow_the_mention_and_the_state(attention, aware):
    module = toy_problem(attention=attention)[0].model.context_attention
    words, m, h = (torch.randn(size, dtype=torch.float64) for size in [(1, 9, 5), (1, 5), (1, 4)])

    def weights(m, h):
        return module(module.prepare(words, m), h, torch.arange(9)[None]).softmax(1)

    assert torch.allclose(weights(m, h), weights(-m, h)) != aware
    assert torch.allclose(weights(m, h), weights(m, -h)) != aware


@pytest.mark.parametrize("model", ["dsam", "attentive", "mention-only"])
@pytest.mark.parametrize("objective", ["plain", "softmax", "pan-m"])
def test_bfloat16_stays_close_to_float32(model, objective):
    network, batch, targets = toy_problem(model=model, objective=objective)
    network, targets, bags = network.float(), targets.float(), ALONE
    exact = network.objective(network.read(batch), targets, bags)
    with torch.autocast("cpu", torch.bfloat16):
        loss = network.objective(network.read(batch), targets, bags)
        loss.backward()
    assert loss.item() == pytest.approx(exact.item(), rel=0.03)
    assert all(weights.grad.isfinite().all() for weights in network.parameters())


@pytest.mark.parametrize(
    "options",
    [{"lengths": (0,)}, {"stride": 2}, {"max_overlap": 0}, {"diversity": -1}, {"attention": int}],
)
def test_bad_settings_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        DSAMConfig(**options)
