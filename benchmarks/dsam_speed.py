"""Time DSAM's training beside a plain padded float32 DSAM, on the same mentions and sizes.

Both use batches of 64, d_w 300, d_s 200 and three segment lengths. Encoding is not timed. The
plain model is handed its vectors in memory; the package's reads them from its disk cache.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from fgtyping import load_dataset
from fgtyping.base.hardware import describe
from fgtyping.datasets.ontology import Ontology
from fgtyping.dsam import DSAMConfig
from fgtyping.encoders import DEFAULT_ENCODER
from fgtyping.encoders.examples import Rows, pack_groups
from fgtyping.models.network import feed_of
from fgtyping.training.job import prepare
from fgtyping.training.loop import run_epochs
from fgtyping.training.options import checked
from fgtyping.training.origin import first_network

MODEL = DSAMConfig(word_size=300, state_size=200, lengths=(20, 15, 10))
BATCH = 64


class PlainDSAM(nn.Module):
    """The equations step by step, on batches padded to their longest sentence."""

    def __init__(self, size: int, types: int) -> None:
        super().__init__()
        d_w, d_s, self.longest = MODEL.word_size, MODEL.state_size, max(MODEL.lengths)
        self.project = nn.Linear(size, d_w)
        self.mention = nn.Sequential(nn.Linear(d_w, 64), nn.Tanh(), nn.Linear(64, 1))
        self.first_hidden, self.first_cell = (
            nn.Sequential(nn.Linear(d_w, d_s), nn.Tanh(), nn.Linear(d_s, d_s)) for _ in range(2)
        )
        self.w_h = nn.Linear(d_s, self.longest, bias=False)
        self.w_c = nn.Parameter(0.01 * torch.randn(self.longest, 2 * d_w))
        self.lstm, self.head = nn.LSTMCell(2 * d_w, d_s), nn.Linear(d_s, types)

    def forward(self, sentences: list[Tensor], spans: Tensor, targets: Tensor) -> Tensor:
        words = self.project(pad_sequence(sentences, batch_first=True))
        rows, place = torch.arange(len(words))[:, None], torch.arange(words.shape[1])
        in_mention = (place >= spans[:, :1]) & (place < spans[:, 1:])
        weights = self.mention(words)[..., 0].masked_fill(~in_mention, -1e9).softmax(1)
        mention = (weights[..., None] * words).sum(1)

        bounds = pad_sequence([torch.tensor(MODEL.segments(len(s))) for s in sentences], True)
        places = bounds[..., :1] + torch.arange(self.longest)  # [mention, step, position]
        real, places = places < bounds[..., 1:], places.clamp(max=len(place) - 1)
        cover = torch.zeros(words.shape[:2]).scatter_add(
            1, places.flatten(1), real.flatten(1) * 1.0
        )
        mean = (cover[..., None] * words).sum(1) / cover.sum(1, keepdim=True)
        hidden, cell = self.first_hidden(mean), self.first_cell(mean)

        loss, previous, steps = torch.zeros(len(words)), torch.zeros_like(cover), real.any(2)
        for step in range(bounds.shape[1]):
            at = places[:, step]
            segment, context = words[rows, at], real[:, step] & ~in_mention[rows, at]
            pairs = torch.cat([segment, mention[:, None].expand_as(segment)], dim=2)
            scores = self.w_h(hidden) + (pairs * self.w_c).sum(2)
            weights = scores.masked_fill(~context, -1e9).softmax(1) * context
            x = torch.cat([mention, (weights[..., None] * segment).sum(1)], dim=1)
            hidden, cell = self.lstm(functional.dropout(x, 1 - MODEL.keep_input), (hidden, cell))
            logits = self.head(functional.dropout(hidden, 1 - MODEL.keep_output))
            errors = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
            current = torch.zeros_like(cover).scatter_add(1, at, weights)
            loss = (
                loss + errors.sum(1) * steps[:, step] + (previous * current).sum(1) / steps.sum(1)
            )
            previous = current
        return loss.mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="sample")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()

    split = load_dataset(arguments.dataset).train
    asked, cpu = (
        checked(MODEL, encoder=arguments.encoder, epochs=1, batch_size=BATCH),
        torch.device("cpu"),
    )
    job = prepare(asked, split, split.head(0), cpu)
    encoder = job.origin.encoder
    tree, shuffle = Ontology(split.types), np.random.default_rng(0)
    targets = tree.encode(split.type_sets())
    dense = torch.tensor(targets.toarray()).float()

    with feed_of(split, encoder, cpu, cached=True) as feed:
        count, lengths = len(feed.examples), feed.examples.lengths
        sentences = [feed.batch(np.array([row])).vectors[:, 0].float() for row in range(count)]
        spans = torch.tensor(feed.examples.spans)
        plain = PlainDSAM(encoder.size, len(tree))
        adam = torch.optim.Adam(plain.parameters())

        def plain_epoch(keys: Rows) -> None:
            for rows in pack_groups(np.arange(count), keys, BATCH, shuffle):
                plain([sentences[row] for row in rows], spans[rows], dense[rows]).backward()
                adam.step()
                adam.zero_grad()

        network = first_network(job.origin, job.recipe, tree, feed, dense.mean(0))
        sampler = network.objective.sampler(split, feed.examples, BATCH, whole_passages=False)
        inputs = network, feed, lambda rows: targets[rows].toarray(), sampler, job.recipe, dict
        epochs: dict[str, Callable[[], object]] = {
            "plain, padded": partial(plain_epoch, np.zeros_like(lengths)),
            "plain, batches sorted by length": partial(plain_epoch, lengths),
            "fgtyping": partial(run_epochs, *inputs, progress=False),
        }
        speeds: dict[str, list[float]] = {name: [] for name in epochs}
        for _ in range(arguments.repeats + 1):  # the first round warms up
            for name, epoch in epochs.items():
                started = time.perf_counter()
                epoch()
                speeds[name].append(count / (time.perf_counter() - started))

    print(f"{count:,} mentions, {torch.get_num_threads()} threads, {describe(cpu)}")
    baseline = statistics.median(speeds["plain, padded"][1:])
    for name, (_, *timed) in speeds.items():
        speed, spread = statistics.median(timed), f"{min(timed):,.0f} to {max(timed):,.0f}"
        print(f"{name:32} {speed:7,.0f} mentions a second ({spread}), {speed / baseline:.1f}x")


if __name__ == "__main__":
    main()
