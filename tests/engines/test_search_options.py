"""The limits of each sentence's search."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowmt.config.settings import Decoding
from lowmt.engines.neural import get_search_options, split_long_sentence


def get_ngram_size(source, no_repeat=4):
    return get_search_options(tuple(source), Decoding(no_repeat=no_repeat)).decoding.no_repeat


def test_get_search_options_raises_no_repeat_only_for_repeating_source():
    assert [get_ngram_size(source) for source in ("", "100 or 200", "1,000 or 2,000", "1,000,000 or 2,000,000")] == [
        4,
        4,
        8,
        16,
    ]
    assert get_ngram_size("1,000 or 2,000", None) is None


@given(st.text("ab", max_size=40), st.integers(2, 5))
def test_get_search_options_always_allows_copying_the_source(source, no_repeat):
    size = get_ngram_size(source, no_repeat)
    assert all(source.find(source[start : start + size], start + 1) < 0 for start in range(len(source) - size + 1))


@pytest.mark.parametrize(
    ("token_count", "length_ratio", "expected"),
    [(20, 1, 96), (200, 1, 648), (20, 0.25, 96), (20, 4, 288), (120, 4, 1000)],
)
def test_get_search_options_scales_max_length_up_to_the_positions(token_count, length_ratio, expected):
    assert get_search_options(("▁a",) * token_count, Decoding(no_repeat=None), length_ratio).max_length == expected


@pytest.mark.parametrize(("length_ratio", "expected"), [(1, 200), (0.5, 400), (0.1, 500), (2, 200), (5, 100)])
def test_split_long_sentence_scales_segments_by_length_ratio(length_ratio, expected):
    assert len(split_long_sentence(["▁a"] * 2000, length_ratio)[0]) == expected
