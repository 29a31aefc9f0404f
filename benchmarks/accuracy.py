"""The default typer's accuracy on a corpus, on its tokenised text and on the same text as raw.

Typers are saved under reports/scratch/typers/, and one that is there already is not trained again.
"""

import argparse

import numpy as np

from fgtyping import EntityTyper, load_dataset
from fgtyping.batches import Examples
from fgtyping.datasets import Split
from fgtyping.encoders.passages import natural
from fgtyping.environment import reports_folder
from fgtyping.metrics import score

TYPERS = reports_folder() / "scratch" / "typers"


def shown(scores: dict[str, float]) -> str:
    """Strict accuracy, macro-F1 and micro-F1, in percent."""
    return " / ".join(f"{100 * scores[name]:.1f}" for name in ("strict", "macro_f1", "micro_f1"))


def default_typer(dataset: str, seed: int) -> EntityTyper:
    """`EntityTyper(seed=seed)`, trained on `dataset`."""
    folder = TYPERS / f"{dataset}-{seed}"
    if not folder.exists():
        EntityTyper(seed=seed).fit(dataset, checkpoints=TYPERS / "checkpoints").save(folder)
    return EntityTyper.load(folder)


def as_raw(split: Split) -> list[dict[str, object]]:
    """Each mention in its passage as a word processor would have it, with curly quotation marks."""
    spans = Examples(split).select(np.arange(len(split.mentions)))
    rows: list[dict[str, object]] = []
    for which, (first, last) in zip(spans.which, spans.words, strict=True):
        text, starts, ends = natural(spans.passages[which])
        marks = {"'": "’", '"': "”"}
        text = "".join(
            "“" if c == '"' and not text[n - 1 : n].strip() else marks.get(c, c)
            for n, c in enumerate(text)
        )
        rows.append({"text": text, "start": starts[first], "end": ends[last - 1]})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="bbn")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    data = load_dataset(arguments.dataset)
    test = data.test or data.dev
    for seed in arguments.seeds:
        typer = default_typer(arguments.dataset, seed)
        print(f"Seed {seed}: {shown(typer.evaluate(test))}", flush=True)
        if seed == 0:
            part = test.head(1000)
            tokenised, raw = ([m.types for m in typer.predict(x)] for x in (part, as_raw(part)))
            same = np.mean([one == other for one, other in zip(tokenised, raw, strict=True)])
            for name, types in (("tokenised", tokenised), ("raw", raw)):
                print(f"  {len(part):,} sentences, {name}: {shown(score(part.type_sets(), types))}")
            print(f"  The same types for {same:.1%} of the mentions", flush=True)


if __name__ == "__main__":
    main()
