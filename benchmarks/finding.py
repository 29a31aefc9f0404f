"""Score finding and typing together, by exact spans and types.

names      CrossNER from its types' names alone
leaving    what happens to the mentions of types that are not on offer
trained    after training on a corpus that marks every mention
"""

import argparse
import ast
import time
from collections.abc import Mapping

import numpy as np
from tagged_corpora import CROSSNER, exact_f1, part, parts

from fgtyping import EntityTyper
from fgtyping.datasets.sentences import Sentence
from fgtyping.datasets.split import Split
from fgtyping.inference.annotation import annotate

# CrossNER's protocol for names drops `misc`, and spells out the labels that are run together.
SPELLED = {
    "programlang": "programming language",
    "literarygenre": "literary genre",
    "musicalartist": "musical artist",
    "musicgenre": "music genre",
    "musicalinstrument": "musical instrument",
}


def by_name(split: Split) -> Split:
    """A part of CrossNER, with its types in plain words."""
    names = [SPELLED.get(label[1:], label[1:]) for [label] in split.type_sets()]
    kept = np.flatnonzero(np.not_equal(names, "misc"))
    named = split.labelled([name] for name in names)
    return named.with_mentions(named.mentions.take(kept), named.owners[kept])


def scores(typer: EntityTyper, gold: Split) -> dict[str, float]:
    """Exact F1 with the spans given, and with the spans found."""
    bare = [sentence._replace(mentions=[], raw=True) for sentence in gold]
    inputs: Mapping[str, list[Sentence]] = {"given": list(gold), "found": bare}
    return {k: exact_f1(gold, annotate(typer.predictor, v, top_k=0)) for k, v in inputs.items()}


def leaving(gold: Split, draws: int = 4) -> dict[str, float]:
    """With half the types on offer: the others' mentions that get none, and its own loss."""

    def answers(types: list[str]) -> np.ndarray:
        return np.array(["".join(m.types) for m in EntityTyper(ontology=types).fit().predict(gold)])

    labels, whole = np.concatenate(gold.type_sets()), answers(gold.types)
    left_out, lost = [], []
    for seed in range(draws // 2):
        for half in np.array_split(np.random.default_rng(seed).permutation(gold.types), 2):
            found, offered = answers(half.tolist()), np.isin(labels, half)
            left_out += list(found[~offered] == "")
            lost += list((whole == labels)[offered] * 1 - (found == labels)[offered])
    return {"given no type": 100 * float(np.mean(left_out)), "lost": 100 * float(np.mean(lost))}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=["names", "leaving", "trained"])
    parser.add_argument("corpora", nargs="*", default=CROSSNER)
    parser.add_argument("--part", default="test", help="dev or test")
    parser.add_argument("--sentences", type=int, default=2000, help="the most to train on")
    parser.add_argument("--options", type=ast.literal_eval, default={}, help="a Python dictionary")
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        if arguments.measure == "trained":
            train, gold = parts(corpus, arguments.part, arguments.sentences)
            started = time.process_time()
            typer = EntityTyper(progress=False, **arguments.options).fit(train)
            found = {"CPU minutes": (time.process_time() - started) / 60} | scores(typer, gold)
        elif arguments.measure == "names":
            gold = by_name(part(corpus, arguments.part))
            found = scores(EntityTyper(ontology=gold.types, **arguments.options).fit(), gold)
        else:
            found = leaving(by_name(part(corpus, arguments.part)))
        print(f"{corpus}:", ", ".join(f"{k} {v:.1f}" for k, v in found.items()), flush=True)


if __name__ == "__main__":
    main()
