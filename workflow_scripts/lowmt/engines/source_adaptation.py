"""Fit a source sentence to a model's training text: rewrite its case and punctuation, and find what the text lacked."""

import unicodedata
from functools import lru_cache

import regex

from lowmt.engines.spans import Span, add_spans, merge_adjacent_spans
from lowmt.tokenization.conventions import CLOSING_MARKS, OPENING_MARKS, Conventions, get_script
from lowmt.tokenization.tokenizer import WORD_CACHE_SIZE, Tokenizer
from lowmt.tokenization.vocabulary import UNK

# The letters of a placeholder such as `%s` are no word.
WORD_PATTERN = regex.compile(r"(?<![%\p{L}\p{M}])[\p{Lu}\p{Ll}][\p{L}\p{M}]*")
NAME_PATTERN = (
    r"(?<=[\p{Ll}\p{M},;] )\p{Lu}\p{Ll}[\p{L}\p{M}]+"
    r"|\b\p{Lu}\p{Ll}[\p{L}\p{M}]+(?= \p{Lu})"  # at a sentence's start, only if the next word has a capital too
    r"|\b\p{Lu}{2,6}\b"  # an acronym
)
# A script without case may have no spaces, so each of its letters counts as a word.
SPELLING_UNIT_PATTERN = r"\p{LC}[\p{LC}\p{M}]*|\p{Lo}\p{M}*"
COMPOUND_TAIL_PATTERN = regex.compile(r"(?<=\w)[-/]\p{Ll}[\p{L}\p{M}]*")  # Title Case may leave it as it is
UNSPACED_NUMBER_PATTERN = regex.compile(r"(?<=\d[,;])(?=\p{LC})")  # as in `3,Open`
MIN_UPPER_CASE_LETTERS = 4  # a shorter text in capitals is more likely an acronym
MIN_TITLE_CASE_WORDS = 3
MAX_MINOR_WORD_LETTERS = 3  # Title Case leaves short words such as `of` in lower case
ASCII_EQUIVALENTS = {"‘": "'", "’": "'", "“": '"', "”": '"', "«": '"', "»": '"', "–": "-", "—": "-", "\u200b": ""}


