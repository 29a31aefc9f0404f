"""Small inputs that several test files share."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import torch

from fgtyping.datasets.ontology import Ontology
from fgtyping.datasets.sentences import Mention, from_tokens
from fgtyping.datasets.split import Split
from fgtyping.encoders.batches import batch_of
from fgtyping.encoders.examples import Examples
from fgtyping.models.network import Parts, WordNetwork
from fgtyping.models.objectives import Shares
from fgtyping.models.recipe import OBJECTIVES
from fgtyping.training.options import checked

CASES = Path(__file__).parent / "cases"
CPU = torch.device("cpu")
TREE = Ontology(["/a/b/c", "/a/d", "/e"])
# (words, first, last): short and long, at each edge, all mention, and a segment with no context
SHAPES = [(33, 4, 6), (7, 0, 1), (3, 0, 3), (18, 17, 18), (45, 8, 24), (70, 66, 68), (1, 0, 1)]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def as_stored(split):
    """Each sentence's text, words and labelled spans."""
    return [(s.text, s.word_starts, [m[:3] for m in s.mentions]) for s in split]


def record(text, start, end, *types):
    return {"text": text, "mentions": [{"start": start, "end": end, "types": list(types)}]}


def toy_problem(layers=1, **options):
    """A float64 network with every weight random, a batch of SHAPES, and its targets."""
    torch.manual_seed(0)
    split = Split.from_sentences(
        from_tokens(["w"] * words, [Mention(first, last)]) for words, first, last in SHAPES
    )
    vectors = torch.randn(sum(words for words, _, _ in SHAPES), layers, 6, dtype=torch.float64)
    batch = batch_of(Examples(split), np.arange(len(SHAPES)), lambda _: vectors, CPU)
    asked = checked(word_size=5, state_size=4, **options)
    kind = OBJECTIVES[asked.get("objective", "plain")]
    objective = partial(kind, tree=TREE, prior=torch.full((len(TREE),), 0.3))
    parts = Parts(objective, None, False, lambda: vectors)
    network = WordNetwork(asked["model"], parts).double().eval()
    for weights in network.parameters():
        weights.data.normal_(std=0.5)
    return network, batch, (torch.rand(len(SHAPES), len(TREE)) < 0.5).double()


ALONE = Shares.of(torch.arange(len(SHAPES)), torch.float64)  # each mention is a bag


def projected_sentences(network, batch):
    """Each sentence's word vectors, standardised, mixed and projected one word at a time."""
    layer = network.word_input
    mix = [1.0] if layer.mix is None else layer.mix[:, 0].softmax(0)
    words = [
        layer.project(
            sum(m * v for m, v in zip(mix, word * layer.scale + layer.shift, strict=True))
        )
        for word in batch.vectors
    ]
    return torch.stack(words).split(batch.lengths.tolist())


def assert_same_loss_and_gradients(network, loss, expected):
    torch.testing.assert_close(loss, expected)
    names, weights = zip(*network.named_parameters(), strict=True)
    found, wanted = (torch.autograd.grad(value, weights) for value in (loss, expected))
    torch.testing.assert_close(
        dict(zip(names, found, strict=True)), dict(zip(names, wanted, strict=True))
    )
