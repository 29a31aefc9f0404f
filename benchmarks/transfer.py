"""What starting from the general typer is worth on a corpus."""

import argparse

from typers import general_typer, shown

from fgtyping import EntityTyper, load_dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", help="corpora to train on from the general typer")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    general = general_typer()
    for name in arguments.datasets:
        data = load_dataset(name)
        typer = EntityTyper(seed=arguments.seed).fit(data, start=general)
        print(f"{name}, from the general typer: {shown(typer.evaluate(data))}", flush=True)


if __name__ == "__main__":
    main()
