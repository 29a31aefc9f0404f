"""Whether 200 suggested labels are worth 400 random ones, with a corpus's labels as the answers.

A label is one typed mention. Each draw takes its own pool of sentences. The suggested labels come
in two rounds, with training from the general typer after each.
"""

import argparse
from collections.abc import Iterable
from statistics import fmean
from typing import Any

import numpy as np
from finding import by_name
from tagged_corpora import part

from fgtyping import EntityTyper
from fgtyping.datasets.cutting import sampled
from fgtyping.datasets.formats.records import record_of
from fgtyping.datasets.split import Split

POOL, SCORED, ROUND = 250, 150, 100  # sentences, sentences and labels
Record = dict[str, Any]


def first(records: Iterable[Record], labels: int) -> list[Record]:
    """The first of `records`, until they hold so many `labels`."""
    taken: list[Record] = []
    for record in records:
        if sum(len(each["mentions"]) for each in taken) < labels:
            taken.append(record)
    return taken


def one_draw(whole: Split, test: Split, seed: int) -> dict[str, float]:
    """Strict accuracy on the given spans of `test`, for each way of spending labels."""
    drawn = np.random.default_rng(seed).permutation(np.unique(whole.owners))[:POOL]
    pool = {sentence.text: record_of(sentence) for sentence in whole.take(drawn)}

    def trained(records: list[Record]) -> EntityTyper:
        typer = EntityTyper(ontology=whole.types, seed=seed, finds="before", progress=False)
        return typer.fit(records or None)

    typer, chosen = trained([]), list[Record]()
    for labels in (ROUND, 2 * ROUND):
        offered = typer.suggest(pool.values(), count=ROUND, labelled=chosen)
        chosen = first(chosen + [pool[each["text"]] for each in offered], labels)
        typer = trained(chosen)
    found = {"200 suggested": typer.evaluate(test)["strict"]}
    return found | {
        f"{count} random": trained(first(pool.values(), count)).evaluate(test)["strict"]
        for count in (2 * ROUND, 4 * ROUND)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["crossner-literature", "crossner-music"])
    for corpus in parser.parse_args().corpora:
        whole, test = by_name(part(corpus, "dev")), sampled(by_name(part(corpus, "test")), SCORED)
        draws = [one_draw(whole, test, seed) for seed in range(3)]
        for way in draws[0]:
            each = [100 * draw[way] for draw in draws]
            print(f"{corpus}, {way}: {fmean(each):.1f}, from {np.round(each, 1)}", flush=True)


if __name__ == "__main__":
    main()
