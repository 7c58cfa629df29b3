"""Write a random model of NLLB-600M's classes and dimensions. Usage: random_nllb.py OUTPUT_DIRECTORY

Its pieces are all short strings of Latin letters, and then of Cyrillic ones.
"""

import string
import sys
from collections.abc import Iterator
from itertools import count, islice, product

import transformers
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

VOCABULARY_SIZE, LATIN_PIECE_COUNT, CYRILLIC_PIECE_COUNT = 256_206, 160_000, 95_000


def generate_pieces(letters: str) -> Iterator[str]:
    words = ("".join(word) for length in count(1) for word in product(letters, repeat=length))
    return (prefix + word for word in words for prefix in ("", "▁"))


pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *islice(generate_pieces(string.ascii_lowercase), LATIN_PIECE_COUNT)]
pieces += islice(generate_pieces("абвгдежзиклмнопрстуфхцчшыэюя"), CYRILLIC_PIECE_COUNT)
ids = {piece: index for index, piece in enumerate(pieces)}
transformers.NllbTokenizer(ids, extra_special_tokens=FAIRSEQ_LANGUAGE_CODES).save_pretrained(sys.argv[1])
config = transformers.M2M100Config(vocab_size=VOCABULARY_SIZE, activation_function="relu")
transformers.M2M100ForConditionalGeneration(config).save_pretrained(sys.argv[1])
