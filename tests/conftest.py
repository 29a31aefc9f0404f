from contextlib import contextmanager

import pytest
from hypothesis import settings
from tiny import KINDS, tiny_encoder

from fgtyping import EntityTyper, load_dataset
from fgtyping.cli import main
from fgtyping.encoders import SMALL_ENCODER

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150)
settings.load_profile("seeded")
SLOWEST = ("notebooks", "installed", "tutorial", "stacking", "lab", "general")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOWEST)


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    """Tests never read or fill the user's own vector cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FGTYPING_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def sample():
    return load_dataset("sample")


@pytest.fixture(scope="session")
def typer(sample):
    untrained = EntityTyper("dsam", encoder=SMALL_ENCODER, device="cpu", epochs=12)
    return untrained.fit(sample.train, dev=sample.dev)


@pytest.fixture(scope="session")
def span_typer(sample):
    return EntityTyper(encoder=SMALL_ENCODER, device="cpu").fit(sample)


@pytest.fixture(scope="session")
def tiny(sample, tmp_path_factory):
    """The folder of a tiny encoder of each kind."""
    folder, texts = tmp_path_factory.mktemp("tiny"), [sentence.text for sentence in sample.train]
    return {kind: tiny_encoder(kind, texts, folder / kind) for kind in KINDS}


@pytest.fixture(scope="session")
def in_float32():
    """A context in which bfloat16 is off, whatever the machine."""

    @contextmanager
    def context():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("FGTYPING_PRECISION", "float32")
            yield

    return context


@pytest.fixture
def run(capsys):
    """Runs a command. Gives its output if it succeeds, and its message if `fails` is set."""

    def run(*arguments, fails=False):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        assert bool(stopped.value.code) == fails, stopped.value.code
        return str(stopped.value.code) if fails else capsys.readouterr().out

    return run


@pytest.fixture(scope="session")
def saved(span_typer, tmp_path_factory):
    span_typer.save(folder := tmp_path_factory.mktemp("saved"))
    return folder
