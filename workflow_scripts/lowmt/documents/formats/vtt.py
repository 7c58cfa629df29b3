"""WebVTT subtitles. Comments, styles and regions are copied."""

import html
import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

from lowmt.data.archives import CorruptFileError, Document
from lowmt.documents.formats.subtitles import TIMING_PATTERN, Cue, CueSyntax, build_timing_error, translate_cues
from lowmt.documents.text_files import read_text_file
from lowmt.documents.translator import SegmentTranslator
from lowmt.languages import format_language_tag

TIMING_EXAMPLE = "00:01:02.000 --> 00:01:04.500"
OTHER_BLOCK_PATTERN = re.compile(r"\ufeff?(WEBVTT|NOTE|STYLE|REGION|Style:|Region:)(\s|$)")
SYNTAX = CueSyntax(
    re.compile(r"(</?[A-Za-z0-9][^<>]{0,500}>)"), unescape=html.unescape, escape=partial(html.escape, quote=False)
)


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    file = read_text_file(document)
    if not file.text.lstrip().startswith("WEBVTT"):
        raise CorruptFileError(document.label, "it does not start with WEBVTT")
    header, separator, body = file.text.partition("\n\n")
    header = re.sub(r"(?m)^(Language: *)[\w-]+$", rf"\g<1>{format_language_tag(translator.target)}", header)
    lines = (header + separator + body).split("\n")
    return file.encode(translate_cues(lines, [*_find_cues(document.label, lines)], SYNTAX, translator))


def _find_cues(file_label: str, lines: list[str]) -> Iterator[Cue]:
    for is_block, group in groupby(range(len(lines)), lambda index: bool(lines[index])):
        indices = [index for index in group if lines[index].strip()]
        if not (is_block and indices):
            continue
        timing_indices = [index for index in indices if "-->" in lines[index]]
        invalid_indices = [index for index in timing_indices if not TIMING_PATTERN.match(lines[index])]
        if OTHER_BLOCK_PATTERN.match(lines[indices[0]]) and timing_indices == invalid_indices:
            continue
        if invalid_indices or not timing_indices:
            raise build_timing_error(file_label, (invalid_indices or indices)[0], TIMING_EXAMPLE)
        for timing_index, end_index in pairwise([*timing_indices, indices[-1] + 1]):
            if end_index <= indices[-1]:  # a line of whitespace separates the cues, and an id may follow it
                gaps = (index for index in (end_index - 2, end_index - 1) if not lines[index].strip())
                end_index = next((index for index in gaps if index > timing_index), end_index)
            yield Cue(timing_index, end_index)
