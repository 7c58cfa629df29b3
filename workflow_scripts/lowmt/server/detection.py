"""Identify a text's language among the served ones. General identifiers do not know most of them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import regex

from lowmt.export.manifest import ExportManifest
from lowmt.languages import split_languages
from lowmt.storage.file_names import SPELLING_TABLE
from lowmt.tokenization.conventions import WORD_PATTERN, Conventions, get_script
from lowmt.tokenization.tokenizer import Tokenizer

SAMPLE_CHARACTERS = 5000
UNSEEN_WORD_SCORE = 0.25  # of a word in the language's script that its training text lacked


class Detection(NamedTuple):
    language: str
    confidence: float  # from 0 to 100


def load_conventions(directory: Path, manifest: ExportManifest) -> dict[str, Conventions]:
    """Return the scripts and words of an export's two languages. An export without a trained vocabulary has none."""
    model_directories = manifest.get_model_directories(directory)
    if not model_directories or not (model_directories[0] / SPELLING_TABLE).exists():
        return {}
    tokenizer = Tokenizer(model_directories[0])
    return {language: tokenizer.get_conventions(language) for language in split_languages(manifest.direction)}


class LanguageDetector:
    """Scores a language by the fraction of the text's words that were in its training text."""

    def __init__(self, conventions: Mapping[str, Conventions]) -> None:
        self._conventions = conventions

    def rank_languages(self, text: str, languages: Iterable[str]) -> list[Detection]:
        """Return a detection for each of `languages`, the likeliest first. Ties keep their order."""
        words = regex.findall(WORD_PATTERN, text[:SAMPLE_CHARACTERS])
        detections = [Detection(language, self._score_words(words, language)) for language in languages]
        return sorted(detections, key=lambda detection: -detection.confidence)

    def _score_words(self, words: list[str], language: str) -> float:
        if not words or not (conventions := self._conventions.get(language)):
            return 0.0
        words_in_script = (word for word in words if get_script(word[0]) in conventions.scripts)
        score = sum(UNSEEN_WORD_SCORE if conventions.is_unseen(word) else 1 for word in words_in_script)
        return round(100 * score / len(words), 1)
