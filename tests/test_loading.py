import pytest
from helpers import record, write_lines

from fgtyping import load_dataset
from fgtyping.base.errors import InputError
from fgtyping.datasets.cutting import clusters, without
from fgtyping.datasets.ontology import leaves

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
