"""ICU plural and select messages, such as `{count, plural, one {# file} other {# files}}`."""

from collections.abc import Callable, Iterator

import regex

from lowmt.engines.composition import Request, combine_requests, concatenate_parts, keep_padding
from lowmt.engines.spans import format_placeholder

MAX_DEPTH = 10  # of braces. A deeper message is ordinary text
ARGUMENT_PATTERN = regex.compile(r"\{\s*\w{1,60}\s*,\s*(?:plural|select|selectordinal)\s*,")
BRACE_PATTERN = regex.compile("[{}]")
NUMBER_PLACEHOLDER = format_placeholder("number")
# An engine may write `d'{name}`, in which ICU would take the apostrophe for the start of a quotation.
QUOTING_APOSTROPHE_PATTERN = regex.compile(r"(?<=\w)'(?=\{|$)")


def request_message(text: str, request_text: Callable[[str], Request]) -> Request:
    """Translate each branch of each argument separately, and the text around them with a placeholder for each."""
    if "{" not in text or not ARGUMENT_PATTERN.search(text):
        return request_text(text)
    return _request_branch(text, request_text, is_nested=False)


def _request_branch(text: str, request_text: Callable[[str], Request], *, is_nested: bool) -> Request:
    template, arguments, position = "", list[Request](), 0

    def mask_numbers(part: str) -> str:
        return regex.sub(r"(?<![&{\w])#(?!\w)", NUMBER_PLACEHOLDER, part) if is_nested else part

    for start, end in _find_braces(text, 0, len(text)):
        if ARGUMENT_PATTERN.match(text, pos=start):
            template, position = template + mask_numbers(text[position:start]) + _format_argument(len(arguments)), end
            arguments.append(_request_argument(text[start:end], request_text))
    template += mask_numbers(text[position:])

    def join(translations: list[str]) -> str:
        text = QUOTING_APOSTROPHE_PATTERN.sub("''", translations[0]).replace(NUMBER_PLACEHOLDER, "#")
        by_placeholder = {_format_argument(index): argument for index, argument in enumerate(translations[1:])}
        return regex.sub(r"\{[^{}]*\}", lambda match: by_placeholder.get(match[0], match[0]), text)

    return combine_requests([concatenate_parts(keep_padding(template, request_text)), *arguments], join)


def _request_argument(text: str, request_text: Callable[[str], Request]) -> Request:
    parts, position = list[str | Request](), 0
    for start, end in _find_braces(text, 1, len(text) - 1):
        parts += text[position : start + 1], _request_branch(text[start + 1 : end - 1], request_text, is_nested=True)
        position = end - 1
    return concatenate_parts([*parts, text[position:]])


def _format_argument(index: int) -> str:
    return format_placeholder(f"argument{index}")


def _find_braces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the range of each outermost pair of braces between `start` and `end`."""
    openings = []
    for match in BRACE_PATTERN.finditer(text, pos=start, endpos=end):
        if match[0] == "{":
            openings.append(match.start())
            if len(openings) > MAX_DEPTH:
                return
        elif openings:
            opening = openings.pop()
            if not openings:
                yield opening, match.end()
