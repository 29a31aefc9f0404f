"""Train Flair's tagger or SpanMarker on corpora that mark every mention, and print exact F1."""

import argparse
from typing import Any

import numpy as np
import torch
from peers import run
from tagged_corpora import CROSSNER, exact_f1, parts

from fgtyping.base.hardware import fast_dtype
from fgtyping.datasets.sentences import Mention, Sentence, from_tokens
from fgtyping.encoders import DEFAULT_ENCODER

# Epochs and rows in a batch, for 100 sentences and for 2,000. A SpanMarker row has two markers for
# every possible span, so its epochs take several times as long as Flair's.
SCHEDULES = {"Flair": [(20, 4), (4, 16)], "SpanMarker": [(10, 2), (2, 4)]}
WIDEST = 6  # words in a SpanMarker span


def as_tokens(sentence: Sentence) -> dict[str, Any]:
    """A sentence as `taggers.py` takes it."""
    starts, ends = list(sentence.word_starts), list(sentence.word_ends)
    return {
        "tokens": [sentence.text[start:end] for start, end in zip(starts, ends, strict=True)],
        "mentions": [
            (starts.index(m.start), ends.index(m.end) + 1, *(m.types or ()))
            for m in sentence.mentions
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=SCHEDULES)
    parser.add_argument("corpora", nargs="*", default=[*CROSSNER, "bionlp13cg", "multiconer-en"])
    parser.add_argument("--peers", default=".venv-peers/bin/python", help="the peers' Python")
    parser.add_argument("--epochs", type=int)
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        train, test = parts(corpus)
        rows, texts = list(map(as_tokens, train)), [as_tokens(s)["tokens"] for s in test]
        epochs, batch = SCHEDULES[arguments.tool][corpus not in CROSSNER]
        widths = [end - first for row in rows for first, end, _ in row["mentions"]]
        words = [len(row["tokens"]) for row in rows]
        lengths = {
            "entity_max_length": min(int(np.quantile(widths, 0.98)), WIDEST),
            "model_max_length": int(0.75 * np.quantile(words, 0.99)) * 2 + 8,  # it must be even
            "marker_max_length": 128 if np.median(words) > 20 else 64,
        }
        job = {"tool": arguments.tool, "encoder": DEFAULT_ENCODER, "train": rows, "test": texts}
        job |= {"epochs": arguments.epochs or epochs, "batch": batch, "lengths": lengths}
        job["bf16"] = fast_dtype(torch.device("cpu")) == torch.bfloat16
        result = run(job, arguments.peers, "taggers.py")
        found = (
            from_tokens(tokens, [Mention(first, end, [name]) for first, end, name in mentions])
            for tokens, mentions in zip(texts, result["mentions"], strict=True)
        )
        minutes = result["seconds"] / 60
        print(f"{corpus}: {exact_f1(test, found):.1f}, after {minutes:.1f} CPU minutes", flush=True)


if __name__ == "__main__":
    main()
