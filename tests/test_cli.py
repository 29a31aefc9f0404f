"""The commands, on the inputs in tests/cases."""

import gzip
import json
import math
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import CASES, record, write_lines

from fgtyping import EntityTyper
from fgtyping.base.folders import PACKAGE

PROGRAM = Path(sys.executable).with_name("fgtyping")


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["inspect", "sample"], ["score", *[CASES / "markup.jsonl"] * 2], ["convert", "-"]],
)
def test_light_commands_do_not_import_torch(arguments):
    command = [sys.executable, "-X", "importtime", PROGRAM, *arguments]
    piped = gzip.compress((CASES / "spreadsheet.csv").read_bytes())
    finished = subprocess.run(command, input=piped, capture_output=True, check=True)
    assert finished.stdout and b" torch\n" not in finished.stderr


def test_an_error_has_no_traceback():
    finished = subprocess.run([PROGRAM, "convert", CASES / "cut-off.jsonl"], capture_output=True)
    assert finished.returncode == 1 and finished.stderr.count(b"\n") == 1


def test_train_predict_evaluate_and_score_agree(run, tiny, tmp_path):
    out, test, typed = tmp_path / "typer", PACKAGE / "sample" / "test.jsonl", tmp_path / "p.gz"
    run("train", "sample", "--out", out, "--encoder", tiny["roberta"], "--epochs", 1, "--seed", 3)
    run("predict", out, test, "--out", typed)
    evaluated = json.loads(run("evaluate", out, "sample", "--json"))
    scored = json.loads(run("score", test, typed, "--json"))
    assert scored == pytest.approx({name: evaluated[name] for name in scored}, abs=0.011)
    assert evaluated["mentions"] == 202 and EntityTyper.load(out).recipe.seed == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p.gz", "typer"]


def test_edges_keep_their_lines_and_offsets(run, saved):
    def spans(lines):
        return [(r["text"], [(m["start"], m["end"]) for m in r["mentions"]]) for r in lines]

    typed = records(run("predict", saved, CASES / "edges.jsonl"))
    assert spans(typed) == spans(records((CASES / "edges.jsonl").read_text()))
    *whole_words, turin = (m for line in typed for m in line["mentions"])
    assert all(m["types"][0] == "/location" for m in whole_words)
    # The small encoder is torn between a place and a firm for the "Turin" of "Turin-based".
    assert all(m["scores"]["/location"] > 0.3 for m in (*whole_words, turin))


@pytest.mark.parametrize("kind", ["roberta", "bert"])
def test_invisible_tokens_shift_nothing(run, tiny, tmp_path, kind):
    file = CASES / "invisible-tokens.jsonl"
    run("train", "sample", "--out", tmp_path, "--encoder", tiny[kind], "--epochs", 1)
    typed = [(r["text"], *r["mentions"]) for r in records(run("predict", tmp_path, file))]
    names = [text[m["start"] : m["end"]] for text, m in typed]
    assert names == ["Lisbon", "New \ufffd York", "\u200b", "Oslo"]
    assert [m["token_start"] for _, m in typed] == [1, 3, 2, 1]
    assert all(math.isfinite(m["scores"]["/location"]) for _, m in typed)


def test_other_fields_are_kept(run, saved, tmp_path):
    line = {"id": [1, None], "text": "To Oslo\u2028now", "document": 7, "odd": "\ud83d"}
    mention = {"start": 3, "end": 7, "types": ["/old"], "entity": 585, "by": {"a": 1}}
    file = write_lines(tmp_path / "in.jsonl", [line | {"mentions": [mention, mention]}])
    assert records(run("convert", file)) == records(file.read_text())
    [typed] = records(run("predict", saved, file))
    assert typed | line == typed and len(typed["mentions"]) == 2
    for found in typed["mentions"]:
        assert found == mention | {"types": found["types"], "scores": found["scores"]} != mention


