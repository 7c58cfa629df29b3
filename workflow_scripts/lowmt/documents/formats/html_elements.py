"""What the HTML standard says of each element and attribute, as far as translation is concerned."""

VOID_ELEMENTS = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
)
# These are part of a sentence. Any other element ends it, except a custom element inside running text.
INLINE_ELEMENTS = frozenset(
    {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "br", "cite", "code", "data", "del", "dfn", "em", "font", "i"}
    | {"img", "input", "ins", "kbd", "mark", "math", "nobr", "output", "picture", "q", "rb", "rp", "rt", "ruby", "s"}
    | {"samp", "small", "source", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)
PAGE_ELEMENTS = frozenset({"article", "body", "html", "main"})  # each may contain all of a page's text
CODE_ELEMENTS = frozenset({"code", "kbd", "math", "pre", "rp", "rt", "samp", "tt", "var"})
# Their content is not parsed as markup, so it is never translated.
RAW_TEXT_ELEMENTS = frozenset({"iframe", "noembed", "noframes", "plaintext", "script", "style", "textarea", "xmp"})
# The end tag of each key may be omitted before these start tags.
IMPLIED_END_TAGS = {
    "li": {"li"},
    "option": {"option", "optgroup"},
    "tr": {"tr", "tbody", "tfoot"},
    **{name: {"dd", "dt"} for name in ("dd", "dt")},
    **{name: {"rp", "rt"} for name in ("rp", "rt")},
    **{name: {"td", "th", "tr", "tbody", "tfoot"} for name in ("td", "th")},
    "head": {"body"},
    "p": {"address", "article", "aside", "blockquote", "dd", "details", "div", "dl", "dt", "fieldset", "figure"}
    | {"footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav", "ol", "p", "pre"}
    | {"section", "table", "td", "th", "tr", "ul"},
}
TEXT_ATTRIBUTES = frozenset({"alt", "aria-description", "aria-label", "placeholder", "title"})
TEXT_METADATA = frozenset({"description", "og:description", "og:title", "twitter:description", "twitter:title"})


def is_text_attribute(element: str, name: str, attributes: dict[str, str]) -> bool:
    """Return whether the attribute `name` of an `element` with `attributes` has text that a reader sees."""
    match element, name:
        case "meta", "content":
            return attributes.get("name", attributes.get("property", "")).lower() in TEXT_METADATA
        case "input", "value":  # a named button submits its value
            return attributes.get("type", "").lower() in {"button", "reset", "submit"} and "name" not in attributes
        case (("optgroup" | "option" | "track"), "label") | ("th", "abbr"):
            return True
    return name in TEXT_ATTRIBUTES and element not in {"link", "style"}


def is_translatable(element: str, attributes: dict[str, str], *, default: bool) -> bool:
    """Return whether the content of an `element` is translated. `default` is that of its parent."""
    value = attributes.get("translate", "inherit").lower()
    if element in RAW_TEXT_ELEMENTS or value == "no" or "notranslate" in attributes.get("class", "").split():
        return False
    return value in {"", "yes"} or (default and element not in CODE_ELEMENTS)
