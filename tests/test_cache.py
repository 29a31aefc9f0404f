"""The vector cache when it is full, shared or killed."""

import multiprocessing
import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import torch

from fgtyping.encoders.cache import CachedEncoder
from fgtyping.encoders.passages import Passage
from fgtyping.encoders.static import StaticEncoder

PASSAGES = [
    Passage(f"w{n % 7} {n:400}", np.array([0], np.int32), np.array([2], np.int32))
    for n in range(600)
]


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("FGTYPING_CACHE", str(tmp_path / "cache"))
    (tmp_path / "vectors.txt").write_text("".join(f"w{n}{f' {n}' * 500}\n" for n in range(7)))
    return StaticEncoder(tmp_path / "vectors.txt")


def stored_after_filling(encoder):
    with closing(CachedEncoder(encoder)) as cache:
        cache.fill(PASSAGES, len(PASSAGES))
        assert torch.equal(cache(PASSAGES), encoder(PASSAGES).half())
        return len(PASSAGES) - len(cache.missing(PASSAGES))


def test_past_its_limit_the_cache_gives_way_to_encoding(encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FGTYPING_CACHE_GB", "0.0003")
    assert 100 < stored_after_filling(encoder) < 300
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.sqlite")) < 340_000
    assert "FGTYPING_CACHE_GB" in capsys.readouterr().err


def test_a_nearly_full_disk_gets_nothing(encoder, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**8)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert stored_after_filling(encoder) == 0


def test_an_unusable_folder_or_file_gives_way_too(encoder, tmp_path):
    stored_after_filling(encoder)
    next(tmp_path.rglob("*.sqlite")).write_bytes(b"not a database" * 99)
    assert stored_after_filling(encoder) == 0
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").touch()
    assert stored_after_filling(encoder) == 0


def write(path, die):
    cache = CachedEncoder(StaticEncoder(path))
    cache.fill(PASSAGES[: 300 if die else None], 0)
    if die:  # in the middle of a write that is too large to stay in memory
        cache.database.execute("UPDATE vectors SET float16 = zeroblob(50000)")
        os.kill(os.getpid(), 9)


def test_two_writers_and_a_kill_leave_a_whole_cache(encoder, tmp_path):
    context = multiprocessing.get_context("spawn")
    writers = [context.Process(target=write, args=(encoder.path, die)) for die in (True, False)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [-9, 0]
    with closing(sqlite3.connect(next(tmp_path.rglob("*.sqlite")))) as database:
        assert database.execute("SELECT count(*) FROM vectors").fetchone() == (600,)
    assert stored_after_filling(encoder) == 600
