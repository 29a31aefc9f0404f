"""Check that a device has the CPU's results, and time training on both. Exits 1 if they differ."""

import argparse
import os
import sys
import time
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.hardware import describe
from fgtyping.encoders import SMALL_ENCODER

MODELS: dict[str, dict[str, Any]] = {
    "span": {"model": "span"},
    "dsam": {"model": "dsam"},
    "attentive + PAN-A": {"model": "attentive", "objective": "pan-a"},
}
TOLERANCE = 5e-3  # in a probability, in float32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--dataset", default="sample")
    parser.add_argument("--encoder", default=SMALL_ENCODER)
    arguments = parser.parse_args()
    data, worst = load_dataset(arguments.dataset), 0.0
    for name, options in MODELS.items():
        os.environ["FGTYPING_PRECISION"] = "auto"
        for device in ("cpu", arguments.device):
            shared: dict[str, Any] = {"encoder": arguments.encoder, "epochs": 3, "progress": False}
            typer = EntityTyper(device=device, **options, **shared).fit(data)  # warms up
            started = time.perf_counter()
            typer.fit(data)
            seconds = (time.perf_counter() - started) / typer.fitted.schedule.epochs
            print(
                f"{name} on {describe(typer.device)}: {len(data.train.mentions) / seconds:,.0f} "
                f"mentions a second, dev macro-F1 {typer.evaluate(data.dev)['macro_f1']:.3f}"
            )
        os.environ["FGTYPING_PRECISION"] = "float32"
        with TemporaryDirectory() as scratch:
            typer.save(scratch)
            here, there = (
                EntityTyper.load(scratch, device=device).predictor.probabilities(data.dev)
                for device in ("cpu", arguments.device)
            )
        worst = max(worst, float(np.abs(here - there).max()))
        print(f"{name}: the two devices' probabilities differ by {np.abs(here - there).max():.1e}")
    sys.exit(worst > TOLERANCE)


if __name__ == "__main__":
    main()
