"""Sentences a second on raw text: one pass that finds and types, beside a detector and a typer."""

import statistics
import time
from collections.abc import Callable, Sized
from functools import partial

from fgtyping import EntityTyper, load_dataset
from fgtyping.datasets.cutting import sampled
from fgtyping.encoders import DEFAULT_DETECTOR


def timed(work: Callable[[], object]) -> float:
    """The seconds that `work` takes."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    for name in ("figer", "fewnerd"):
        data = load_dataset(name, train_data="slice")
        texts = [sentence.text for sentence in sampled(data.test or data.dev, 400)]
        general, plain = (
            EntityTyper(ontology=data.ontology, general=g).fit() for g in (True, False)
        )
        ways: dict[str, Callable[[list[str]], Sized]] = {
            "one pass": general.predict,
            "two models": partial(plain.predict, detector=DEFAULT_DETECTOR),
        }
        for way, predict in ways.items():
            found = len(predict(texts))  # which also warms up
            seconds = statistics.median(timed(partial(predict, texts)) for _ in range(3))
            print(
                f"{name}, {way}: {len(texts) / seconds:.0f} a second, {found:,} mentions",
                flush=True,
            )


if __name__ == "__main__":
    main()
