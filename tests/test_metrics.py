import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from fgtyping.base.errors import InputError
from fgtyping.datasets.ontology import Ontology, leaves, lineage, with_ancestors
from fgtyping.metrics import THRESHOLDS, precision_recall_curve, score
from fgtyping.scoring.decoding import DECODERS, above_threshold, best_path

TREE = Ontology(["/a/b/c", "/a/b/d", "/a/e", "/f/g", "h"])
TYPE_SETS = st.lists(st.sampled_from(TREE.types), max_size=3)
PROBABILITIES = st.lists(st.floats(0, 1), min_size=len(TREE), max_size=len(TREE))


@pytest.mark.parametrize(
    ("convention", "macro_f1"), [("default", 0.5), ("open_type", 0.6), ("mention_f1", 0.4444)]
)
def test_the_published_scorers_values(convention, macro_f1):
    gold = [["/person", "/person/artist"], ["/location"], ["/organization"]]
    scores = score(gold, [["/person"], ["/location", "/location/city"], []], convention)
    found = scores["strict"], scores["macro_f1"], scores["micro_f1"]
    assert found == pytest.approx((0, macro_f1, 0.5714), abs=1e-4)


@given(st.lists(st.tuples(TYPE_SETS, TYPE_SETS), min_size=1, max_size=8))
def test_scores_agree_with_scikit_learn(pairs):
    gold, predicted = zip(*pairs, strict=True)
    scores = score(gold, predicted)
    rightly_empty = np.mean([not (g or p) for g, p in pairs])
    marks = [TREE.encode(type_sets).toarray() for type_sets in (gold, predicted)]
    for ours, theirs in [("macro", "samples"), ("micro", "micro")]:
        expected = precision_recall_fscore_support(*marks, average=theirs, zero_division=0)[:2]
        expected = np.add(expected, rightly_empty * (ours == "macro"))
        assert (scores[f"{ours}_precision"], scores[f"{ours}_recall"]) == pytest.approx(expected)
    assert scores["strict"] == np.mean([with_ancestors(g) == with_ancestors(p) for g, p in pairs])


@pytest.mark.parametrize(
    ("convention", "both_empty", "one_missed"),
    [("default", 1, 0.5), ("open_type", 1, 2 / 3), ("mention_f1", 0.5, 0.5)],
)
def test_no_type_for_a_mention_that_has_none_is_right(convention, both_empty, one_missed):
    assert score([["/a"], []], [["/a"], []], convention)["macro_f1"] == both_empty
    assert score([["/a"], ["/a"]], [["/a"], []], convention)["macro_f1"] == pytest.approx(
        one_missed
    )


def test_a_missing_prediction_is_refused():
    with pytest.raises(InputError, match="2 gold mentions but 1 predictions"):
        score([["/a"], ["/a"]], [["/a"]])


def test_the_curve_counts_pairs_above_each_threshold():
    draw = np.random.default_rng(0)
    gold, probabilities = draw.random((50, 6)) < 0.3, draw.random((50, 6))
    curve = precision_recall_curve(gold, probabilities)
    assert len(THRESHOLDS) == 55
    assert curve["precision"] == pytest.approx([gold[probabilities > t].mean() for t in THRESHOLDS])
    assert curve["recall"] == pytest.approx([(probabilities[gold] > t).mean() for t in THRESHOLDS])


@given(PROBABILITIES, st.floats(0, 1))
def test_threshold_decoding_follows_its_definition(row, threshold):
    [found] = TREE.decode(above_threshold(np.array([row]), TREE)(threshold))
    passing = [name for name, p in zip(TREE.types, row, strict=True) if p > threshold]
    assert set(found) == with_ancestors([TREE.types[np.argmax(row)], *passing])


@given(PROBABILITIES, st.floats(0, 1))
def test_path_decoding_finds_the_best_single_path(row, threshold):
    def gain(name):
        return sum(row[TREE.index[step]] - threshold for step in lineage(name))

    [found] = TREE.decode(best_path(np.array([row]), TREE)(threshold))
    [leaf] = leaves(found)
    assert set(found) == set(lineage(leaf))
    assert gain(leaf) == pytest.approx(max(map(gain, TREE.types)))


@pytest.mark.parametrize("decoder", DECODERS.values())
def test_decoding_leaves_the_probabilities_alone(decoder):
    probabilities = np.full((1, len(TREE)), 0.25)
    decoder(probabilities, TREE)(0.5)
    assert (probabilities == 0.25).all()