def test_a_table_goes_in_and_comes_out(run, saved, tmp_path):
    rows = "id,text,mention\n1,Curie left Paris,Paris\n=2+2,@Oslo,Oslo\n3,Curie left Paris,Curie\n"
    (tmp_path / "in.csv").write_text(rows)
    run("predict", saved, tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert table["id"].tolist() == ["1", "'=2+2", "3"] and table["text"][1] == "'@Oslo"
    assert table["types"][0].startswith("/location|")
    assert json.loads(run("evaluate", saved, tmp_path / "out.csv", "--json"))["strict"] == 1
    lines = records(run("predict", saved, tmp_path / "in.csv"))
    assert [[m["id"] for m in line["mentions"]] for line in lines] == [["1", "3"], ["=2+2"]]


def test_bad_spans_are_counted_by_inspect_and_refused_by_the_rest(run, saved, tmp_path):
    file = CASES / "bad-spans.jsonl"
    found = json.loads(run("inspect", file, "--json"))
    assert (found["mentions"], found["skipped"], found["types"]) == (1, 3, 1)
    for command in (
        ["train", file, "--out", tmp_path / "typer"],
        ["score", file, file],
        ["predict", saved, file],
        ["evaluate", saved, file],
        ["convert", file],
    ):
        message = run(*command, fails=True)
        assert [f"line {n}" in message for n in (1, 2, 3, 4)] == [False, True, True, True]
        assert "--skip-invalid" in message
    typed = records(run("predict", saved, file, "--skip-invalid"))
    assert [len(line["mentions"]) for line in typed] == [1, 0, 0, 0]


def test_a_cut_off_file_leaves_nothing_behind(run, saved, tmp_path):
    file, old = CASES / "cut-off.jsonl", tmp_path / "old.jsonl"
    old.write_text("earlier results")
    for command in (["train", file], ["predict", saved, file], ["convert", file]):
        for out in (tmp_path / "new", *[old] * (command[0] != "train")):
            assert f"{file}, line 2" in run(*command, "--out", out, fails=True)
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "earlier results"


def test_inputs_and_other_folders_are_not_overwritten(run, saved, tmp_path):
    file = write_lines(tmp_path / "gold.jsonl", [record("Oslo", 0, 4, "/city")])
    assert "is an input" in run("predict", saved, file, "--out", file, fails=True)
    assert "left alone" in run("train", file, "--out", tmp_path, "--encoder", "x", fails=True)


def test_score_counts_an_unknown_type_as_a_miss_and_refuses_a_short_file(run):
    gold, short = CASES / "unknown-type.gold.jsonl", CASES / "short.predicted.jsonl"
    found = json.loads(run("score", gold, CASES / "unknown-type.predicted.jsonl", "--json"))
    expected = {"strict": 0.5, "macro_f1": 6 / 7, "micro_f1": 0.8, "mentions": 2}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert "no prediction for 1 gold mention" in run("score", gold, short, fails=True)
    assert "line 2: 'Chile'" in run("score", short, gold, fails=True)


def test_inspect_points_out_likely_mistakes(run, tmp_path):
    shared = record("Oslo is cold.", 0, 4, "/location/city")
    write_lines(tmp_path / "train.jsonl", [shared, record("Ibsen", 0, 5, "/person", "/Person")])
    write_lines(tmp_path / "test.jsonl", [shared | {"text": "OSLO is cold"}])
    found = json.loads(run("inspect", tmp_path, "--json"))
    assert found["type_counts"] == {"/Person": 1, "/location": 2, "/location/city": 2, "/person": 1}
    assert found["missing_parents"] == ["/location"] and found["overlap"][0]["sentences"] == 1
    assert found["near_duplicates"] == [["/Person", "/person"]]
    assert "/Person and /person" in run("inspect", tmp_path)


def test_mistyped_names_get_a_suggestion(run):
    assert "Did you mean 'figer'" in run("download", "fieger", fails=True)
    assert "Did you mean 'ablation'" in run("report", "ablaton", fails=True)
    assert "Did you mean 'conll'" in run("convert", "-", "--format", "conl", fails=True)
    assert "seeds must be" in run("report", "ablation", "--seeds", 0, fails=True)
