"""The verdict procedure on simulated studies, where the truth is known."""

import numpy as np
import pytest

from fgtyping.experiments.claims import Claim, judge
from fgtyping.metrics import tally
from fgtyping.scoring.intervals import Estimate, resampled_scores

DOCUMENTS, EACH, SEEDS, CLAIMS = 60, 30, 3, 6
CLUSTERS = np.repeat(np.arange(DOCUMENTS), EACH)
# Every simulated study has the same clusters, so how often a resample draws each is found once.
TIMES_DRAWN = np.stack(
    [
        resampled_scores(
            tally(*[np.ones((DOCUMENTS, 1), bool), one[:, None]]), np.arange(DOCUMENTS)
        )["strict"]
        for one in np.eye(DOCUMENTS, dtype=bool)
    ],
    axis=1,
)


def simulate(draw, accuracy, difficulty):
    """A variant whose accuracy varies by seed, and by document in a way that seeds share."""
    by_document = accuracy + difficulty + draw.normal(0, 0.03, DOCUMENTS)
    chance = by_document + draw.normal(0, 0.004, (SEEDS, 1))
    right = draw.binomial(EACH, chance.clip(0, 1)) / EACH  # [seed, document]
    return Estimate(right.mean(1), TIMES_DRAWN @ right.mean(0))


def studies(count, effect, published=None):
    """Each study's verdicts. Its first claim has the true `effect`, and the others none."""
    draw = np.random.default_rng(0)
    for _ in range(count):
        difficulty = draw.normal(0, 0.08, DOCUMENTS)
        base = simulate(draw, 0.5, difficulty)
        gains = [simulate(draw, 0.5 + e, difficulty) - base for e in [effect] + [0] * (CLAIMS - 1)]
        yield judge([Claim("", gain, published) for gain in gains])


def share(found, verdict):
    return np.mean([verdicts[0].verdict == verdict for verdicts in found])


def test_it_stays_quiet_without_an_effect():
    noisy = [
        any(v.verdict in ("supported", "contradicted") for v in verdicts)
        for verdicts in studies(60, 0)
    ]
    assert np.mean(noisy) <= 0.05


def test_it_finds_a_planted_effect_of_the_size_that_it_calls_detectable():
    """The stated power is 0.8, and 40 studies measure it to within about 0.1."""
    size = np.sqrt(np.mean([v.detectable**2 for verdicts in studies(20, 0) for v in verdicts]))
    assert share(studies(40, size), "supported") >= 0.7
    assert share(studies(40, -size), "contradicted") >= 0.7
    assert share(studies(20, 0, published=size), "smaller than published") >= 0.7


def test_a_true_published_effect_is_not_called_smaller():
    assert share(studies(40, 0.2, published=0.2), "smaller than published") <= 0.05


def test_the_interval_needs_both_terms_to_cover_the_truth():
    draw = np.random.default_rng(1)
    gains = [simulate(draw, 0.5, draw.normal(0, 0.08, DOCUMENTS)) for _ in range(300)]
    assert np.mean([abs(gain.mean - 0.5) <= gain.margin() for gain in gains]) >= 0.95
    seeds_alone = [Estimate(gain.by_seed, np.zeros(1)) for gain in gains]
    assert np.mean([abs(gain.mean - 0.5) <= gain.margin() for gain in seeds_alone]) < 0.9


@pytest.mark.parametrize(
    ("gain", "verdict"),
    [(0, "too small to matter"), (0.0006, "too small to matter"), (-0.0045, "inconclusive")],
)
def test_a_gain_is_too_small_only_if_its_whole_interval_is(gain, verdict):
    spread = np.linspace(-0.004, 0.004, 12) * (1 + 4 * (gain < 0))
    assert judge([Claim("", Estimate(gain + spread, np.zeros(1)))])[0].verdict == verdict


def test_one_seed_decides_nothing():
    [found] = judge([Claim("", Estimate(np.array([0.5]), np.array([0.49, 0.51])), 0.9)])
    assert (found.verdict, found.detectable) == ("inconclusive", pytest.approx(np.nan, nan_ok=True))
