from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from fgtyping.segmenter import overlap, segments, windows

WORDS = st.integers(1, 128)
LENGTHS = st.lists(st.integers(1, 30), min_size=1, max_size=3).map(tuple)
SHARES = st.floats(0.05, 1)


@given(WORDS, LENGTHS, SHARES, st.none() | SHARES)
def test_every_word_is_in_some_segment(words, lengths, stride, beta):
    found = segments(words, lengths, stride, beta)
    assert {word for start, end in found for word in range(start, end)} == set(range(words))
    assert all(0 < end - start <= max(lengths) for start, end in found)


@given(WORDS, LENGTHS, SHARES, SHARES)
def test_neighbours_overlap_by_less_than_beta(words, lengths, stride, beta):
    found = segments(words, lengths, stride, beta)
    assert all(overlap(one, other) / words < beta for one, other in pairwise(found))


def test_the_constraint_changes_short_sentences_only():
    lengths = (20, 15, 10)
    for words in range(1, 128):
        free = segments(words, lengths, max_overlap=None)
        assert free == tuple(windows(words, lengths))
        if words <= 20:
            assert len(segments(words, lengths)) < len(free)
        elif words > 30:
            assert segments(words, lengths) == free


def test_no_lengths_is_one_step_over_the_sentence():
    assert segments(47, ()) == ((0, 47),)
