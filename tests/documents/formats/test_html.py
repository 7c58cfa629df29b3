import pytest

from document_translation import look_up, translate_bytes, translate_text


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<P class=x>a <b>b</B>\n c<p>d", "<P class=x>A <b>B</B> C<p>D"),
        ("a <code>b <i>c</i></code> d<pre>e\n <b>f</b></pre>", "A <code>b <i>c</i></code> D<pre>e\n <b>f</b></pre>"),
        ("<script>a<b</script><style>p{}</style><!-- c -->d", "<script>a<b</script><style>p{}</style><!-- c -->D"),
        ("<li translate=no>a <i translate=yes>b</i><li>c", "<li translate=no>a <i translate=yes>B</i><li>C"),
        ('a <span class="x notranslate">b</span>', 'A <span class="x notranslate">b</span>'),
        ("<q lang=fr>a</q> <q lang=en-GB>b</q>", '<q lang=fr>a</q> <q lang="es">B</q>'),
        ("<img src=a alt='b \"c\"'>", '<img src="a" alt="B &quot;C&quot;">'),
        ("<input type=submit value=go><input value=go>", '<input type="submit" value="GO"><input value=go>'),
        ("<title>a &lt;b&gt;</title>&amp;lt; c&nbsp;d", "<title>A &lt;B&gt;</title>&amp;lt; C&#160;D"),
        ("a {{ user.name }} b{% if x %}c{% endif %}", "A {{ user.name }} B{% if x %}C{% endif %}"),
        ("😀<b>a <i>b</b> c</i> d</u>\r\n<p>e", "😀<b>A <i>B</b> C</i> D</u>\r\n<p>E"),
        ('<svg viewBox="0" aria-label="a">', '<svg viewBox="0" aria-label="A">'),
        (
            '<option>a\n "b"<option value=c>d<option>1',
            '<option value="a &quot;b&quot;">A "B"<option value=c>D<option>1',
        ),
        ("<option title=a>b {{ n }}</option>", '<option title="A" value="b {{ n }}">B {{ n }}</option>'),
        ("<html lang=fr><p>a<p lang=fr>b", '<html lang="es"><p>A<p lang=fr>b'),
        ("<textarea>a</textarea>", "<textarea>a</textarea>"),
    ],
)
def test_html_changes_only_text(html, expected):
    assert translate_text(html, "html") == expected


def test_html_translates_sentence_across_formatting_and_menu_links_separately():
    translations = {"a <g1>red</g1> <g2>car</g2>": "un <g2>coche</g2> <g1>rojo</g1>", "Home": "Casa", "Help": "Ayuda"}
    html = "<p>a <b>red</b> <a href=x>car</a></p><a href=y>Home</a> | <a href=z>Help</a>"
    assert translate_text(html, "html", look_up(translations)) == (
        "<p>un <a href=x>coche</a> <b>rojo</b></p><a href=y>Casa</a> | <a href=z>Ayuda</a>"
    )


def test_html_escapes_markup_in_translation():
    output = translate_text("<p title=a>a</p>", "html", lambda lines: ['"><script>&'])
    assert output == '<p title="&quot;&gt;&lt;script&gt;&amp;">"&gt;&lt;script&gt;&amp;</p>'


def test_html_declares_language_direction_and_utf8():
    content = "<html lang=en><meta charset=iso-8859-1><p>café €".encode("cp1252")
    expected = '<html lang="ar" dir="rtl"><meta charset=utf-8><p>CAFÉ €'
    assert translate_bytes(content, "html", direction="en-ar").decode("utf-8-sig") == expected


def test_html_without_charset_gets_byte_order_mark_for_non_ascii_translation():
    assert translate_text("<html><p>a", "html", lambda lines: ["é"]) == '\ufeff<html lang="es"><p>é'


def test_html_handles_deep_nesting():
    html = "<div><b>" * 3000 + "a" + "</b></div>" * 3000
    assert translate_text(html, "html") == html.replace("a", "A")
