"""Type lists, and training within them."""

import pytest
from helpers import record, write_lines

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.errors import InputError
from fgtyping.datasets.ontology import MAX_DEPTH, MAX_TYPES
from fgtyping.datasets.reading import read_split
from fgtyping.datasets.type_lists import read_ontology

ANIMALS = "\ufeffType;Parent;Description\r\ndog;animal;Barks, mostly\r\n\r\nanimal;;\r\nrock;;\r\n"
ROWS = [record(f"Rex barked {n} times", 0, 3, "dog") for n in range(12)]


def listed(tmp_path, text, name="types.txt"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        "/a/b  \n/c\n\n",
        "0\t/a/b\t17\n1\t/c\t3\n",
        "/a\n  /a/b\n/c",
        "a\n\tb\nc\n",
        "type,parent,description\n/a/b,/a,\n/c,,Something else\n",
    ],
)
def test_type_lists(tmp_path, text):
    assert read_ontology(listed(tmp_path, text)).types == ("/a", "/a/b", "/c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("type,parent\na,b\nb,a\n", "circle"),
        ("type,parent\na,b\na,c\n", "line 3: 'a' has two parents"),
        ("type,parent\n/a/b,/c\n", "line 2: '/a/b' has two parents"),
        ("\n", "there are none"),
        ("/a" * (MAX_DEPTH + 1), "line 1: .* limit of 32 levels"),
        ("\n".join(map(str, range(MAX_TYPES + 1))), "more than 100,000 types"),
    ],
    ids=range(6),
)
def test_a_bad_type_list_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"types.txt.*{message}"):
        read_ontology(listed(tmp_path, text))


def test_plain_names_get_their_stated_parents_and_keep_them(tmp_path, tiny):
    options = {"encoder": tiny["bert"], "objective": "pan-a", "epochs": 1, "device": "cpu"}
    EntityTyper(ontology=listed(tmp_path, ANIMALS), **options).fit(ROWS).save(tmp_path / "typer")
    typer = EntityTyper.load(tmp_path / "typer")
    assert typer.predict(ROWS[:1])[0].types == ["animal", "dog"]
    assert typer.evaluate(ROWS)["strict"] == 1
    assert typer.fitted.ontology.descriptions == {"dog": "Barks, mostly"}
    assert typer.fitted.ontology.types == ("animal", "dog", "rock")


def test_a_training_label_outside_the_ontology_is_an_error(tmp_path):
    train = write_lines(tmp_path / "train.jsonl", [*ROWS, record("Rex", 0, 3, "dogs")])
    types, message = listed(tmp_path, ANIMALS, "types.csv"), "'dogs' is not in the ontology.*'dog'"
    for attempt in (
        lambda: load_dataset(tmp_path),
        lambda: load_dataset(train, ontology=["dog"]),
        lambda: EntityTyper(ontology=types).fit(train),
    ):
        with pytest.raises(InputError, match=f"line 13: the type {message}"):
            attempt()
    with pytest.raises(InputError, match=message):
        EntityTyper(ontology=types).fit(read_split(train)[0])


def test_a_folders_ontology_reaches_the_typer_and_does_not_bind_its_test_set(tmp_path, tiny):
    write_lines(tmp_path / "train.jsonl", ROWS)
    write_lines(tmp_path / "test.jsonl", [record("Tom purred", 0, 3, "cat")])
    listed(tmp_path, ANIMALS, "types.csv")
    data = load_dataset(tmp_path)
    typer = EntityTyper(encoder=tiny["bert"], epochs=1).fit(data.train, dev=data.dev)
    assert "rock" in typer.fitted.ontology.index and typer.evaluate(data)["macro_f1"] == 0


def test_holding_out_dev_loses_no_type(tmp_path):
    rare = [record(f"Thing number {n}", 0, 5, f"rare {n}") for n in range(40)]
    data = load_dataset(write_lines(tmp_path / "few.jsonl", ROWS * 2 + rare))
    assert len(data.train.types) == 41
