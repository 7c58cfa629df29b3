"""Language keys: `en-mni` names a pair or a direction, and `mni` one language."""

from contextlib import suppress


def split_languages(key: str) -> list[str]:
    return key.split("-")


def reverse_direction(key: str) -> str:
    return "-".join(reversed(split_languages(key)))


def format_target_tag(language: str) -> str:
    """Return the source token that requests a translation into `language`."""
    return f"<2{language}>"


def get_base_code(language: str) -> str:
    """Return `language` without its script or region, such as `mni` for `mni_Mtei`."""
    return language.partition("_")[0]


def list_language_aliases(language: str) -> list[str]:
    """Return the ISO 639 codes of `language` and its English name, such as `arb`, `ara` and `Arabic` for `ar`."""
    import langcodes
    from langcodes.data_dicts import NORMALIZED_MACROLANGUAGES

    code = get_base_code(language)
    if not langcodes.tag_is_valid(code):
        return [code]
    parsed = langcodes.Language.get(code)
    members = [
        member for member, macrolanguage in NORMALIZED_MACROLANGUAGES.items() if macrolanguage == parsed.language
    ]
    aliases = {code, str(parsed), parsed.language_name(), *members}
    with suppress(LookupError):
        aliases.add(parsed.to_alpha3())
    return sorted(aliases)


def format_language_tag(language: str) -> str:
    """Return the BCP 47 tag of `language`, such as `mni-Mtei` for `mni_Mtei`."""
    return language.replace("_", "-")
