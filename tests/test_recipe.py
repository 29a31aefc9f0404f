"""What training decides, says and stores."""

import json
import textwrap
from dataclasses import replace

import pytest
from helpers import record, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.datasets.formats.records import record_of
from fgtyping.training.job import training_data
from fgtyping.training.options import checked
from fgtyping.training.planning import Facts, choose_recipe, facts_of

SLOTS = checked("span", reading="slots", encoder="roberta", fine_tune=True) | {"layers": (12,)}
FROZEN = checked("dsam", encoder="roberta", fine_tune=False) | {"layers": (8,)}


def rows(count, *odd):
    """`count` records of two types, and then one with each of the `odd` sets of types."""
    type_sets = [*(["/a" if n % 2 else "/b"] for n in range(count)), *odd]
    return [
        record(f"Name{n} came.", 0, 4 + len(str(n)), *types) for n, types in enumerate(type_sets)
    ]


def recipe_for(records):
    data = training_data(records)
    return choose_recipe(SLOTS, facts_of(data.train, len(data.dev.mentions)), 768)


@pytest.mark.parametrize(
    ("one", "other"),
    [(rows(200), rows(200, ["/a", "/b"])), (rows(200), rows(200, [])), (rows(990), rows(991))],
    ids=["two paths", "no type", "one more"],
)
def test_one_more_row_tips_nothing(one, other):
    first, second = recipe_for(one), recipe_for(other)
    for name in ("objective", "decoding", "abstains", "epochs", "batch_size"):
        assert getattr(first, name) == getattr(second, name), name
    assert first.kept_share == pytest.approx(second.kept_share, abs=0.001)


@settings(max_examples=500)
@given(
    st.data(),
    st.sampled_from([SLOTS, FROZEN]),
    st.sampled_from(["mentions", "dev_mentions", "several_paths", "untyped"]),
)
def test_one_changed_row_moves_no_number_by_much(data, asked, changed):
    count = data.draw(st.integers(200, 3000))
    odd = st.integers(0, count // 20)
    facts = Facts(
        mentions=count,
        several_paths=data.draw(odd),
        untyped=data.draw(odd),
        types=data.draw(st.integers(2, 200)),
        dev_mentions=data.draw(st.integers(0, 120)),
    )
    more = replace(facts, **{changed: getattr(facts, changed) + 1})
    one, other = (choose_recipe(asked, each, 768) for each in (facts, more))
    assert abs(one.epochs - other.epochs) <= 1 and abs(one.batch_size - other.batch_size) <= 1
    assert one.kept_share == pytest.approx(other.kept_share, abs=0.051)
    assert one.learning_rate == other.learning_rate
    assert one.encoder_rate == pytest.approx(other.encoder_rate, rel=0.01)
    if max(more.several_paths, more.untyped) <= 0.03 * count:
        assert (one.decoding, one.abstains) == (other.decoding, other.abstains) == ("path", False)


def test_a_real_share_of_odd_rows_does_change_the_recipe():
    assert recipe_for(rows(180, *[["/a", "/b"]] * 20)).decoding == "threshold"
    assert recipe_for(rows(180, *[[]] * 20)).abstains


def test_the_schedule_is_what_the_docs_say():
    recipes = [
        choose_recipe(SLOTS, Facts(mentions=n, dev_mentions=100), 768) for n in (200, 2500, 100_000)
    ]
    assert [(r.epochs, r.batch_size) for r in recipes] == [(11, 11), (3, 38), (2, 64)]
    assert [r.encoder_rate for r in recipes] == pytest.approx([5e-5, 3e-5, 2e-5], rel=0.01)
    assert [choose_recipe(FROZEN, Facts(mentions=n), 768).epochs for n in (200, 2500, 100_000)] == [
        35,
        10,
        4,
    ]


def test_few_examples_all_train_and_a_small_dev_chooses_nothing(run, tiny, sample, tmp_path):
    train, dev = (
        write_lines(tmp_path / f"{n}.jsonl", map(record_of, sample.train.take(r)))
        for n, r in enumerate((range(40), range(40, 55)))
    )
    command = ["train", train, "--encoder", tiny["bert"], "--epochs", 2, "--out"]
    assert "Macro-F1" not in run(*command, tmp_path / "alone")
    printed = run(*command, tmp_path / "with-dev", "--dev", dev)
    alone, with_dev = (EntityTyper.load(tmp_path / name) for name in ("alone", "with-dev"))
    assert alone.predictor.mentions == len(sample.train.head(40).mentions)
    assert (
        alone.predictor.thresholds
        == with_dev.predictor.thresholds
        == {"path": 0.1, "threshold": 0.1}
    )
    assert f"Macro-F1: {with_dev.evaluate(dev)['macro_f1']:.3f} on" in printed


def test_dev_scores_are_what_evaluate_gives(span_typer, typer, sample):
    for trained in (span_typer, typer):
        assert trained.predictor.dev_scores == trained.evaluate(sample.dev)


@pytest.mark.parametrize("options", [{}, {"model": "dsam", "lengths": [5], "objective": "pan-a"}])
def test_a_recipe_is_printed_stored_and_repeated(tiny, sample, tmp_path, capsys, options):
    first = EntityTyper(encoder=tiny["bert"], epochs=2, seed=3, **options).fit(sample.dev)
    assert textwrap.indent(str(first.recipe), "  ") in capsys.readouterr().err
    first.save(tmp_path)
    stored = EntityTyper.load(tmp_path).recipe
    assert stored == first.recipe and "batch_size" in stored.automatic
    assert EntityTyper().fit(sample.dev, recipe=stored).predictor.key == first.predictor.key
    assert EntityTyper().plan(sample, recipe=stored).recipe == stored
    with pytest.raises(InputError, match="its own seed"):
        EntityTyper(seed=4).fit(sample.dev, recipe=stored)


def test_the_command_takes_any_option_and_a_saved_recipe(run, tiny, tmp_path):
    settings = [
        "--set",
        "batch_size=50",
        "--set",
        "abstains=true",
        "--set",
        "slot={mention}: {type}",
    ]
    run(
        "train",
        "sample",
        "--encoder",
        tiny["bert"],
        "--epochs",
        1,
        *settings,
        "--out",
        tmp_path / "a",
    )
    run("train", "sample", "--recipe", tmp_path / "a", "--out", tmp_path / "b")
    first, second = (json.loads((tmp_path / name / "typer.json").read_text()) for name in "ab")
    assert first["checksums"] == second["checksums"]
    assert (first["recipe"]["batch_size"], first["recipe"]["abstains"]) == (50, True)


def test_one_type_cannot_be_told_apart_from_any_other(tiny, capsys):
    same = [record(f"Town {n}", 0, 4, "/location/city") for n in range(9)]
    with pytest.raises(InputError, match="cannot learn to tell types apart"):
        EntityTyper(encoder=tiny["bert"]).fit(same)
    EntityTyper(encoder=tiny["bert"], ontology=["/location/city", "/person"]).plan(same)
    assert "cannot learn to tell types apart" in capsys.readouterr().err
