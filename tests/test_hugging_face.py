"""Hugging Face datasets, wherever a corpus is taken."""

import datasets
import pytest

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.errors import InputError
from fgtyping.base.folders import PACKAGE
from fgtyping.datasets.loading import split_to_score


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    names, cache = (
        {"train": "train", "validation": "dev", "test": "test"},
        tmp_path_factory.mktemp("hf"),
    )
    files = {part: str(PACKAGE / "sample" / f"{name}.jsonl") for part, name in names.items()}
    return datasets.DatasetDict.from_json(files, cache_dir=str(cache))


def test_a_dataset_dict_is_the_corpus_that_its_files_are(parts, sample):
    loaded = load_dataset(parts)
    for role in ("train", "dev", "test"):
        assert getattr(loaded, role).fingerprint == getattr(sample, role).fingerprint


def test_fit_evaluate_and_predict_take_them(parts, sample, tiny):
    first, second = (
        EntityTyper(encoder=tiny["bert"], epochs=1, device="cpu").fit(data)
        for data in (parts, sample)
    )
    assert first.evaluate(parts) == second.evaluate(parts["test"]) == second.evaluate(sample)
    for test in (parts["test"].with_format("numpy"), parts["test"].to_iterable_dataset()):
        assert [m.types for m in first.predict(test)] == [
            m.types for m in first.predict(sample.test)
        ]
    with pytest.raises(InputError, match="one Hugging Face Dataset"):
        first.predict(parts)


def test_class_labels_become_their_names():
    tags = datasets.List(datasets.ClassLabel(names=["O", "person-artist/author", "location-GPE"]))
    features = datasets.Features(tokens=datasets.List(datasets.Value("string")), fine_ner_tags=tags)
    columns = {"tokens": [["Henrik", "Ibsen", "left", "Oslo"]], "fine_ner_tags": [[1, 1, 0, 2]]}
    split = split_to_score(datasets.Dataset.from_dict(columns, features))
    assert split.names() == ["Henrik Ibsen", "Oslo"]
    assert split.type_sets() == [["/person/artist_author"], ["/location/GPE"]]
    with pytest.raises(InputError, match="must be a list of strings"):
        split_to_score(datasets.Dataset.from_dict(columns))


@pytest.mark.parametrize(
    "columns",
    [
        {"mention": ["Oslo"], "types": [["/city"]]},
        {"mentions": [{"start": [3], "end": [7], "types": [["/city"]]}]},
    ],
)
def test_other_layouts(columns):
    split = split_to_score(datasets.Dataset.from_dict({"text": ["In Oslo"], **columns}))
    assert (split.names(), split.type_sets()) == (["Oslo"], [["/city"]])
