"""Learn word corrections from dev, such as those of an older spelling.

The learning is cross-validated: no dev sentence is corrected with what its own reference contributed, so the dev score
still predicts the quality on new text.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import pairwise
from pathlib import Path

import polars as pl
import regex

from lowmt.data.corpus import Corpus
from lowmt.data.normalization import normalize_texts
from lowmt.data.storage import read_line_batches, read_tsv
from lowmt.engines.corrections.table import Corrections, hash_sentences, iterate_lookup_keys, match_case, split_tokens
from lowmt.languages import split_languages

type SubstitutionCounts = Counter[tuple[str, str]]
"""How often a reference has the second word where the translation has the first. `(w, w)` counts all uses of `w`."""

FOLD_COUNT = 10
MIN_SPELLING_SIMILARITY = 0.6  # the fraction of their letters that two spellings of a word share
# How many more times a word must be replaced than the references use it. A single case is too often noise.
MIN_MARGIN, MIN_RESPELLING_MARGIN = 3, 2
MAX_LINE_TOKENS = 300  # aligning a line takes quadratic time
WORD_PATTERN = regex.compile(r"\p{L}[^\W\d_]{0,60}")  # numbers, punctuation, elisions and compounds are never replaced


def write_corrections(
    dev: Corpus,
    direction: str,
    translation_path: Path,
    excluded_words: Collection[str],
    output_path: Path,
    *,
    keeps_names: bool = False,
) -> None:
    rows = pl.concat(read_tsv(dev.text_path, dev.languages))
    sources, references = (rows[language] for language in split_languages(direction))
    corrections = learn_corrections(
        sources, pl.concat(read_line_batches(translation_path)), references, excluded_words, keeps_names=keeps_names
    )
    output_path.write_text(corrections.model_dump_json(indent=1), encoding="utf-8")


def learn_corrections(
    sources: pl.Series,
    translations: pl.Series,
    references: pl.Series,
    excluded_words: Collection[str] = (),
    *,
    keeps_names: bool = False,
) -> Corrections:
    """With `keeps_names`, no name of a source is replaced, since the engine may have protected it."""
    digests, excluded = hash_sentences(sources := normalize_texts(sources)), {*map(_fold_word, excluded_words)}
    # A fold is a contiguous range, since adjacent lines share names. Duplicate sources count once, in one fold.
    fold_by_digest: dict[str, int] = {}
    fold_counts: list[SubstitutionCounts] = [Counter() for _ in range(FOLD_COUNT)]
    rows = list(zip(digests, sources, translations, normalize_texts(references), strict=True))
    for index, (digest, *texts) in enumerate(rows):
        if digest not in fold_by_digest:
            fold = fold_by_digest[digest] = index * FOLD_COUNT // len(digests)
            fold_counts[fold].update(
                pair
                for pair in _find_substitutions(*texts)
                if _fold_word(pair[0]) not in excluded and not (keeps_names and pair[0][0].isupper())
            )
    total_counts = sum(fold_counts, Counter())
    held_out_words = [_select_replacements(total_counts - counts) for counts in fold_counts]
    held_out: dict[str, dict[str, str]] = {digest: {} for digest in digests}
    for digest, source, translation, _ in rows:
        words = held_out_words[fold_by_digest[digest]]
        held_out[digest] |= {key: words[key] for _, key in iterate_lookup_keys(translation, source) if key in words}
    return Corrections(words=_select_replacements(total_counts), held_out=held_out)


def _find_substitutions(source: str, translation: str, reference: str) -> Iterator[tuple[str, str]]:
    sides = [[token for token in split_tokens(text) if not token.isspace()] for text in (translation, reference)]
    if max(map(len, sides)) > MAX_LINE_TOKENS:
        return
    yield from ((key, key) for _, key in iterate_lookup_keys(reference, source))
    keys = dict(iterate_lookup_keys(translation, source))
    for word, replacement in _align_tokens(*sides):
        lowered = replacement.lower()
        if word.lower() != lowered and WORD_PATTERN.fullmatch(word) and WORD_PATTERN.fullmatch(replacement):
            yield keys[word], lowered if match_case(lowered, word) == replacement else replacement


def _align_tokens(translation: Sequence[str], reference: Sequence[str]) -> Iterator[tuple[str, str]]:
    matcher = SequenceMatcher(None, [*map(str.lower, translation)], [*map(str.lower, reference)], autojunk=False)
    for _, start, stop, reference_start, reference_stop in matcher.get_opcodes():
        words, candidates = translation[start:stop], reference[reference_start:reference_stop]
        if len(words) == len(candidates):
            yield from zip(words, candidates, strict=True)
        else:
            for word in words:
                if (match := _find_closest(word, candidates)) in candidates and _find_closest(match, words) in words:
                    yield word, match


def _find_closest(word: str, candidates: Sequence[str]) -> str:
    """Return the closest of `candidates` and their joined pairs. If a pair wins, `word` was split in two."""
    joined_pairs = map("".join, pairwise(candidates))
    return next(iter(get_close_matches(word, [*candidates, *joined_pairs], 1, MIN_SPELLING_SIMILARITY)), "")


def _select_replacements(counts: SubstitutionCounts) -> dict[str, str]:
    replacements: dict[str, str] = {}
    for (word, replacement), count in counts.most_common():
        margin = count - counts[word, word]
        if margin >= MIN_MARGIN or (
            margin >= MIN_RESPELLING_MARGIN and not counts[word, word] and _is_respelling(word, replacement)
        ):
            replacements.setdefault(word, replacement)
    return dict(sorted(replacements.items()))


def _fold_word(word: str) -> str:
    return unicodedata.normalize("NFC", word.casefold())


def _is_respelling(word: str, replacement: str) -> bool:
    return SequenceMatcher(None, word.lower(), replacement.lower()).ratio() >= MIN_SPELLING_SIMILARITY
