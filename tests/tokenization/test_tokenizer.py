import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowmt.data.normalization import normalize_texts
from lowmt.engines.neural import MAX_SEGMENT_TOKENS, split_long_sentence
from lowmt.tokenization.vocabulary import EOS, UNK
from prepared import VOCABULARY_DIRECTORY, build_tokenizer
from seeded import line_text, seeded
from toy import generate_rows

ROWS = generate_rows(["en", "xx"], 200)


def encode_and_decode(tokenizer, text, language="xx"):
    (ids,) = tokenizer.encode(pl.Series([text]))
    return tokenizer.decode([tokenizer.get_pieces(ids)], language).item()


@pytest.mark.parametrize(
    "text", ["1.º 2.ª m² ½ …", "র\u200d্য می\u200cخواهم", "🙂 Ζωή", "<s> </s> <unk> <2xx> ||| <0x41>"]
)
def test_encode_round_trips_any_text_without_special_symbols(text):
    tokenizer = build_tokenizer({"en-xx": ROWS + [("<s> </s> <unk> <2xx>", "<pad> <2en>")] * 3})
    assert encode_and_decode(tokenizer, text) == text
    assert {0, 1, EOS, UNK, *tokenizer.encode_prompt("en", "xx")}.isdisjoint(*tokenizer.encode(pl.Series([text])))


@pytest.mark.parametrize("letter", ["\u09df", "\u09af\u09bc"])
def test_decode_restores_corpus_unicode_form(letter):
    tokenizer = build_tokenizer({"en-xx": [(english, f"{other} আ{letter}া") for english, other in ROWS]})
    forms = ["আ\u09dfা", "আ\u09af\u09bcা"]
    first, second = tokenizer.encode(pl.Series(forms))
    assert first == second
    assert {encode_and_decode(tokenizer, form) for form in forms} == {f"আ{letter}া"}


@pytest.mark.parametrize("size", [10, 32_000])
def test_learn_vocabulary_adjusts_and_logs_infeasible_size(size, caplog):
    caplog.set_level("INFO")
    assert 270 < len(build_tokenizer({"en-xx": ROWS}, size)) < 3000
    assert f"not {size:,}" in caplog.text


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_encode_packed_matches_encode(algorithm):
    tokenizer = build_tokenizer({"en-xx": ROWS}, type=algorithm)

    @seeded
    @given(st.lists(line_text | st.sampled_from(["▁", " ", *ROWS[0]])).map("".join))
    def check_equivalence(text):
        (packed,), (plain,) = tokenizer.encode_packed(pl.Series([text])), tokenizer.encode(pl.Series([text]))
        assert memoryview(packed).cast("H").tolist() == plain

    check_equivalence()


def test_learn_vocabulary_is_independent_of_row_order():
    models = []
    for rows in (ROWS, ROWS[::-1]):
        build_tokenizer({"en-xx": rows})
        models.append((VOCABULARY_DIRECTORY / "spm.model").read_bytes())
    assert models[0] == models[1]


def test_decode_drops_stray_bytes():
    assert build_tokenizer({"en-xx": ROWS}).decode([["▁the", "<0x0A>", "<0xE0>", "▁the"]], "en").item() == "the the"


def test_split_long_sentence_limits_length_without_loss():
    tokenizer, text = build_tokenizer({"en-xx": ROWS}), "the goat " * 400 + "🙂" * 300
    segments = split_long_sentence(tokenizer.get_pieces(*tokenizer.encode(pl.Series([text]))))
    assert max(map(len, segments)) <= MAX_SEGMENT_TOKENS
    assert tokenizer.decode([[piece for segment in segments for piece in segment]], "en").item() == text


@pytest.mark.parametrize(
    "references",
    [
        ["他说：“今天不下雨，我们去市场吧！”", "你有（或者没有）1,200元吗？", "请打开 Linux 终端；然后输入密码。"],
        [
            "今日は晴れです！明日はどうですか？",
            "会議は１０時から（予定）、第２会議室で行います。",
            "「ありがとう」と言った～",
        ],
        ["ខ្ញុំ\u200bទៅ\u200bផ្សារ\u200bនៅ\u200bថ្ងៃ\u200bនេះ។", "គាត់\u200bមាន\u200bគោ ១២ ក្បាល\u200b។"],
        ["ကျွန်တော်\u200bဈေး\u200bသွားမယ်။", "သူ့မှာ နွား ၁၂ ကောင်\u200bရှိတယ်၊ ဆိတ်လည်း ရှိတယ်။"],
        ["วันนี้\u200bฉัน\u200bไป\u200bตลาด", "เขามีวัว ๑๒ ตัว และดื่มน้ำทุกวัน ๆ"],
    ],
    ids=["chinese", "japanese", "khmer", "burmese", "thai"],
)
def test_references_survive_normalization_and_the_vocabulary(references):
    normalized = normalize_texts(pl.Series(references))
    tokenizer = build_tokenizer({"en-xx": [(ROWS[0][0], text) for text in normalized]})
    assert [encode_and_decode(tokenizer, text) for text in normalized] == references
