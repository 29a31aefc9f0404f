"""Downloads, against a server that the test runs on the loopback address."""

import hashlib
import shutil
import tarfile
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import datasets
import pytest
import torch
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


def _lay_out_like_the_real_ones(served):
    """Every corpus's addresses as files on the server, in the format and archive that each has."""
    lines = [f"0\t1\tOslo froze {n}\t/location /location/city\tHEAD|Oslo" for n in range(30)]
    with zipfile.ZipFile(served / "shimaoka.zip", "w") as archive:
        for name in ("Wiki", "OntoNotes"):
            archive.writestr(f"corpus/{name}/train.txt", "\n".join([*lines, "0\t1\tcut off"]))
    row = {"left_context_token": ["In"], "right_context_token": [], "y_str": ["/location"]}
    (served / "release/ontonotes").mkdir()
    write_lines(served / "release/ontonotes/g_test.json", [row | {"mention_span": "Rome"}])
    with tarfile.open(served / "choi.tar.gz", "w:gz") as archive:
        archive.add(served / "release", "release")
    (served / "types.txt").write_text("/location\n")
    tags = datasets.List(datasets.ClassLabel(names=["O", "person-artist/author"]))
    words = datasets.List(datasets.Value("string"))
    features = datasets.Features(id=datasets.Value("string"), tokens=words, fine_ner_tags=tags)
    for part in ("train", "validation", "test"):
        columns = {"id": ["0"], "tokens": [["Ibsen", part]], "fine_ner_tags": [[1, 0]]}
        table = datasets.Dataset.from_dict(columns, features)
        table.to_parquet(served / f"{part}-00000-of-00001.parquet")


@pytest.fixture
def mirror(publish, served, tmp_path, monkeypatch):
    """Points the real corpora at the local server, from a relative data folder."""
    publish("unused")
    address = CORPORA["toy"].sources["test"].url.removesuffix("unused")
    _lay_out_like_the_real_ones(served)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FGTYPING_DATA", "relative/data")

    def local(part, real):
        name = {".zip": "shimaoka.zip", ".gz": "choi.tar.gz", ".parquet": Path(real.url).name}
        plain = {"types": "types.txt", "train-slice": "release/train.json"}
        file = name.get(Path(real.url).suffix) or plain.get(part, "release/test.json")
        return real._replace(url=address + file, sha256=None)

    for name, corpus in list(CORPORA.items()):
        sources = {part: local(part, real) for part, real in corpus.sources.items()}
        monkeypatch.setitem(CORPORA, name, replace(corpus, sources=sources))


def test_few_nerd_comes_as_parquet_with_numbered_classes(mirror):
    data = load_dataset("fewnerd")
    assert [s.text for s in data.dev] == ["Ibsen validation"]
    assert data.train.type_sets() == [["/person/artist_author"]]


@pytest.mark.parametrize("name", ["figer", "ontonotes"])
def test_auto_is_the_slice_on_a_cpu_and_the_full_corpus_on_a_gpu(mirror, monkeypatch, name):
    assert load_dataset(name, device="cpu").train_data == "slice"
    monkeypatch.setattr("fgtyping.base.hardware.choose_device", lambda _: torch.device("cuda"))
    full = load_dataset(name).whole()
    assert (full.train_data, len(full.train)) == ("full", 30)
    assert "Skipped 1 train mention(s) that cannot be used." in full.notes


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
