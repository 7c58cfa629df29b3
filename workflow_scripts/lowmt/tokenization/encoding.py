"""Write a corpus as token ids, in the format that `EncodedCorpus` reads."""

from itertools import chain
from pathlib import Path

import numpy as np

from lowmt.data.corpus import Corpus
from lowmt.data.storage import read_tsv
from lowmt.storage.file_names import ENCODED_LENGTHS, ENCODED_TOKENS
from lowmt.tokenization.tokenizer import Tokenizer


def encode_corpus(corpus: Corpus, vocabulary_directory: Path, output_directory: Path) -> None:
    tokenizer = Tokenizer(vocabulary_directory)
    id_bytes = np.dtype(tokenizer.id_typecode).itemsize
    with (
        (output_directory / ENCODED_TOKENS).open("wb") as tokens_file,
        (output_directory / ENCODED_LENGTHS).open("wb") as lengths_file,
    ):
        for batch in read_tsv(corpus.text_path, corpus.languages):
            sentences = list(chain.from_iterable(zip(*map(tokenizer.encode_packed, batch), strict=True)))
            tokens_file.writelines(sentences)
            lengths_file.write((np.fromiter(map(len, sentences), np.int32) // id_bytes).data)
