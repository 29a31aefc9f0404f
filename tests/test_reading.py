import gzip
import json

import pytest
from helpers import as_stored, record, write_lines
from hypothesis import given
from hypothesis import strategies as st

from fgtyping.base.errors import InputError
from fgtyping.base.files import MAX_LINE
from fgtyping.datasets.formats.records import record_of
from fgtyping.datasets.reading import Reader, read_split
from fgtyping.datasets.sentences import Mention, from_text, from_tokens
from fgtyping.datasets.split import Split
from fgtyping.datasets.writing import write_converted

TOKENS = ["Ibsen", "left", "New", "Zürich", "."]
CITY = ["/location", "/location/city"]
FILES = {
    "jsonl": json.dumps(
        {
            "text": " ".join(TOKENS),
            "mentions": [
                {"start": 0, "end": 5, "types": ["/person"]},
                {"start": 11, "end": 21, "types": CITY},
            ],
        },
        ensure_ascii=False,
    ),
    "afet": json.dumps(
        {
            "tokens": TOKENS,
            "mentions": [
                {"start": 0, "end": 1, "labels": ["/person"]},
                {"start": 2, "end": 4, "labels": CITY[::-1]},
            ],
        }
    ),
    "open_type": "\n".join(
        json.dumps(
            {
                "left_context_token": TOKENS[:start],
                "mention_span": " ".join(TOKENS[start:end]),
                "right_context_token": TOKENS[end:],
                "y_str": types,
            }
        )
        for start, end, types in [(0, 1, ["/person"]), (2, 4, CITY)]
    ),
    "box4types": "\n".join(
        json.dumps(
            {
                "left_context": TOKENS[:start],
                "mention_as_list": TOKENS[start:end],
                "right_context": TOKENS[end:],
                "y_category": types,
            }
        )
        for start, end, types in [(0, 1, ["/person"]), (2, 4, CITY)]
    ),
    "ernie": json.dumps(
        [
            {"sent": " ".join(TOKENS), "start": start, "end": end, "labels": types, "ents": []}
            for start, end, types in [(0, 5, ["/person"]), (11, 21, CITY)]
        ]
    ),
    "shimaoka": "0\t1\tIbsen left New Zürich .\t/person\tHEAD|Ibsen\n"
    "2\t4\tIbsen left New Zürich .\t/location /location/city",
    "conll": "# id 1\nIbsen\tB-/person\nleft\tO\t\nNew\tB-/location,/location/city\n"
    "Zürich\tI-/location/city,/location\n.\tO\n\t",
}
AS_SAVED = {
    "clean": lambda text: text + "\n",
    "no final newline": lambda text: text,
    "from Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
    "blank lines": lambda text: "\n \n" + text + "\n\n\n",
}


def read(tmp_path, text, **options):
    path = tmp_path / "corpus.txt"
    path.write_bytes(text.encode())
    return read_split(path, **options)


@pytest.mark.parametrize("saved", AS_SAVED)
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_split(tmp_path, name, saved):
    split, _ = read(tmp_path, AS_SAVED[saved](FILES[name]))
    expected = from_tokens(TOKENS, [Mention(0, 1, ["/person"]), Mention(2, 4, CITY)])
    assert as_stored(split) == as_stored([expected])
    assert split.fingerprint == Split.from_sentences([expected]).fingerprint


@pytest.mark.parametrize(
    ("tags", "names"),
    [
        ("X X Y O", ["a b", "c"]),
        ("B-X B-X I-X O", ["a", "b c"]),
        ("O I-X I-X B-X", ["b c", "d"]),
        ("S-X B-X E-X S-X", ["a", "b c", "d"]),
    ],
)
def test_conll_tagging_schemes(tmp_path, tags, names):
    lines = [f"{token} NN {tag}" for token, tag in zip("abcd", tags.split(), strict=True)]
    split, _ = read(tmp_path, "-DOCSTART- -X- O\n\n" + "\n".join(lines))
    assert split.names() == names


def test_conll_keeps_a_hash_token_and_a_slash_in_a_name(tmp_path):
    split, _ = read(tmp_path, "#\tart-music\n1\tart-music\nIbsen\tperson-artist/author\n")
    assert split.names() == ["# 1", "Ibsen"]
    assert split.type_sets() == [["/art/music"], ["/person/artist_author"]]


