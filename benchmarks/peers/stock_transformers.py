"""T5 in transformers, with the settings that its documentation recommends for speed.

Usage: stock_transformers.py train MODEL TRAIN.tsv DEV.tsv UPDATES OUTPUT_DIRECTORY
       stock_transformers.py generate MODEL SOURCE.txt OUTPUT.txt
"""

import json
import math
import sys
from itertools import batched
from pathlib import Path

import torch
import transformers

from lowmt.environments.device import require_device

PROMPT = "translate English to French: "
BATCH_SENTENCES, LEARNING_RATE, BEAM = 32, 1e-3, 4
DEVICE = require_device("cuda" if torch.cuda.is_available() else "cpu")


def train(model_directory: str, train_path: str, dev_path: str, updates: str, output_directory: str) -> None:
    """Write the model, and its dev loss in bits per token to `dev_loss.json`."""
    splits = [[line.split("\t") for line in read_lines(path)] for path in (train_path, dev_path)]
    tokenizer = build_tokenizer(model_directory, {character for pair in splits[0] for character in "".join(pair)})
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(model_directory)
    train_set, dev_set = (
        [tokenizer(PROMPT + source, text_target=target) for source, target in pairs] for pairs in splits
    )
    arguments = transformers.Seq2SeqTrainingArguments(
        output_directory,
        max_steps=int(updates),
        warmup_steps=0.1,
        learning_rate=LEARNING_RATE,
        per_device_train_batch_size=BATCH_SENTENCES,
        train_sampling_strategy="group_by_length",
        optim="adamw_torch_fused",
        bf16=DEVICE.precision == "bfloat16",
        use_cpu=DEVICE.type == "cpu",
        save_strategy="no",
        report_to="none",
    )
    collator = transformers.DataCollatorForSeq2Seq(tokenizer, model)
    trainer = transformers.Seq2SeqTrainer(model, arguments, collator, train_set, processing_class=tokenizer)
    trainer.train()
    trainer.save_model()
    total_loss, token_count = 0.0, 0
    for examples in batched(sorted(dev_set, key=lambda row: len(row["labels"])), BATCH_SENTENCES, strict=False):
        batch = collator(list(examples)).to(model.device)
        count = int((batch["labels"] >= 0).sum())
        with torch.inference_mode():
            total_loss, token_count = total_loss + model.eval()(**batch).loss.item() * count, token_count + count
    Path(output_directory, "dev_loss.json").write_text(json.dumps(total_loss / token_count / math.log(2)))


def generate(model_directory: str, source_path: str, output_path: str) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_directory)
    dtype = torch.bfloat16 if DEVICE.precision == "bfloat16" else torch.float32
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(model_directory, dtype=dtype).to(DEVICE.type)
    lines, translations = read_lines(source_path), {}
    for texts in batched(sorted(set(lines), key=len), BATCH_SENTENCES, strict=False):
        inputs = tokenizer([PROMPT + text for text in texts], padding=True, return_tensors="pt").to(model.device)
        ids = model.generate(**inputs, num_beams=BEAM, early_stopping=True, max_new_tokens=3 * len(inputs.input_ids[0]))
        translations |= zip(texts, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
    Path(output_path).write_text("".join(translations[line] + "\n" for line in lines), encoding="utf-8")


def build_tokenizer(model_directory: str, characters: set[str]) -> transformers.T5Tokenizer:
    """Add the missing `characters` as pieces, in the rows of the sentinels, so that both sides segment alike."""
    content = json.loads(Path(model_directory, "tokenizer.json").read_bytes())
    scores = {piece: score for piece, score in content["model"]["vocab"] if not piece.startswith("<extra_id_")}
    scores |= dict.fromkeys(sorted(characters - {" ", *scores}), min(scores.values()))
    return transformers.T5Tokenizer(list(scores.items()), extra_ids=0)


def read_lines(path: str) -> list[str]:
    return Path(path).read_text(encoding="utf-8").split("\n")[:-1]


if __name__ == "__main__":
    {"train": train, "generate": generate}[sys.argv[1]](*sys.argv[2:])
