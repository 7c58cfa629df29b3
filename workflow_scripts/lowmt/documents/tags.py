"""The tags that stand for inline codes in the text that is translated, and the repair of those that come back."""

import regex

# `<g1>` and `</g1>` enclose formatted words, `<x2/>` is an anchor, `{x3}` a word, and `<b4/>` a line break or boundary.
START_TAG, END_TAG, ANCHOR_TAG, WORD_TAG, BREAK_TAG = r"<g\d+>", r"</g\d+>", r"<x\d+/>", r"\{x\d+\}", r"<b\d+/>"
ORDERED_TAG = f"(?:{START_TAG}|{END_TAG}|{ANCHOR_TAG})"
TAG_PATTERN = regex.compile(f"({ORDERED_TAG}|{WORD_TAG}|{BREAK_TAG})")
ORDERED_TAG_PATTERN = regex.compile(ORDERED_TAG)
ANCHOR_TAG_PATTERN = regex.compile(ANCHOR_TAG)
ATTACHED_ANCHORS_PATTERN = regex.compile(
    rf"(?P<tag>{END_TAG})(?:{ANCHOR_TAG})++|(?:{ANCHOR_TAG})++(?:(?P<tag>{START_TAG})|(*SKIP)(*FAIL))"
)
PADDED_TAGS_PATTERN = regex.compile(
    rf"((?:{START_TAG})++)(?:(\s++)|(*SKIP)(*FAIL))|(\s++)(?:((?:{END_TAG})++)|(*SKIP)(*FAIL))"
)
EMPTY_PAIR = r"(?P<pair>(?P<starts>(?:<g\d+>){1,9})\s*(?P<ends>(?:</g\d+>){1,9}))"
EMPTY_PAIR_PATTERNS = [
    regex.compile(rf"{EMPTY_PAIR}(?P<space>\s*)(?P<word>\w+)"),
    regex.compile(rf"(?<![\w<{{/])(?P<word>\w++)(?P<space>)\s*{EMPTY_PAIR}"),
]


def remove_tags(text: str) -> str:
    return TAG_PATTERN.sub("", text)


def get_partner(tag: str) -> str:
    """Return the end tag for a start tag, and vice versa."""
    return tag.replace("</", "<") if tag.startswith("</") else tag.replace("<", "</")


def move_padding_outside(text: str) -> str:
    """Move the whitespace at the inner edges of each pair of tags outside it."""
    return PADDED_TAGS_PATTERN.sub(r"\2\1\4\3", text)


def mask_unpaired_tags(line: str) -> str:
    """Write each tag whose partner is in another line as an anchor: `<g3>` as `<x03/>`, and `</g3>` as `<x003/>`."""
    present = {*ORDERED_TAG_PATTERN.findall(line)} if "<" in line else set()
    return (
        regex.sub(
            r"<(/?)g(\d+)>",
            lambda match: match[0] if get_partner(match[0]) in present else f"<x0{'0' * len(match[1])}{match[2]}/>",
            line,
        )
        if present
        else line
    )


def unmask_unpaired_tags(line: str) -> str:
    if "<x0" not in line:
        return line
    return regex.sub(r"<x0(0?)(\d+)/>", lambda match: f"<{'/' * len(match[1])}g{match[2]}>", line)


def restore_tag_set(translation: str, source: str) -> str:
    """Return `translation` with each tag of `source` exactly once, and no other tag. Missing ones go to the end."""
    source_tags = TAG_PATTERN.findall(source)
    missing = dict.fromkeys(source_tags, True)
    text = TAG_PATTERN.sub(lambda match: match[0] if missing.pop(match[0], False) else "", translation)
    if len(TAG_PATTERN.findall(text)) + len(missing) != len(source_tags):  # as `<g<x9/>1>` would become `<g1>`
        return source
    return text + "".join(f" {tag}" if tag.startswith("{") else tag for tag in missing)


def fill_empty_pairs(translation: str, source: str) -> str:
    """Extend each pair of tags that lost its words over a neighboring word, so that a link can still be clicked."""

    def extend_pair(match: regex.Match[str]) -> str:
        if match["pair"] in source or match["starts"].count("<") != match["ends"].count("<"):
            return match[0]
        return match["space"] + match["starts"] + match["word"] + match["ends"]

    for pattern in EMPTY_PAIR_PATTERNS if "<g" in translation else ():
        translation = pattern.sub(extend_pair, translation)
    return translation


def reattach_anchors(translation: str, source: str) -> str:
    """Move each anchor that touches the outside of a pair in `source`, as a term's footnote does, to that pair."""
    groups = {match["tag"]: match[0] for match in ATTACHED_ANCHORS_PATTERN.finditer(source)} if "<x" in source else {}
    groups |= {anchor: "" for group in groups.values() for anchor in ANCHOR_TAG_PATTERN.findall(group)}
    if not groups:
        return translation
    text = ORDERED_TAG_PATTERN.sub(lambda match: groups.get(match[0], match[0]), translation)
    return text if len(TAG_PATTERN.findall(text)) == len(TAG_PATTERN.findall(translation)) else translation


def restore_nesting(translation: str, source: str) -> str:
    """Return `translation` if its tags are nested as in `source`. Else put them in source order, at the same offsets.

    Pairs with the same parent may be swapped, as their words are. Anchors keep their order.
    """
    translation = _copy_order(ANCHOR_TAG_PATTERN, source, translation)
    if _find_parents(translation) == _find_parents(source):
        return translation
    return _copy_order(ORDERED_TAG_PATTERN, source, translation)


def _copy_order(pattern: regex.Pattern[str], source: str, translation: str) -> str:
    source_tags = iter(pattern.findall(source))
    return pattern.sub(lambda _: next(source_tags), translation)


def _find_parents(text: str) -> dict[str, str]:
    """Return, for each tag of `text`, the innermost start tag that is open before it."""
    parents, stack = {}, [""]
    for tag in ORDERED_TAG_PATTERN.findall(text):
        parents[tag] = stack[-1]
        if tag.startswith("<g"):
            stack.append(tag)
        elif tag.startswith("</") and len(stack) > 1:
            stack.pop()
    return parents
