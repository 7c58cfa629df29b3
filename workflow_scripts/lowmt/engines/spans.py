"""Find the spans that a translation must contain unchanged: numbers, addresses, placeholders, tags and the like."""

from collections.abc import Callable, Set
from typing import NamedTuple

import regex  # unlike `re`, it has Unicode properties, and its `\w` matches vowel signs

from lowmt.data.normalization import ENTITY_PATTERN, unescape_entities
from lowmt.tokenization.markers import MARKERS

SLOT = "\ufffc"  # a span's position in a template
NUMERIC_KINDS = {"number", "code"}
PLACEHOLDER_MARK = "\ufdd4"  # a noncharacter
TAG_PATTERN = r"""</?[A-Za-z][\w:.-]{0,60}(?:\s(?:"[^"]{0,500}"|[^<>"]){0,500})?/?>|<!--.{0,500}?-->"""
# Without a known suffix, two words that lack a space would pass for a host or a file name.
NAME_SUFFIXES = (
    "com|org|net|edu|gov|int|info|io|eu|uk|pdf|txt|docx?|xlsx?|pptx?|odt|csv|tsv|html?|xml|json|ya?ml|md|py|js|exe|zip"
    "|gz|png|jpe?g|gif|svg|mp[34]|wav"
)
UNIT_SYMBOLS = r"(?:[mµμk]?g|mcg|[mcd]?[lL]|[kcm]?m|mmol|IU|UI|[kKMGT]i?B|[kMG]?Hz|[kM]?Wh?|k?V|kcal|px|ms|lbs?|oz)"
NUMBER_PATTERN = (
    r"(?:(?<![\w)%])[-+\u2212±~<>≤≥])?(?:\b[A-Z]{1,3}\$ ?|\p{Sc} ?)?(?:(?<![\w.])\.)?"
    r"(?:\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?!\d)|\d+)(?:(?:[:/x×–-]| ?[.,])\d+)*(?:[eE][-+]?\d+)?\p{No}*"
    # Without its tags, an exponent would be more digits: `10<sup>3</sup>` is not 103.
    r"(?P<markup>(?:<(?P<script>su[bp]|g\d+)>(?:[-+\u2212]?\d[\d.,]{0,8}|[a-z])</(?P=script)>\d*|<x\d+/>\d+)+)?"
    r"(?:\.?[ºª](?:[CF]\b|s\b)?|\.(?:er|[oa]s?)\b|[ᵃᵉᵒʳˢ]+"  # the ending of an ordinal
    r"| ?%%|%(?![A-Za-z]\b|\()|[ \u00a0\u202f]%(?![\w({]|[-+#.]\d)"  # but not the start of a placeholder
    r"|[ \u00a0\u202f]?(?:‰|°[CF]?|\p{Sc}(?:(?! ?\d|[\w{])|(?= ?\d[\d.,]{0,20}\s?\p{Sc}))"  # as in `20 € 15 €`
    rf"|{UNIT_SYMBOLS}[²³]?(?:/(?:{UNIT_SYMBOLS}|h|s|min))?(?![\w'’])))?"
)
# By kind, in the order of precedence. Every repetition is bounded or anchored, so a scan takes linear time.
SPAN_PATTERNS = {
    "marker": f"[{MARKERS}{SLOT}]",
    "address": r"""(?i:(?:https?|ftp)://|\bwww\.)(?:\([^\s()]*\)|[^\s<>"()])+(?<![.,;:!?'»”\]*])"""
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64})+|(?<![^\s(])[@#][A-Za-z]\w+"
    rf"|(?<![\w.-])[A-Za-z][\w-]{{0,62}}(?:\.[\w-]{{1,62}}){{0,8}}\.(?:{NAME_SUFFIXES})\b(?:\.[a-z]{{2}}\b)?(?:/[\w./-]*[\w/])?"
    r"""|(?<![^\s(\["'])(?:~?(?:/[\w.-]*\w){2,}|[A-Z]:(?:\\[\w.-]*\w)+)"""
    r"|(?<![^\s(\[])\*\.\w{1,8}\b(?!\*)"
    r"|(?<![^\s(\[])--[a-z][\w-]{1,60}|\b(?:Ctrl|Alt|Cmd)(?:\+(?:Alt|Shift))?\+(?:F\d\d?|\w)\b"  # options, shortcuts
    r"|`[^`]{1,200}`|<code>[^<]{1,500}</code>",  # like an address, inline code is no language
    # With a subscript, an exponent or a footnote's number, which is attached to a word.
    "tag": rf"(?<=[\p{{L}}\p{{M}}.,])<(?P<name>su[bp]|g\d+)>[\d*†‡+-]{{1,4}}</(?P=name)>"
    rf"|<su[bp]>\d{{1,4}}</su[bp]>(?=\d)|{TAG_PATTERN}",
    "entity": ENTITY_PATTERN,
    "placeholder": r"%(?:\d{1,2}\$|\(\w{1,60}\))?[-+#]?\d{0,3}(?:\.\d{1,3})?[hlz]{0,2}[A-Za-z@](?:%%)?|%\d\b"
    r"|%%|\\[nrt]"
    r"|\{\{[^{}]{1,60}\}\}|[$%]?\{[^{}\s]{0,60}\}|\{\w{1,60}, ?[\w, ]{1,60}\}|\$[A-Z_]{2,}\b",
    "emoji": r"[#*0-9]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Regional_Indicator}]"
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\ufe0f\u200d\U000e0020-\U000e007f]*",
    "code": r"\b(?:(?=[a-f]{0,8}[0-9])(?=[0-9]{0,8}[a-f])[0-9a-f]{7,64}(?:-[0-9a-f]{4,12})*\b"  # a hash or a UUID
    r"|(?:[A-Za-z]{1,30}_?|[A-Z]{1,10}-)[0-9][A-Za-z0-9_]*"
    r"|(?:(?:[A-Z][a-z]?){1,6}<sub>\d{1,2}</sub>){1,20}(?:[A-Z][a-z]?){0,6}(?!\w))",  # a chemical formula
    "number": NUMBER_PATTERN,
}
SPAN_PATTERN = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in SPAN_PATTERNS.items()))
# Most lines have no span, and this finds that out much faster.
SPAN_HINT_PATTERN = regex.compile(
    r"[\d<@#%&{$/\\`\ufdd0-\ufdd3\ufffc\p{Extended_Pictographic}\p{Regional_Indicator}]|[.+]\w|--"
)
# An entity for one of these is part of the sentence, and normalization decodes it.
SENTENCE_CHARACTER_PATTERN = regex.compile(r"""[\p{L}\p{M}\p{Pi}\p{Pf}'"]""")


