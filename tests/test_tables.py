"""CSV and TSV files, as spreadsheets, scripts and people write them."""

import csv
import io
import json

import pandas as pd
import pytest
from helpers import CASES, record
from hypothesis import given
from hypothesis import strategies as st

from fgtyping.base.errors import InputError
from fgtyping.datasets.formats.tables import read_table, write_table
from fgtyping.datasets.reading import Reader, read_split

FIRST, SECOND = "Zürich, at last; yes.", '"Go," said Ibsen.'
TABLE = pd.DataFrame(
    {"text": [FIRST, SECOND], "mention": ["Zürich", "Ibsen"], "types": ["/city", "/author|/person"]}
)
CLEAN = TABLE.to_csv(index=False)
OFFSETS = TABLE.drop(columns="mention").assign(start=[0, 11], end=[6, 16])
EXPECTED = [(FIRST, 0, 6, ["/city"]), (SECOND, 11, 16, ["/author", "/person"])]
AS_SAVED = {
    "clean": CLEAN,
    "from Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "tabs, unquoted": TABLE.to_csv(index=False, sep="\t", quoting=csv.QUOTE_NONE),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "a title and blank rows": "Our text, 2026,,\n,,\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "header case and spaces": CLEAN.replace("text,mention,types", "TEXT ,Mention,Types "),
    "spaces after commas": f'start, end, text, types\n0, 6, "{FIRST}", /city\n'
    '11, 16, """Go,"" said Ibsen.", /author|/person',
    "spare columns": TABLE.assign(note="x").to_csv().replace("\n", ",,\n"),
    "header repeated": TABLE[:1].to_csv(index=False) + TABLE[1:].to_csv(index=False),
    "offsets": OFFSETS.to_csv(index=False),
    "offsets as floats": OFFSETS.astype({"start": float}).to_csv(index=False),
    "offsets as floats and text, in JSON": "\n".join(
        json.dumps(record(text, float(start), str(end), *types))
        for text, start, end, types in EXPECTED
    ),
    "offsets and mention": OFFSETS.assign(mention=TABLE.mention).to_csv(index=False),
    "spaces around types": CLEAN.replace("/author|/person", " /author | /person/ |"),
    "lists of types": TABLE.assign(types=TABLE.types.str.split("|")).to_csv(index=False),
    "JSON from pandas": TABLE.to_json(orient="records", indent=2),
}


def read(tmp_path, text, **options):
    (tmp_path / "table.csv").write_bytes(text.encode())
    split, _ = read_split(tmp_path / "table.csv", **options)
    return [(sentence.text, *m[:3]) for sentence in split for m in sentence.mentions]


@pytest.mark.parametrize("saved", AS_SAVED)
def test_a_table_as_saved_reads_like_a_clean_one(tmp_path, saved):
    assert read(tmp_path, AS_SAVED[saved]) == EXPECTED


def test_the_spreadsheet_case():
    split, _ = read_split(CASES / "spreadsheet.csv")
    assert split.names() == ["Zürich", "Nestlé"]
    assert split.type_sets() == [["/location/city"], ["/organization/company"]]


def test_a_mention_is_found_through_other_spaces_and_accents(tmp_path):
    rows = "text,mention,types\nIn New\u00a0York,New York,a\nIn Zu\u0308rich,Z\u00fcrich,a\n"
    assert [found[1:3] for found in read(tmp_path, rows)] == [(3, 11), (3, 10)]


def test_cells_that_look_like_other_things_stay_text(tmp_path):
    long = "word " * 50_000 + "Oslo"
    rows = f"text,mention,types\nNA,NA,None\n007,007,1\nOsloer in Oslo,Oslo,[]\n{long},Oslo,x\n"
    assert [found[1:] for found in read(tmp_path, rows)] == [
        (0, 2, ["None"]),
        (0, 3, ["1"]),
        (10, 14, []),
        (250_000, 250_004, ["x"]),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,mention,types\nParis is Paris,Paris,/city", "line 2: .*2 times.*ambiguous"),
        ("text,mention,types\nParis,paris,/city", "line 2: 'paris' does not occur"),
        ("text,mention,types\nParis,,/city", "line 2: it has neither"),
        ("text,mention,types\nParis,Paris,", "line 2: the mention has no types"),
        ("text,mention,label\nParis,Paris,/city", "line 2: .*no types.*'types'.*'label'"),
        (
            'text,mention,types\n"Two\nlines",Two,/a\nParis, yes,Paris,/city',
            "line 4: .*needs quotes",
        ),
        ('text,mention,types\n"Paris,Paris,/city\nOslo,Oslo,/city', "line 2: a quoted cell"),
        ('text,mention,types\nParis,Paris,"/city, /capital"', r"line 2: .*separated by \|"),
        ("text,mention,types\nParis,Paris,/city /capital", r"line 2: .*separated by \|"),
        ("sentence,mention,types\nParis,Paris,/city", "needs the column text.*'sentence'"),
        ("text,mention,Text\nParis,Paris,Paris", "line 1: two columns"),
        ("text,start,end,types\nParis,0,five,/city", "line 2: .*whole numbers"),
        ("text,start,end,mention,types\nIn Paris,4,8,Paris,/city", "cover 'aris'"),
        ('text,start,end,types\r\n"In\r\nParis!",3,8,/city\r\n', "Windows line break"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"(?s)table.csv.*{message}"):
        read(tmp_path, text)


@given(st.text("ab=+-@' \",;\t\r\né", max_size=8), st.sampled_from(",\t"))
def test_what_is_written_is_read_back_and_is_no_formula(before, delimiter):
    row = {"text": before + "X", "mention": "X", "start": len(before), "end": len(before) + 1}
    write_table([row], [*row, "scores"], stream := io.StringIO(), delimiter)
    lines = io.StringIO(stream.getvalue(), newline="").readlines()
    [found] = read_table(enumerate(lines), {})
    assert (found.text, found.mentions[0].fault) == (row["text"], None)
    assert list(csv.reader(lines, delimiter=delimiter))[1][0].lstrip()[0] not in "=+-@"


PIECES = ["text", "mention", "start", "end", "types", "mentions", "tokens", "O", "/a", "0", "1"]


@given(st.lists(st.sampled_from([*PIECES, *'{}[]":,;\t\n\r \0', '{"', '":']), max_size=30))
def test_any_file_is_read_or_refused_with_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "anything"
    for head in ("", "text,mention,types\n", '{"text": "a", "mentions": '):
        path.write_text(head + "".join(pieces))
        try:
            for entry in Reader(skip_invalid=True).sentences(path):
                assert all(entry.text[m.start : m.end].strip() for m in entry.mentions)
        except InputError as error:
            assert str(path) in str(error)
