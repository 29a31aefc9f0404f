import shutil
from contextlib import closing

import numpy as np
import pytest
import torch
from helpers import CPU
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer
from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

from fgtyping.base.errors import InputError
from fgtyping.datasets.sentences import Mention, from_text, from_tokens
from fgtyping.datasets.split import Split
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.encoders.cache import CachedEncoder
from fgtyping.encoders.examples import MAX_WORDS, Examples
from fgtyping.encoders.loading import frozen_encoder, tunable_encoder
from fgtyping.encoders.passages import Passage, natural
from fgtyping.encoders.transformer import TransformerEncoder


def passage_of(sentence):
    return Passage(sentence.text, np.array(sentence.word_starts), np.array(sentence.word_ends))


@pytest.fixture(scope="module")
def tiny_bpe(tmp_path_factory):
    """A folder with a random RoBERTa of 30 positions and a byte-level tokenizer."""
    folder, tokenizer = tmp_path_factory.mktemp("bpe"), ByteLevelBPETokenizer(trim_offsets=True)
    tokenizer.train_from_iterator(["Oslo is cold."] * 3, special_tokens=["<s>", "<pad>"])
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer._tokenizer, pad_token="<pad>"
    ).save_pretrained(folder)
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    config = RobertaConfig(vocab_size=300, num_hidden_layers=2, max_position_embeddings=32, **sizes)
    RobertaModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module", params=["WordPiece", "BPE"])
def encoder(request, tiny_bpe, float32):
    return frozen_encoder(SMALL_ENCODER if request.param == "WordPiece" else tiny_bpe, None, CPU)


@pytest.fixture(scope="module", autouse=True)
def float32(in_float32):
    with in_float32():
        yield


# A change to these spellings must raise SPELLING_VERSION, or cached vectors go stale.
@pytest.mark.parametrize(
    ("raw", "tokenised"),
    [
        ("They don't pay (yet), it's said.", "They do n't pay -LRB- yet -RRB- , it 's said ."),
        ('He said "no" to $5, or 3%.', "He said `` no '' to $ 5 , or 3 % ."),
        ('The "Blue" MGM/UA film is low-key.', "The '' Blue '' MGM\\/UA film is low - key ."),
    ],
)
def test_raw_and_tokenised_text_reach_the_encoder_alike(raw, tokenised):
    assert natural(passage_of(from_tokens(tokenised.split()))).text == raw
    assert natural(passage_of(from_text(raw))).text == raw


@settings(max_examples=25)
@given(
    st.lists(
        st.sampled_from(["Oslo", "Tromsøya", "\u200b", "\ufffd", "東京", "."]),
        min_size=1,
        max_size=4,
    )
)
def test_a_word_is_the_mean_of_its_own_subwords(encoder, tokens):
    passage = natural(passage_of(from_tokens(tokens)))
    encoded = encoder.tokenizer(passage.text, return_offsets_mapping=True, return_tensors="pt")
    spans = encoded.pop("offset_mapping")[0].tolist()
    if len(spans) > encoder.vocabulary.longest:
        return
    layers = encoder.model(**encoded, output_hidden_states=True).hidden_states
    states = torch.stack([layers[number][0] for number in encoder.averaged]).mean(0)
    for vector, start, end in zip(
        encoder([passage])[:, 0], passage.starts, passage.ends, strict=True
    ):
        own = [n for n, (first, last) in enumerate(spans) if max(first, start) < min(last, end)]
        expected = states[own].mean(0) if own else torch.zeros(encoder.size)
        torch.testing.assert_close(vector, expected, atol=1e-4, rtol=0)


def test_no_word_is_lost_past_the_encoders_length(encoder):
    long, short = (passage_of(from_tokens(["q1x2z3j4"] * count)) for count in (120, 2))
    vectors = encoder([short, long, short])
    assert len(vectors) == 124 and (vectors.abs().sum((1, 2)) > 0).all()
    torch.testing.assert_close(vectors[:2], vectors[-2:])


@given(st.integers(1, 700), st.data())
def test_a_window_holds_its_mention_and_the_words_around_it(words, data):
    first = data.draw(st.integers(0, words - 1))
    last = data.draw(st.integers(first + 1, min(first + 10, words)))
    sentences = [from_tokens([]), from_tokens(list(map(str, range(words))), [Mention(first, last)])]
    examples = Examples(Split.from_sentences(sentences))
    [passage], _ = examples.passages()
    window = [int(word) for word in passage.words()]
    assert window[slice(*examples.spans[0])] == list(range(first, last))
    assert len(window) == min(words, MAX_WORDS)
    assert window[0] <= max(first - 40, 0) and window[-1] >= min(last + 40, words - 1)


def test_the_cache_encodes_each_passage_once(encoder):
    whole, cut = (passage_of(from_text("Turin-based", spans)) for spans in ([], [Mention(0, 5)]))
    seen = []
    with encoder.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs[0])):
        for passages in ([whole, whole], [cut, whole]):
            with closing(CachedEncoder(encoder)) as cache:
                cache.fill(passages, len(passages))
                vectors = cache(passages)
    assert [len(passage.starts) for passage in seen] == [1, 2]
    torch.testing.assert_close(vectors.float(), encoder([cut, whole]), atol=5e-3, rtol=1e-3)


def test_identity_follows_the_weights_and_layers_not_the_name(tiny_bpe, tmp_path):
    copy = str(shutil.copytree(tiny_bpe, tmp_path / "copy"))
    original = TransformerEncoder(tiny_bpe).identity
    assert TransformerEncoder(copy).identity == original
    assert TransformerEncoder(copy, [2]).identity != original
    RobertaModel(RobertaConfig.from_pretrained(copy)).save_pretrained(copy)
    assert TransformerEncoder(copy).identity != original


def test_bad_encoders_are_named(tiny_bpe, tmp_path):
    with pytest.raises(InputError, match="Cannot load the encoder"):
        TransformerEncoder(str(tmp_path))
    with pytest.raises(InputError, match="layers 0 to 2"):
        TransformerEncoder(tiny_bpe, [3])


def test_an_encoder_with_random_layers_or_half_the_context_is_refused(tiny_bpe, tmp_path):
    for change, message in (
        ({"num_hidden_layers": 3}, "lacks 16 of"),
        ({"is_decoder": True}, "causal"),
    ):
        folder = shutil.copytree(tiny_bpe, tmp_path / message)
        RobertaConfig.from_pretrained(folder, **change).save_pretrained(folder)
        for load in (frozen_encoder, tunable_encoder):
            with pytest.raises(InputError, match=message):
                load(str(folder), None, CPU)


def test_an_edited_vector_file_is_read_again(tmp_path):
    found = []
    for line in ("oslo 1 2", "oslo 3 45"):
        (tmp_path / "vectors.txt").write_text(line)
        encoder = frozen_encoder(str(tmp_path / "vectors.txt"), None, CPU)
        found.append(encoder([passage_of(from_text("Oslo"))]).flatten().tolist())
    assert found == [[1, 2], [3, 45]]


def test_the_embedding_layer_knows_nothing_of_the_context(tiny):
    passages = [
        Passage(text, np.array([0, 4], np.int32), np.array([3, len(text)], np.int32))
        for text in ("the city", "the river")
    ]
    static, contextual = (TransformerEncoder(str(tiny["roberta"]), (n,))(passages) for n in (0, 1))
    assert torch.equal(static[0], static[2]) and not torch.equal(contextual[0], contextual[2])
