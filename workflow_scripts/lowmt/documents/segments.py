"""The representation that all formats share: a segment is a sequence of text and inline codes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import Any

MAX_PAIR_DEPTH = 20  # deeper formatting is kept as anchors
MAX_SCRIPT_CHARACTERS = 4  # a superscript or subscript up to this length is a symbol, and is not translated


class Role(Enum):
    """How an inline code relates to the sentence around it."""

    START = auto()  # of formatting, which follows its words
    END = auto()
    ANCHOR = auto()  # a position without a word, such as a footnote's. Anchors keep their order
    SCRIPT = auto()  # a short superscript or subscript: part of a symbol such as H₂O, or else an anchor
    WORD = auto()  # stands for a word that is not translated, such as inline code
    WRAP = auto()  # a line break that is only layout. It is inside a sentence, unless it follows the end of one
    BREAK = auto()  # a line break, which is a `WRAP` if the sentence seems to continue, and else a `BOUNDARY`
    BOUNDARY = auto()  # separates texts that are translated separately, as a tab does


@dataclass(eq=False, slots=True)
class Code:
    role: Role
    markup: Any  # what the format needs to write it again
    name: str = ""  # the same for a `START` and its `END`


type Content = list[str | Code]


@dataclass(eq=False)
class Segment:
    """A paragraph, cell or message. Translation replaces its `content`, with each code once and nested as before."""

    content: Content
    collapses_whitespace: bool = False  # whether a line feed or a tab in its text is just a space
    is_changed: bool = False

    @property
    def text(self) -> str:
        return get_text(self.content)


def get_text(content: Content) -> str:
    return "".join(item for item in content if isinstance(item, str))


def merge_texts(items: Iterable[str | Code]) -> Content:
    """Return `items` with adjacent strings joined, and without empty ones."""
    content: Content = []
    for is_text, group in groupby(filter(None, items), lambda item: isinstance(item, str)):
        run = [*group]
        content += [get_text(run)] if is_text else run
    return content


def pair_codes(content: Content) -> dict[Code, Code]:
    """Return the `START` of each `END` in `content`. Codes that are unmatched, overlap or nest too deep are omitted."""
    starts: dict[Code, Code] = {}
    stack, open_counts = list[Code](), Counter[str]()
    for code in content:
        if isinstance(code, str):
            continue
        if code.role is Role.START:
            stack.append(code)
            open_counts[code.name] += 1
        elif code.role is Role.END and open_counts[code.name]:
            while (start := stack.pop()).name != code.name:
                open_counts[start.name] -= 1
            open_counts[code.name] -= 1
            if len(stack) < MAX_PAIR_DEPTH:
                starts[code] = start
    return starts


def close_codes_around(content: Content, name: str) -> Content:
    """Return `content` with the formatting that is open at a code called `name` closed before it and reopened after."""
    ends = {start: end for end, start in pair_codes(content).items()}
    result: Content = []
    stack: list[Code] = []
    for item in content:
        if isinstance(item, Code) and item.name == name:
            result += *(ends[start] for start in reversed(stack)), item, *stack
            continue
        result.append(item)
        if isinstance(item, Code) and item in ends:
            stack.append(item)
        elif stack and item is ends[stack[-1]]:
            stack.pop()
    return result
