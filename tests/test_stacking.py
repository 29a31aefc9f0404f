"""Runs that share their steps come to what each would alone."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from fake_graphs import fake_cuda
from helpers import CPU
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from fgtyping import EntityTyper, run_study
from fgtyping.attention import ContextAttention
from fgtyping.datasets.noise import distant_labels
from fgtyping.datasets.sentences import Mention, from_tokens
from fgtyping.datasets.split import Split
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.encoders.examples import Examples
from fgtyping.encoders.order import Order
from fgtyping.encoders.transformer import TransformerEncoder
from fgtyping.mention_model import MentionModel, WordModelConfig, single_step, weighted_sum
from fgtyping.training.capture import Captured
from fgtyping.training.job import prepare
from fgtyping.training.options import checked
from fgtyping.training.together import train_together

SMALL = {"encoder": SMALL_ENCODER, "epochs": 3, "batch_size": 16, "word_size": 16}


class Gated(ContextAttention):
    def __init__(self, word_size, state_size, positions):
        super().__init__(word_size, state_size, positions)
        self.query = nn.Sequential(nn.Dropout(0.2), nn.Linear(state_size, word_size), nn.Tanh())

    def forward(self, prepared, hidden, position):
        return (prepared[0] * self.query(hidden)[:, None]).sum(2)


VARIANTS = {
    "dsam": {},
    "dot": {"attention": "dot", "objective": "softmax"},
    "self": {"attention": "self", "objective": "pan-a"},
    "own": {"attention": Gated, "objective": "partial"},
    "attentive": {"model": "attentive", "objective": "pan-m"},
    "mention": {"model": "mention-only", "objective": "an", "batch_size": 3},
}


@pytest.fixture(autouse=True)
def exact(monkeypatch):
    monkeypatch.setenv("FGTYPING_PRECISION", "float32")
    # Rounding may tip one of dev's mentions, which should not reweigh the epochs here.
    monkeypatch.setattr("fgtyping.scoring.evaluation.LUCK", 0.3)


@pytest.fixture(scope="module")
def data(sample):
    return distant_labels(sample.train.head(50), 3), sample.dev, sample.test.head(20)


def jobs(data, options, seeds=(0, 1, 2)):
    return [prepare(checked(**SMALL | options, seed=seed), *data[:2], CPU) for seed in seeds]


def assert_same(found, expected):
    for (fitted, on_test), (alone, wanted) in zip(found, expected, strict=True):
        losses = [[point["loss"] for point in one.curve] for one in (fitted, alone)]
        assert losses[0] == pytest.approx(losses[1], rel=1e-4)
        np.testing.assert_allclose(on_test, wanted, atol=1e-3)
        assert fitted.thresholds == pytest.approx(alone.thresholds, abs=0.01)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_stacked_run_equals_the_same_run_alone(data, name, monkeypatch):
    monkeypatch.setattr("fgtyping.encoders.order.SHARD_MENTIONS", 60)
    stacked = list(train_together([jobs(data, VARIANTS[name])], data[2]))
    typers = [EntityTyper(**{"model": "dsam"} | SMALL | VARIANTS[name], seed=n) for n in (0, 2)]
    alone = [typer.fit(data[0], dev=data[1]).fitted for typer in typers]
    assert_same(stacked[::2], [(one, one.probabilities(data[2], cached=True)) for one in alone])
    assert np.abs(stacked[0][1] - stacked[1][1]).max() > 0.01
    np.testing.assert_allclose(
        stacked[1][0].probabilities(data[2], cached=True), stacked[1][1], atol=1e-5
    )


@pytest.mark.parametrize("name", ["dsam", "attentive"])
def test_a_captured_step_trains_the_same_and_never_waits_for_the_device(data, name, monkeypatch):
    expected = list(train_together([jobs(data, VARIANTS[name])], data[2]))
    graphs = fake_cuda(monkeypatch)
    monkeypatch.setattr(
        "fgtyping.training.stack.Captured", lambda step, _: Captured(step, torch.device("cuda"))
    )
    assert_same(train_together([jobs(data, VARIANTS[name])], data[2]), expected)
    assert sum(graph.replays for graph in graphs) > 2 * len(graphs) > 0


class Branching(MentionModel):
    def __init__(self, size):
        super().__init__()
        self.size = size

    def forward(self, words, batch):
        weights = batch.in_context / batch.in_context.sum(1).max().item()
        return single_step(weighted_sum(weights, words), weights, batch.in_context)


@dataclass(frozen=True, kw_only=True)
class BranchingConfig(WordModelConfig):
    def build(self):
        return Branching(self.word_size)


def test_a_model_that_cannot_stack_is_trained_alone(sample, tmp_path, capsys):
    small, options = sample.limited(40, 15), {"encoder": SMALL_ENCODER, "epochs": 2}
    study = run_study(
        small, {"own": BranchingConfig()}, seeds=2, workers=1, output=tmp_path, **options
    )
    assert "one at a time" in capsys.readouterr().err
    alone = EntityTyper(BranchingConfig(), seed=1, **options).fit(small.train, dev=small.dev)
    assert study.runs["own"][1]["curve"][1]["loss"] == round(alone.fitted.curve[1]["loss"], 5)


@pytest.mark.parametrize(("room", "times"), [(True, 1), (False, 3)], ids=["kept", "too large"])
def test_with_a_full_cache_a_sentence_is_encoded_once_for_all_runs(
    sample, tmp_path, monkeypatch, room, times
):
    monkeypatch.setenv("FGTYPING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FGTYPING_CACHE_GB", "0")
    monkeypatch.setattr("fgtyping.training.together.has_room", lambda device: room)
    small, forward, texts = sample.limited(30, 5), TransformerEncoder.forward, []
    monkeypatch.setattr(
        TransformerEncoder,
        "forward",
        lambda self, some: texts.extend(p.text for p in some) or forward(self, some),
    )
    variants = {"a": {}, "b": {"attention": "none"}, "c": {"model": "mention-only"}}
    run_study(small, variants, seeds=3, workers=1, output=tmp_path / "study", **SMALL)
    # The statistics that standardise the vectors take one more, and some were offered to the cache.
    assert {texts.count(sentence.text) for sentence in small.train} <= {times + 1, times + 2}


@given(
    st.lists(st.tuples(st.integers(1, 70), st.integers(1, 60)), min_size=1, max_size=10),
    st.integers(1, 80),
    st.sampled_from([1, 20]),
)
def test_every_seed_deals_whole_bags_into_the_same_shapes(units, size, largest):
    unit = np.repeat(np.arange(len(units)), [count for count, _ in units])
    sentences = (
        from_tokens(["w"] * (units[u][1] + n % 3), [Mention(0, 1)]) for n, u in enumerate(unit)
    )
    examples = Examples(Split.from_sentences(sentences))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fgtyping.encoders.order.SHARD_MENTIONS", 150)
        order = Order(examples, unit, size, largest)
    shapes = [
        order.bands[s][b].shape for s in range(len(order.shards)) for b, _ in order.turns(1, s)
    ]
    for seed in range(2):
        batches = order.batches(1, np.random.default_rng(seed))
        assert sorted(np.concatenate([rows for rows, _ in batches])) == list(range(len(unit)))
        assert sum(bags[-1] + 1 for _, bags in batches) == sum(-(-n // largest) for n, _ in units)
        for (rows, bags), shape in zip(batches, shapes, strict=True):
            assert (
                bags[0] == 0 and set(np.diff(bags)) <= {0, 1} and np.bincount(bags).max() <= largest
            )
            assert len(set(zip(bags, unit[rows], strict=True))) == bags[-1] + 1
            assert len(rows) <= shape.mentions and examples.lengths[rows].max() <= shape.words
