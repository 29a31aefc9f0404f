"""Time a study in runs an hour, and count the operator calls in each run's training step.

It calls only `run_study`, so that it can be run on another release for comparison. Word vectors
are cached before anything is timed.
"""

import argparse
import time
from collections import Counter
from tempfile import TemporaryDirectory
from typing import Any

from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils._python_dispatch import TorchDispatchMode

from fgtyping import load_dataset, run_study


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
    arguments = parser.parse_args()
    data, seeds = load_dataset(arguments.dataset), arguments.seeds

    def study(variants: dict[str, Any], **options: Any) -> None:
        with TemporaryDirectory() as folder:
            run_study(data, variants, output=folder, device=arguments.device, **options)

    calls, after_step = Calls(), list[Counter[str]]()
    with (
        register_optimizer_step_post_hook(lambda *_: after_step.append(calls.counts.copy())),
        calls,
    ):
        study({"DSAM": {}}, seeds=seeds, epochs=1, workers=1)
    started = time.perf_counter()
    study({"DSAM": {}, "Self-attention": {"attention": "self"}}, seeds=seeds)
    print(f"{2 * seeds * 3600 / (time.perf_counter() - started):,.0f} runs an hour")
    steps = seeds * len(data.train.mentions) / 64
    for kind, count in (after_step[-1] - after_step[0]).items():
        print(f"{count / steps:,.0f} {kind} in each run's step")


if __name__ == "__main__":
    main()
