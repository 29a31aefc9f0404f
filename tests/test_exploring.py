"""The explorer's panels, worked without a browser."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.errors import InputError
from fgtyping.exploring.explorer import Explorer

MARKUP = "<img src=x onerror=alert(1)>"


def shown(panel, **values):
    for name, value in values.items():
        panel.controls[name].value = value
    return panel.view.value


def total(page):
    return int(found[1]) if (found := re.search(r"Mentions \d+ to \d+ of (\d+)", page)) else 0


@pytest.fixture(scope="module")
def explorer(sample, typer, tiny):
    options = {"objective": "pan-a", "encoder": tiny["bert"], "epochs": 1, "device": "cpu"}
    return Explorer(sample, {"DSAM": typer, "PAN": EntityTyper("attentive", **options).fit(sample)})


def test_the_lists_agree_with_predict(explorer, sample, typer):
    gold = [sample.ontology.with_ancestors(types) for types in sample.dev.type_sets()]
    ours, theirs = ([set(m.types) for m in t.predict(sample.dev)] for t in explorer.typers.values())
    wrong = [(g, p) for g, p in zip(gold, ours, strict=True) if g != p]
    assert total(shown(explorer.types(), name="/person")) == sum("/person" in g for g in gold)
    errors = explorer.errors()
    assert total(shown(errors)) == len(wrong) > 0
    assert total(shown(errors, gold="/person")) == sum("/person" in g for g, _ in wrong)
    both = sum("/person" in g & p for g, p in wrong)
    assert total(shown(errors, predicted="/person")) == both
    assert total(shown(errors, within=(1, 1))) == 0
    differing = [(g, a) for g, a, b in zip(gold, ours, theirs, strict=True) if a != b]
    assert total(shown(explorer.compare())) == len(differing)
    assert total(shown(explorer.compare(), right="first")) == sum(g == a for g, a in differing)


def test_a_page_past_the_end_is_the_last(explorer, sample):
    count = len(sample.dev.mentions)
    assert f" to {count} of {count}" in shown(panel := explorer.types(), page=999)
    assert panel.controls["page"].value == 17 and "of 17" in panel.controls["page"].description


def test_a_sentence_shows_every_step_and_a_blank_one_a_hint(explorer, typer):
    panel = explorer.sentence()
    text, first, last = (panel.controls[name].value for name in ("text", "first", "last"))
    assert text[slice(*(span := (first[0], last[1])))] == explorer.dataset.dev.names()[0]
    assert typer.explain(text, span=span)._repr_html_() in shown(panel)
    assert "Type a sentence" in shown(panel, text=" ")
    assert "<b>Marie Curie</b>" in shown(panel, text="In 1891 Marie Curie left")


def test_each_type_of_a_bag_has_weights_that_sum_to_one(explorer):
    rows = shown(explorer.bags()).split("<tr>")[2:]
    weights = np.array([re.findall(r">(\d\.\d\d)<", row) for row in rows], dtype=float)
    assert len(weights) > 1 and np.allclose(weights.sum(0), 1, atol=0.05)


def test_without_pan_the_bags_say_so(sample, typer):
    assert "No typer here used PAN" in shown(Explorer(sample, {"DSAM": typer}).bags())


def test_a_users_text_and_types_stay_text_beside_a_saved_typer_of_other_types(saved):
    rows = [
        {"text": f"{MARKUP} {n} Ada", "mention": "Ada", "types": [MARKUP, "b"][: 1 + n % 2]}
        for n in range(20)
    ]
    explorer = Explorer.quick(load_dataset(rows), saved)
    for panel in (explorer.types(), explorer.errors(), explorer.compare(), explorer.bags()):
        page = panel.view.value
        assert MARKUP not in page and html.escape(MARKUP) in page


def test_a_small_file_is_found_from_the_notebooks_folder_and_shown_whole(
    sample, tmp_path, monkeypatch
):
    rows = [(s.text, *m[:2], m.types[-1]) for s in sample.train for m in s.mentions][::11]
    pd.DataFrame([*rows, ("Oslo", 0, 99, "/a")], columns=["text", "start", "end", "types"]).to_csv(
        tmp_path / "labels.csv"
    )
    (tmp_path / "nbs").mkdir()
    monkeypatch.chdir(tmp_path / "nbs")
    monkeypatch.setattr("fgtyping.base.folders.checkout", lambda: tmp_path)
    with pytest.raises(InputError, match="does not exist in .*nbs"):
        Explorer.quick("absent.csv")
    explorer = Explorer.quick("labels.csv", skip_invalid=True)
    assert "Skipped 1" in explorer._repr_html_()
    panel = explorer.types()
    assert all(total(shown(panel, name=name)) for name in {row[-1] for row in rows})
    assert explorer.sentence().controls["text"].value in {row[0] for row in rows}
