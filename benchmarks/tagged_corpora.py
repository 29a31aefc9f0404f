"""The corpora that mark every mention, as the benchmarks of raw text use them.

Each is a folder under the data folder, with the files that `docs/general-typer.md` lists.
"""

from collections.abc import Iterable

from fgtyping.base.folders import data_folder
from fgtyping.datasets.cutting import hold_out, sampled, without
from fgtyping.datasets.reading import read_split
from fgtyping.datasets.sentences import Sentence
from fgtyping.datasets.split import Split

CROSSNER = ("crossner-ai", "crossner-literature", "crossner-music")
TEST_SENTENCES = 600


def part(corpus: str, name: str) -> Split:
    """One file of a corpus."""
    [path] = (data_folder() / corpus).glob(f"{name}.*")
    return read_split(path)[0]


def parts(corpus: str, scored: str = "test", sentences: int = 2000) -> tuple[Split, Split]:
    """Seeded samples to train on and to score. A corpus with one file has a tenth held out."""
    train = part(corpus, "train")
    has_part = any((data_folder() / corpus).glob(f"{scored}.*"))
    train, test = (train, part(corpus, scored)) if has_part else hold_out(train)
    return sampled(without(train, test), sentences), sampled(test, TEST_SENTENCES)


def exact_f1(gold: Iterable[Sentence], found: Iterable[Sentence]) -> float:
    """Micro-F1 in percent, where a mention is right only if its span and its types are."""
    wanted, given = (
        {(n, m.start, m.end, *m.types) for n, s in enumerate(side) for m in s.mentions if m.types}
        for side in (gold, found)
    )
    return 200 * len(wanted & given) / (len(wanted) + len(given))
