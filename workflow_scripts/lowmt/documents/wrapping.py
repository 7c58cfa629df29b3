"""Line breaks inside a sentence: remove them before translation, and wrap the translation in the same proportions."""

from bisect import bisect_left
from itertools import accumulate, pairwise

import regex

from lowmt.data.scripts import UNSPACED_CLASS
from lowmt.documents.tags import remove_tags

MIN_WRAPPED_WORDS = 4  # a shorter line is more likely an item of a list or an address
SENTENCE_END_PATTERN = regex.compile(r"(?r)[\p{Sentence_Terminal}…:][\p{Pe}\p{Pf}\"'\s]*$")
LOWERCASE_START_PATTERN = regex.compile(r"\s*\p{Ll}")
PUNCTUATION_END_PATTERN = regex.compile(r"(?r)\p{P}$")
# After a space; or in a script without spaces, before a letter that is not subjoined.
BREAK_OPPORTUNITY_PATTERN = regex.compile(
    rf"(?<= )(?! )|(?<=[{UNSPACED_CLASS}，。、！？\u200b])(?<![\u17d2\u1039\p{{Logical_Order_Exception}}])"
    rf"(?=[{UNSPACED_CLASS}])(?=\p{{L}})"
)
PUNCTUATION_BONUS = 0.3  # of the shorter of two lines: how far a break moves to follow punctuation, as in the source
SEARCH_RADIUS = 4  # in break opportunities


def ends_sentence(line: str) -> bool:
    return bool(SENTENCE_END_PATTERN.match(line))


def continues_sentence(line: str, next_line: str) -> bool:
    """Return whether the sentence at the end of `line` seems to continue in `next_line`."""
    is_long = len(line.split()) >= MIN_WRAPPED_WORDS or line.rstrip().endswith(",")
    return is_long and not ends_sentence(line) and bool(LOWERCASE_START_PATTERN.match(next_line))


def wrap_like(translation: str, source_lines: list[str]) -> list[str]:
    """Split `translation` into as many lines as `source_lines`. The last ones are empty if it has too few words."""
    if len(source_lines) == 1:
        return [translation]
    offsets = [match.start() for match in BREAK_OPPORTUNITY_PATTERN.finditer(translation)]
    words = [translation[start:end] for start, end in pairwise([0, *offsets, len(translation)])]
    word_ends, line_ends = _compute_relative_ends(words), _compute_relative_ends(source_lines)
    line_starts = [0, *line_ends]
    boundaries = [0]  # indices of `words`
    for index, line in enumerate(source_lines[:-1]):
        lowest = min(boundaries[-1] + 1, len(words))
        highest = max(len(words) - (len(source_lines) - 1 - index), lowest)
        nearest = min(max(bisect_left(word_ends, line_ends[index]), lowest), highest)
        shorter_length = min(end - start for start, end in pairwise(line_starts[index : index + 3]))
        bonus = PUNCTUATION_BONUS * shorter_length * _ends_with_punctuation(line)
        costs = {
            count: abs(word_ends[count - 1] - line_ends[index]) - bonus * _ends_with_punctuation(words[count - 1])
            for count in range(max(nearest - SEARCH_RADIUS, lowest), min(nearest + SEARCH_RADIUS, highest) + 1)
        }
        boundaries.append(min(costs, key=costs.__getitem__))
    return ["".join(words[start:end]).rstrip(" ") for start, end in pairwise([*boundaries, len(words)])]


def _compute_relative_ends(texts: list[str]) -> list[float]:
    """Return, for each of `texts`, the fraction of all visible characters that it and those before it have."""
    ends = [*accumulate(len(remove_tags(text).replace(" ", "")) for text in texts)]
    return [end / max(ends[-1], 1) for end in ends]


def _ends_with_punctuation(text: str) -> bool:
    return bool(PUNCTUATION_END_PATTERN.match(remove_tags(text).rstrip()))
