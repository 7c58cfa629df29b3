"""Translate all segments of a document in batches."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lowmt.data.limits import MAX_LINE_CHARACTERS
from lowmt.documents.batches import iterate_growing_batches
from lowmt.documents.segments import Segment
from lowmt.documents.tagged_segment import TaggedSegment
from lowmt.errors import LowmtError

type TranslateFunction = Callable[[list[str]], list[str]]
"""Returns one translation for each line."""

type ProgressCallback = Callable[[int, int], None]
"""Receives the number of lines that are translated, and their total: once at the start, and after each batch."""

BATCH_LINES = 500  # enough to sort by length, and few enough for regular progress reports


@dataclass(frozen=True)
class SegmentTranslator:
    """The settings of one document's translation, from the language `source` to `target`."""

    translate: TranslateFunction
    source: str
    target: str
    label: str  # of the document, for messages
    column: str | None = None  # of a table: the header, number or letter of the column to translate
    report_progress: ProgressCallback | None = None

    def translate_segments(self, segments: Iterable[Segment]) -> None:
        """Translate `segments` in place. A repeated line is translated once."""
        tagged_segments = [*map(TaggedSegment, segments)]
        texts = dict.fromkeys(text for segment in tagged_segments for text in segment.list_texts())
        if len(longest := max(texts, key=len, default="")) > MAX_LINE_CHARACTERS:
            raise LowmtError(
                f"{self.label}: the paragraph that starts with `{longest[:40]}` is over {MAX_LINE_CHARACTERS:,} "
                "characters long, the limit. Split it."
            )
        translations: dict[str, str] = {}
        report_progress = self.report_progress or (lambda count, total: None)
        report_progress(0, len(texts))
        for batch in iterate_growing_batches([[*texts]], BATCH_LINES):
            translations.update(zip(batch, self.translate([*batch]), strict=True))
            report_progress(len(translations), len(texts))
        for segment in tagged_segments:
            segment.apply_translations(translations)

    def translate_texts(self, texts: Iterable[str]) -> list[str]:
        """Return the translation of each of `texts`, which have no formatting and may have several lines."""
        segments = [Segment([text]) for text in texts]
        self.translate_segments(segments)
        return [segment.text for segment in segments]
