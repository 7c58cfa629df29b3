"""Read a corpus of token ids: all sentences' tokens concatenated, row by row, and each sentence's length."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lowmt.storage.file_names import ENCODED_LENGTHS, ENCODED_TOKENS


class EncodedCorpus:
    def __init__(self, directory: Path, column_count: int) -> None:
        self.lengths = np.fromfile(directory / ENCODED_LENGTHS, np.int32).reshape(-1, column_count)
        self.end_offsets = self.lengths.cumsum(dtype=np.int64).reshape(-1, column_count)
        content = np.asarray(np.memmap(directory / ENCODED_TOKENS, np.uint8, mode="r"))
        self.tokens = content.view(f"u{len(content) // self.end_offsets[-1, -1]}")  # 16 or 32 bits

    def get_sentence(self, row: int, column: int) -> NDArray[np.unsignedinteger]:
        end = self.end_offsets[row, column]
        return self.tokens[end - self.lengths[row, column] : end]
