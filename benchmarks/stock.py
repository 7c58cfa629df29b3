"""Run stock fairseq on the corpora and the vocabulary of a lowmt run."""

import json
import re
from pathlib import Path
from typing import Any

import polars as pl

from harness import Measurement, Project, build_indic_config, get_indic_paths, read_lines, write_rows
from lowmt.models.transformer.fairseq_options import build_fairseq_options, format_option
from lowmt.tokenization.fairseq_dictionaries import format_dictionary
from lowmt.tokenization.tokenizer import Tokenizer

CORPORA = {"train": "clean", "valid": "dev", "test": "long"}
# One GPU, batches from worker processes, and no checkpoint before the last.
GPU_TRAINING_OPTIONS = {"distributed_world_size": 1, "num_workers": 2, "save_interval": 10**6}


def build_comparison_config(data_directory: Path, directory: Path, long_row_count: int) -> dict[str, Any]:
    """Return a config for Manipuri to English, and write its set `long`: dev and then training pairs."""
    sources = build_indic_config(data_directory, "mni")["data"]
    pairs = [
        pair
        for name in ("dev", "train")
        for pair in zip(*map(read_lines, get_indic_paths(data_directory, name, "mni").values()), strict=True)
    ]
    write_rows(directory / "long.tsv", [("en", "mni"), *list(dict.fromkeys(pairs))[:long_row_count]])
    return {"directions": ["mni-en"], "data": sources | {"sets": {"long": {"en-mni": "long.tsv"}}}}


class StockFairseq:
    def __init__(self, project: Project) -> None:
        self.project, self.directory = project, project.directory / "stock"
        self.tokenizer = tokenizer = Tokenizer(project.results / "vocabularies/joint")
        self.has_gpu = project.load_plan().device == "cuda"
        self.directory.mkdir()
        (self.directory / "dict.txt").write_text(format_dictionary(tokenizer), encoding="utf-8")
        for split, corpus in CORPORA.items():
            english, manipuri = zip(*project.read_rows(f"corpora/{corpus}/en-mni/text.tsv"), strict=True)
            self._write_pieces(f"{split}.mni", manipuri, tokenizer.encode_prompt("mni", "en"))
            self._write_pieces(f"{split}.en", english, [])
        prefixes = {f"{split}pref": self.directory / split for split in CORPORA}
        dictionary_options = {
            "joined_dictionary": True,
            "srcdict": self.directory / "dict.txt",
            "destdir": self.directory,
        }
        self._run_command("preprocess", source_lang="mni", target_lang="en", **prefixes, **dictionary_options)

    def train(
        self, name: str, updates: int, batch_tokens: int, learning_rate: float, dropout: float = 0
    ) -> Measurement:
        """Train with lowmt's architecture and label smoothing, fairseq's Adam, and a linear decay to zero."""
        job = self.project.load_plan().train["baseline/shared"]
        return self._run_command(
            "train",
            self.directory,
            **build_fairseq_options(job.architecture),
            dropout=dropout,
            criterion="label_smoothed_cross_entropy",
            label_smoothing=job.training.label_smoothing,
            optimizer="adam",
            adam_betas="(0.9,0.98)",
            clip_norm=1,
            lr=learning_rate,
            lr_scheduler="polynomial_decay",
            warmup_updates=updates // 5,
            total_num_update=updates,
            max_update=updates,
            max_tokens=batch_tokens,
            **(GPU_TRAINING_OPTIONS if self.has_gpu else {"required_batch_size_multiple": 1}),
            disable_validation=True,
            no_epoch_checkpoints=True,
            save_dir=self.directory / name,
            log_interval=10,
        )

    def read_throughput_reports(self) -> list[float]:
        """Return the tokens a second in each tenth update's report, over the latest training's last 80 updates."""
        reports = re.findall(r"train_inner \| (\{.*\})", self.project.log_path.read_text())
        return [float(json.loads(report)["wps"]) for report in reports[-8:]]

    def get_checkpoint_path(self, name: str) -> Path:
        return self.directory / name / "checkpoint_last.pt"

    def get_model_path(self, model: str) -> Path:
        return self.project.results / f"models/{model}/shared/model.pt"

    def compute_dev_loss(self, checkpoint_path: Path) -> float:
        self._run_command("validate", self.directory, path=checkpoint_path, task="translation", max_tokens=4000)
        return float(re.findall(r'"valid_nll_loss": "([\d.]+)"', self.project.log_path.read_text())[-1])

    def generate(self, checkpoint_path: Path, batch_tokens: int, split: str = "test") -> tuple[Measurement, list[str]]:
        measurement = self._run_command(
            "generate",
            self.directory,
            path=checkpoint_path,
            gen_subset=split,
            beam=4,
            max_tokens=batch_tokens,
            max_len_a=3,
            max_len_b=36,
        )
        hypotheses = re.findall(r"(?m)^H-(\d+)\t\S+\t(.*)", self.project.log_path.read_text(encoding="utf-8"))
        hypotheses.sort(key=lambda hypothesis: int(hypothesis[0]))
        return measurement, self.decode_pieces([pieces for _, pieces in hypotheses])

    def decode_pieces(self, piece_lines: list[str]) -> list[str]:
        return self.tokenizer.decode([line.split() for line in piece_lines], "en").to_list()

    def _write_pieces(self, name: str, texts: tuple[str, ...], tag_ids: list[int]) -> None:
        encoded = (self.tokenizer.get_pieces(tag_ids + ids) for ids in self.tokenizer.encode(pl.Series(texts)))
        (self.directory / name).write_text("".join(" ".join(pieces) + "\n" for pieces in encoded), encoding="utf-8")

    def _run_command(self, command: str, *positional: Path, **options: Any) -> Measurement:
        if command != "preprocess":
            options = {"log_format": "json", "num_workers": 0} | ({"fp16": True} if self.has_gpu else {}) | options
        flags = (format_option(*option) for option in options.items())
        return self.project.run_python("-m", "lowmt.models.transformer.fairseq_commands", command, *positional, *flags)
