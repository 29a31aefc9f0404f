"""The general typer that ships with the package, on text that it has never seen."""

import json

import pytest
import spacy
from helpers import CASES

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.inference import scanning
from fgtyping.models.general import WEIGHTS

NOTE = "She was given metformin for diabetes in Ghent, and later took warfarin."


def found(typer, source, **options):
    return [(" ".join(m.text.split()), m.type) for m in typer.predict(source, **options)]


@pytest.fixture(scope="module")
def general():
    return EntityTyper(device="cpu")


@pytest.fixture(scope="module")
def medical():
    return EntityTyper(ontology={"drug": "a medicine", "disease": None}, device="cpu").fit()


def test_it_is_small_and_works_at_once(general):
    assert WEIGHTS.stat().st_size < 15e6 and 90 < len(general.predictor.ontology) < 120
    assert found(general, "Pfizer sued Moderna in Boston.") == [
        ("Pfizer", "/organization/company"),
        ("Moderna", "/organization/company"),
        ("Boston", "/location/city"),
    ]


def test_it_finds_the_types_that_are_asked_for_and_leaves_the_rest(medical):
    expected = [("metformin", "drug"), ("diabetes", "disease"), ("warfarin", "drug")]
    assert found(medical, NOTE) == expected
    assert found(medical, "Hurricane Ida hit the coast.", spans=[(0, 13)]) == [
        ("Hurricane Ida", None)
    ]


def test_plain_nouns_are_no_mentions_of_types_that_have_names():
    typer = EntityTyper(ontology=["person", "location", "organization"])
    text = "A man from the bank met Adele in the city of Leeds."
    assert found(typer, text) == [("Adele", "person"), ("Leeds", "location")]


def test_the_whole_path_counts():
    typer = EntityTyper(ontology=["/person/military", "/organization/military"])
    text = "General Amara Diallo led the Royal Navy."
    types = [name for _, name in found(typer, text, spans=[(8, 20), (29, 39)])]
    assert types == ["/person/military", "/organization/military"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("letter-case.txt", "ORLA VENN|GHENT|NAIROBI|orla venn|ghent|nairobi"),
        ("wrapped.txt", "Tom|Bank of America|Mary O'Connor|New York"),
        (
            "hyphens.txt",
            "Coca-Cola|Ghent|Rolls-Royce|Guinea-Bissau|Jean-Luc Verhaegen|Baden-Baden|"
            "Hewlett-Packard|Anne-Marie Venn|S&P 500",
        ),
    ],
)
def test_names_are_whole_in_any_letter_case(general, name, expected):
    assert [text for text, _ in found(general, CASES / "raw-text" / name)] == expected.split("|")


def test_one_pass_gives_the_scores_of_given_spans(in_float32):
    with in_float32():
        typer = EntityTyper(device="cpu")
        scanned = typer.predict([NOTE, "It rained.", "Ibsen left Oslo."])
        for mention in scanned:
            [given] = typer.predict(mention.sentence, spans=[mention.characters])
            assert mention.scores == pytest.approx(given.scores, abs=1e-4)
    assert len(scanned) == 6


def test_an_endless_sentence_loses_no_mention_at_a_windows_edge(general, monkeypatch):
    monkeypatch.setattr(scanning, "WINDOW", 48)
    text = "we then met Ingrid Verhaegen in Ouagadougou and " * 9
    assert [name for name, _ in found(general, text)] == ["Ingrid Verhaegen", "Ouagadougou"] * 9


def test_another_script_gets_a_message_and_no_text_no_mention(general, capsys):
    assert found(general, ["", " \n", "?!", "\u200b"]) == []
    general.predict("Москва стоит на реке.")
    assert "not in the Latin script" in capsys.readouterr().err


def test_a_detector_replaces_its_finding(medical):
    assert found(medical, NOTE, detector=lambda _: [(14, 23), (40, 45)]) == [("metformin", "drug")]


def test_it_is_saved_and_built_on_with_its_finding(medical, tmp_path):
    medical.save(tmp_path)
    assert EntityTyper.load(tmp_path, device="cpu").predict(NOTE) == medical.predict(NOTE)
    assert found(EntityTyper(ontology=["city"]).fit(start=tmp_path), NOTE) == [("Ghent", "city")]


def test_tag_reads_files_and_folders(run, tmp_path):
    (tmp_path / "notes" / "old").mkdir(parents=True)
    for name, text in {
        "notes/a.txt": NOTE,
        "notes/old/b.md": "\n# To *Oslo*",
        "c.txt": "Nothing.",
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "notes" / "photo.png").write_bytes(b"\x89PNG")
    lines = run(
        "tag", tmp_path / "notes", tmp_path / "c.txt", "--types", "city, river"
    ).splitlines()
    records = [json.loads(line) for line in lines]
    assert [(r["file"][-5:], r["line"]) for r in records] == [
        ("a.txt", 1),
        ("/b.md", 2),
        ("c.txt", 1),
    ]
    assert [r["text"][m["start"] : m["end"]] for r in records for m in r["mentions"]] == [
        "Ghent",
        "Oslo",
    ]
    (tmp_path / "notes" / "d.csv").write_text("text\nOslo\n")
    assert "is an input" in run(
        "tag", tmp_path / "notes", "--out", tmp_path / "notes/d.csv", fails=True
    )


def test_spacy_gets_entities_from_it():
    nlp = spacy.blank("en")
    nlp.add_pipe("fgtyping", config={"types": ["drug", "city"], "find": True})
    assert [(e.text, e.label_) for e in nlp(NOTE).ents][1:] == [
        ("Ghent", "city"),
        ("warfarin", "drug"),
    ]


def test_other_encoders_neither_have_it_nor_work_untrained(tiny):
    with pytest.raises(InputError, match="built on all the layers of roberta-base"):
        EntityTyper(encoder=tiny["roberta"], general=True, ontology=["city"]).fit()
    for typer in (EntityTyper(general=False), EntityTyper(encoder=tiny["roberta"])):
        with pytest.raises(InputError, match="not trained yet"):
            typer.predict(NOTE)


def test_a_table_of_mentions_leaves_unmarked_words_to_be_found():
    rows = [
        {"text": "Ann Moss took aspirin and insulin.", "mention": name, "types": kind}
        for name, kind in [("Ann Moss", "person"), ("aspirin", "drug")]
    ]
    typer = EntityTyper(epochs=2).fit(rows)
    assert (typer.recipe.finds, typer.predictor.capitalised) == ("before", ["person"])
    assert found(typer, "The barrister Bo Lund took insulin.") == [
        ("Bo Lund", "person"),
        ("insulin", "drug"),
    ]
