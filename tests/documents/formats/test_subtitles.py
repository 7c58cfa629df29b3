import pytest
import webvtt

from document_translation import look_up, translate_text
from lowmt.errors import LowmtError


def build_srt(*texts, pause=0):
    starts = [index * (1 + pause) for index in range(len(texts))]
    return "".join(
        f"{7 + start}\n00:00:{start:02},000 --> 00:00:{start + 1:02},000\n{text}\n\n"
        for start, text in zip(starts, texts, strict=True)
    )


def test_srt_keeps_numbers_times_and_tags():
    srt = (
        '\ufeff7\r\n00:00:01,000 --> 00:00:02,000 X1:1\r\n{\\an8}<font color="red">a</font> < b\r\n- c\r\n'
        "9\r\n0:00:03.5 --> 0:00:04.5\r\n\r\n12\r\n00:00:05,000 --> 00:00:06,000\r\nd\r\n42"
    )
    assert translate_text(srt, "srt") == srt.replace(">a<", ">A<").replace("< b", "< B").replace("- c", "- C").replace(
        "\nd", "\nD"
    )


def test_srt_translates_sentence_across_lines_and_cues():
    translate = look_up(
        {"We walk to the river at dawn.": "Vamos a pie al río al amanecer.", "Yes": "Sí", "- No": "- No"}
    )
    output = translate_text(build_srt("We walk\nto the river", "at dawn.", "Yes\n- No"), "srt", translate)
    assert output == build_srt("Vamos a\npie al río al", "amanecer.", "Sí\n- No")


def test_srt_does_not_join_cues_across_pause():
    translate = look_up({"we go": "vamos", "home": "a casa"})
    assert translate_text(build_srt("we go", "home", pause=5), "srt", translate) == build_srt(
        "vamos", "a casa", pause=5
    )


def test_srt_leaves_no_cue_or_line_empty():
    assert translate_text(build_srt("of\ncourse", "my friend"), "srt", lambda lines: ["sí"]) == build_srt("sí", "sí")


def test_srt_translation_stays_text():
    output = translate_text(build_srt("a"), "srt", lambda lines: ["<i>0:01 --> 0:02"])
    assert output == build_srt("<\u2060i>0:01 --\u2060> 0:02")


@pytest.mark.parametrize(
    ("text", "format_name", "message"),
    [
        (build_srt("a") + "8\n00:00:03,000 -> 00:00:04,000\nb\n", "srt", "line 6: a cue has no valid time code"),
        (build_srt("a") + "8\n00:00:0", "srt", "line 6"),
        ("Dear Ana,\n", "srt", "line 1"),
        ("WEBVTT\n\n00:01.000 --> soon\na\n", "vtt", "line 3"),
        (build_srt("a"), "vtt", "does not start with WEBVTT"),
    ],
)
def test_subtitles_reject_damaged_cue(text, format_name, message):
    with pytest.raises(LowmtError, match=message):
        translate_text(text, format_name)


def test_vtt_keeps_blocks_ids_and_settings():
    template = (
        "WEBVTT - title\nLanguage: {}\n\nSTYLE\n::cue {{ color: red }}\n\nNOTE a note\n\n"
        "intro\n00:01.000 --> 00:02.000 line:0\n<v Ana>{} &amp; <c.loud>{}</c> <00:01.500>&lt;{}&gt;\n \n"
        "end\n00:03.000 --> 00:04.000\n{}\n"
    )
    assert translate_text(template.format("en", *"abcd"), "vtt") == template.format("es", *"ABCD")


def test_vtt_translation_stays_text():
    output = translate_text("WEBVTT\n\n00:01.000 --> 00:02.000\na\n", "vtt", lambda lines: ["<i> --> &"])
    assert [caption.text for caption in webvtt.from_string(output)] == ["<i> --> &"]
