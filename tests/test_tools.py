"""Annotation tools' files, in and out, and tables that people correct."""

import json

import pandas as pd
import pytest
import spacy
from helpers import CASES, record, write_lines
from label_studio_sdk.label_interface import LabelInterface
from spacy.tokens import DocBin

from fgtyping.base.errors import InputError
from fgtyping.datasets import load_dataset, read_split

TEXT = "🎉 Ann left New York."
BOTH = [("Ann", ["person"]), ("New York", ["city"])]


def labels(source, **options):
    split, _ = read_split(source, **options)
    return list(zip(split.names(), split.type_sets(), strict=True))


def region(start, end, label, text=TEXT):
    return {"start": start, "end": end, "text": text[start:end], "labels": [label]}


def annotation(*regions, **more):
    return {"result": [{"value": each, "type": "labels"} for each in regions], **more}


ANN, CITY = region(2, 5, "person"), region(11, 19, "city")
SPANS = [{"start": 2, "end": 5, "label": "person"}, {"start": 11, "end": 19, "label": "city"}]


@pytest.mark.parametrize("name", ["label-studio-min.json", "label-studio.csv", "spacy-doc.jsonl"])
def test_small_exports(name):
    assert [text for text, _ in labels(CASES / "exports" / name)] == [
        "Pfizer",
        "Moderna",
        "Boston",
        "aspirin",
        "Lyon",
    ]


@pytest.mark.parametrize(
    "given",
    [
        {"data": {"body": TEXT, "source": "mail"}, "annotations": [annotation(ANN, CITY)]},
        {
            "data": {"text": TEXT},
            "annotations": [
                annotation(ANN | {"start": 3, "end": 6}, CITY | {"start": 12, "end": 20})
            ],
        },
        {"text": TEXT, "id": 1, "ner": [ANN, CITY], "annotator": 1, "annotation_id": 4},
        {"text": TEXT, "label": [[3, 6, "person"], [12, 20, "city"]]},
        {
            "text": TEXT,
            "entities": [
                {"start_offset": s["start"] + 1, "end_offset": s["end"] + 1, "label": s["label"]}
                for s in SPANS
            ],
            "relations": [],
        },
        {
            "text": TEXT,
            "spans": [*SPANS, {"start": 6, "end": 10, "label": "x", "answer": "reject"}],
            "answer": "accept",
        },
        {"text": TEXT, "ents": SPANS[:1], "spans": {"sc": SPANS}, "tokens": [{"id": 0}]},
        [TEXT, {"entities": [[2, 6, "person"], [11, 19, "city"]]}],
        {
            "tokenized_text": ["Ann", "left", "New", "York"],
            "ner": [[0, 0, "person"], [2, 3, "city"]],
        },
    ],
)
def test_each_tools_record_in_lines_in_an_array_and_in_memory(given, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([given], indent=1))
    for source in (write_lines(tmp_path / "a.jsonl", [given]), tmp_path / "a.json", [given]):
        assert labels(source) == BOTH


def test_skipped_rejected_and_unlabelled_tasks_are_counted_and_teach_nothing(capsys):
    tasks = [
        {
            "data": {"text": TEXT},
            "annotations": [annotation(was_cancelled=True), annotation(ANN, CITY)],
        },
        {"data": {"text": "a"}, "annotations": [annotation(was_cancelled=True)]},
        {"data": {"text": TEXT + " "}, "annotations": [], "predictions": [annotation(ANN)]},
        {"text": "b", "spans": SPANS, "answer": "reject", "_input_hash": 1},
        {"text": "Nobody came.", "answer": "accept", "_input_hash": 2},
    ]
    assert [s.text for s in read_split(tasks)[0]] == [TEXT, "Nobody came."]
    said = capsys.readouterr().err
    assert all(
        f"1 text(s) are left out as {why}" in said for why in ("skipped", "unlabelled", "rejected")
    )


def test_annotators_vote_unless_one_is_the_ground_truth(capsys):
    votes = [annotation(ANN, CITY), annotation(ANN, CITY), annotation(region(2, 10, "person"))]
    assert labels([{"data": {"text": TEXT}, "annotations": votes}]) == BOTH
    assert "1 mention(s) are left out" in capsys.readouterr().err
    votes[2]["ground_truth"] = True
    assert labels([{"data": {"text": TEXT}, "annotations": votes}]) == [("Ann left", ["person"])]
    passes = [
        {"text": TEXT, "spans": [span], "answer": "accept", "_input_hash": 7} for span in SPANS
    ]
    assert labels(passes) == BOTH


def test_an_unclear_text_field_is_asked_for():
    task = {"data": {"one": TEXT, "two": TEXT + "!"}, "annotations": [annotation(ANN, CITY)]}
    with pytest.raises(InputError, match="--columns text=NAME"):
        labels([task])
    assert labels([task], columns="text=two") == BOTH


