"""The report on each type, suggestions, rounds of labelling, scikit-learn and trackers."""

import json

import numpy as np
import pandas as pd
import pytest
from accelerate.tracking import GeneralTracker
from helpers import record, write_lines
from sklearn.base import clone
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.exploring.labeller import Labeller


@pytest.fixture(scope="module")
def table(sample):
    rows = [(s.text, m.start, m.end, m.types) for s in sample.dev for m in s.mentions]
    return pd.DataFrame(rows, columns=["text", "start", "end", "types"])


def test_each_types_scores_are_scikit_learns(run, saved, span_typer, sample, tmp_path):
    found = json.loads(run("evaluate", saved, "sample", "--json", "--page", tmp_path / "a.html"))
    gold = [sample.ontology.with_ancestors(types) for types in sample.test.type_sets()]
    given, marks = (
        [m.types for m in span_typer.predict(sample.test)],
        MultiLabelBinarizer().fit(gold),
    )
    expected = precision_recall_fscore_support(
        marks.transform(gold), marks.transform(given), zero_division=0
    )
    ours = [
        [found["types"][name][key] for name in marks.classes_]
        for key in ("precision", "recall", "f1", "support")
    ]
    assert np.allclose(ours, expected) and found["type_macro_f1"] == pytest.approx(
        expected[2].mean()
    )
    top = found["confusions"][0]
    pairs = [
        [sample.ontology.finest(sorted(each)) for each in pair]
        for pair in zip(gold, given, strict=True)
    ]
    assert top["count"] == pairs.count([top["gold"], top["predicted"]]) and top["examples"]
    for shown in (run("evaluate", saved, "sample"), (tmp_path / "a.html").read_text()):
        assert "a mean over mentions" in shown and "a mean over types" in shown


def test_a_users_text_stays_text_in_the_report(span_typer):
    page = span_typer.report([record("<script> Oslo", 9, 13, "<i>")])._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page and "<i>" not in page


def test_suggestions_are_new_distinct_and_doubtful(span_typer, sample, tmp_path):
    texts = [record(s.text, *s.mentions[0][:2]) for s in sample.test]
    chosen = span_typer.suggest(texts * 2, count=10)
    again = span_typer.suggest(texts, count=10, labelled=write_lines(tmp_path / "a.jsonl", chosen))
    assert len({each["text"] for each in chosen + again}) == 20
    sure = [np.mean([m.score for m in span_typer.predict(each)]) for each in (chosen, texts)]
    assert sure[0] < sure[1] - 0.1
    assert len(span_typer.suggest(texts[:3], count=10)) == 3


def test_a_round_survives_restarts_and_a_second_panel(span_typer, tmp_path):
    texts, out = ["🎉 Ann left Oslo.", "Bo left Rome.", "Cy left Bern."], tmp_path / "labels.jsonl"
    rows = [{"text": text, "mention": text[-5:-1]} for text in texts]

    def opened():
        return Labeller(rows, typer=span_typer, out=out)

    first = opened()
    words = [word for _, word in first.view["words"]]
    first.act("mark", 0, len(words) - 4, len(words) - 3, "/person")
    first.act("remove", 0, len(words) - 2, len(words) - 1)
    second = opened()
    assert [m["label"] for m in second.view["mentions"]] == ["/person"]
    second.act("accept", 0)
    second.act("accept", 0)  # a key that was pressed twice
    first.act("accept", 0)  # it still shows the text that the other panel has stored
    [stored] = map(json.loads, out.read_text().splitlines())
    [mention] = stored["mentions"]
    assert stored["text"][mention["start"] : mention["end"]] == words[-4]
    second.act("skip", 1)
    second.act("accept", 2)
    assert "No text is left" in opened().view["status"]
    second.act("back", 3)
    assert len(out.read_text().splitlines()) == 1 and opened().view["words"]
    with pytest.raises(InputError, match="is an input"):
        Labeller(out, typer=span_typer, out=out)


def test_scikit_learn_can_clone_and_search(tiny, table):
    typer = EntityTyper("mention-only", encoder=tiny["bert"], epochs=1, progress=False)
    assert clone(typer).options == typer.options
    apart = cross_val_score(typer, table.drop(columns="types"), table["types"], cv=2)
    assert list(apart) == list(cross_val_score(typer, table.to_dict("records"), cv=2))
    search = GridSearchCV(typer, {"epochs": [1, 3]}, cv=2, error_score="raise").fit(table)
    assert search.best_estimator_.recipe.epochs == search.best_params_["epochs"]
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(apart.mean())


def test_a_result_is_plain_json(span_typer, table):
    dated = table.head(2).assign(day=pd.Timestamp("2026-01-01"))
    [first, _], [mention, _] = (
        json.loads(span_typer.predict(dated).to_json()),
        span_typer.predict(dated),
    )
    assert (first["type"], first["score"], first["fields"]["day"][:4]) == (
        mention.type,
        mention.score,
        "2026",
    )


class Kept(GeneralTracker):
    name, requires_logging_directory, tracker = "kept", False, None

    def store_init_configuration(self, values):
        self.settings, self.points = values, []

    def log(self, values, step):
        self.points.append((step, values))


def test_a_tracker_gets_the_recipe_and_every_step(tiny, sample):
    typer = EntityTyper(encoder=tiny["bert"], epochs=2).fit(
        sample.dev, sample.test, log_with=(kept := Kept())
    )
    steps = [step for step, values in kept.points if "train/loss" in values]
    assert kept.settings["epochs"] == 2 and steps == list(range(1, len(steps) + 1))
    assert kept.points[-1][1]["epoch/macro_f1"] == typer.predictor.curve[-1]["macro_f1"]
