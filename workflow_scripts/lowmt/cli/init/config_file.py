"""Write an initial config, and check that its sources can be read."""

import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from lowmt.cli.init.file_roles import ClassifiedSource, classify_files
from lowmt.config.identifiers import LANGUAGE
from lowmt.data.language_detection import read_labeled_languages
from lowmt.data.size_estimate import estimate_size
from lowmt.data.sources import SourceFile
from lowmt.errors import LowmtError
from lowmt.languages import reverse_direction, split_languages
from lowmt.report.pretrained_advice import advise_pretrained_model

MAX_LEXICON_ROW_CHARACTERS = 16  # the mean length of one side
SECTION_COMMENTS = {
    "train": "parallel text for training",
    "dev": "scores the systems and selects the best",
    "test": "translated and scored, and never trained on",
    "mono": "monolingual text",
}


class MeasuredSource(NamedTuple):
    classified: ClassifiedSource
    row_count: int
    has_sentences: bool  # its rows are longer than a lexicon's


def write_config(paths: Sequence[Path], languages: str | None, encoding: str, output_path: Path) -> str:
    """Write a config for the files at `paths` to `output_path`, and return its text."""
    if output_path.exists():
        raise LowmtError(f"{output_path} exists already. Delete it, or name another file with `-o`.")
    if languages and not re.fullmatch(f"{LANGUAGE}[,-]{LANGUAGE}", languages):
        raise LowmtError(f"--languages: `{languages}` is not two codes, such as `en,kha`.")
    files = [SourceFile(label=str(path), path=path, encoding=encoding) for path in dict.fromkeys(paths)]
    sources = classify_files(files, re.split("[,-]", languages) if languages else [])
    text = _format_config(sources, output_path.absolute().parent)
    try:
        output_path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise LowmtError(f"{output_path} cannot be written: {error.strerror}. Name another file with `-o`.") from None
    return text


def _format_config(sources: list[ClassifiedSource], config_directory: Path) -> str:
    groups: dict[str, dict[str, list[MeasuredSource]]] = {role: {} for role in SECTION_COMMENTS}
    for classified in sources:
        row_count, character_count = estimate_size(classified.source.model_copy(update={"config_key": classified.key}))
        measured = MeasuredSource(classified, row_count, character_count > MAX_LEXICON_ROW_CHARACTERS * row_count)
        groups[classified.role].setdefault(classified.key, []).append(measured)
    directions = [direction for key in groups["train"] for direction in (key, reverse_direction(key))]
    lines = [f"directions: {_dump_inline_yaml(directions)}  # remove those that you do not need", "data:"]
    for role, sources_by_key in groups.items():
        if sources_by_key:
            lines.append(f"  {role}:  # {SECTION_COMMENTS[role]}")
        for key, group in sources_by_key.items():
            lines.append(f"    {_dump_inline_yaml(key)}:")
            may_have_lexicons = role == "train" and any(measured.has_sentences for measured in group)
            for classified, row_count, has_sentences in group:
                entry = _build_entry(classified, config_directory, is_lexicon=may_have_lexicons and not has_sentences)
                lines.append(f"      - {_dump_inline_yaml(entry)}  # {row_count:,} rows")
    if not groups["dev"]:
        lines.append("  # With no `dev`, some training rows are held out to score the systems.")
    if directions:
        model_name, sentences = advise_pretrained_model(list(dict.fromkeys(split_languages("-".join(directions)))))
        lines += [f"# pretrained: {model_name}  # fine-tuning it is usually the largest gain"]
        lines += [f"#   {sentence}" for sentence in sentences]
    return "\n".join([*lines, "budget: 30m  # the approximate run time. Longer is better, up to hours", ""])


def _build_entry(classified: ClassifiedSource, config_directory: Path, *, is_lexicon: bool) -> Any:
    """Return the shortest form of the config entry for a source."""
    source, first_file = classified.source, classified.source.files[0]
    paths = {
        file.language: str(file.path) if file.path.is_absolute() else os.path.relpath(file.path, config_directory)
        for file in source.files
    }
    path = paths[first_file.language] if classified.role == "mono" or not first_file.language else paths
    options: dict[str, Any] = {"kind": "lexicon"} if is_lexicon else {}
    if first_file.encoding != "utf-8":
        options["encoding"] = first_file.encoding
    is_reversed = not first_file.language and source.languages != split_languages(classified.key)
    if is_reversed and not read_labeled_languages(first_file):
        options["columns"] = {language: number for number, language in enumerate(source.languages, 1)}
    return {"path": path} | options if options else path


def _dump_inline_yaml(value: Any) -> str:
    """Serialize `value` as YAML in flow style, on one line."""
    yaml, stream = YAML(), io.StringIO()
    yaml.default_flow_style, yaml.width = True, sys.maxsize
    yaml.dump([value], stream)  # in a list, because a top-level scalar gets a document end marker
    return stream.getvalue().strip()[1:-1]
