"""Learn one SentencePiece vocabulary for all languages."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl
import sentencepiece

from lowmt.config.settings import Subwords
from lowmt.data.corpus import Corpus
from lowmt.data.sampling import sample_rows
from lowmt.data.storage import read_tsv
from lowmt.languages import format_target_tag
from lowmt.storage.file_names import SENTENCEPIECE_MODEL, SPELLING_TABLE
from lowmt.tokenization.conventions import CONVENTIONS_KEY, Conventions, learn_conventions
from lowmt.tokenization.spelling import learn_spelling
from lowmt.tokenization.vocabulary import BOS, EOS, MASK_SYMBOL, PAD, SYNTHETIC_SYMBOL, UNK, Vocabulary

logger = logging.getLogger(__name__)

MAX_SAMPLE_SENTENCES = 600_000
BYTE_PIECE_COUNT = 256


def learn_vocabulary(corpora: Sequence[Corpus], subwords: Subwords, output_directory: Path) -> None:
    languages = sorted({language for corpus in corpora for language in corpus.languages})
    texts = sample_texts(corpora, languages)
    sentences = pl.concat(texts.values()).str.normalize("NFC")
    alphabet = set().union(*sentences)
    with (output_directory / SENTENCEPIECE_MODEL).open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=file,
            model_type=subwords.type,
            vocab_size=max(subwords.size, UNK + 4 + len(languages) + BYTE_PIECE_COUNT + len(alphabet)),
            hard_vocab_limit=False,
            # No input text encodes to a control symbol, so a tag in a user's sentence stays text.
            control_symbols=list_control_symbols(languages),
            byte_fallback=True,
            character_coverage=0.9999,
            normalization_rule_name="identity",  # NFKC would rewrite `1.º` and `m²`, and drop ZWJ
            max_sentence_length=2**14,
            bos_id=BOS,
            pad_id=PAD,
            eos_id=EOS,
            unk_id=UNK,
            num_threads=4,  # stored in the model, whose bytes must not depend on the machine
            minloglevel=2,
        )
    conventions = {language: learn_conventions(column) for language, column in texts.items()}
    write_spelling_table(texts, conventions, output_directory)
    if (size := len(Vocabulary(output_directory))) != subwords.size:
        logger.info("This text gives a vocabulary of %s pieces, not %s.", f"{size:,}", f"{subwords.size:,}")


def list_control_symbols(languages: Iterable[str]) -> list[str]:
    return [MASK_SYMBOL, SYNTHETIC_SYMBOL, *map(format_target_tag, languages)]


def write_spelling_table(
    texts: Mapping[str, pl.Series],
    conventions: Mapping[str, Conventions],
    output_directory: Path,
    extra_entries: Mapping[str, object] | None = None,
) -> None:
    table = {
        **{language: learn_spelling(column) for language, column in texts.items()},
        CONVENTIONS_KEY: {language: entry.model_dump() for language, entry in conventions.items()},
        **(extra_entries or {}),
    }
    (output_directory / SPELLING_TABLE).write_text(json.dumps(table, indent=1))


def sample_texts(corpora: Sequence[Corpus], languages: Sequence[str]) -> dict[str, pl.Series]:
    count = MAX_SAMPLE_SENTENCES // len(languages)
    return {language: _sample_language(corpora, language, count) for language in languages}


def _sample_language(corpora: Sequence[Corpus], language: str, count: int) -> pl.Series:
    matching = (corpus for corpus in corpora if language in corpus.languages)
    batches = (batch for corpus in matching for batch in read_tsv(corpus.text_path, corpus.languages))
    return sample_rows(batches, [language], count)[language]
