"""The summary of doubtful translations that `lowmt translate` prints on standard error."""

import re

from lowmt.export.review import DoubtfulLine, DoubtfulLines

MAX_EXCERPT_CHARACTERS = 50
INTERNAL_TAG_PATTERN = re.compile(r"</?[a-z]+\d+/?>")
PLACEHOLDER_PATTERN = re.compile(r"\{x\d+\}")
SPACE_OR_CONTROL_PATTERN = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def format_review_summary(lines: DoubtfulLines, *, is_document: bool) -> str:
    """List the worst of `lines`: by line number, or for a document by the first words of the source."""
    unit = "segments" if is_document else "lines"
    heading = f"Doubtful {unit}: {lines.doubtful_count:,} of {lines.line_count:,}."
    if lines.doubtful_count > len(lines.worst_lines):
        heading += f" Review these {len(lines.worst_lines)} first."
    rows = (_format_row(line, is_document=is_document) for line in sorted(lines.worst_lines))
    return "\n  ".join([heading, *rows])


def _format_row(line: DoubtfulLine, *, is_document: bool) -> str:
    location = _format_excerpt(line.source) if is_document else f"line {line.number}"
    return f"{location}: {', '.join(line.result.warnings) or 'low confidence'}"


def _format_excerpt(tagged_text: str) -> str:
    text = PLACEHOLDER_PATTERN.sub("…", INTERNAL_TAG_PATTERN.sub("", tagged_text))
    text = SPACE_OR_CONTROL_PATTERN.sub(" ", text).strip()
    return f"`{text[:MAX_EXCERPT_CHARACTERS]}{'…' * (len(text) > MAX_EXCERPT_CHARACTERS)}`"
