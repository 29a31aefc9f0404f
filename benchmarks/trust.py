"""Train on right, wrong and missing labels, and score on clean dev sets.

A case is a corpus and what is done to its training labels, such as `fewnerd:noisy+few`:

clean    nothing
noisy    as a knowledge base would, some names always get one wrong type, and some an extra one
few      five examples of each type are kept
unseen   every third type loses its examples
opaque   the types are called T1, T2 and so on

Give `--options` several times to compare recipes. No test set is read.
"""

import argparse
import ast
import time
from typing import Any

import numpy as np
from few_shot import examples
from finding import by_name
from tagged_corpora import CROSSNER, part

from fgtyping import EntityTyper, load_dataset
from fgtyping.datasets.corpora import CORPORA
from fgtyping.datasets.cutting import sampled
from fgtyping.datasets.ontology import Ontology, leaves
from fgtyping.datasets.split import Split

CASES = [
    f"crossner-{domain}:{fault}"
    for domain in ("literature", "music")
    for fault in ("clean", "noisy", "noisy+few", "unseen", "opaque+few")
]
WRONG, EXTRA = 0.35, 0.15  # of the names


def noisy(train: Split) -> Split:
    """Half of the errors are a type's usual mistake, and the others any type."""
    draw, labels = np.random.default_rng(0), [leaves(types) for types in train.type_sets()]
    types, counts = np.unique(np.concatenate(labels), return_counts=True)
    usual, given = dict(zip(types, draw.choice(types, len(types)), strict=True)), {}
    for name, true in dict(zip(train.names(), labels, strict=True)).items():
        any_type = draw.choice(types, p=counts**0.5 / (counts**0.5).sum())
        error, luck = str(usual[true[0]] if draw.random() < 0.5 else any_type), draw.random()
        given[name] = [error] if luck < WRONG else [*true, error] if luck < WRONG + EXTRA else true
    return train.labelled(given[name] for name in train.names())


def case(name: str, sentences: int) -> tuple[Split, Split, Ontology]:
    """The training data, the dev data and the types."""
    corpus, faults = name.split(":")
    if corpus in CORPORA:
        data = load_dataset(corpus, train_data="slice")
        train, dev = data.train, data.dev
    else:
        train, dev = (part(corpus, role) for role in ("train", "dev"))
        train, dev = (by_name(train), by_name(dev)) if corpus in CROSSNER else (train, dev)
    train, dev = sampled(train, sentences), sampled(dev, 300)
    types = leaves([*train.types, *dev.types])
    if "opaque" in faults:
        codes = {name: f"/T{number}" for number, name in enumerate(types, 1)}
        train, dev = (
            s.labelled([codes[t] for t in leaves(m)] for m in s.type_sets()) for s in (train, dev)
        )
    tree = Ontology([*train.types, *dev.types])
    if "unseen" in faults:
        train = train.only(
            np.flatnonzero([set(m).isdisjoint(types[::3]) for m in train.type_sets()])
        )
    train = noisy(train) if "noisy" in faults else train
    return examples(train, 5, 0) if "few" in faults else train, dev, tree


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--sentences", type=int, default=800, help="the most to train on")
    parser.add_argument("--options", type=ast.literal_eval, action="append", help="a dictionary")
    arguments = parser.parse_args()
    print("| Case | Options | Names | Strict | Macro-F1 | Unseen types | Trust | Kept | Seconds |")
    for name in arguments.cases:
        train, dev, tree = case(name, arguments.sentences)
        unseen = dev.only(np.flatnonzero([not set(m) <= set(train.types) for m in dev.type_sets()]))
        typers: list[dict[str, Any]] = arguments.options or [{}]
        named = EntityTyper(ontology=tree, abstains=False).fit()
        for options in typers:
            started = time.process_time()
            typer = EntityTyper(ontology=tree, progress=False, finds="before", **options).fit(train)
            seconds, found = time.process_time() - started, typer.evaluate(dev)
            last = typer.predictor.curve[-1]
            of_unseen = " to ".join(
                f"{100 * t.score(unseen):.1f}" for t in (named, typer) if unseen
            )
            cells = [
                f"{100 * x:.1f}" for x in (named.score(dev), found["strict"], found["macro_f1"])
            ]
            cells += [of_unseen, *(f"{last.get(k, 1):.2f}" for k in ("trust", "kept_share"))]
            print(f"| {name} | {options} | {' | '.join(cells)} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
