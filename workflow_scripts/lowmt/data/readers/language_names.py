"""The codes and names of languages and scripts, from the IANA registry and CLDR through `langcodes`."""

import re
import unicodedata
from contextlib import suppress
from functools import cache

import langcodes
from language_data.names import code_to_names

from lowmt.languages import format_language_tag, get_base_code

# Names that CLDR lacks, in the form that `fold_name` returns.
ALIASES = {
    "es": {"castellano", "castilian", "castella", "castelhan", "castelhano", "castellan", "castellanu", "castillan"},
    "oc": {"aranes", "aranese", "aranais"},
    "ca": {"valencia", "valenciano", "valencian"},
}
SCRIPT_ALIASES = {"meiteimayek": "Mtei", "meeteimayek": "Mtei", "roman": "Latn", "romanized": "Latn"}
MIN_NAME_LENGTH = 4  # of a foreign name in ASCII letters: a shorter one is too often an ordinary word


def fold_name(name: str) -> str:
    """Return `name` without case, separators and Latin diacritics."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    return re.sub(r"[\s_\-./:()\[\]*\u0300-\u036f]+", "", decomposed)


def is_language_code(code: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]{2,3}", code)) and langcodes.tag_is_valid(code)


def get_language_name(language: str) -> str:
    """Return the English name of `language`, or its tag if it is not registered."""
    tag = format_language_tag(language)
    if not is_language_code(get_base_code(language)) or not langcodes.tag_is_valid(tag):
        return tag
    name = langcodes.get(tag).display_name("en")
    return tag if name.startswith("Unknown language") else name


@cache
def list_language_names(code: str) -> frozenset[str]:
    """Return the folded codes of a language and its names in all languages. A custom `code` has only itself."""
    names = {code}
    if is_language_code(code):
        language = langcodes.get(code)
        canonical_code = str(language.language)
        names |= {canonical_code, language.to_alpha3(), language.display_name("en"), language.autonym()}
        names |= _list_cldr_names(canonical_code) | ALIASES.get(canonical_code, set())
    return frozenset(map(fold_name, names))


def _list_cldr_names(code: str) -> set[str]:
    names = map(fold_name, code_to_names(code).values())
    return {name for name in names if len(name) >= MIN_NAME_LENGTH or not name.isascii()}


@cache
def find_language_by_name(name: str, *, use_aliases: bool = False) -> str | None:
    """Return the code of the language that has exactly this `name`, in English or in another language."""
    folded = fold_name(name)
    if use_aliases and (code := next((code for code, aliases in ALIASES.items() if folded in aliases), None)):
        return code
    for name_language in ("en", None):
        with suppress(LookupError):  # `find` also matches a prefix of `name`
            code = str(langcodes.find(name, name_language).language)
            if folded in {fold_name(langcodes.get(code).display_name("en")), *_list_cldr_names(code)}:
                return code
    return None


def is_script_code(code: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]{4}", code)) and langcodes.tag_is_valid(f"und-{code}")


@cache
def find_script(name: str) -> str | None:
    """Return the ISO 15924 code for a script's code or English name, such as `cyrl` or `Cyrillic`."""
    if is_script_code(name):
        return name.title()
    if script := SCRIPT_ALIASES.get(fold_name(name)):
        return script
    with suppress(LookupError):
        language = langcodes.Language.find_name("script", name, "en")
        if fold_name(language.script_name("en")) == fold_name(name):
            return language.script
    return None


@cache
def get_default_script(code: str, region: str | None = None) -> str | None:
    """Return the script in which a language is most often written, in `region` if one is given."""
    if not is_language_code(code):
        return None
    return langcodes.Language.make(langcodes.get(code).language, territory=region).maximize().script
