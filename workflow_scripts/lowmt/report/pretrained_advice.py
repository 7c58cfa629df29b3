"""Name the pretrained model that suits a run's languages, without downloading anything."""

from collections.abc import Sequence
from typing import NamedTuple

from lowmt.data.readers.language_names import get_language_name
from lowmt.languages import list_language_aliases

NLLB_LANGUAGES = """
ace acm acq aeb afr ajp aka als amh apc arb ars ary arz asm ast awa ayr azb azj bak bam ban bel bem ben bho bjn bod
bos bug bul cat ceb ces cjk ckb crh cym dan deu dik dyu dzo ell eng epo est eus ewe fao fij fin fon fra fur fuv gaz
gla gle glg grn guj hat hau heb hin hne hrv hun hye ibo ilo ind isl ita jav jpn kab kac kam kan kas kat kaz kbp kea
khk khm kik kin kir kmb kmr knc kon kor lao lij lim lin lit lmo ltg ltz lua lug luo lus lvs mag mai mal mar min mkd
mlt mni mos mri mya nld nno nob npi nso nus nya oci ory pag pan pap pbt pes plt pol por prs quy ron run rus sag san
sat scn shn sin slk slv smo sna snd som sot spa srd srp ssw sun swe swh szl tam taq tat tel tgk tgl tha tir tpi tsn
tso tuk tum tur twi tzm uig ukr umb urd uzn vec vie war wol xho ydd yor yue zho zsm zul
"""
MAX_ADVISED_PAIRS = 50_000  # with more, a model that is trained from scratch starts to catch up


class PretrainedAdvice(NamedTuple):
    model_name: str
    sentences: list[str]


def advise_pretrained_model(languages: Sequence[str]) -> PretrainedAdvice:
    """Return NLLB, which learns a new language too, and an alternative that allows commercial use."""
    codes = set(NLLB_LANGUAGES.split())
    known = [language for language in languages if codes.intersection(list_language_aliases(language))]
    unknown = [language for language in languages if language not in known]
    clauses = [f"knows {', '.join(map(get_language_name, known))}"] * bool(known)
    clauses += [f"would learn {', '.join(map(get_language_name, unknown))} from your pairs"] * bool(unknown)
    sentences = [
        f"NLLB-600M {' and '.join(clauses)}. It is a 2.5 GB download, and needs a GPU or a far longer budget.",
        "Its licence, CC BY-NC 4.0, forbids commercial use. facebook/m2m100_418M (1.9 GB, MIT) allows it.",
    ]
    return PretrainedAdvice("facebook/nllb-200-distilled-600M", sentences)
