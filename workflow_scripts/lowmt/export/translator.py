"""The public API: translate with an export, exactly as the evaluated system does."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import batched, chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import polars as pl

from lowmt.config.systems import SystemConfig
from lowmt.data.storage import read_tsv
from lowmt.engines.apertium.portable_mode import import_mode
from lowmt.engines.composition import Request, concatenate_parts, request_translation, run_requests
from lowmt.engines.corrections.table import Corrections
from lowmt.engines.glossary import Glossary
from lowmt.engines.loading import load_pipeline
from lowmt.engines.memory import TranslationMemory
from lowmt.engines.pipeline import Pipeline, Translation
from lowmt.engines.subprocess_pipeline import SubprocessPipeline
from lowmt.engines.term_enforcement import translate_with_terms
from lowmt.environments.device import Device, DeviceType
from lowmt.errors import LowmtError
from lowmt.export.entries import EntryPaths, StrPath, read_entry_files
from lowmt.export.manifest import APERTIUM_DIRECTORY, CORRECTIONS_FILE, GLOSSARY_FILE, MEMORY_FILE, load_export_manifest
from lowmt.languages import split_languages
from lowmt.storage.versioned import load_versioned


class Translator:
    """An exported system from the language `source` to `target`. An invalid export or file raises `LowmtError`.

    `memory` and `glossary` are each a path or several. Their entries add to the export's, and later ones win.
    """

    def __init__(
        self,
        export: StrPath,
        threads: int | None = None,
        device: DeviceType = "cpu",
        memory: EntryPaths = (),
        glossary: EntryPaths = (),
    ) -> None:
        if device not in {"cpu", "cuda"}:
            raise ValueError(f"device must be 'cpu' or 'cuda', not {device!r}")
        directory, self._resources = Path(export), ExitStack()
        manifest = load_export_manifest(directory)
        self.source, self.target = languages = split_languages(manifest.direction)
        self._memory, self._glossary = TranslationMemory(self.source), Glossary()
        stored_memory = read_tsv(directory / MEMORY_FILE, languages) if manifest.memory else ()
        for rows in chain(stored_memory, read_entry_files("memory", memory, languages)):
            self._memory.add_entries(*rows)
        stored_glossary = read_tsv(directory / GLOSSARY_FILE, languages) if manifest.glossary else ()
        for rows in chain(stored_glossary, read_entry_files("glossary", glossary, languages)):
            self._glossary.add_entries(*rows)
        self._corrections = load_versioned(directory / CORRECTIONS_FILE, Corrections) if manifest.corrections else None
        self._has_costly_details = manifest.engine == "apertium"
        self.uses_apertium, apertium = manifest.uses_apertium, None
        if self.uses_apertium:
            apertium = import_mode(
                directory / APERTIUM_DIRECTORY, Path(self._resources.enter_context(TemporaryDirectory()))
            )
        system = manifest.build_system_config(directory, apertium)
        pipeline = _start_pipeline(system, manifest.direction, device, threads or os.process_cpu_count() or 1)
        self._pipeline, self.batch_lines = self._resources.enter_context(closing(pipeline)), pipeline.batch_lines

    def translate(self, lines: Iterable[str]) -> list[str]:
        """Return one translation for each of `lines`, in order. A blank line gives an empty one."""
        return [result.translation for result in self._translate_lines(lines, with_details=False)]

    def translate_with_details(self, lines: Iterable[str]) -> list[Translation]:
        """Return, for each of `lines`, its `translation`, `origin`, `confidence` and `warnings`."""
        return self._translate_lines(lines, with_details=True)

    def translate_with_available_details(self, lines: Iterable[str]) -> list[Translation]:
        """Like `translate_with_details`, but as fast as `translate`: Apertium's confidence is not computed."""
        return self._translate_lines(lines, with_details=not self._has_costly_details)

    def add_to_memory(self, source: str, translation: str) -> None:
        """Return `translation` for the sentence `source` from the next call on. It is not saved."""
        if not source.strip() or not translation.strip():
            raise ValueError(f"source and translation must both contain text, not {source!r} and {translation!r}")
        self._memory.add_entries(pl.Series([source]), pl.Series([translation]))

    def find_sentence_ranges(self, line: str) -> list[tuple[int, int]]:
        """Return the start and end in `line` of each sentence, as the memory would look it up."""
        return self._memory.find_sentence_ranges(line)

    def _translate_lines(self, lines: Iterable[str], *, with_details: bool) -> list[Translation]:
        if isinstance(lines, str):
            raise TypeError("Pass a list of lines, such as [text] or text.splitlines(), and not one string.")
        with_engine = partial(self._translate_with_engine, with_details=with_details)
        with_glossary = partial(translate_with_terms, translate=with_engine, glossary=self._glossary)
        with_memory = partial(self._memory.translate, translate=with_glossary)
        batches = batched(_validate_lines(lines), self.batch_lines, strict=False)
        return [result for batch in batches for result in run_requests(map(_split_at_newlines, batch), with_memory)]

    def _translate_with_engine(self, lines: Sequence[str], *, with_details: bool) -> list[Translation]:
        results = self._pipeline.translate(lines, with_details=with_details)
        if not self._corrections:
            return results
        texts = self._corrections.apply(pl.Series(lines), pl.Series([result.translation for result in results]))
        return [replace(result, translation=text) for result, text in zip(results, texts, strict=True)]

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _validate_lines(lines: Iterable[str]) -> Iterator[str]:
    for index, line in enumerate(lines):
        if not isinstance(line, str):
            raise TypeError(f"lines[{index}] must be a string, not {line!r}. Pass an empty string for an empty cell.")
        yield line


def _split_at_newlines(text: str) -> Request:
    if "\n" not in text:
        return request_translation(text)
    parts = re.split(r"(\r?\n)", text)
    return concatenate_parts([part if index % 2 else request_translation(part) for index, part in enumerate(parts)])


def _start_pipeline(system: SystemConfig, direction: str, device: DeviceType, threads: int) -> Pipeline:
    entry = system.get_engine_entry(on_gpu=device == "cuda")
    if device == "cuda" and not entry.gpu_engine:
        raise LowmtError(f"The engine `{system.engine}` has no GPU implementation. Use the device `cpu`.")
    for path in (model.path / name for model in system.models for name in entry.model_files):
        if not path.exists():
            raise LowmtError(
                f"The device `{device}` needs {path}, which this export lacks. Export it again, or use `cpu`."
            )
    if entry.extra_modules:
        return SubprocessPipeline(system, direction, device, threads)
    return load_pipeline(system, direction, Device(threads=threads))
