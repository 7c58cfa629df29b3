"""Read the pieces, the language tags and the prompt from a tokenizer of transformers."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import polars as pl
from sentencepiece import SentencePieceProcessor

from lowmt.errors import LowmtError
from lowmt.languages import split_languages
from lowmt.tokenization.pruning import PieceScores
from lowmt.tokenization.vocabulary import MASK_SYMBOL, SOURCE_TAG, SYNTHETIC_SYMBOL, TARGET_TAG, WORD_START, Prompt

# Tags such as `__fr__`, `>>fra<<`, `<2fr>`, `fra_Latn` and `fr_XX`. The group is the name in a model's `languages`.
CODE_PATTERN = r"([a-z]{2,3}(?:[_-][A-Za-z]+)*)"
TAG_PATTERN = re.compile(
    f"__{CODE_PATTERN}__|>>{CODE_PATTERN}<<|<2{CODE_PATTERN}>|([a-z]{{3}}_[A-Z][a-z]{{3}}|[a-z]{{2}}_[A-Z]{{2}})"
)
RESERVED_PIECES = {"<s>", "<pad>", "</s>", "<unk>", MASK_SYMBOL, SYNTHETIC_SYMBOL}
T5_PROMPT_PATTERN = r"translate (\w+) to (\w+): "
SEGMENTER_SAMPLE_SENTENCES = 1000


class HubVocabulary(NamedTuple):
    ids: dict[str, int]
    scores: PieceScores
    target_scores: PieceScores | None  # where the target side is segmented by another SentencePiece model
    tags: dict[str, int]  # the id of each language tag, by its name
    prompt: Prompt


def read_vocabulary(
    tokenizer: Any, config: Any, label: str, language_names: Collection[str], directions: Collection[str]
) -> HubVocabulary:
    """Read `tokenizer`. For T5, any of `language_names` that is one piece counts as a tag."""
    ids = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
    ids = {piece: token_id for piece, token_id in ids.items() if token_id < config.vocab_size}
    tag_names = {piece: "".join(match.groups("")) for piece in ids if (match := TAG_PATTERN.fullmatch(piece))}
    tags = {tag_names[piece]: ids[piece] for piece in sorted(tag_names)}
    if config.model_type in {"m2m_100", "mbart"}:
        if tokenizer("a").input_ids[-1] != tokenizer.eos_token_id:
            raise LowmtError(f"{label} puts its language tag after the sentence, as mBART-25 does. Name mBART-50.")
        prompt = Prompt(pieces=[TARGET_TAG, SOURCE_TAG], forced_token_count=1)
    elif config.model_type == "marian":
        # A model without tags gets new ones only if the source language does not determine the target language.
        has_ambiguous_source = len({split_languages(direction)[0] for direction in directions}) < len(set(directions))
        prompt = Prompt(pieces=[TARGET_TAG] if tags or has_ambiguous_source else [])
    elif tags:  # MADLAD-400
        prompt = Prompt(pieces=[WORD_START, TARGET_TAG])
    else:
        tags, prompt = _read_t5_prompt(tokenizer, config, ids, language_names)
    text_pieces = ids.keys() - tag_names - set(tokenizer.all_special_tokens) - RESERVED_PIECES
    sides = [
        scores._replace(by_piece={piece: score for piece, score in scores.by_piece.items() if piece in text_pieces})
        for scores in _read_scores(tokenizer, label)
    ]
    return HubVocabulary(ids, sides[0], next(iter(sides[1:]), None), tags, prompt)


def list_target_side_languages(
    tokenizer: Any, texts: Mapping[str, pl.Series], sources: set[str], targets: set[str]
) -> list[str]:
    """Return the languages that the target side's SentencePiece model of an OPUS-MT `tokenizer` segments.

    A language in both `sources` and `targets` gets the model that encodes its `texts` in fewer pieces.
    """
    return [
        language
        for language in sorted(targets)
        if language not in sources
        or _count_pieces(tokenizer.spm_target, texts[language]) < _count_pieces(tokenizer.spm_source, texts[language])
    ]


def _count_pieces(processor: SentencePieceProcessor, texts: pl.Series) -> int:
    """SentencePiece joins adjacent unknown characters, but each will be added as a piece."""
    sentences = processor.encode(texts.head(SEGMENTER_SAMPLE_SENTENCES).to_list(), out_type=str, num_threads=1)
    pieces = (piece for sentence in sentences for piece in sentence)
    return sum(len(piece) if processor.piece_to_id(piece) == processor.unk_id() else 1 for piece in pieces)


def _read_t5_prompt(
    tokenizer: Any, config: Any, ids: dict[str, int], language_names: Collection[str]
) -> tuple[dict[str, int], Prompt]:
    """Return T5's `translate English to French:`, with the names as tags. mT5 has learned no prompt."""
    tasks = (getattr(config, "task_specific_params", None) or {}).values()
    matches = filter(None, (re.fullmatch(T5_PROMPT_PATTERN, task.get("prefix", "")) for task in tasks))
    if not (names := {name for match in matches for name in match.groups()}):
        return {}, Prompt()
    names |= {name for name in language_names if name.istitle() and WORD_START + name in ids}
    tags = {name: ids[tokenizer.tokenize(name)[0]] for name in sorted(names)}  # `Romanian` has two pieces
    pieces = [*tokenizer.tokenize("translate"), SOURCE_TAG, *tokenizer.tokenize("to"), TARGET_TAG, ":"]
    return tags, Prompt(pieces=pieces)


def _read_scores(tokenizer: Any, label: str) -> list[PieceScores]:
    """Return the pieces of each SentencePiece model: one for both sides, or the source's and the target's."""
    if hasattr(tokenizer, "spm_source"):
        return [*map(PieceScores.from_processor, (tokenizer.spm_source, tokenizer.spm_target))]
    if hasattr(tokenizer, "sp_model"):
        return [PieceScores.from_processor(tokenizer.sp_model)]
    model = json.loads(tokenizer.backend_tokenizer.to_str())["model"] if tokenizer.is_fast else {}
    if model.get("type") == "Unigram":
        return [PieceScores("unigram", dict(model["vocab"]))]
    if model.get("type") == "BPE" and WORD_START in model["vocab"]:  # SentencePiece numbers its pieces in merge order
        return [PieceScores("bpe", {piece: -token_id for piece, token_id in model["vocab"].items()})]
    raise LowmtError(f"{label} has a tokenizer without SentencePiece pieces, as ByT5 does. Name another model.")
