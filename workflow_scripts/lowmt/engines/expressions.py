"""Join spans into expressions that an engine must not split or reorder, such as `987 10 99`, `5 ± 2` and `6 pm`."""

from collections.abc import Iterator

import regex

from lowmt.engines.spans import NUMERIC_KINDS, Span, add_spans, find_spans, replace_spans

# A form's blank, such as `____` or `__/__/____`. An inner one stands for a word of a sentence.
BLANK = r"(?:(?<!_)(?:_{3,}+|(?<!\w)__(?!\w))(?:[/.:-]_{2,}+)*+|\.{4,}+|…{2,}+)"
INNER_BLANK = rf"(?<!:\s{{0,9}})(?={BLANK}\s*+[\p{{Ll}}\p{{Lo}}\p{{Term}}]){BLANK}"
BLANK_PATTERN, INNER_BLANK_PATTERN, PADDING_PATTERN = map(regex.compile, (BLANK, INNER_BLANK, r"\s*"))
# Some corpora write a bar or a tilde as punctuation.
SYMBOL_PATTERN = r"(?<!\S)(?:(?![|~])\p{Sm})++(?!\S)"
HINT_PATTERN = regex.compile(r"[\d\p{Sm}_…]|\.{4}")
WORD_TAG_PATTERN = regex.compile(r"\{x\d+\}")  # a document's inline code, such as a variable
SCRIPT_TAG_PATTERN = regex.compile(r"<su[bp]>.+</su[bp]>")
# The languages in which a unit symbol is also a common word.
LANGUAGES_BY_HOMOGRAPH = {
    "am": {"cy", "de", "ga", "gd", "lb", "ro"},
    "min": {"da", "nb", "nn", "no", "sv"},
    "s": {"bs", "cs", "hr", "hu", "sk", "sl", "sr"},
}

# The pattern below matches a skeleton of the text, where one of these noncharacters replaces each character of a span.
NUMBER, VARIABLE, SCRIPT, OTHER = "\ufdd8\ufdd9\ufdda\ufddb"
UNIT = (
    r"\p{Zs}?(?P<unit>h|min|s|[ap]m|[AP]M|[º°] ?[CF]|[apAP]\. ?[mM](?:\.(?=,| \p{Ll}))?)"
    rf"(?![\w'’-])(?<!{NUMBER}{{4}}s)"  # `1990s` is a decade
)
LABEL = r"(?P<label>(?!ST|ND|RD|TH)[A-Z]{1,3}|(?!s)[a-z]|-[A-Z]| (?![AEIOUY])[A-Z](?![.-] ?\w))(?![\w'’])"
QUANTITY = rf"{NUMBER}++(?:(?P<label>[A-Za-z]{{1,3}}){NUMBER}++)*+(?:{UNIT}|{LABEL})?"
LETTER = rf"(?P<label>(?<![\w'’])[A-Za-zα-ω](?![\p{{L}}\p{{M}}'’]|-\w)[\p{{No}}{SCRIPT}]*+|(?<!{VARIABLE}){VARIABLE}++)"
COMPARISON = "(?:[<>!]=|[<>≤≥≈≠±])"
OPERATOR = rf"(?:{COMPARISON}|[+\u2212×÷=^])"
FORMULA_JOINT = rf"(?:\p{{Zs}}{OPERATOR}\p{{Zs}}|{OPERATOR})"
NUMBER_JOINT = rf"(?:\p{{Zs}}?(?:{OPERATOR}|[-–/*·x→])\p{{Zs}}?| : |\p{{Zs}}?)"
# A letter that starts a formula could be a word, as in `5 y ≤ 10` or `5 a + 10`.
FIRST_LETTER = rf"(?<!{NUMBER} )(?![aeiouy] {COMPARISON}){LETTER}(?={FORMULA_JOINT})"
TAIL = rf"(?:{NUMBER_JOINT}{QUANTITY}|{FORMULA_JOINT}{LETTER})"
GROUP = rf"\((?:{QUANTITY}|{FIRST_LETTER}){TAIL}{{0,20}}+\)"
EXPRESSION_PATTERN = regex.compile(
    rf"(?:(?<![\w\p{{Sm}}-])(?:{COMPARISON}|[=+~])\p{{Zs}}?(?={NUMBER}))?"
    rf"(?:{QUANTITY}|{FIRST_LETTER}(?={TAIL}|{FORMULA_JOINT}\()|{GROUP}(?={TAIL}))"
    rf"(?:{TAIL}|\p{{Zs}}?{GROUP}(?={TAIL})|{FORMULA_JOINT}{GROUP})*+"
)


def find_source_spans(text: str, language: str = "") -> list[Span]:
    """Return the spans of `find_spans`, joined into expressions, and the blanks and lone mathematical symbols."""
    spans = find_spans(text)
    if not HINT_PATTERN.search(text):
        return spans
    spans = add_spans(text, _join_expressions(text, spans, language), "blank", BLANK)
    return add_spans(text, spans, "symbol", SYMBOL_PATTERN)


def split_form_fields(text: str) -> Iterator[tuple[str, str]]:
    """Yield each label of `text` and its blank, with the blank's padding. An inner blank is part of a label."""
    spans = find_source_spans(text) if BLANK_PATTERN.search(text) else []
    position = 0
    for span in spans:
        if span.kind == "blank" and not INNER_BLANK_PATTERN.match(text, pos=span.start):
            label, end = text[position : span.start].rstrip(), PADDING_PATTERN.match(text, pos=span.end).end()
            yield label, text[position + len(label) : end]
            position = end
    yield text[position:], ""


def get_leading_number(span: Span) -> Span:
    """Return the number that represents the expression `span` for an engine, or `span` if it starts with none."""
    parts = find_spans(span.text) if span.kind in NUMERIC_KINDS else []
    return parts[0] if parts and parts[0].kind == "number" else span


def _join_expressions(text: str, spans: list[Span], language: str) -> list[Span]:
    skeleton = replace_spans(text, spans, [_get_skeleton_character(span) * len(span.text) for span in spans])
    is_joined, expressions = bytearray(len(text)), []
    code_offsets = {span.start for span in spans if span.kind == "code"}
    for match in EXPRESSION_PATTERN.finditer(skeleton):
        start, end = match.span()
        if match.end("unit") == end and language in LANGUAGES_BY_HOMOGRAPH.get(match["unit"], ()):
            end = start + len(text[start : match.start("unit")].rstrip())
        is_code = match["label"] or not code_offsets.isdisjoint(range(start, end))
        expressions.append(Span("code" if is_code else "number", text[start:end], start, end))
        is_joined[start:end] = b"\1" * (end - start)
    return sorted([*expressions, *(span for span in spans if not is_joined[span.start])], key=lambda span: span.start)


def _get_skeleton_character(span: Span) -> str:
    if span.kind in NUMERIC_KINDS:
        return NUMBER
    if WORD_TAG_PATTERN.fullmatch(span.text):
        return VARIABLE
    return SCRIPT if SCRIPT_TAG_PATTERN.fullmatch(span.text) else OTHER
