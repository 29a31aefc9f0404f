import pandas as pd
import pytest
from helpers import record, write_lines

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.errors import InputError
from fgtyping.datasets.cutting import clusters, without
from fgtyping.datasets.locating import locate
from fgtyping.datasets.ontology import leaves
from fgtyping.datasets.reading import read_split

ROWS = [record(f"Town {number} froze.", 0, 4, "/location") for number in range(50)]


def test_the_sample_is_what_the_docs_say(sample):
    splits = sample.train, sample.dev, sample.test
    assert [len(split.mentions) for split in splits] == [676, 131, 202]
    assert (len(sample.ontology), sample.ontology.levels.max()) == (26, 3)
    assert len(without(sample.dev, sample.test)) == len(sample.dev)
    known = set(sample.train.names())
    assert sum(name not in known for name in sample.test.names()) > 101
    labelled = {
        (name, *leaves(types))
        for split in splits
        for name, types in zip(split.names(), split.type_sets(), strict=True)
    }
    assert len(labelled) - len({name for name, _ in labelled}) >= 50  # names with several types


def test_one_file_gets_the_same_dev_set_each_time(tmp_path):
    path = write_lines(tmp_path / "towns.jsonl", ROWS * 2)
    first, second = load_dataset(path), load_dataset(str(path))
    assert (first.name, len(first.train), len(first.dev), first.test) == ("towns", 90, 10, None)
    assert first.dev.fingerprint == second.dev.fingerprint
    assert len(without(first.train, first.dev)) == 90


def test_a_folder_drops_and_counts_shared_sentences(tmp_path):
    write_lines(tmp_path / "train.jsonl", ROWS)
    write_lines(tmp_path / "dev.jsonl", ROWS[:2])
    write_lines(tmp_path / "test.json", [record("-LRB- TOWN 7 froze -RRB-", 6, 10, "/place")])
    dataset = load_dataset(tmp_path)
    assert len(dataset.train) == 47
    assert dataset.notes[:2] == (
        "Dropped 2 training sentence(s) that also occur in dev.",
        "Dropped 1 training sentence(s) that also occur in test.",
    )
    assert dataset.notes[2].startswith("1 test type(s), on 1 mention(s)")


def as_file(rows, folder):
    return write_lines(folder / "rows.jsonl", rows)


def as_folder(rows, folder):
    return write_lines(folder / "train.jsonl", rows).parent


def as_frame(rows, folder):
    return pd.DataFrame({"text": row["text"], **row["mentions"][0]} for row in rows)


FORMS = [as_file, as_folder, as_frame]
FORMS += [
    lambda rows, _: rows,
    lambda rows, _: read_split(rows)[0],
    lambda rows, _: load_dataset(rows),
]


@pytest.mark.parametrize(
    "form", FORMS, ids=["file", "folder", "frame", "records", "split", "dataset"]
)
def test_every_form_of_data_is_split_alike(form, tiny, tmp_path, capsys):
    rows = [record(f"Town {n} froze.", 0, 4, "/port" if n % 2 else "/city") for n in range(50)]
    typer, data = EntityTyper(encoder=tiny["bert"]), form(rows, tmp_path)
    assert len(typer.plan(data).train) == 50
    job = typer.plan(data, dev=[*rows[:3], record("Oslo", 0, 4, "/city")])
    assert sorted(s.text for s in job.train) == sorted(row["text"] for row in rows[3:])
    assert "Dropped 3 training sentence(s) that also occur in dev." in capsys.readouterr().err


def test_a_folder_names_what_it_does_not_read(tmp_path):
    for name, rows in {"train": ROWS[2:], "validation": ROWS[:2], "more": ROWS}.items():
        write_lines(tmp_path / f"{name}.jsonl", rows)
    data = load_dataset(tmp_path)
    assert len(data.dev) == 2 and "'more.jsonl'" in data.notes[0]
    assert "own dev part is not used" in load_dataset(tmp_path, dev=ROWS[:1]).notes[-1]


@pytest.mark.parametrize("name", ["sample", "bbn"])
def test_own_data_under_a_corpuss_name_is_not_passed_over(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    assert locate(name)[1]  # a folder with no data, such as a saved typer, is in no one's way
    write_lines(tmp_path / name / "train.jsonl", ROWS)
    with pytest.raises(InputError, match=f"Write './{name}' for yours"):
        load_dataset(name)
    assert len(load_dataset(f"./{name}").whole().train) == 50


def test_a_cut_of_a_sorted_file_keeps_its_types_and_their_shares():
    counts = {"/a": 600, "/b": 300, "/c": 2, "/d": 1}
    rows = [record(f"Oslo {t} {n}", 0, 4, t) for t, count in counts.items() for n in range(count)]
    cut, again = (load_dataset(rows).limited(100, 500) for _ in range(2))
    assert cut.train.types == list(counts) and cut.train.fingerprint == again.train.fingerprint
    assert 55 < cut.train.type_sets().count(["/a"]) < 77
    assert cut.notes[-1].startswith("Cut to a seeded sample of 100 of 81")


def test_only_auto_chooses_between_training_files(tmp_path):
    write_lines(tmp_path / "train-slice.json", ROWS[:20])
    write_lines(tmp_path / "augmented_train.json", ROWS)
    assert load_dataset(tmp_path).train_data == "slice"
    with pytest.raises(InputError, match="no train file.*augmented, slice"):
        load_dataset(tmp_path, train_data="full")
    write_lines(tmp_path / "train.json", ROWS[:30])
    sizes = {
        choice: len(load_dataset(tmp_path, train_data=choice).train)
        for choice in ("auto", "slice", "augmented")
    }
    assert sizes == {"auto": 27, "slice": 18, "augmented": 45}


def test_two_candidates_for_a_part_are_refused(tmp_path):
    write_lines(tmp_path / "train.json", ROWS)
    write_lines(tmp_path / "train.txt", ROWS)
    with pytest.raises(InputError, match="train.json, train.txt"):
        load_dataset(tmp_path)


def test_a_users_bad_span_is_skipped_only_on_request(tmp_path):
    path = write_lines(tmp_path / "towns.jsonl", [*ROWS, record("Oslo", 2, 40, "/location")])
    with pytest.raises(InputError, match="line 51"):
        load_dataset(path)
    assert "Skipped 1 train" in load_dataset(path, skip_invalid=True).notes[0]


def test_a_mistyped_name_is_not_replaced():
    with pytest.raises(InputError, match="Did you mean 'ontonotes'"):
        load_dataset("OntoNote")


def test_documents_are_the_clusters_where_named(tmp_path):
    rows = [row | {"document": f"d{number // 10}"} for number, row in enumerate(ROWS)]
    assert clusters(load_dataset(write_lines(tmp_path / "a.jsonl", rows)).train).max() == 4
