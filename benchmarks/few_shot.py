"""BBN's ontology from 0, 5 and 20 examples a type, with three draws of the examples.

Scoring uses 1,000 test sentences. Clean examples come from the test file's other sentences, and
have names that no scored mention has. Distant ones come from the training slice. Each result is
kept under reports/scratch/few-shot/ by its run's key, so a stopped run carries on.
"""

import argparse
import json
from collections import defaultdict
from statistics import fmean
from typing import Any

import numpy as np
from typers import TYPERS

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.destinations import replacing
from fgtyping.datasets.cutting import without
from fgtyping.datasets.loading import Dataset
from fgtyping.datasets.ontology import leaves
from fgtyping.datasets.split import Split
from fgtyping.training.keys import key_of

METHODS = ("pooling", "plain", "general")
RESULTS = TYPERS.parent / "few-shot"


def examples(train: Split, shots: int, draw: int) -> Split:
    """Up to `shots` mentions for each type, among those that have it as their one path."""
    rows = defaultdict(list)
    for row, types in enumerate(map(leaves, train.type_sets())):
        if len(types) == 1:
            rows[types[0]].append(row)
    shuffle = np.random.default_rng(draw)
    drawn = [shuffle.permutation(rows[name])[:shots] for name in sorted(rows)]
    return train.only(np.sort(np.concatenate(drawn)))


def clean_pool(whole: Split, test: Split) -> Split:
    """The mentions of `whole` that share neither sentence nor name with `test`."""
    rest, taken = without(whole, test), set(test.names())
    return rest.only([row for row, name in enumerate(rest.names()) if name not in taken])


def measure(data: Dataset, labels: str, method: str, shots: int, draw: int) -> dict[str, float]:
    """The scores of one run."""
    assert data.test
    test = data.test.take(np.linspace(0, len(data.test) - 1, 1000))
    pool = clean_pool(data.test, test) if labels == "clean" else data.train
    train = examples(pool, shots, draw) if shots else None
    options: dict[str, Any] = {
        "ontology": data.ontology,
        "seed": draw,
        "general": method == "general",
    }
    if method == "pooling" and train:  # the same examples and steps as the default takes
        options |= {
            "objective": "plain",
            "epochs": EntityTyper(**options).plan(train).recipe.epochs,
        }
    typer = EntityTyper(reading="pooling" if method == "pooling" else "auto", **options)
    job = typer.plan(train).key if train else typer.fit().predictor.key
    if (path := RESULTS / f"{key_of(job, test)}.json").exists():
        return dict(json.loads(path.read_text()))
    if train:
        typer.fit(train)
    found = typer.evaluate(test) | {"examples": len(train.mentions) if train else 0}
    with replacing(path) as unfinished:
        unfinished.write_text(json.dumps(found))
    return found


def cell(runs: list[dict[str, float]], name: str) -> str:
    """The mean over the draws, and their range if there are several."""
    values = [100 * run[name] for run in runs]
    spread = f" ({min(values):.1f} to {max(values):.1f})" if values[1:] else ""
    return f"{fmean(values):.1f}{spread if name == 'macro_f1' else ''}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=int, nargs="+", default=[0, 5, 20])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--labels", choices=["clean", "distant"], default="clean")
    parser.add_argument("--draws", type=int, default=3)
    arguments, data = parser.parse_args(), load_dataset("bbn")
    labels = arguments.labels
    columns = ("strict", "macro_f1", "micro_f1")
    print(f"| shots | method | examples | {' | '.join(columns)} |")
    for shots in arguments.shots:
        for method in arguments.methods:
            draws = range(arguments.draws if shots else 1)
            runs = [measure(data, labels, method, shots, draw) for draw in draws]
            cells = " | ".join(cell(runs, name) for name in columns)
            print(f"| {shots} | {method} | {runs[0]['examples']} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