def test_brat_by_file_and_by_folder(tmp_path):
    (folder := tmp_path / "train").mkdir()
    (folder / "a.txt").write_bytes(b"Ann left New\r\nYork, and the left and right bank.")
    lines = ["T1\tperson 0 3\tAnn", "R1\tFrom Arg1:T1 Arg2:T2", "T2\tcity 9 12;14 18\tNew York"]
    (folder / "a.ann").write_text("\n".join(lines))
    expected = [BOTH[0], ("New\r\nYork", ["city"])]
    assert labels(folder) == labels(folder / "a.txt") == labels(folder / "a.ann") == expected
    assert load_dataset(folder).train.names() == load_dataset(tmp_path).train.names()
    (folder / "a.ann").write_text("\n".join([*lines, "T3\tplace 28 32;43 47\tleft bank"]))
    with pytest.raises(InputError, match="discontinuous"):
        labels(folder)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_half_labelled_sheet_gives_its_labelled_rows(name, tmp_path, capsys):
    rows = [(TEXT, 2, 5, "person"), (TEXT, 11, 19, "city"), ("In Oslo", 3, 7, None)]
    table = pd.DataFrame(rows, columns=["text", "start", "end", "types"])
    (table.to_excel if "xlsx" in name else table.to_parquet)(tmp_path / name, index=False)
    assert labels(tmp_path / name) == BOTH
    assert "1 row(s) have no types yet" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("to", "name"),
    [
        ("label-studio", "a.json"),
        ("doccano", "a.jsonl"),
        ("prodigy", "a.jsonl"),
        ("spacy", "a.spacy"),
        ("conll", "a.conll"),
        ("brat", "a"),
    ],
)
def test_what_is_written_for_a_tool_is_read_back(run, tmp_path, to, name):
    rows = [
        record(TEXT, 11, 19, "/place", "/place/city", "/port"),
        {"text": "Nobody came.", "mentions": []},
    ]
    run("convert", write_lines(tmp_path / "in.jsonl", rows), "--to", to, "--out", tmp_path / name)
    assert labels(tmp_path / name) == [("New York", ["/place/city", "/port"])]
    assert len(read_split(tmp_path / name)[0]) == 2


def test_what_a_tool_cannot_hold_is_refused_and_nothing_is_lost(run, tmp_path):
    nested = {
        "text": TEXT,
        "mentions": [{"start": 11, "end": end, "types": ["a"]} for end in (14, 19)],
    }
    source = write_lines(tmp_path / "in.jsonl", [nested])
    assert "overlaps" in run("convert", source, "--out", tmp_path / "a.conll", fails=True)
    assert "is taken" in run("convert", source, "--to", "brat", "--out", tmp_path, fails=True)
    assert "ends in .json" in run(
        "convert", source, "--to", "label-studio", "--out", tmp_path / "a.csv", fails=True
    )
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_label_studio_and_spacy_take_the_predictions(run, saved, span_typer, tmp_path):
    source = write_lines(
        tmp_path / "in.jsonl", [record(TEXT, 11, 19), {"text": "No.", "mentions": []}]
    )
    (tmp_path / "tasks.xml").write_text("mine")
    run("predict", saved, source, "--to", "label-studio", "--out", tmp_path / "tasks.json")
    assert (tmp_path / "tasks.xml").read_text() == "mine"
    interface = LabelInterface((tmp_path / "tasks-2.xml").read_text())
    interface.validate()
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    for task in tasks:  # the SDK's validate_task fails on any task that has predictions
        assert interface.validate_task({"data": task["data"]})
        assert interface.validate_prediction(*task["predictions"])
    [guess], [expected] = tasks[0]["predictions"][0]["result"], span_typer.predict(source)
    assert guess["value"]["labels"] == [expected.type]
    guess["value"]["labels"] = ["no such type"]
    assert not interface.validate_prediction(*tasks[0]["predictions"])
    run("predict", saved, source, "--out", tmp_path / "a.spacy")
    doc, _ = DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.blank("en").vocab)
    assert (doc.text, doc.ents[0].text, doc.ents[0].label_) == (TEXT, "New York", expected.type)


@pytest.mark.parametrize("column", ["type", "types"])
def test_a_table_of_predictions_may_be_corrected_in_either_column(span_typer, tmp_path, column):
    rows = [{"text": TEXT, "mention": name, "type": "mine"} for name in ("Ann", "New York")]
    predictions = span_typer.predict(rows)
    predictions.to_csv(path := tmp_path / "typed.csv")
    table = pd.read_csv(path)
    assert table["own type"].tolist() == ["mine"] * 2
    assert table[["type", "score"]].values.tolist() == [
        [m.types[-1], m.scores[m.types[-1]]] for m in predictions
    ]
    table.loc[0, column] = "/animal"
    table.round(3).to_csv(path, index=False)
    assert labels(path) == [("Ann", ["/animal"]), ("New York", predictions[1].types)]


def test_a_corrected_audit_is_training_data(run, tiny, tmp_path):
    types = [["a", "b"], ["a"], ["b"], []] * 3
    source = write_lines(
        tmp_path / "in.jsonl",
        [record(f"=N{n} left", 0, 2 + len(str(n)), *own) for n, own in enumerate(types)],
    )
    run(
        "audit",
        source,
        "--encoder",
        tiny["bert"],
        "--epochs",
        1,
        "--out",
        out := tmp_path / "audit.csv",
    )
    assert sorted(labels(out)) == sorted(labels(source))
