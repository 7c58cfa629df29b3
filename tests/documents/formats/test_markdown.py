import pyromark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from document_translation import look_up, translate_text
from lowmt.documents.formats.markdown_writing import OPTIONS
from seeded import seeded


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("---\na: b\n---\n# é *b* {#c}\n", "---\na: b\n---\n# É *B* {#c}\n"),
        ("> a __b\n> c__ `d`  \n> E\n", "> A __B C__ `d`  \n> E\n"),
        ("- [ ] a\n  1. b\n\n```c\nd\n```\n\n    e\n", "- [ ] A\n  1. B\n\n```c\nd\n```\n\n    e\n"),
        ("- a\n  ```\n  b\n  ```\n  c\n", "- A\n  ```\n  b\n  ```\n  C\n"),
        ('a [b](c "d") <http://e.org> ![f](g)', 'A [B](c "d") <http://e.org> ![F](g)'),
        ("a [b] [b][] c[^d]\n\n[b]: e\n\n[^d]: f\n", "A [B][b] [B][b] C[^d]\n\n[b]: e\n\n[^d]: F\n"),
        ("a [![b](c)](d)", "A [![B](c)](d)"),
        ("| a | b \\| c |\n|---|--:|\n", "| A | B \\| C |\n|---|--:|\n"),
        ("\\# a \\*b\\* &lt;c> d_e $x$", "\\# A \\*B\\* \\<C> D_E $x$"),
        ("a <kbd>b</kbd> <u>c</u>\n\n<div>\nd\n</div>\n", "A <kbd>b</kbd> <u>C</u>\n\n<div>\nD\n</div>\n"),
        ('<div translate="no">\n\na\n\n</div>\n\nb', '<div translate="no">\n\na\n\n</div>\n\nB'),
        (":::note\na {{ b }} [[c]]\n:::\n", ":::note\nA {{ b }} [[c]]\n:::\n"),
        ("> [!NOTE]\n> a\n\n1 &amp;\n2\n", "> [!NOTE]\n> A\n\n1 &amp;\n2\n"),
    ],
)
def test_markdown_changes_only_text(markdown, expected):
    assert translate_text(markdown, "markdown") == expected


def test_markdown_uses_html_where_delimiters_would_be_text():
    translate = look_up({"a <g1>red</g1> car": "一辆<g1>红色</g1>汽车"})
    assert translate_text("a _red_ car", "markdown", translate) == "一辆<em>红色</em>汽车"


SYNTAX = [*"\\`*_[]()<>&#|~$!{}:=+-. a1", "**", "1. ", "- ", "<b>", "&amp;", "---", "[^1]", "http://a.b/_c_", "{#a}"]


@settings(seeded, max_examples=300)
@given(
    st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=8).map("".join).map(str.strip).filter(bool),
    st.sampled_from(["a", "# a", "- a", "b\n\na\n===", "|a|\n|-|", "[a](u)", "> a", "**a**"]),
)
def test_markdown_translation_stays_text(translation, markdown):
    def parse(text):
        events = pyromark.events(text, options=OPTIONS, merge_text=True)
        return [event for event in events if "InlineHtml" not in event and "Strong" not in str(event)]

    output = translate_text(
        markdown, "markdown", lambda lines: [translation if line == "a" else line for line in lines]
    )
    assert parse(output) == [{"Text": translation} if event == {"Text": "a"} else event for event in parse(markdown)]
