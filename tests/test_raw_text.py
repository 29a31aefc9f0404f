"""Raw text: finding mentions, scoring end to end, and the spaCy component."""

import json
import re
import textwrap

import pandas as pd
import pytest
import spacy
from helpers import CASES, CPU, record, write_lines
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

from fgtyping.base.errors import InputError
from fgtyping.base.hardware import fast_dtype
from fgtyping.datasets.prose import sentences_in
from fgtyping.datasets.reading import Reader
from fgtyping.encoders import DEFAULT_DETECTOR
from fgtyping.inference.tagging import Tagged, spans_of, tagged_spans, token_classifier

TEXT = "Marie Curie left Warsaw for Paris."
NAMES = ["Marie Curie", "Warsaw", "Paris"]


def capitalised(text):
    return [match.span() for match in re.finditer(r"[A-Z]\w+( [A-Z]\w+)*", text)]


def names(line):
    found = json.loads(line)
    return [found["text"][m["start"] : m["end"]] for m in found["mentions"]]


def test_a_text_without_spans_is_typed_as_with_them(span_typer):
    found = span_typer.predict(TEXT)
    assert [m.text for m in found] == NAMES
    assert found == span_typer.predict(TEXT, spans=[(m.start, m.end) for m in found])
    assert (
        span_typer.predict("") == span_typer.predict(" \n") == span_typer.predict("it rains") == []
    )


def test_a_long_text_loses_no_mention_and_repeats_none(span_typer):
    text = "It was a grey day, and it rained for hours on end. " * 30 + TEXT
    assert [m.text for m in span_typer.predict("\n".join([text] * 4))] == NAMES * 4


FOUND = {
    "hyphens.txt": "Coca-Cola|Ghent|Rolls-Royce|Guinea-Bissau|Jean-Luc Verhaegen|Baden-Baden|"
    "Hewlett-Packard|Anne-Marie Venn|S&P 500",
    "wrapped.txt": "Tom|Bank of America|Mary O'Connor|New York",
    "note.md": "Acme Corp|Goldman Sachs|Nvidia|Siemens|Munich",
}


@pytest.mark.parametrize("name", FOUND)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_names_are_whole_in_a_file_and_in_its_text(span_typer, tmp_path, name, ending):
    text = (CASES / "raw-text" / name).read_text().replace("\n", ending)
    (tmp_path / name).write_bytes(text.encode())
    for source in (tmp_path / name, text):
        found = [" ".join(m.text.split()) for m in span_typer.predict(source)]
        # The default detector takes the heading of the table's second column for a name.
        assert [text for text in found if text != "City"] == FOUND[name].split("|")


def texts_in(tmp_path, content):
    (tmp_path / "notes.txt").write_text(content)
    return [
        (s.fields["line"], s.text)
        for s in Reader(labelled=False, raw=True).sentences(tmp_path / "notes.txt")
    ]


@pytest.mark.parametrize("width", [40, 72, 100])
def test_a_wrapped_paragraph_is_one_text(sample, tmp_path, width):
    sentences = [sentence.text for sentence in sample.dev]
    wrapped = [textwrap.fill(" ".join(sentences[n : n + 4]), width) for n in range(0, 60, 4)]
    assert [text for _, text in texts_in(tmp_path, "\n\n".join(wrapped))] == wrapped


@pytest.mark.parametrize("stops", ["all", "none", "the last"])
def test_a_text_on_each_line_stays_so(sample, tmp_path, stops):
    lines = [s.text if stops == "all" else s.text.rstrip(" .") for s in sample.dev]
    lines[-1] += "." * (stops == "the last")
    assert texts_in(tmp_path, "\n".join(lines)) == list(enumerate(lines, 1))


