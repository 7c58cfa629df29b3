import pytest

from lowmt.config import fairseq_keys
from lowmt.config.data_schema import DataConfig
from lowmt.config.schema import Config, ModelNode, SystemNode, VocabularyNode

SECTIONS = {
    fairseq_keys.MODEL: ModelNode,
    fairseq_keys.SYSTEM: SystemNode,
    fairseq_keys.VOCABULARY: VocabularyNode,
    fairseq_keys.TOP_LEVEL: Config,
    "under `data`": DataConfig,
}


@pytest.mark.parametrize(("key", "location"), [entry[:2] for entry in fairseq_keys.EQUIVALENTS])
def test_each_equivalent_is_a_key_of_its_section(key, location):
    assert key in SECTIONS[location].model_fields


def test_format_fairseq_hint_leaves_other_keys_to_spelling_suggestions():
    assert fairseq_keys.format_fairseq_hint("updats", ["updates"]) is None


@pytest.mark.parametrize("key", ["attention_dropout", "activation-dropout"])
def test_format_fairseq_hint_does_not_equate_other_dropouts_with_dropout(key):
    assert "so remove it. lowmt has no such dropout" in fairseq_keys.format_fairseq_hint(key, ["dropout"])
