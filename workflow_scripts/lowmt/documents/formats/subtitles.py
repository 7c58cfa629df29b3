"""What SubRip and WebVTT share. Only the text of each cue is replaced, so ids, times and settings keep their bytes.

The subtitle libraries write a file from their own model of it. pysubs2 renumbers the cues, and drops WebVTT's ids,
settings, speakers and comments. webvtt-py renumbers SubRip's cues and drops their tags. srt has no WebVTT, so it would
replace only the search for time codes.
"""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import regex

from lowmt.documents.segments import Code, Content, Role, Segment, get_text
from lowmt.documents.translator import SegmentTranslator
from lowmt.documents.wrapping import ends_sentence
from lowmt.errors import LowmtError

TIME = r"((?:\d{1,4}:)?\d{1,2}:\d{1,2})(?:[.,:]\d{1,3})?"
TIMING_PATTERN = re.compile(rf"\s*{TIME}\s*-->\s*{TIME}(?:\s|$)")
# A dash, a speaker's name, a sound or a song starts another utterance.
UTTERANCE_PATTERN = regex.compile(r"(?:\s|<(?!v[ .])[^<>]*>)*+(?:[-–—\[(♪]|>>|&gt;|<v[ .]|\p{Lu}[\p{Lu} ]+:)")
CONTINUATION_PATTERN = regex.compile(r"\s*(?:[\p{Ll}\p{Lo}]|I\b)")
MAX_JOINED_CUES = 4
MAX_PAUSE_SECONDS = 2  # between two cues of one sentence


class Cue(NamedTuple):
    timing_index: int  # of its line
    end_index: int  # of the line after its text


class CueSyntax(NamedTuple):
    tag_pattern: re.Pattern[str]  # with one group, around the whole tag
    unescape: Callable[[str], str]
    escape: Callable[[str], str]


def build_timing_error(file_label: str, line_index: int, example: str) -> LowmtError:
    return LowmtError(
        f"{file_label}, line {line_index + 1:,}: a cue has no valid time code. Write one such as `{example}`."
    )


def translate_cues(lines: list[str], cues: list[Cue], syntax: CueSyntax, translator: SegmentTranslator) -> str:
    """Return `lines` with the text of `cues` translated. A sentence that spans several cues is translated whole."""
    contents = {cue: _read_cue(lines[cue.timing_index + 1 : cue.end_index], syntax) for cue in cues}
    groups = [*_group_cues(lines, contents)]
    segments = [
        Segment([*chain.from_iterable([Code(Role.WRAP, None), *contents[cue]] for cue in group)][1:])
        for group in groups
    ]
    translator.translate_segments(segments)
    output: list[str] = []
    position = 0
    for group, segment in zip(groups, segments, strict=True):
        for cue, cue_lines in zip(group, _render_cues(segment.content, syntax), strict=True):
            if segment.is_changed:
                output += *lines[position : cue.timing_index + 1], *cue_lines
                position = cue.end_index
    return "\n".join([*output, *lines[position:]])


def _read_cue(lines: list[str], syntax: CueSyntax) -> Content:
    content: Content = []
    for line_index, line in enumerate(lines):
        if line_index:
            is_separate = UTTERANCE_PATTERN.match(line) or lines[line_index - 1].rstrip().endswith(("]", ")", "♪"))
            content.append(Code(Role.BOUNDARY if is_separate else Role.WRAP, "\n"))
        for index, part in enumerate(syntax.tag_pattern.split(line)):
            if index % 2 == 0:
                content.append(syntax.unescape(part))
            elif match := re.match(r"<(/?)([A-Za-z]+)", part):
                content.append(Code(Role.END if match[1] else Role.START, part, match[2].lower()))
            else:
                content.append(Code(Role.ANCHOR, part))
    return content


def _group_cues(lines: list[str], contents: dict[Cue, Content]) -> Iterator[list[Cue]]:
    group: list[Cue] = []
    for cue, content in contents.items():
        if group and not (
            len(group) < MAX_JOINED_CUES
            and _continues_sentence(contents[group[-1]], content)
            and _parse_seconds(lines[cue.timing_index], 1) - _parse_seconds(lines[group[-1].timing_index], 2)
            <= MAX_PAUSE_SECONDS
        ):
            yield group
            group = []
        group.append(cue)
    yield from [group] if group else ()


def _continues_sentence(content: Content, next_content: Content) -> bool:
    """Return whether two cues share a sentence. A tag could move to the other cue, so neither may have one."""
    has_tags = any(isinstance(item, Code) and item.markup != "\n" for item in (*content, *next_content))
    text = get_text(content).rstrip()
    is_open = bool(text) and not ends_sentence(text) and not text.endswith(("]", ")", "♪"))
    return is_open and not has_tags and bool(CONTINUATION_PATTERN.match(get_text(next_content)))


def _parse_seconds(timing_line: str, group: int) -> int:
    fields = TIMING_PATTERN.findall(timing_line)[0][group - 1].split(":")
    return sum(int(field) * 60**power for power, field in enumerate(reversed(fields)))


def _render_cues(content: Content, syntax: CueSyntax) -> Iterator[list[str]]:
    """Yield the lines of each cue. If the translation has too few words for all cues, the last ones repeat it."""
    texts = [""]
    for item in content:
        if isinstance(item, Code) and item.markup is None:
            texts.append("")
        else:
            texts[-1] += syntax.escape(item) if isinstance(item, str) else item.markup
    lines: list[str] = []
    for text in texts:
        yield (lines := [line for line in text.split("\n") if line.strip()] or lines)
