import pytest

from lowmt.report.pretrained_advice import advise_pretrained_model


@pytest.mark.parametrize(
    ("languages", "expected"),
    [
        (["en", "mni"], "NLLB-600M knows English, Manipuri."),
        (["ar", "kha"], "NLLB-600M knows Arabic and would learn Khasi from your pairs."),
        (["xx", "trp"], "NLLB-600M would learn xx, Kok Borok from your pairs."),
    ],
)
def test_advise_pretrained_model_names_the_languages_that_it_lacks(languages, expected):
    assert advise_pretrained_model(languages).sentences[0].startswith(expected)
