"""Seeded training losses. If one moves, the reports are stale: see docs/development.md."""

import numpy as np
import pytest

from fgtyping import EntityTyper
from fgtyping.base.files import short_hash
from fgtyping.datasets.noise import distant_labels
from fgtyping.training.keys import RESULTS_VERSION

GOLDEN = {
    ("dsam", "plain"): [38.26468, 37.62903],
    ("dsam", "softmax"): [37.17042, 36.52734],
    ("dsam", "pan-a"): [6.94214, 6.83861],
    ("attentive", "plain"): [6.96285, 6.68405],
    ("attentive", "an"): [6.97483, 6.69908],
    ("attentive", "pan-m"): [6.97478, 6.69923],
    ("mention-only", "plain"): [6.93397, 6.7568],
}
GOLDEN_SPAN = {"plain": [10.5862, 10.3545], "partial": [7.9246, 7.4352], "choice": [4.0625, 3.1228]}
# For each RESULTS_VERSION, a hash of the losses above. Add a line; never change one.
VERSIONS = {1: "4662a4522dc90750", 2: "bb5a74f639d1a1d3"}


def test_the_results_version_rises_when_a_loss_moves():
    assert max(VERSIONS.items()) == (RESULTS_VERSION, short_hash(GOLDEN, GOLDEN_SPAN))


@pytest.fixture(scope="module")
def vectors(sample, tmp_path_factory):
    """Seeded word vectors, so that no download can move the losses."""
    words = sorted({word for sentence in sample.train for word in sentence.text.split()})
    numbers = np.random.RandomState(0).normal(size=(len(words), 16)).round(3)
    path = tmp_path_factory.mktemp("golden") / "vectors.txt"
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, numbers, strict=True))
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.mark.parametrize(("model", "objective"), GOLDEN)
def test_training_losses_have_not_moved(sample, vectors, monkeypatch, model, objective):
    monkeypatch.setenv("FGTYPING_PRECISION", "float32")
    typer = EntityTyper(model, objective=objective, encoder=vectors, epochs=2, device="cpu")
    curve = typer.fit(sample.train, dev=sample.dev).fitted.curve
    assert [point["loss"] for point in curve] == pytest.approx(GOLDEN[model, objective], rel=1e-4)


@pytest.mark.parametrize(("objective", "losses"), GOLDEN_SPAN.items())
def test_the_default_models_losses_have_not_moved(sample, tiny, monkeypatch, objective, losses):
    monkeypatch.setenv("FGTYPING_PRECISION", "float32")
    typer = EntityTyper(objective=objective, encoder=tiny["bert"], epochs=2, device="cpu")
    curve = typer.fit(distant_labels(sample.dev, 2), dev=sample.test).fitted.curve
    assert [point["loss"] for point in curve] == pytest.approx(losses, rel=1e-3)
