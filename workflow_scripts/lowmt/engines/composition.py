"""Translate a line by way of other texts, such as its parts, while the engine still gets one batch for all lines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from lowmt.engines.pipeline import Translation

type Translate = Callable[[Sequence[str]], list[Translation]]


class Request(NamedTuple):
    """The `texts` to translate, and the function that builds one result from their translations."""

    texts: Sequence[str]
    assemble: Callable[[list[Translation]], Translation]


def request_translation(text: str) -> Request:
    return Request([text], itemgetter(0))


def request_constant(result: Translation) -> Request:
    return Request([], lambda _: result)


def run_requests(requests: Iterable[Request], translate: Translate) -> list[Translation]:
    """Return the result of each of `requests`, with at most one call of `translate`."""
    requests = list(requests)
    texts = [text for request in requests for text in request.texts]
    results = iter(translate(texts) if texts else ())
    return [request.assemble([*islice(results, len(request.texts))]) for request in requests]


def combine_requests(requests: Sequence[Request], join: Callable[[list[str]], str]) -> Request:
    """Return a request whose translation is `join` of those of `requests`, and whose details cover them all."""

    def assemble(results: list[Translation]) -> Translation:
        parts = run_requests(requests, lambda _: results)
        return replace(_merge_details(parts), translation=join([part.translation for part in parts]))

    return Request([text for request in requests for text in request.texts], assemble)


def concatenate_parts(parts: Sequence[str | Request]) -> Request:
    """Return a request for the concatenation of `parts`, in which a string stands for itself."""

    def join(translations: list[str]) -> str:
        remaining = iter(translations)
        return "".join(part if isinstance(part, str) else next(remaining) for part in parts)

    return combine_requests([part for part in parts if not isinstance(part, str)], join)


def keep_padding(text: str, request_content: Callable[[str], Request]) -> list[str | Request]:
    """Return the parts that translate `text` and keep the whitespace around it."""
    before, content, after = text.partition(text.strip()) if text.strip() else (text, "", "")
    return [before, request_content(content), after] if content else [before]


def _merge_details(parts: Sequence[Translation]) -> Translation:
    """Weight the confidences by length. The origin is `memory` only if that of every part with words is."""
    parts = [part for part in parts if part.origin == "memory" or any(map(str.isalpha, part.translation))]
    weights = [len(part.translation) + 1 for part in parts]
    confidence = sum(weight * part.confidence for weight, part in zip(weights, parts, strict=True))
    return Translation(
        "",
        origin="memory" if {part.origin for part in parts} == {"memory"} else "model",
        confidence=round(confidence / sum(weights), 3) if parts else 1.0,
        warnings=tuple(dict.fromkeys(warning for part in parts for warning in part.warnings)),
    )
