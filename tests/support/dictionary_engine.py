"""The translation path around an engine that translates word by word, and reverses each sentence's words."""

import polars as pl
import regex

from lowmt.config.systems import SystemConfig
from lowmt.engines.base import Engine
from lowmt.engines.pipeline import TranslationPipeline
from lowmt.environments.device import Device

WORDS = {"the": "la", "old": "vieja", "goat": "cabra", "goats": "cabras", "sees": "mira", "river": "corriente"}


class DictionaryEngine(Engine):
    """It omits the words that it does not know."""

    needs_single_sentences = True

    def translate(self, texts):
        return pl.Series([*map(self._translate_sentence, texts)])

    def _translate_sentence(self, text):
        words = [WORDS.get(word.lower(), word * (not word.isalpha())) for word in regex.findall(r"[^\s.]+", text)]
        return " ".join(filter(None, reversed(words))) + "." * text.endswith(".")


translate_by_dictionary = TranslationPipeline(DictionaryEngine(SystemConfig(), "en-xx", Device())).translate
