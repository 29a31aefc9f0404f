"""Learning to find mentions: from which data, and through every form of a typer."""

import itertools

import pytest
import torch
from helpers import CPU

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.datasets import Mention, Split, from_text, from_tokens
from fgtyping.encoders.examples import MAX_WORDS
from fgtyping.encoders.passages import natural
from fgtyping.models.network import Feed
from fgtyping.models.objectives import Shares
from fgtyping.training.marking import finding_examples

THINGS = {"red wine": "drink", "tea": "drink", "bread": "food", "green salad": "food"}


def menu():
    for (one, other), day in itertools.product(itertools.permutations(THINGS, 2), range(14)):
        text = f"On day {day} we had {one} and then {other} at home."
        spans = [(text.index(name), text.index(name) + len(name), name) for name in (one, other)]
        yield {
            "text": text,
            "mentions": [{"start": a, "end": b, "types": [THINGS[n]]} for a, b, n in spans],
        }
    yield from ({"text": f"Day {day} was quiet.", "mentions": []} for day in range(20))


@pytest.fixture(scope="module", params=["roberta", "electra"])
def learned(request, tiny):
    options = {
        "encoder": tiny[request.param],
        "epochs": 8,
        "encoder_rate": 3e-3,
        "learning_rate": 1e-2,
    }
    return EntityTyper(device="cpu", **options).fit(list(menu()))


def test_it_learns_its_users_mentions_and_keeps_that(learned, tmp_path):
    text = "On day 3 we had tea and then green salad at home. Day 4 was quiet."
    learned.save(tmp_path / "saved")
    forms = [learned, EntityTyper.load(tmp_path / "saved", device="cpu")]
    if learned.recipe.model.reads_names:
        learned.export(tmp_path / "exported")
        forms.append(EntityTyper.load(tmp_path / "exported"))
    for typer in forms:
        assert [(m.text, m.type) for m in typer.predict(text)] == [
            ("tea", "drink"),
            ("green salad", "food"),
        ]
        assert typer.predict("Day 5 was quiet.") == []


def test_only_data_that_marks_every_mention_teaches_it(tiny):
    whole = list(menu())
    rows = [{"text": r["text"], **m} for r in whole for m in r["mentions"]]
    gaps = [r | {"mentions": r["mentions"][:1]} for r in whole[:-20] * 2]
    plans = [
        EntityTyper(encoder=tiny["bert"]).plan(data) for data in (whole, rows, gaps, whole[::20])
    ]
    assert [plan.recipe.finds for plan in plans] == ["learned", "detector", "detector", "detector"]
    assert "it learns to find" in str(plans[0]) and "set finds to learned" in str(plans[1])
    assert EntityTyper(encoder=tiny["bert"], finds="learned").plan(rows).recipe.finds == "learned"
    for options in ({"finds": "before"}, {"model": "dsam", "finds": "learned"}):
        with pytest.raises(InputError, match="Leave finds out"):
            EntityTyper(encoder=tiny["bert"], **options).plan(whole)


def test_a_long_text_is_cut_with_every_mention_in_place():
    text = "We met in Oslo. It rained. " * 40 + "and so on " * 100 + "New York"
    spans = [Mention(n, n + 4, ["city"]) for n in range(10, 27 * 40, 27)]
    split = Split.from_sentences(
        [from_text(text, [Mention(len(text) - 8, len(text), ["city"]), *spans])]
    )
    cut, examples, origins = finding_examples(split)
    names = dict(zip(origins.tolist(), cut.names(), strict=True))
    assert [names[row] for row in range(41)] == split.names()
    assert (origins < 0).sum() == 42 and examples.lengths.max() <= MAX_WORDS


def test_the_loss_is_the_same_however_a_batch_is_shared(learned):
    split = Split.from_sentences([from_text("tea or bread", [Mention(0, 3), Mention(7, 12)])])
    feed, network = Feed(finding_examples(split)[1], None, CPU), learned.fitted.network
    shares, targets = Shares.of(torch.arange(2)), -torch.ones(2, 2)

    def loss(own):
        return network(
            network.batch(feed, torch.arange(2)[own].numpy()), targets[own], shares.part(own)
        ).item()

    assert loss(slice(0, 2)) == pytest.approx(loss(slice(0, 1)) + loss(slice(1, 2)), rel=0.1)


def test_japanese_is_one_input_with_or_without_spaces():
    def read(sentence):
        split = Split.from_sentences([sentence._replace(mentions=[Mention(0, 1)])])
        return natural(next(finding_examples(split)[1].passages()[0])).text

    tokens = ["東京", "の", "ホテル", "は", "50", "周年", "。"]
    assert read(from_tokens(tokens)) == read(from_text("".join(tokens))) == "".join(tokens)
