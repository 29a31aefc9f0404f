"""Distill BBN's default typer, export both, and save them for `make bench` to time.

The student learns from unlabelled mentions: BBN's and OntoNotes's training slices and the head of
Few-NERD's, less every sentence in BBN's dev or test set.
"""

from typers import TYPERS, default_typer, shown, stored

from fgtyping import EntityTyper, load_dataset
from fgtyping.datasets.cutting import without
from fgtyping.datasets.split import Split
from fgtyping.training.distilling import student_options
from fgtyping.training.keys import key_of


def unlabelled() -> list[Split]:
    """The student's text."""
    bbn = load_dataset("bbn")
    others = load_dataset("ontonotes").train, load_dataset("fewnerd").train.head(20_000)
    return [without(without(s, bbn.dev), bbn.test or bbn.dev) for s in (bbn.train, *others)]


def main() -> None:
    teacher, texts = default_typer("bbn", 0), unlabelled()
    key = key_of(teacher.predictor.key, texts, student_options(sum(len(t.mentions) for t in texts)))
    stored("student", key, lambda: teacher.distill(*texts))
    for name in ("student", "bbn-0"):
        EntityTyper.load(TYPERS / name).export(TYPERS / f"{name}-int8", int8=True)
    for name in ("student", "student-int8"):
        print(f"{name}: {shown(EntityTyper.load(TYPERS / name).evaluate('bbn'))}", flush=True)
    test = load_dataset("bbn").test
    assert test
    for name in ("bbn-0", "bbn-0-int8"):
        scores = EntityTyper.load(TYPERS / name).evaluate(test.head(1000))
        print(f"{name}, on 1,000 sentences: {shown(scores)}", flush=True)


if __name__ == "__main__":
    main()
