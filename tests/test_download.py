"""Downloads, against a server that the test runs on the loopback address."""

import hashlib
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from helpers import record, write_lines

from fgtyping import load_dataset
from fgtyping.base.errors import InputError
from fgtyping.datasets.corpora import CORPORA, Address, Corpus


@pytest.fixture
def served(tmp_path):
    folder = tmp_path / "served"
    (folder / "release").mkdir(parents=True)
    for part, count in [("train", 20), ("test", 3)]:
        rows = [record(f"Oslo {part} {n}", 0, 4, "/location") for n in range(count)]
        write_lines(folder / "release" / f"{part}.json", rows)
    for kind in ("zip", "gztar"):
        shutil.make_archive(str(tmp_path / "corpus"), kind, folder, "release")
    for archive in tmp_path.glob("corpus.*"):
        shutil.move(archive, folder)
    for name in ("moved.html", "moved.zip"):
        (folder / name).write_text("<!doctype html>\n<p>This page has moved.</p>\n")
    return folder


@pytest.fixture
def publish(served, tmp_path, monkeypatch):
    """Makes the corpus `toy`, whose test file is at the given place on the local server."""
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("FGTYPING_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("FGTYPING_CACHE", str(tmp_path / "cache"))

        def add(name, **details):
            sources = {
                "train": Address(f"{address}/release/train.json"),
                "test": Address(f"{address}/{name}", **details),
            }
            monkeypatch.setitem(CORPORA, "toy", Corpus("Toy", "", "Toy terms.", sources))

        yield add
        server.shutdown()


def test_a_missing_corpus_downloads_once(publish, served, capsys):
    checksum = hashlib.sha256((served / "release/test.json").read_bytes()).hexdigest()
    publish("release/test.json", sha256=checksum)
    assert len(load_dataset("toy").test) == 3
    assert "Toy terms." in capsys.readouterr().err
    shutil.rmtree(served / "release")
    assert len(load_dataset("toy").test) == 3


@pytest.mark.parametrize("archive", ["corpus.zip", "corpus.tar.gz"])
def test_a_file_is_taken_from_its_archive(publish, tmp_path, archive):
    publish(archive, member="release/test.json")
    assert len(load_dataset("toy").test) == 3
    assert sorted(p.name for p in (tmp_path / "data/toy").iterdir()) == ["test.json", "train.json"]


@pytest.mark.parametrize(
    ("name", "details", "cause"),
    [
        ("gone.json", {}, "404"),
        ("release/test.json", {"sha256": "0" * 64}, "SHA256"),
        ("moved.html", {}, "something other than the corpus"),
        ("moved.zip", {"member": "release/test.json"}, "not a zip file"),
        ("corpus.zip", {"member": "release/absent.json"}, "absent.json"),
    ],
)
def test_a_failure_says_what_to_fetch_and_where_to_put_it(publish, tmp_path, name, details, cause):
    publish(name, **details)
    with pytest.raises(InputError, match=rf"(?s)Fetch .*{name} by hand .*toy/test\..*{cause}"):
        load_dataset("toy")
    assert [path.name for path in (tmp_path / "data/toy").iterdir()] == ["train.json"]
