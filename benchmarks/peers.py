"""Time Flair, spaCy and fgtyping side by side, with each one's accuracy. `make bench` runs this."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from fgtyping import load_dataset
from fgtyping.base.hardware import describe
from fgtyping.datasets.ontology import with_ancestors
from fgtyping.datasets.split import Split
from fgtyping.encoders import DEFAULT_ENCODER, SMALL_ENCODER
from fgtyping.metrics import score

MINILM = {"encoder": SMALL_ENCODER, "rate": 1.2e-4}
# Flair takes 20 minutes over the whole slice with roberta-base, so these rows use a part of it.
ROBERTA = {"encoder": DEFAULT_ENCODER, "rate": 5e-5, "sentences": (192, 256)}
ROWS: dict[str, dict[str, Any]] = {
    "Flair, MiniLM": {"tool": "flair", "bf16": False, **MINILM},
    "Flair, MiniLM, bf16": {"tool": "flair", "bf16": True, **MINILM},
    "fgtyping, MiniLM": {"tool": "fgtyping", **MINILM},
    "fgtyping, MiniLM, float32": {"tool": "fgtyping", "precision": "float32", **MINILM},
    "Flair, roberta-base": {"tool": "flair", "bf16": False, **ROBERTA},
    "fgtyping, roberta-base": {"tool": "fgtyping", **ROBERTA},
    "spaCy": {"tool": "spacy", "epochs": 10},
}


def records(split: Split, *, labelled: bool = True) -> list[dict[str, Any]]:
    """`split` as plain values. The peers know no tree, so labels include their ancestors."""
    return [
        {
            "text": sentence.text,
            "mentions": [
                {"start": m.start, "end": m.end}
                | ({"types": sorted(with_ancestors(m.types or ()))} if labelled else {})
                for m in sentence.mentions
            ],
        }
        for sentence in split
    ]


def speed(sentences: int, seconds: list[float]) -> str:
    """The median and range, in sentences a second."""
    speeds = [sentences / taken for taken in seconds]
    if not speeds:
        return "–"
    return f"{statistics.median(speeds):,.1f} ({min(speeds):,.0f} to {max(speeds):,.0f})"


def run(job: dict[str, Any], python: str, script: str = "contenders.py") -> dict[str, Any]:
    """What `script` measures for `job`, in a process of its own."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "job.json")
        path.write_text(json.dumps(job), encoding="utf-8")
        environment = os.environ | {"FGTYPING_PRECISION": job.get("precision", "auto")}
        command = [python, str(Path(__file__).with_name(script)), str(path)]
        finished = subprocess.run(
            command, env=environment | {"CUDA_VISIBLE_DEVICES": ""}, capture_output=True, text=True
        )
        if finished.returncode:
            sys.exit(finished.stderr)
        return dict(json.loads(path.with_suffix(".out").read_text(encoding="utf-8")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=".venv-peers/bin/python", help="the peers' Python")
    parser.add_argument("--dataset", default="bbn")
    parser.add_argument("--saved", nargs="*", default=[], help="saved typers to time as well")
    parser.add_argument("--only", nargs="+", default=[""], help="run rows whose name holds these")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    data = load_dataset(arguments.dataset)
    rows = {name: row for name, row in ROWS.items() if any(w in name for w in arguments.only)}
    rows |= {Path(path).name: {"tool": "fgtyping", "saved": path} for path in arguments.saved}
    print(f"{torch.get_num_threads()} threads, {describe(torch.device('cpu'))}\n")
    print("| Tool | Train, test sentences | Train | Predict | Strict / macro-F1 / micro-F1 |")
    print("|---|--:|--:|--:|--:|")
    for name, row in rows.items():
        train_size, test_size = row.get("sentences", (3000, 2000))
        train, test = data.train.head(train_size), (data.test or data.dev).head(test_size)
        job = {"epochs": 3, "repeats": arguments.repeats, **row, "dev": records(data.dev.head(100))}
        job |= {"train": records(train), "test": records(test, labelled=False)}
        found = run(job, sys.executable if row["tool"] == "fgtyping" else arguments.peers)
        scores = score(test.type_sets(), found["types"])
        cells = [
            name,
            f"{len(train):,}, {len(test):,}" if found["epochs"] else f"–, {len(test):,}",
            speed(len(train), found["epochs"]),
            speed(len(test), found["passes"]),
            " / ".join(f"{100 * scores[key]:.1f}" for key in ("strict", "macro_f1", "micro_f1")),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