class SourceAdapter:
    def __init__(self, tokenizer: Tokenizer, conventions: Conventions) -> None:
        self.tokenizer, self.conventions = tokenizer, conventions
        self._choose_case = lru_cache(WORD_CACHE_SIZE)(self._choose_case_uncached)
        self._seen_characters, self._foreign_characters = set[str](), set[str]()
        self._equivalents: dict[int, str] = {}
        closing, opening = (
            regex.escape("".join(mark for mark in marks if mark in self.conventions.detached_marks))
            for marks in (CLOSING_MARKS, OPENING_MARKS)
        )
        boundaries = [rf"(?<=[^\s.])(?=[{closing}]\p{{P}}*(?:\s|$))"] * bool(closing) + [
            rf"(?<=(?:^|\s)\p{{P}}*[{opening}])(?=\S)"
        ] * bool(opening)
        self._detachment_pattern = regex.compile("|".join(boundaries)) if boundaries else None

    def add_foreign_spans(self, text: str, spans: list[Span]) -> list[Span]:
        """Add the runs of letters in scripts that training lacked, and of symbols that the vocabulary lacks."""
        self._classify_characters(characters := set(text))
        if not (foreign := characters & self._foreign_characters):
            return spans
        word = f"(?:[{regex.escape(''.join(sorted(foreign)))}][\\p{{M}}\u200b-\u200d]*)+"
        spans = add_spans(text, spans, "foreign", rf"{word}(?:[ \p{{P}}]{{1,3}}{word})*")
        return merge_adjacent_spans(text, spans, "foreign", {"foreign", "number"})

    def add_unseen_names(self, text: str, spans: list[Span]) -> list[Span]:
        """Add the capitalized words that the training text lacked, except where a capital does not mark a name."""
        if _is_title_case(text):
            return spans
        return merge_adjacent_spans(
            text, add_spans(text, spans, "name", NAME_PATTERN, self.conventions.is_unseen), "name", {"name"}
        )

    def add_unencodable_words(self, text: str, spans: list[Span]) -> list[Span]:
        """Add the words with a letter that the vocabulary lacks, and that would be encoded as bytes."""
        if text.isascii():
            return spans
        is_upper = is_in_capitals(text)  # if so, `adapt_sentence` changes the case

        def needs_bytes(word: str) -> bool:
            letters = unicodedata.normalize("NFC", word.lower() if is_upper else word)
            return not all(map(self._is_in_vocabulary, letters))

        spans = add_spans(text, spans, "foreign", SPELLING_UNIT_PATTERN, needs_bytes)
        return merge_adjacent_spans(text, spans, "foreign", {"foreign"})

    def adapt_sentence(self, text: str) -> tuple[str, bool]:
        """Return `text` as the model should get it, and whether it was in capitals."""
        self._classify_characters(set(text))
        text = text.translate(self._equivalents) if self._equivalents else text
        text = UNSPACED_NUMBER_PATTERN.sub(" ", text)
        words = WORD_PATTERN.findall(text)
        is_upper = is_in_capitals(text)
        if is_upper or _is_title_case(text) or (self.conventions.is_lowercased and not self._has_known_capitals(words)):
            first_word = WORD_PATTERN.search(text)
            text = WORD_PATTERN.sub(lambda match: self._choose_case(match[0]), text)
            if first_word and not self.conventions.is_lowercased:
                start = first_word.start()
                text = text[:start] + text[start].upper() + text[start + 1 :]
        return self._detachment_pattern.sub(" ", text) if self._detachment_pattern else text, is_upper

    def _has_known_capitals(self, words: list[str]) -> bool:
        """Return whether the vocabulary has one of `words` with its capital, other than the first.

        A mostly lower-cased corpus can have a cased part, whose style a sentence loses with its capitals.
        """
        encode = self.tokenizer.processor.encode
        return any(
            len(word) > MAX_MINOR_WORD_LETTERS
            and word[0].isupper()
            and self._is_in_vocabulary(word[0])
            and len(encode(word)) <= len(encode(word.lower()))
            for word in words[1:]
        )

    def _choose_case_uncached(self, word: str) -> str:
        """Return the form of `word` that takes the fewest pieces, which training most likely had."""
        if word.islower():
            return word
        return min((word.lower(), word.capitalize(), word), key=lambda form: len(self.tokenizer.processor.encode(form)))

    def _classify_characters(self, characters: set[str]) -> None:
        for character in characters - self._seen_characters:
            self._seen_characters.add(character)
            category = unicodedata.category(character)
            is_known = self._is_in_vocabulary(character)
            equivalent = ASCII_EQUIVALENTS.get(character, unicodedata.normalize("NFKC", character))
            if (category in {"Lu", "Ll", "Lt", "Lo"} and get_script(character) not in self.conventions.scripts) or (
                not is_known and (category.startswith("S") or category in {"No", "Co"})
            ):
                self._foreign_characters.add(character)
            elif not is_known and equivalent != character and all(map(self._is_in_vocabulary, equivalent)):
                self._equivalents[ord(character)] = equivalent

    def _is_in_vocabulary(self, character: str) -> bool:
        return self.tokenizer.get_ids([character]) != [UNK]


def is_in_capitals(text: str) -> bool:
    """Return whether `text` is written in capitals, unlike one in a caseless script that has an acronym."""
    letters = "".join(WORD_PATTERN.findall(text))
    return letters.isupper() and len(letters) >= max(MIN_UPPER_CASE_LETTERS, sum(map(str.isalpha, text)) / 2)


def _is_title_case(text: str) -> bool:
    words = WORD_PATTERN.findall(COMPOUND_TAIL_PATTERN.sub("", text))
    capitalized_count = sum(word[0].isupper() for word in words)
    if capitalized_count < len(words):
        has_lower_case_word = any(word[0].islower() and len(word) > MAX_MINOR_WORD_LETTERS for word in words)
        return not has_lower_case_word and capitalized_count >= max(MIN_TITLE_CASE_WORDS, len(words) / 2)
    return len(words) >= 2
