"""Time each interface on small and large inputs, with a two-layer MiniLM.

So small an encoder leaves the package's own costs in plain sight. Texts are from the sample corpus.
"""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from peers import records

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.folders import reports_folder
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.experiments.results import Study
from fgtyping.reports.ablation import ablation_report
from fgtyping.scoring.intervals import resampled_scores

Result = TypeVar("Result")
SMALL: dict[str, Any] = {"encoder": SMALL_ENCODER, "layers": [2], "epochs": 1, "progress": False}


def timed(name: str, work: Callable[[], Result], repeats: int = 1) -> Result:
    """Print the median time that `work` takes."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    print(f"| {name} | {np.median(seconds):.3g} |", flush=True)
    return result


def command(*arguments: object) -> None:
    """Run the `fgtyping` program."""
    program = Path(sys.executable).with_name("fgtyping")
    subprocess.run([program, *map(str, arguments)], check=True, capture_output=True)


def main(folder: Path) -> None:
    sample = load_dataset("sample")
    few = records(sample.train)
    many: list[dict[str, Any]] = [
        r | {"text": f"{r['text']} {n}"} for n, r in enumerate(islice(cycle(few), 100_000))
    ]
    one, large = folder / "one.jsonl", folder / "large.jsonl"
    for path, rows in ((one, few[:1]), (large, many)):
        path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")

    print("| Interface and input | Seconds |\n|---|--:|")
    EntityTyper(**SMALL).fit(few[:1])  # pays for the imports
    timed("`fit`, 1 sentence", lambda: EntityTyper(**SMALL).fit(few[:1]))
    typer = timed(
        "`fit`, an epoch of 10,000 sentences", lambda: EntityTyper(**SMALL).fit(many[:10_000])
    )
    timed("`save`", lambda: typer.save(folder / "typer"))
    timed("`load`", lambda: EntityTyper.load(folder / "typer"), 3)
    timed("`predict`, 1 sentence", lambda: typer.predict(few[:1]), 51)
    timed("`explain`, 1 mention", lambda: typer.explain(few[0]["text"], span=(0, 3)), 5)
    timed("`evaluate`, 1 sentence", lambda: typer.evaluate(few[:1]), 51)
    timed("`load_dataset`, 100,000 sentences", lambda: load_dataset(large))
    table = pd.DataFrame({"text": r["text"], **m} for r in many[:20_000] for m in r["mentions"])
    timed(
        "`predict` and `to_frame`, a DataFrame of 20,000 sentences",
        lambda: typer.predict(table).to_frame(),
    )
    timed("`evaluate`, 20,000 sentences", lambda: typer.evaluate(many[:20_000]))

    text, spans = "", []
    for row in many[:10_000]:
        spans += [(len(text) + m["start"], len(text) + m["end"]) for m in row["mentions"]]
        text += row["text"] + " "
    timed("`predict`, 10,000 sentences as one document", lambda: typer.predict(text, spans=spans))
    timed("`predict`, that document's last mention", lambda: typer.predict(text, spans=spans[-1:]))

    wide = table.head(2000).assign(types=[f"type {5 * n}" for n in range(2000)])
    names = [f"type {n}" for n in range(10_000)]
    flat = EntityTyper(ontology=names, decoding="threshold", **SMALL)
    timed("`fit`, an epoch of 2,000 mentions, 10,000 types", lambda: flat.fit(wide, dev=wide[:200]))
    timed("`predict`, 2,000 mentions, 10,000 types", lambda: flat.predict(wide))
    timed("`evaluate`, 2,000 mentions, 10,000 types", lambda: flat.evaluate(wide))

    tallies = np.random.default_rng(0).random((200_000, 11))
    timed(
        "The bootstrap, 100,000 sentences",
        lambda: resampled_scores(tallies, np.arange(200_000) // 2),
    )
    study = Study.load(shutil.copytree(reports_folder() / "ablation" / "bbn", folder / "study"))
    timed("Drawing an ablation report", lambda: ablation_report(study))

    timed("`fgtyping --help`", lambda: command("--help"), 3)
    for name, path in (("1 sentence", one), ("100,000 sentences", large)):
        timed(f"`fgtyping inspect`, {name}", lambda: command("inspect", path))  # noqa: B023
        timed(f"`fgtyping score`, {name}", lambda: command("score", path, path))  # noqa: B023
        timed(f"`fgtyping predict`, {name}", lambda: command("predict", folder / "typer", path))  # noqa: B023


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
