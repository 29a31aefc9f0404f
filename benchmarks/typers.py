"""The trained typers that the benchmarks share.

They are saved under reports/scratch/typers/, each beside the key of the job that made
it. One is trained again only if that key has changed.
"""

from collections.abc import Callable

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.folders import reports_folder
from fgtyping.datasets.loading import Dataset

TYPERS = reports_folder() / "scratch" / "typers"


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
    """The default model, trained on `dataset` from the plain encoder."""
    return _fitted(
        f"{dataset}-{seed}", EntityTyper(seed=seed, general=False), load_dataset(dataset)
    )
