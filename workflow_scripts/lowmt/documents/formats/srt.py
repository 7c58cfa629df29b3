"""SubRip subtitles."""

import re
from collections.abc import Iterator
from itertools import pairwise

from lowmt.data.archives import Document
from lowmt.documents.formats.subtitles import TIMING_PATTERN, Cue, CueSyntax, build_timing_error, translate_cues
from lowmt.documents.text_files import read_text_file
from lowmt.documents.translator import SegmentTranslator

TIMING_EXAMPLE = "00:01:02,000 --> 00:01:04,500"
DAMAGED_TIMING_PATTERN = re.compile(r"\s*\d+:\d+(?::[\d,.]*\s*(?:$|[-–—>])|.*->)")
TAG_PATTERN = re.compile(r"(</?(?i:[bisu]|font)(?:\s[^<>]{0,200})?>|\{\\[^{}]{1,200}\})")


def _escape_text(text: str) -> str:
    """SubRip has no escapes, so an invisible word joiner breaks up text that would be read as a tag or a time code."""
    return TAG_PATTERN.sub(lambda match: f"{match[0][0]}\u2060{match[0][1:]}", text).replace("-->", "--\u2060>")


SYNTAX = CueSyntax(TAG_PATTERN, unescape=str, escape=_escape_text)


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    file = read_text_file(document)
    lines = file.text.split("\n")
    return file.encode(translate_cues(lines, [*_find_cues(document.label, lines)], SYNTAX, translator))


def _find_cues(file_label: str, lines: list[str]) -> Iterator[Cue]:
    """Yield the cues. Each extends to the number of the next, since editors leave blank lines in and out."""
    timing_indices = [index for index, line in enumerate(lines) if TIMING_PATTERN.match(line)]
    for index in range(timing_indices[0] if timing_indices else len(lines)):
        if lines[index].strip() and not (timing_indices and _is_cue_number(lines[index])):
            raise build_timing_error(file_label, index, TIMING_EXAMPLE)
    for timing_index, end_index in pairwise([*timing_indices, len(lines)]):
        end_index -= end_index < len(lines) and _is_cue_number(lines[end_index - 1])
        while not lines[end_index - 1].strip():
            end_index -= 1
        for index in range(timing_index + 2, end_index):
            if _is_cue_number(lines[index - 1]) and DAMAGED_TIMING_PATTERN.match(lines[index]):
                raise build_timing_error(file_label, index, TIMING_EXAMPLE)
        yield Cue(timing_index, end_index)


def _is_cue_number(line: str) -> bool:
    return line.strip("\ufeff \t").isdecimal()
