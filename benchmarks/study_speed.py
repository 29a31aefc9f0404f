"""Time a study in runs an hour, or count the operator calls in each run's training step.

It calls only `run_study`, so that it can be run on another release for comparison. Time it only
once the word vectors are cached.
"""

import argparse
import time
from collections import Counter
from itertools import pairwise
from tempfile import TemporaryDirectory
from typing import Any

from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils._python_dispatch import TorchDispatchMode

from fgtyping import load_dataset, run_study
from fgtyping.datasets.loading import Dataset


class Calls(TorchDispatchMode):
    """Counts the operators that compute something, and the views, which do not."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.counts: Counter[str] = Counter()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.counts["views" if func.is_view or "_unsafe_view" in func.name() else "operators"] += 1
        return func(*args, **kwargs or {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="bbn")
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--count", action="store_true", help="Count the calls, and time nothing.")
    arguments = parser.parse_args()
    data, seeds = load_dataset(arguments.dataset), arguments.seeds

    def study(dataset: Dataset, **options: Any) -> None:
        with TemporaryDirectory() as folder:
            run_study(dataset, {"DSAM": {}}, output=folder, device=arguments.device, **options)

    if arguments.count:
        calls, after = Calls(), list[Counter[str]]()
        with register_optimizer_step_post_hook(lambda *_: after.append(calls.counts.copy())), calls:
            study(few := data.limited(600, 5), seeds=seeds, epochs=1, workers=1)
        steps = len(after) - 1  # the optimiser's, which serves one run or a whole stack
        together = round(seeds * len(few.train.mentions) / 64 / len(after))
        between = [later - earlier for earlier, later in pairwise(after)]
        for kind in after[-1]:
            middle = sorted(step[kind] for step in between)[steps // 2]
            print(f"{middle / together:,.0f} {kind} in each run's step")
        return
    started = time.perf_counter()
    study(data, seeds=seeds)
    print(f"{seeds * 3600 / (time.perf_counter() - started):,.0f} runs an hour")


if __name__ == "__main__":
    main()