def test_bad_spans_are_refused_or_counted(tmp_path):
    spans = [(2, 4), (-1, -1), (2, 2), (2, 9), (0.5, 2), (3, 1)]
    rows = [
        {"tokens": TOKENS, "mentions": [{"start": start, "end": end, "labels": CITY}]}
        for start, end in spans
    ]
    path = write_lines(tmp_path / "bad.json", rows)
    with pytest.raises(InputError, match=r"(?s)bad.json has 5.*line 2.*line 3.*line 4.*line 6"):
        read_split(path)
    split, repairs = read_split(path, skip_invalid=True)
    assert split.names() == ["New Zürich"]
    assert len(repairs.skipped) == 5


@pytest.mark.parametrize(
    ("second_line", "reason"),
    [
        ('{"text": "Lima lies on the co', "broken JSON"),
        ("[1, 2]", "expected a JSON object"),
        ('{"mentions": []}', '"text" is missing'),
        ('{"text": "a", "mentions": [{"start": 0, "end": 1, "types": "/x"}]}', "must be a list"),
        ('{"text": "a", "mentions": [{"start": 0, "end": 1, "types": [3]}]}', "list of strings"),
        ('{"text": "a", "mentions": [{"start": 0, "end": 1, "types": [""]}]}', "empty part"),
        ('{"text": "a \\ud83d", "mentions": []}', "half of a surrogate pair"),
    ],
)
def test_a_broken_line_is_named(tmp_path, second_line, reason):
    with pytest.raises(InputError, match=f"corpus.txt, line 2: .*{reason}"):
        read(tmp_path, json.dumps(record("Quito", 0, 5, "/location")) + "\n" + second_line)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"\n\n", "is empty"),
        (FILES["jsonl"].encode("utf-16"), "not UTF-8"),
        (b"\n\n" + FILES["jsonl"].encode("latin-1"), "line 3: this is not UTF-8"),
        (b"Ibsen left Oslo.\n", "not the start of a known format"),
        (b"Oslo is cold.;Oslo;/city\n", "A table needs a header"),
        (b"Ibsen B-PER\nleft Oslo O\n", "line 2: .*columns"),
    ],
)
def test_an_unreadable_file_names_the_cause(tmp_path, content, reason):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=reason):
        read_split(tmp_path / "file")


@given(st.lists(st.text("ab é\u200b", max_size=3), min_size=1, max_size=8), st.data())
def test_token_spans_keep_their_words(tokens, data):
    start = data.draw(st.integers(0, len(tokens) - 1))
    end = data.draw(st.integers(start + 1, len(tokens)))
    sentence = from_tokens(tokens, [Mention(start, end)])
    [mention] = sentence.mentions
    if "".join(tokens[start:end]).strip():
        assert sentence.text[mention.start : mention.end] == " ".join(
            filter(None, tokens[start:end])
        )


@given(st.text("ab n't-.1,\n", min_size=1, max_size=30), st.data())
def test_words_cover_raw_text_and_never_straddle_a_mention(text, data):
    edges = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    sentence = from_text(text, [Mention(*edges)])
    words = list(zip(sentence.word_starts, sentence.word_ends, strict=True))
    assert "".join(text[start:end] for start, end in words) == "".join(text.split())
    assert not any(start < edge < end for start, end in words for edge in edges)


def test_gzip_is_recognised_by_content_and_a_cut_one_is_refused(tmp_path):
    packed = gzip.compress(FILES["conll"].encode())
    (tmp_path / "file").write_bytes(packed)
    assert read_split(tmp_path / "file")[0].names() == ["Ibsen", "New Zürich"]
    (tmp_path / "file").write_bytes(packed[:-9])
    with pytest.raises(InputError, match="damaged gzip"):
        read_split(tmp_path / "file")


def test_a_named_format_overrides_the_guess(tmp_path):
    assert read(tmp_path, "Oslo city\n", format="conll")[0].type_sets() == [["/city"]]
    with pytest.raises(InputError, match='line 1: "tokens" is missing'):
        read(tmp_path, FILES["jsonl"], format="afet")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: "x" * (MAX_LINE + 1), "16,777,216 characters a line"),
        (lambda: '{"text": ' + "[" * 100_000, "too deep"),
        (lambda: json.dumps(record("a", 0, 1, "/a" * 100_000)), "limit of 32 levels"),
        (lambda: json.dumps(record("a", 0, 1, *map(str, range(100_001)))), "100,000 types"),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, make, reason):
    with pytest.raises(InputError, match=f"line 1: .*{reason}"):
        read(tmp_path, make())


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=9), min_size=1, max_size=3))
def test_converted_text_is_read_back_unchanged(tmp_path_factory, texts):
    records = [record(f"{text}7", len(text), len(text) + 1, "/a") for text in texts]
    path = tmp_path_factory.getbasetemp() / "converted.jsonl"
    write_converted(Reader().sentences(records), path)
    assert [record_of(entry) for entry in Reader().sentences(path)] == records
