"""The types of the names, language codes and pairs in a config."""

import re
from typing import Annotated

from pydantic import AfterValidator

from lowmt.languages import split_languages

LANGUAGE = r"[^\W_](?:\w|[^\s\x00-\x9f])*"  # `\w` alone lacks vowel signs


def require_pattern(pattern: str, description: str) -> AfterValidator:
    def check_pattern(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"`{text}` is not {description}.")
        return text

    return AfterValidator(check_pattern)


def _require_distinct_languages(key: str) -> str:
    if len(set(split_languages(key))) == 1:
        raise ValueError(f"`{key}` names one language twice. Use a different code for each side.")
    return key


type Name = Annotated[str, require_pattern(r"[^\W_][\w-]*", "a name: use letters, digits, `_` and `-`")]
type Language = Annotated[str, require_pattern(LANGUAGE, "a language code such as `mni` or `mni_Mtei`")]
type Pair = Annotated[
    str,
    require_pattern(
        f"{LANGUAGE}-{LANGUAGE}", "a pair such as `en-mni`. A script or region takes an underscore: `en-pt_BR`"
    ),
    AfterValidator(_require_distinct_languages),
]
