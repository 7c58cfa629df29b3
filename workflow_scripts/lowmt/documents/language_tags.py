"""How a document declares a language and its writing direction."""

from lowmt.data.readers.labels import is_other_language, parse_tag, score_label_match
from lowmt.data.readers.language_names import get_default_script
from lowmt.errors import LowmtError
from lowmt.languages import get_base_code

RIGHT_TO_LEFT_SCRIPTS = frozenset({"Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"})


def is_template_language(declared: str | None, source: str) -> bool:
    """Return whether a file without translations has no real target language: none, or its `source` language."""
    return not declared or declared == "LANGUAGE" or bool(score_label_match(declared, source))


def check_declared_language(file_label: str, side: str, declared: str | None, expected: str) -> None:
    """Raise an error if a bilingual file declares another language than `expected` for `side`, such as `target`."""
    if declared and is_other_language(declared, expected):
        raise LowmtError(
            f"{file_label} declares the {side} language `{declared}`, but the export's is `{expected}`. Use another "
            "export, or correct the file."
        )


def is_right_to_left(language: str) -> bool:
    tag = parse_tag(language)
    return ((tag and tag.script) or get_default_script(get_base_code(language))) in RIGHT_TO_LEFT_SCRIPTS
