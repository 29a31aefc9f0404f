"""Time a first run of each interface on a device, and hold its answers to the CPU's.

Nothing is warmed up, and sentences vary in length and in their number of mentions, so a cost that
comes with each new shape shows. A second fit is timed beside the first. Exits 1 if a check fails.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np

from fgtyping import EntityTyper, load_dataset, run_study
from fgtyping.base.hardware import choose_device, describe
from fgtyping.datasets.loading import Dataset
from fgtyping.datasets.sentences import Mention, Sentence
from fgtyping.datasets.split import Split
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.experiments.study import Variant
from fgtyping.training.job import prepare
from fgtyping.training.options import checked
from fgtyping.training.together import train_together

MODELS: dict[str, dict[str, Any]] = {
    "span": {"model": "span"},
    "dsam": {"model": "dsam"},
    "attentive + PAN-A": {"model": "attentive", "objective": "pan-a"},
}
TOLERANCE = 5e-3  # in a probability, in float32
Result = TypeVar("Result")


def varied(split: Split, count: int) -> Split:
    """`count` texts, each made of one to four of `split`'s sentences."""
    sentences, draw, texts = list(split), np.random.default_rng(0), []
    for _ in range(count):
        text, mentions = "", list[Mention]()
        for part in (sentences[n] for n in draw.choice(len(sentences), draw.integers(1, 5))):
            mentions += [
                Mention(len(text) + m.start, len(text) + m.end, m.types) for m in part.mentions
            ]
            text += part.text + " "
        texts.append(Sentence(text, mentions))
    return Split.from_sentences(texts)


def timed(name: str, work: Callable[[], Result], mentions: int = 0) -> Result:
    """Print how long `work` takes."""
    started = time.perf_counter()
    result, seconds = work(), time.perf_counter() - started
    speed = f", {mentions / seconds:,.0f} mentions a second" if mentions else ""
    print(f"  {name}: {seconds:.1f} s{speed}", flush=True)
    return result


def difference(name: str, one: EntityTyper, other: EntityTyper, split: Split) -> float:
    """Print and return the largest gap between two typers' probabilities."""
    gap = np.abs(one.predictor.probabilities(split) - other.predictor.probabilities(split)).max()
    print(f"  {name} differs by {gap:.1e}", flush=True)
    return float(gap)


def check(typer: EntityTyper, data: Dataset, folder: Path, *, exports: bool) -> float:
    """Time one model, and return the largest gap from its answers on the CPU."""
    os.environ["FGTYPING_PRECISION"] = "auto"
    for name in ("first fit", "second fit"):
        timed(name, lambda: typer.fit(data), len(data.train.mentions))
    timed("predict", lambda: typer.predict(data.train), len(data.train.mentions))
    typer.save(folder / "typer")
    os.environ["FGTYPING_PRECISION"] = "float32"
    there, here = (EntityTyper.load(folder / "typer", device=d) for d in (str(typer.device), "cpu"))
    gaps = [difference("the CPU", there, here, data.dev)]
    if exports:
        timed("export", lambda: there.export(folder / "onnx"))
        gaps.append(difference("the export", there, EntityTyper.load(folder / "onnx"), data.dev))
    os.environ["FGTYPING_PRECISION"] = "auto"
    return float(np.max(gaps))


def check_stack(data: Dataset, options: dict[str, Any]) -> float:
    """Time a stack of captured steps, and return its gap from the same run alone."""
    os.environ["FGTYPING_PRECISION"] = "float32"
    device = choose_device(options.pop("device"))
    jobs = [
        prepare(checked(**options, seed=seed), data.train, data.dev, device) for seed in range(12)
    ]
    stacked = timed(
        f"12 stacked runs of {options['model']}", lambda: list(train_together([jobs], data.dev))
    )
    alone = timed("one alone", jobs[-1].run).probabilities(data.dev, cached=True)
    gap = float(np.abs(stacked[-1][1] - alone).max())
    print(f"  the stack differs by {gap:.1e}", flush=True)
    os.environ["FGTYPING_PRECISION"] = "auto"
    return gap


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--dataset", default="sample")
    parser.add_argument("--encoder", default=SMALL_ENCODER)
    parser.add_argument("--sentences", type=int, default=2000)
    arguments = parser.parse_args()
    os.environ["FGTYPING_CACHE"] = str(folder / "cache")
    data = load_dataset(arguments.dataset, device="cpu")
    data = replace(data, train=varied(data.train, arguments.sentences))
    shared: dict[str, Any] = {"encoder": arguments.encoder, "epochs": 1, "device": arguments.device}
    gaps = []
    for name, options in MODELS.items():
        typer = EntityTyper(progress=False, **options, **shared)
        print(f"{name} on {describe(typer.device)}")
        gaps.append(check(typer, data, folder, exports=name == "span"))
    gaps += [check_stack(data, shared | {"model": model}) for model in ("dsam", "attentive")]
    variants: dict[str, Variant] = {"DSAM": {}, "No attention": {"attention": "none"}}
    study = timed(
        "study of 24 runs",
        lambda: run_study(data, variants, seeds=12, output=folder / "study", **shared),
    )
    sys.exit(not (np.max(gaps) <= TOLERANCE and study.results()["macro_f1"].gt(0).all()))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
