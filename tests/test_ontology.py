"""Type lists, and training within them."""

import pandas as pd
import pytest
from helpers import CASES, record, write_lines

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.errors import InputError
from fgtyping.datasets.ontology import MAX_DEPTH, MAX_TYPES
from fgtyping.datasets.reading import read_split
from fgtyping.datasets.type_lists import read_ontology

ANIMALS = "\ufeffType;Parent;Description\r\ndog;animal;Barks, mostly\r\n\r\nanimal;;\r\nrock;;\r\n"
ROWS = [record(f"Rex barked {n} times", 0, 3, "dog") for n in range(12)]
DOGS = ("animal", "dog"), {"dog": "A canine"}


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
        '["/a/b", "/c"]',
        "```csv\ntype,parent\n/a/b,\n/c,\n```\n",
        '{"/a": ["/a/b"], "/c": null}',
        '[{"type": "/a/b"}, {"name": "/c"}]',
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
        ("dog, cat\n", "line 1: .*not one type's name"),
        ("dog\tA canine\n", "line 1: .*not one type's name"),
        ("- dog\n- cat\n", "line 1: .*not one type's name"),
        ("kind,above\ndog,animal\n", "'kind,above'.*columns type, parent and description"),
        ("name,label,parent\na,b,c", "found 'name', 'label', 'parent'"),
        ('["dog", "cat"', "broken JSON"),
        ("\n", "there are none"),
        ("/a" * (MAX_DEPTH + 1), "line 1: .* limit of 32 levels"),
        ("\n".join(map(str, range(MAX_TYPES + 1))), "more than 100,000 types"),
    ],
    ids=range(12),
)
def test_a_bad_type_list_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"types.txt.*{message}"):
        read_ontology(listed(tmp_path, text))


@pytest.mark.parametrize(
    "source",
    [
        CASES / "type-lists/name-header.csv",
        CASES / "type-lists/other-headers.csv",
        {"animal": {"dog": "A\xa0canine"}},
        {"animal": [{"dog": "A canine"}]},
        pd.DataFrame(
            {"type": ["animal", "dog"], "parent": [None, "Animal"], "gloss": ["", "A canine"]}
        ),
    ],
    ids=range(5),
)
def test_parents_and_descriptions_are_kept_under_any_usual_name(source):
    tree = read_ontology(source)
    assert (tree.types, {"dog": tree.descriptions["dog"]}) == DOGS and tree.levels.tolist() == [
        1,
        2,
    ]


def test_what_a_type_list_leaves_unread_or_unclear_is_named(tmp_path, capsys):
    assert read_ontology(listed(tmp_path, "label,count\ndog,7\n", "types.csv")).types == ("dog",)
    assert "'count' are not used" in capsys.readouterr().err
    with pytest.raises(InputError, match="children under their parent"):
        read_ontology({"dog": "animal", "animal": None})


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
