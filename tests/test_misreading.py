"""Input that could be read in two ways, or that a reader could lose a part of."""

import json
import zlib

import pandas as pd
import pytest
from helpers import CASES, record

from fgtyping.base.errors import InputError
from fgtyping.datasets.ontology import Ontology
from fgtyping.datasets.reading import Reader, read_split
from fgtyping.datasets.type_lists import read_ontology

TEXT = "Rain fell on Ghent today."


def read(path, **options):
    return [
        (s.text[m.start : m.end], m.types)
        for s in Reader(**options).sentences(path)
        for m in s.mentions
    ]


def written(tmp_path, text, name="file.txt"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("offsets/emoji.jsonl", "line 1: .*not 'Ghent'.*as JavaScript does"),
        ("offsets/crlf.jsonl", "line 1: .*Windows line break.*'Ghent'"),
        ("offsets/inclusive.csv", "2 of 2 spans.*include their end.*'Ghent'"),
        ("type-cells/commas.csv", r"line 2: .*\|, with /.*line 5"),
        ("type-cells/paths.csv", r"line 2: .*\|, with /.*line 3"),
        ("type-cells/arrows.csv", r"line 2: .*\|, with /"),
        ("type-cells/not-applicable.csv", r"line 3: 'N/A' is no type.*\[\]"),
        ("columns/label.csv", "under 'types', and it has 'label'"),
        ("columns/no-text.tsv", "not the start of a known format"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(name, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        read(CASES / name)


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        (15, 20, "count bytes"),
        (13, 17, "include their end"),
        (14, 19, "from 1,"),
        (3, 4, "count words"),
    ],
)
@pytest.mark.parametrize("shape", ["record", "row", "ernie"])
def test_a_span_is_checked_against_its_own_text_in_every_shape(start, end, cause, shape):
    text, span = "Räin féll on Ghent today.", {"start": start, "end": end}
    row = {
        "record": {"text": text, "mentions": [span | {"surface": "Ghent"}]},
        "row": {"text": text, "mention": "Ghent", **span},
        "ernie": {"sent": text, "mention": "Ghent", **span},
    }[shape]
    with pytest.raises(
        InputError, match=f"not 'Ghent'; the offsets probably .*{cause.split()[-1]}"
    ):
        read([row], labelled=False)


def test_token_spans_are_checked_against_their_text_too():
    def row(end):
        return {
            "tokens": ["New", "York", "'s"],
            "mentions": [{"start": 0, "end": end, "text": "New York"}],
        }

    assert read([row(2)], labelled=False) == [("New York", None)]
    with pytest.raises(InputError, match="cover 'New', not 'New York'"):
        read([row(1)], labelled=False)


@pytest.mark.parametrize(
    "rows",
    [
        [record("東京都に住む", 0, 2, "city")] * 9,
        [record("서울에서 살다", 0, 2, "city")] * 9,
        [record("An Osloer came", 3, 7, "city")],
        [record("An Osloer came", 3, 7, "city")] * 4 + [record(TEXT, 13, 18, "city")] * 5,
        [{"text": "Helsingissä satoi", "mention": "Helsingi", "types": "city"}] * 9,
    ],
)
def test_parts_of_words_pass_where_they_are_plausible(rows):
    assert len(read(rows)) == len(rows)


def test_spans_that_mostly_cut_words_are_refused_early_and_cannot_be_skipped():
    rows = iter([record(TEXT, 15, 22, "city")] * 1000)
    with pytest.raises(InputError, match="200 of 200 spans: they cut a word"):
        read(rows, skip_invalid=True)
    assert len(list(rows)) == 800


@pytest.mark.parametrize(
    ("cell", "types"),
    [
        ("('a', 'b')", ["a", "b"]),
        ("{'a'}", ["a"]),
        ('["Arts, Culture"]', ["Arts, Culture"]),
        ("person / artist | R&D (other)", ["R&D (other)", "person/artist"]),
    ],
)
def test_cells_of_types_that_are_clear(cell, types):
    assert read([{"text": TEXT, "mention": "Ghent", "types": cell}]) == [("Ghent", types)]


def test_a_comma_is_part_of_a_name_that_the_ontology_has_and_predict_reads_no_labels():
    rows = [{"text": TEXT, "mention": "Ghent", "types": "Arts, Culture"}]
    assert read(rows, ontology=Ontology(["Arts, Culture"])) == [("Ghent", ["Arts, Culture"])]
    assert read(rows, raw=True, labelled=False) == [("Ghent", None)]
    with pytest.raises(InputError, match="'N/A' is no type"):
        read([record(TEXT, 13, 18, "N/A")])


def test_hyphens_and_hashes_in_conll(tmp_path):
    types = [types for _, types in read(CASES / "type-cells/hyphens.conll")]
    assert types == [["/multi-tissue_structure"], ["/creative-work"], ["/creative-work"]]
    tagged = written(tmp_path, "# text = vitamin O\nA B-person-actor\nB B-product-name\n")
    assert read(tagged) == [("A", ["/person/actor"]), ("B", ["/product-name"])]
    [sentence] = Reader().sentences(CASES / "columns/hash-tokens.conll")
    assert (sentence.text, len(sentence.mentions)) == ("#id #Ghent #text wins #", 2)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("O\tIn\nB-LOC\tGhent\n", None),
        ("In IN B-PP O\nGhent NNP B-NP B-LOC\n", None),
        ("1\tIn\tO\n2\tGhent\tB-LOC\n", None),
        ("In O IN\nGhent B-LOC NNP\n", None),
        ("In O O\nGhent B-LOC O\n", "types=2"),
        ("in In O\nghent Ghent B-LOC\n", {"text": 2}),
    ],
)
def test_the_tags_are_found_in_any_column(tmp_path, text, columns):
    assert read(written(tmp_path, text), columns=columns) == [("Ghent", ["/LOC"])]