class Span(NamedTuple):
    kind: str  # a key of `SPAN_PATTERNS`, `blank`, `symbol`, `foreign` or `name`
    text: str
    start: int
    end: int


def find_spans(text: str) -> list[Span]:
    matches = SPAN_PATTERN.finditer(text) if SPAN_HINT_PATTERN.search(text) else ()
    return [
        Span("code" if match["markup"] else str(match.lastgroup), match[0], *match.span())
        for match in matches
        if match.lastgroup != "entity" or not SENTENCE_CHARACTER_PATTERN.fullmatch(unescape_entities(match[0]))
    ]


def merge_adjacent_spans(text: str, spans: list[Span], kind: str, following_kinds: Set[str]) -> list[Span]:
    """Extend each span of `kind` over the spans of `following_kinds` that follow it, each after one space."""
    merged: list[Span] = []
    for span in spans:
        if (
            merged
            and merged[-1].kind == kind
            and span.kind in following_kinds
            and text[merged[-1].end : span.start] == " "
        ):
            merged[-1] = merged[-1]._replace(end=span.end)
        else:
            merged.append(span)
    return [span._replace(text=text[span.start : span.end]) for span in merged]


def add_spans(
    text: str, spans: list[Span], kind: str, pattern: str, accept: Callable[[str], bool] = bool
) -> list[Span]:
    """Return `spans` and, in order, the accepted matches of `pattern` in the text between them."""
    gaps = zip([0, *(span.end for span in spans)], [*(span.start for span in spans), len(text)], strict=True)
    matches = (match for start, end in gaps for match in regex.finditer(pattern, text, pos=start, endpos=end))
    added = [Span(kind, match[0], *match.span()) for match in matches if accept(match[0])]
    return sorted([*spans, *added], key=lambda span: span.start)


def replace_spans(text: str, spans: list[Span], replacements: list[str]) -> str:
    parts, position = list[str](), 0
    for span, replacement in zip(spans, replacements, strict=True):
        parts += text[position : span.start], replacement
        position = span.end
    return "".join([*parts, text[position:]])


def format_placeholder(name: str) -> str:
    """Return a span of the kind `placeholder` that no ordinary text contains."""
    return f"{{{PLACEHOLDER_MARK}{name}}}"


def convert_digits(text: str, zero: str) -> str:
    """Return `text` with its decimal digits in the script of `zero`."""
    return "".join(chr(ord(zero) + int(character)) if character.isdecimal() else character for character in text)
