import pytest
from hypothesis import settings

from fgtyping import EntityTyper, load_dataset
from fgtyping.encoders import SMALL_ENCODER

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150)
settings.load_profile("seeded")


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
