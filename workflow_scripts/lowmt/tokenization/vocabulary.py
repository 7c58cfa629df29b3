"""The pieces and ids of a SentencePiece vocabulary, with the special symbols in fairseq's order."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import sentencepiece
from pydantic import BaseModel

from lowmt.errors import LowmtError
from lowmt.languages import format_target_tag
from lowmt.storage.file_names import SENTENCEPIECE_MODEL, SPELLING_TABLE

BOS, PAD, EOS, UNK = range(4)
MASK_SYMBOL, SYNTHETIC_SYMBOL = "<mask>", "<synthetic>"
WORD_START = "▁"
CTRANSLATE2_PAD_PIECE = "<blank>"
SOURCE_TAG, TARGET_TAG = "{source}", "{target}"
PROMPT_KEY = "@prompt"  # in spelling.json, beside the language codes


class Prompt(BaseModel):
    """The prefix of every source sentence. A pretrained model's vocabulary stores its own."""

    pieces: list[str] = [TARGET_TAG]
    forced_token_count: int = 0  # of its first pieces, which are the prefix of the translation instead

    def select_tagged_languages(self, sources: set[str], targets: set[str]) -> set[str]:
        """Return the languages whose tags occur in the prompts from `sources` to `targets`."""
        return (sources if SOURCE_TAG in self.pieces else set()) | (targets if TARGET_TAG in self.pieces else set())


class Vocabulary:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.processor = sentencepiece.SentencePieceProcessor(
            model_proto=(directory / SENTENCEPIECE_MODEL).read_bytes()
        )

    def __len__(self) -> int:
        return len(self.processor)

    @property
    def id_typecode(self) -> str:
        """The smallest type that holds every id, as a code of `array` and of NumPy."""
        return "H" if len(self) <= 2**16 else "I"

    @cached_property
    def prompt(self) -> Prompt:
        return Prompt.model_validate(self._spelling_table.get(PROMPT_KEY, {}))

    @cached_property
    def _spelling_table(self) -> dict[str, Any]:
        return json.loads((self.directory / SPELLING_TABLE).read_bytes())

    def get_pieces(self, token_ids: Iterable[int]) -> list[str]:
        return self.processor.id_to_piece(list(token_ids))

    def get_ids(self, pieces: Iterable[str]) -> list[int]:
        return self.processor.piece_to_id(list(pieces))

    def encode_symbol(self, symbol: str) -> list[int]:
        """Return the id of a control symbol. One that the vocabulary lacks, such as a new tag, is encoded as text."""
        (token_id,) = self.get_ids([symbol])
        return self.processor.encode(symbol) if token_id == UNK else [token_id]

    def encode_prompt(self, source: str, target: str) -> list[int]:
        """Return the prefix of a sentence in the language `source` that requests a translation into `target`."""
        tags = {SOURCE_TAG: format_target_tag(source), TARGET_TAG: format_target_tag(target)}
        symbols = [tags.get(piece, piece) for piece in self.prompt.pieces]
        if self.prompt.forced_token_count and UNK in self.get_ids(symbols):
            raise LowmtError(
                f"{self.directory} lacks a tag for {source}-{target}. Add that direction to the `directions` of the "
                "model that names `pretrained`."
            )
        return [token_id for symbol in symbols for token_id in self.encode_symbol(symbol)]
