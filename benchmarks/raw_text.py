"""The default typer on BBN's tokenised text, and on the same text as a person would write it."""

import numpy as np
from typers import default_typer, shown

from fgtyping import load_dataset
from fgtyping.datasets.split import Split
from fgtyping.encoders.examples import Examples
from fgtyping.encoders.passages import natural
from fgtyping.metrics import score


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
    typer, test = default_typer("bbn", 0), load_dataset("bbn").test
    assert test
    part = test.head(1000)
    tokenised, raw = ([m.types for m in typer.predict(x)] for x in (part, as_raw(part)))
    same = np.mean([one == other for one, other in zip(tokenised, raw, strict=True)])
    for name, types in (("tokenised", tokenised), ("raw", raw)):
        print(f"{len(part):,} sentences, {name}: {shown(score(part.type_sets(), types))}")
    print(f"The same types for {same:.1%} of the mentions")


if __name__ == "__main__":
    main()
