import pytest

from lowmt.data.datasets.sides import match_sides
from lowmt.errors import LowmtError


def match_key(tags, key, columns=None, allow_one_side=False):
    return match_sides(tags.split("-"), key.split("-"), columns, allow_one_side=allow_one_side)


@pytest.mark.parametrize(
    ("tags", "key", "expected"),
    [
        ("ast_Latn-spa", "es-ast", [1, 0]),
        ("eng-mni_Beng", "English-mni", [0, 1]),
        ("eng-hin", "hi_Deva-en_US", [1, 0]),
        ("arb_Latn-ara", "ar-ar_Latn", [1, 0]),
        ("eng-tgl", "tl-en", [1, 0]),
        ("por_BR-por", "pt-pt_BR", [1, 0]),
        ("por_BR-por_PT", "pt_PT-pt_BR", [1, 0]),
        ("zho_CN-zho_TW", "zh_Hant-zh_Hans", [1, 0]),
        ("deu-eng", "en", [1]),
    ],
)
def test_match_sides_maps_codes_scripts_and_regions(tags, key, expected):
    assert match_key(tags, key) == dict(zip(key.split("-"), expected, strict=True))


@pytest.mark.parametrize(
    ("tags", "key"),
    [
        ("deu-eng", "en-mz"),
        ("eng-mni_Beng", "en-mni_Mtei"),
        ("eng-hin", "en-hi_Latn"),
        ("eng-por_PT", "en-pt_BR"),
        ("zho_Hans-zho_Hant", "zh"),
        ("spa-oci", "es-arn"),
    ],
)
def test_match_sides_rejects_other_or_ambiguous_languages(tags, key):
    with pytest.raises(LowmtError, match=r"cannot be matched .* columns: "):
        match_key(tags, key, allow_one_side=True)


def test_match_sides_takes_monolingual_dataset_as_one_side_of_a_set():
    assert match_key("spa", "ast-es", allow_one_side=True) == {"es": 0}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"es": "spa", "arn": 1}, "one side twice"),
        ({"es": 1, "arn": 3}, "`3`"),
        ({"es": "es", "arn": 2}, "spa and oci"),
    ],
)
def test_match_sides_rejects_invalid_columns(columns, message):
    with pytest.raises(LowmtError, match=message):
        match_key("spa-oci", "es-arn", columns)
