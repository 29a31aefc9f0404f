"""How many of the labels that `fgtyping audit` ranks first are the noise study's planted errors."""

import argparse

import numpy as np

from fgtyping import audit, load_dataset
from fgtyping.datasets.noise import distant_labels
from fgtyping.datasets.ontology import with_ancestors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, nargs="+", default=[1])
    parser.add_argument("--part", default="train", help="the general typer never saw dev or test")
    parser.add_argument("--model", help="one to train for each fold, such as dsam")
    arguments = parser.parse_args()
    clean = getattr(load_dataset("fewnerd", train_data="slice"), arguments.part)
    truth = {(s.text, *m[:2]): with_ancestors(m.types or ()) for s in clean for m in s.mentions}
    print("| Level | Labels | Planted | First 100 | First 1,000 | As many as were planted |")
    for level in arguments.levels:
        table = audit(distant_labels(clean, level), model=arguments.model)
        wrong = np.array([r.label not in truth[r.text, r.start, r.end] for r in table.itertuples()])
        shares = (f"{100 * wrong[:count].mean():.1f}" for count in (None, 100, 1000, wrong.sum()))
        print(f"| {level} | {len(wrong):,} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
