"""Train on each of the five draws of Dai and Zeng's 5-shot OntoNotes, and score their test set.

The data folder needs `ontonotes-5shot/`, with `types.txt`, `test.json`, and a `train.json` in each
of `draw-0/` to `draw-4/`. The draws' dev files are not used.
"""

import argparse
import ast

import pandas as pd

from fgtyping import EntityTyper
from fgtyping.base.folders import data_folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--options", type=ast.literal_eval, default={}, help="a Python dictionary")
    options, folder, scores = parser.parse_args().options, data_folder() / "ontonotes-5shot", {}
    for draw in range(5):
        typer = EntityTyper(ontology=folder / "types.txt", seed=draw, progress=False, **options)
        typer.fit(folder / f"draw-{draw}" / "train.json")
        scores[draw] = typer.evaluate(folder / "test.json")
    table = 100 * pd.DataFrame(scores).T[["strict", "macro_f1", "micro_f1"]]
    print(pd.concat([table, table.agg(["mean"])]).round(1))


if __name__ == "__main__":
    main()
