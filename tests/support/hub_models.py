"""Tiny random models of the real classes of transformers, with real tokenizers over vocabularies learned here."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

import sentencepiece
import torch
import transformers
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_TAGS

from toy import generate_rows

# The base models know `en`, `xx` and a Cyrillic text. They lack the letters `ä` and `ö` of `zz`.
KNOWN_ROWS = generate_rows(["en", "xx"], 300, seed=7)
CYRILLIC_TEXT = ["старая собака видит зелёную лодку", "тихий король слышит барабан"] * 30
PROMPT_TEXT = ["translate English to French: German", "abcdefghijklmnopqrstuvwxyz"] * 30
T5_DIMENSIONS = {"d_model": 32, "d_kv": 12, "d_ff": 48, "num_layers": 2, "num_heads": 3, "decoder_start_token_id": 0}
BART_DIMENSIONS = {"d_model": 32, "scale_embedding": True, "init_std": 0.25} | {
    f"{stack}_{key}": value
    for stack in ("encoder", "decoder")
    for key, value in {"layers": 2, "attention_heads": 2, "ffn_dim": 48}.items()
}
T5_TASKS = {name: {"prefix": f"translate English to {name}: "} for name in ("French", "German")}


class HubFamily(NamedTuple):
    tags: dict[str, str]  # a model's `languages`
    prefix: str = ""  # what transformers needs for en-xx: before the source,
    source_code: str | None = None  # as the tokenizer's `src_lang`,
    forced_token: str | None = None  # and as `forced_bos_token_id`


FAMILIES = {
    "t5": HubFamily({"xx": "French"}, "translate English to French: "),
    "mt5": HubFamily({}),
    "madlad": HubFamily({"xx": "fr"}, "<2fr> "),
    "nllb": HubFamily({"xx": "fra_Latn"}, "", "eng_Latn", "fra_Latn"),
    "m2m_100": HubFamily({"xx": "fr"}, "", "en", "__fr__"),
    "mbart": HubFamily({"xx": "fr_XX"}, "", "en_XX", "fr_XX"),
    "marian": HubFamily({"xx": "fra"}, ">>fra<< "),
}


def learn_pieces(path, sentences, model_type="unigram", **options):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*sentences, *CYRILLIC_TEXT, *PROMPT_TEXT]),
            model_writer=file,
            model_type=model_type,
            vocab_size=220,
            hard_vocab_limit=False,
            character_coverage=1,
            num_threads=1,
            minloglevel=2,
            **options,
        )
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return processor.id_to_piece(list(range(len(processor))))


def write_vocabulary(path, pieces):
    path.write_text(json.dumps({piece: index for index, piece in enumerate(dict.fromkeys(pieces))}))


def build_tokenizer(family, directory):
    sentences = [sentence for row in KNOWN_ROWS for sentence in row]
    if family in {"t5", "mt5", "madlad"}:
        symbols = ["<2en>", "<2fr>"] if family == "madlad" else ["▁English", "▁French", "▁German"]
        ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
        learn_pieces(directory / "spiece.model", sentences, user_defined_symbols=symbols, **ids)
        return transformers.T5Tokenizer.from_pretrained(directory)
    if family == "marian":
        sides = zip(("source.spm", "target.spm"), zip(*KNOWN_ROWS, strict=True), strict=True)
        pieces = [piece for name, side in sides for piece in learn_pieces(directory / name, side)[3:]]
        write_vocabulary(directory / "vocab.json", ["</s>", "<unk>", ">>deu<<", ">>fra<<", *sorted(pieces), "<pad>"])
        return transformers.MarianTokenizer.from_pretrained(directory)
    pieces = learn_pieces(directory / "sentencepiece.bpe.model", sentences, "unigram" if family == "mbart" else "bpe")
    if family == "m2m_100":
        write_vocabulary(directory / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces[3:])])
        return transformers.M2M100Tokenizer.from_pretrained(directory)
    if family == "mbart":
        return transformers.MBart50Tokenizer.from_pretrained(directory)
    return transformers.NllbTokenizer.from_pretrained(directory, extra_special_tokens=NLLB_TAGS)


def build_config(family, tokenizer, **changes):
    size = max([*tokenizer.get_vocab().values(), *getattr(tokenizer, "lang_token_to_id", {}).values()]) + 3
    t5, bart = T5_DIMENSIONS | {"vocab_size": size}, BART_DIMENSIONS | {"vocab_size": size} | changes
    match family:
        case "t5":
            return transformers.T5Config(**t5, task_specific_params=T5_TASKS)
        case "mt5":
            return transformers.MT5Config(**t5)
        case "madlad":
            return transformers.T5Config(**t5, feed_forward_proj="gated-gelu", tie_word_embeddings=False)
        case "mbart":
            return transformers.MBartConfig(**bart, decoder_start_token_id=2, forced_eos_token_id=None)
        case "marian":
            ids = {"pad_token_id": tokenizer.pad_token_id, "decoder_start_token_id": tokenizer.pad_token_id}
            return transformers.MarianConfig(**bart, **ids, activation_function="swish", max_position_embeddings=512)
    return transformers.M2M100Config(**bart)


def save_hub_model(family, directory, **changes):
    """Write a model of `family` to `directory`, with `changes` to the dimensions of BART's relatives."""
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as temporary_directory:
        tokenizer = build_tokenizer(family, Path(temporary_directory))
        tokenizer.save_pretrained(directory)
    model = transformers.AutoModelForSeq2SeqLM.from_config(build_config(family, tokenizer, **changes))
    if family in {"mt5", "madlad"}:
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) / 4)
    for name, tensor in model.state_dict().items():  # a new model's biases and norms would hide a wrong conversion
        if "norm" in name or name.endswith("bias"):
            tensor += torch.randn_like(tensor) / 5
    model.save_pretrained(directory)
    return directory