@given(st.text("Ab .\n\r|*#-[]()é😀\u2028\x0c", max_size=60))
def test_sentences_keep_their_offsets(text):
    for offset, part in sentences_in(text):
        own = text[offset : offset + len(part)]
        assert all(new in (old, " ") for old, new in zip(own, part, strict=True))


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-P I-P B-L", ["Marie Curie", "Oslo"]),
        ("I-P I-P I-L", ["Marie Curie", "Oslo"]),
        ("B-P L-P U-P", ["Marie Curie", "Oslo"]),
        ("B-P E-P S-P", ["Marie Curie", "Oslo"]),
        ("PER PER O", ["Marie Curie"]),
        ("S-P S-P O", ["Marie", "Curie"]),
    ],
)
def test_every_scheme_of_tags_is_read(tags, expected):
    text = "Marie Curie Oslo"
    words = [
        Tagged(*m.span(), tag)
        for m, tag in zip(re.finditer(r"\w+", text), tags.split(), strict=True)
    ]
    assert [text[slice(*span)] for span in spans_of(text, words)] == expected


def test_a_script_without_spaces_is_cut_where_the_tags_say():
    tags = ["B-L", "I-L", "O", "B-L", "I-L"]
    assert spans_of("東京と大阪", [Tagged(n, n + 1, tag) for n, tag in enumerate(tags)]) == [
        (0, 2),
        (3, 5),
    ]


def test_no_word_is_cut_at_a_windows_edge(monkeypatch):
    tokenizer, model = token_classifier(DEFAULT_DETECTOR, CPU, fast_dtype(CPU))
    monkeypatch.setattr(tokenizer, "model_max_length", 24)
    text = "we then met Verhaegen in the old town of Ouagadougou and " * 6
    [spans] = tagged_spans(tokenizer, model, [text])
    assert [text[slice(*span)] for span in spans] == ["Verhaegen", "Ouagadougou"] * 6


def test_another_script_gets_a_message(span_typer, capsys):
    span_typer.predict(["Zoë left Malmö.", "東京から大阪へ行った。"])
    assert "1 text(s), starting with record 2, are not in the Latin" in capsys.readouterr().err


def test_tokens_get_token_offsets_and_brackets_are_no_names(span_typer):
    tokens = ["A", "Turin-based", "firm", "-LRB-", "Fiat", "-RRB-", "grew", "."]
    found = span_typer.predict([{"tokens": tokens}])
    assert [(m.text, m.start, m.end) for m in found] == [("Turin-based", 1, 2), ("Fiat", 4, 5)]


def test_only_input_that_names_no_mentions_is_searched(span_typer):
    rows = [
        {"text": "Oslo", "mentions": []},
        "in Rome",
        record("Ada in Bern", 0, 3),
        {"text": "Cork"},
    ]
    assert [m.text for m in span_typer.predict(rows, detector=capitalised)] == [
        "Rome",
        "Ada",
        "Cork",
    ]
    assert span_typer.predict(rows[:1], detector="no such detector") == []
    frame = pd.DataFrame({"Text": [None, TEXT], "id": [7, 8]}, index=["a", "b"])
    table = span_typer.predict(frame, detector=capitalised).to_frame()
    assert table["id"].to_dict() == {"b": 8} and table["mention"].tolist() == NAMES
    with pytest.raises(InputError, match="either mention or start and end"):
        span_typer.predict(frame.assign(name="Paris", types="/city"))


@pytest.mark.parametrize("answer", [[(0, 99)], [(3, 3)], ["Oslo"], None, [(0.5, 2)]])
def test_a_detectors_bad_answer_is_named(span_typer, answer):
    with pytest.raises(InputError, match="The detector's answer for the text is unusable"):
        span_typer.predict("Oslo", detector=lambda _: answer)


