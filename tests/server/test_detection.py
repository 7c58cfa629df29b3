import polars as pl

from lowmt.server.detection import LanguageDetector
from lowmt.tokenization.conventions import learn_conventions


def test_rank_languages_prefers_known_words_and_then_script():
    texts = {"bn": "আমি ভাত খাই", "es": "la casa es verde", "ast": "la casa ye verde"}
    detector = LanguageDetector({language: learn_conventions(pl.Series([text])) for language, text in texts.items()})
    assert detector.rank_languages("Ye verde.", [*texts, "an"]) == [("ast", 100), ("es", 62.5), ("bn", 0), ("an", 0)]
    assert detector.rank_languages("নদী", texts)[0] == ("bn", 25)
