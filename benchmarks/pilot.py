"""Choose a study's number of seeds before it is run.

Three contrasts are trained under seeds that no study uses. Only their spread is shown, never
which variant wins, so the verdicts cannot steer the choice.
"""

import argparse
from tempfile import TemporaryDirectory

import numpy as np
from scipy import stats

from fgtyping.experiments.published import dsam_options
from fgtyping.experiments.settings import Settings
from fgtyping.experiments.study import Variant, plan_study
from fgtyping.scoring.intervals import Estimate

FIRST_SEED = 1000


def expected_margin(differences: list[Estimate], alone: list[Estimate], seeds: int) -> float:
    """The margin that `seeds` seeds would give, from the pilot's and from its first seed's.

    The resamples' variance has a part that more seeds average away and a part that stays.
    """
    tried = len(differences[0].by_seed)
    over_seeds = np.mean([d.by_seed.var(ddof=1) for d in differences])
    of_all, of_one = (np.mean([d.by_resample.var() for d in ds]) for ds in (differences, alone))
    fading = (of_one - of_all) / (1 - 1 / tried)
    over_test = of_one - fading + fading / seeds
    t, z = stats.t.isf(0.025, seeds - 1), stats.norm.isf(0.025)
    return float(np.sqrt(t**2 * over_seeds / seeds + z**2 * over_test))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--encoder", default="auto")
    parser.add_argument("--seeds", type=int, default=6)
    arguments = parser.parse_args()
    settings = Settings(dataset=arguments.dataset, encoder=arguments.encoder)
    data = settings.load()
    full = dsam_options(data.benchmark) | {"seed": FIRST_SEED}
    variants: dict[str, Variant] = {"DSAM": full}
    variants |= {"mean": full | {"attention": "none"}, "one": full | {"lengths": (20,)}}
    with TemporaryDirectory() as folder:
        options = settings.study_options()
        study = plan_study(data, variants, seeds=arguments.seeds, output=folder, **options).run()
    pairs = [("DSAM", "mean"), ("DSAM", "one"), ("mean", "one")]
    differences, alone = (
        [study.first_seeds(count).difference(*pair) for pair in pairs]
        for count in (arguments.seeds, 1)
    )
    spread = np.sqrt(np.mean([d.by_seed.var(ddof=1) for d in differences]))
    print(f"A paired difference varies over the seeds by {100 * spread:.2f} points.")
    for seeds in (3, 4, 6, 8, 12, 16, 24, 32):
        print(f"{seeds:3} seeds: margin {100 * expected_margin(differences, alone, seeds):.2f}")


if __name__ == "__main__":
    main()
