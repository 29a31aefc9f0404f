"""Time and memory on a generated corpus the size of full FIGER, and on a tenth of it.

The encoder is a table of 8-number word vectors and the model is the smallest, so what is measured
is the package's own handling of the data. Each measurement is a process of its own.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

FIGER_SENTENCES = 1_500_000  # with 1.8 mentions each
WORDS = [f"w{number}" for number in range(30_000)]
TYPES = [f"/t{number % 40} /t{number % 40}/s{number}" for number in range(73)]


def generate(path: Path, sentences: int) -> None:
    """Write a row for each mention, in Shimaoka's format as FIGER is, with 28 words on average."""
    random = np.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(sentences):
            words = random.integers(len(WORDS), size=8 + number % 41).tolist()
            text = " ".join([WORDS[word] for word in words])
            for start in (1, 5)[: 1 + (number % 5 > 0)]:
                file.write(f"{start}\t{start + 1}\t{text}\t{TYPES[words[start] % len(TYPES)]}\n")


def note(step: str, started: float) -> float:
    """Print a step's time, and this process's peak memory so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"  {step:44} {time.perf_counter() - started:6.1f} s {peak:5.2f} GB", flush=True)
    return time.perf_counter()


def train(folder: Path) -> None:
    """Read the corpus, and train on it for an epoch under PAN."""
    from fgtyping import EntityTyper, load_dataset

    started = time.perf_counter()
    data = load_dataset(folder / "train.txt")
    started = note(f"read {len(data.train.mentions) + len(data.dev.mentions):,} mentions", started)
    options: dict[str, Any] = {
        "word_size": 8,
        "state_size": 8,
        "batch_size": 1024,
        "epochs": 1,
        "progress": False,
    }
    typer = EntityTyper(
        "mention-only", encoder=folder / "vectors.txt", objective="pan-a", **options
    )
    typer.fit(data).save(folder / "typer")
    note("build bags, fill the cache, train an epoch", started)


def predict(folder: Path) -> None:
    """Type a file through the command line."""
    from fgtyping.cli import app

    started, out = time.perf_counter(), folder / "typed.jsonl"
    files = [str(folder / "typer"), str(folder / "new.txt"), "--out", str(out)]
    app(["predict", *files], standalone_mode=False)
    with (folder / "new.txt").open("rb") as file:
        note(f"predict {sum(1 for _ in file):,} mentions", started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shares", type=float, nargs="+", default=[0.1, 1.0])
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step:
        {"train": train, "predict": predict}[arguments.step[0]](Path(arguments.step[1]))
        return
    for share in arguments.shares:
        print(f"{share:.0%} of full size", flush=True)
        with TemporaryDirectory() as scratch:
            folder, numbers = Path(scratch), np.random.default_rng(0).normal(size=(len(WORDS), 8))
            rows = (" ".join([w, *map(str, row)]) for w, row in zip(WORDS, numbers, strict=True))
            (folder / "vectors.txt").write_text("\n".join(rows), encoding="utf-8")
            generate(folder / "train.txt", round(FIGER_SENTENCES * share))
            generate(folder / "new.txt", round(1_000_000 / 1.8 * share))
            environment = os.environ | {"FGTYPING_CACHE": scratch, "TQDM_DISABLE": "1"}
            for step in ("train", "predict"):
                command = [sys.executable, __file__, "--step", step, scratch]
                subprocess.run(command, env=environment, check=True)


if __name__ == "__main__":
    main()