def test_two_taggings_ask_which_column(tmp_path):
    with pytest.raises(InputError, match="columns 2, 3 all hold tags.*--columns types=2"):
        read(written(tmp_path, "In O O\nGhent B-LOC O\n"))


def test_columns_maps_other_names(run, saved):
    assert read(CASES / "columns/label.csv", columns="types=label") == [
        ("Ghent", ["/location/city"])
    ]
    file = CASES / "columns/entity.csv"
    assert "'entity' seems to mark mentions" in run("predict", saved, file, fails=True)
    [typed] = json.loads(run("predict", saved, file, "--columns", "mention=entity"))["mentions"]
    assert (typed["start"], typed["end"]) == (16, 21)
    with pytest.raises(InputError, match="there is no 'lable'"):
        read(CASES / "columns/no-type.csv", columns="entity=lable")


@pytest.mark.parametrize(
    "more",
    [
        {"spans": [{"start": 13, "end": 18}]},
        {"result": [{"value": {"start": 13, "end": 18}}]},
        {"marks": '[{"start_offset": 13}]'},
        {"start_char": 13, "end_char": 18},
        {"name": "Ghent"},
    ],
)
def test_a_detector_never_replaces_spans_under_another_key(more):
    with pytest.raises(InputError, match=f"{next(iter(more))!r} seems to mark mentions"):
        read([{"text": TEXT, **more}], raw=True, labelled=False)


def test_prose_is_not_a_table():
    assert [s.raw for s in Reader(raw=True).sentences(CASES / "prose.txt")] == [True] * 3


@pytest.mark.parametrize(
    ("content", "kind"),
    [(b"PK\x03\x04\xff", "Excel"), (zlib.compress(b"\xff"), "spaCy"), (b"PAR1\x15\xff", "Parquet")],
)
def test_a_binary_file_is_called_what_it_is(tmp_path, content, kind):
    for reading in (read, read_ontology):
        with pytest.raises(InputError, match=f"is (an? )?(damaged )?{kind}"):
            reading(written(tmp_path, content))


def test_parquet_reads_like_a_table(tmp_path):
    pd.DataFrame({"text": [TEXT], "mention": "Ghent", "types": [["a", "b"]]}).to_parquet(
        tmp_path / "p"
    )
    assert read(tmp_path / "p") == [("Ghent", ["a", "b"])]


def test_damaged_lines_of_shimaokas_format_are_skipped_and_counted(tmp_path):
    path = written(
        tmp_path, b"0\t1\n0\t1\tOslo\t/city\n0\t1\tZ\xfcrich\t/city\n0\t1\tRome\t/city\n"
    )
    split, reader = read_split(path, skip_invalid=True)
    assert (split.names(), len(split)) == (["Oslo", "Rome"], 2)
    assert [line[:18] for line in reader.skipped] == ["line 1: expected s", "line 3: this is no"]
    with pytest.raises(InputError, match="2 unusable"):
        read_split(path)
