"""The trained typers that the benchmarks share.

They are saved under reports/scratch/typers/, each beside the key of the job that made
it. One is trained again only if that key has changed.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from fgtyping import EntityTyper, load_dataset, mix_corpora
from fgtyping.base.folders import reports_folder
from fgtyping.datasets.loading import Dataset

TYPERS = reports_folder() / "scratch" / "typers"
SENTENCES = {"fewnerd": 1200, "ultrafine": 2000}  # for the general typer; minutes on 2 cores


def shown(scores: dict[str, float]) -> str:
    """Strict accuracy, macro-F1 and micro-F1, in percent."""
    return " / ".join(f"{100 * scores[name]:.1f}" for name in ("strict", "macro_f1", "micro_f1"))


def stored(name: str, key: str, train: Callable[[], EntityTyper]) -> EntityTyper:
    """The typer saved as `name` under this `key`. If there is none, `train` makes it."""
    stamp = TYPERS / f"{name}.key"
    if not (stamp.exists() and stamp.read_text() == key):
        trained = train()
        stamp.unlink(missing_ok=True)
        trained.save(TYPERS / name)
        stamp.write_text(key)
    return EntityTyper.load(TYPERS / name)


def _fitted(name: str, typer: EntityTyper, data: Dataset) -> EntityTyper:
    return stored(
        name, typer.plan(data).key, lambda: typer.fit(data, checkpoints=TYPERS / "checkpoints")
    )


def default_typer(dataset: str, seed: int) -> EntityTyper:
    """`EntityTyper(seed=seed)`, trained on `dataset`."""
    return _fitted(f"{dataset}-{seed}", EntityTyper(seed=seed), load_dataset(dataset))


@cache
def general_typer() -> EntityTyper:
    """The general typer. It has seen no dev or test sentence of any other benchmark."""
    parts = []
    for name, count in SENTENCES.items():  # their files are shuffled already
        data = load_dataset(name)
        train, dev, test = (
            data.train.head(count),
            data.dev.head(200),
            (data.test or data.dev).head(200),
        )
        parts.append(replace(data, train=train, dev=dev, test=test))
    return _fitted(
        "general", EntityTyper(), mix_corpora(*parts, exclude=["bbn", "ontonotes", "figer"])
    )
