"""The served directions: load them, and find the one that a request names."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lowmt.environments.device import DeviceType
from lowmt.errors import LowmtError
from lowmt.export.manifest import ExportManifest
from lowmt.export.translator import Translator
from lowmt.languages import format_language_tag
from lowmt.server.corrections import Correction, CorrectionFile
from lowmt.server.detection import LanguageDetector, load_conventions
from lowmt.server.languages import match_language
from lowmt.tokenization.conventions import Conventions


class ServedExport(NamedTuple):
    directory: Path
    manifest: ExportManifest
    correction_file: CorrectionFile
    memory_paths: Sequence[Path] = ()
    glossary_paths: Sequence[Path] = ()


@dataclass(frozen=True)
class Direction:
    translator: Translator
    correction_file: CorrectionFile

    def save_corrections(self, corrections: Sequence[Correction]) -> None:
        """Write `corrections` to disk, and only then to the translator's memory."""
        self.correction_file.append_rows(corrections)
        for source, translation in corrections:
            self.translator.add_to_memory(source, translation)


class DirectionRegistry:
    def __init__(self, exports: Sequence[ServedExport], thread_count: int, device: DeviceType) -> None:
        self.thread_count = thread_count
        self._directions: dict[tuple[str, str], Direction] = {}
        conventions: dict[str, Conventions] = {}
        with ExitStack() as stack:
            for export in exports:
                memory_paths = [*export.memory_paths, *export.correction_file.list_existing_paths()]
                translator = Translator(export.directory, thread_count, device, memory_paths, export.glossary_paths)
                stack.enter_context(translator)
                translator.translate(["a"])  # an engine in a child process reports its errors at the first call
                self._directions[translator.source, translator.target] = Direction(translator, export.correction_file)
                conventions |= load_conventions(export.directory, export.manifest)
            self._resources = stack.pop_all()
        self.detector = LanguageDetector(conventions)
        self.language_pairs = list(self._directions)
        self.languages = list(dict.fromkeys(language for pair in self.language_pairs for language in pair))

    def list_targets(self, source: str) -> list[str]:
        return [target for pair_source, target in self.language_pairs if pair_source == source]

    def list_sources(self, target_tag: str) -> list[str]:
        """Return the languages that can be translated into `target_tag`. Raise `LowmtError` if there is none."""
        target = match_language(target_tag, self.languages)
        if not (sources := [source for source, pair_target in self.language_pairs if pair_target == target]):
            raise LowmtError(f"{target_tag} is not available as a target language. {self._describe_directions()}")
        return sources

    def find_direction(self, source_tag: str, target_tag: str) -> Direction:
        pair = match_language(source_tag, self.languages), match_language(target_tag, self.languages)
        if pair not in self._directions:
            raise LowmtError(
                f"{target_tag} is not available as a target language from {source_tag}. {self._describe_directions()}"
            )
        return self._directions[pair]

    def close(self) -> None:
        self._resources.close()

    def _describe_directions(self) -> str:
        pairs = (" to ".join(map(format_language_tag, pair)) for pair in self.language_pairs)
        return f"This server translates {', '.join(pairs)}."
