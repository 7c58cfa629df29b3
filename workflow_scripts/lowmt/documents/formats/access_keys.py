"""The access key of a menu item or a button, as in `_Open` and `Save &As`. Its marker would split a word."""

import regex

MAX_LABEL_CHARACTERS = 60
# Before a word, or inside a capitalized one: `file_name`, `R&D` and `&amp;` have no access key.
ACCESS_KEY_PATTERN = regex.compile(r"(?<=(?:^|\s)(?:\p{Lu}\p{Ll}*)?)(?:_|&(?!\w+;))(?:(?<=^.|\s.)\p{L}|\p{Ll})")


def remove_access_key(message: str) -> tuple[str, str]:
    """Return `message` without its marker, and the marker with its letter, or an empty string."""
    match = ACCESS_KEY_PATTERN.search(message) if len(message) <= MAX_LABEL_CHARACTERS else None
    if not match or message.count(match[0][0]) > 1:
        return message, ""
    return message[: match.start()] + message[match.start() + 1 :], match[0]


def insert_access_key(translation: str, access_key: str) -> str:
    """Mark the same letter in an ordinary word, else the first letter. A script without case gets it in brackets."""
    if not access_key:
        return translation
    for letter in (regex.escape(access_key[1]), r"\p{LC}"):
        if match := regex.search(rf"(?<=(?:^|\s)[\p{{L}}\p{{M}}]*)(?i:{letter})", translation):
            return translation[: match.start()] + access_key[0] + translation[match.start() :]
    return regex.sub(r"(?=[.:…]*\s*$)", f"({access_key.upper()})", translation, count=1)