def test_a_model_that_cannot_tag_is_refused(span_typer, tiny, tmp_path):
    for folder, message in ((tiny["bert"], "not trained to tag"), (tmp_path, "Cannot load")):
        with pytest.raises(InputError, match=message):
            span_typer.predict(TEXT, detector=folder)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", f"{TEXT}\nwe took the u-turn\n"),
        ("notes.md", f"\ufeff\r\n{TEXT}\r\n \r\nwe took the u-turn"),
        ("notes.csv", f"id;Text\n1;{TEXT}\n2;we took the u-turn\n"),
        (
            "notes.jsonl",
            f'{{"text": "{TEXT}"}}\n{{"text": "we took the u-turn", "mentions": null}}',
        ),
    ],
)
def test_a_file_of_raw_text_gives_a_line_for_each_text(run, saved, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    lines = run("predict", saved, tmp_path / name).splitlines()
    assert list(map(names, lines)) == [NAMES, []] and json.loads(lines[0])["text"] == TEXT


def test_prose_is_not_taken_for_columns_nor_a_mistyped_table_for_prose(run, saved, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("They took the I-95\nShe sent an E-mail\n")
    assert json.loads(run("predict", saved, notes).splitlines()[1])["line"] == 2
    (table := tmp_path / "new.csv").write_text("sentence,name\nOslo froze.,Oslo\n")
    assert "A table needs a header" in run("predict", saved, table, fails=True)
    raw = write_lines(tmp_path / "raw.jsonl", [{"text": TEXT}])
    assert '"mentions" is missing' in run("train", raw, "--out", tmp_path / "out", fails=True)


def test_end_to_end_scores_part_detection_from_typing(span_typer, sample):
    spans = {s.text: [m[:2] for m in s.mentions] for s in sample.test}
    plain, perfect = (
        span_typer.evaluate(sample),
        span_typer.evaluate_end_to_end(sample, detector=spans.get),
    )
    assert perfect["detection_f1"] == 1 and perfect["missed"] == perfect["spurious"] == 0
    for name in ("macro_f1", "micro_f1"):
        assert perfect[name] == pytest.approx(plain[name], abs=0.01) == perfect[f"typing_{name}"]
    first = span_typer.evaluate_end_to_end(sample, detector=lambda text: spans[text][:1])
    assert (first["matched"], first["detection_precision"]) == (len(spans), 1)
    assert (
        first["missed"] == plain["mentions"] - len(spans) and first["macro_f1"] < plain["macro_f1"]
    )
    assert span_typer.evaluate_end_to_end(sample, detector=lambda _: [])["macro_f1"] == 0


def test_the_command_scores_end_to_end(run, saved, tmp_path):
    gold = write_lines(tmp_path / "gold.jsonl", [record(TEXT, 17, 23, "/location/city")])
    scores = json.loads(run("evaluate", saved, gold, "--end-to-end", "--json"))
    assert (scores["matched"], scores["spurious"], scores["detection_recall"]) == (1, 2, 1)


def test_a_student_learns_from_raw_text(span_typer, sample, tiny):
    texts = [sentence.text for sentence in sample.dev]
    student = span_typer.distill(texts, detector=capitalised, encoder=tiny["bert"], epochs=1)
    learned = student.predictor.mentions + student.predictor.dev_scores["mentions"]
    assert learned == sum(len(capitalised(text)) for text in texts)


def test_spacy_adds_fine_types_and_keeps_them(span_typer, saved, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "NAME", "pattern": n} for n in NAMES])
    nlp.add_pipe("fgtyping", config={"typer": str(saved), "device": "cpu"})
    nlp.to_disk(tmp_path)
    empty, doc = spacy.load(tmp_path).pipe(["Nothing here.", TEXT])
    [stored] = DocBin(docs=[doc], store_user_data=True).get_docs(nlp.vocab)
    expected = span_typer.predict(TEXT, detector=capitalised)
    assert not empty.ents and {entity.label_ for entity in doc.ents} == {"NAME"}
    for found in (doc, stored, nlp(TEXT)):
        assert [list(entity._.fine_types) for entity in found.ents] == [m.types for m in expected]
    assert doc.ents[1]._.fine_scores == pytest.approx(expected[1].scores, abs=0.02)
