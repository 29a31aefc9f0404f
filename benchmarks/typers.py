"""The trained typers that the benchmarks share.

They are saved under reports/scratch/typers/, and one that is there already is not trained again.
"""

from fgtyping import EntityTyper, load_dataset, mix_corpora
from fgtyping.base.folders import reports_folder

TYPERS = reports_folder() / "scratch" / "typers"
SENTENCES = {"fewnerd": 1200, "ultrafine": 2000}  # for the general typer; minutes on 2 cores


def shown(scores: dict[str, float]) -> str:
    """Strict accuracy, macro-F1 and micro-F1, in percent."""
    return " / ".join(f"{100 * scores[name]:.1f}" for name in ("strict", "macro_f1", "micro_f1"))


def default_typer(dataset: str, seed: int) -> EntityTyper:
    """`EntityTyper(seed=seed)`, trained on `dataset`."""
    folder = TYPERS / f"{dataset}-{seed}"
    if not folder.exists():
        EntityTyper(seed=seed).fit(dataset, checkpoints=TYPERS / "checkpoints").save(folder)
    return EntityTyper.load(folder)


def general_typer() -> EntityTyper:
    """The general typer. It has seen no dev or test sentence of any other benchmark."""
    folder = TYPERS / "general"
    if not folder.exists():
        parts = [load_dataset(name).limited(count, 200) for name, count in SENTENCES.items()]
        mixed = mix_corpora(*parts, exclude=["bbn", "ontonotes", "figer"])
        print(mixed.train, mixed.ontology, *mixed.notes, flush=True)
        EntityTyper().fit(mixed, checkpoints=TYPERS / "checkpoints").save(folder)
    return EntityTyper.load(folder)
