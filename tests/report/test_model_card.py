from pathlib import Path

import pytest

from lowmt.evaluation.scores import write_score_table
from lowmt.export.manifest import ExportManifest
from lowmt.models.pretrained.configuration import Provenance
from lowmt.report.content import Candidate
from lowmt.report.model_card import write_model_card


@pytest.mark.parametrize(
    ("license_name", "expected"), [("cc-by-nc-4.0", "licence, cc-by-nc-4.0, covers"), (None, "states no licence")]
)
def test_write_model_card_names_a_pretrained_teacher_and_its_license(license_name, expected):
    manifest = ExportManifest(lowmt="1", direction="en-xx", system="student", engine="ctranslate2")
    candidate = Candidate(pretrained_ancestors=[Provenance(name="some/teacher", revision="1f", license=license_name)])
    write_score_table([], Path("scores.tsv"), Path("scores.json"))
    write_model_card(manifest, {"student": candidate}, Path("scores.json"), Path())
    card = Path("README.md").read_text().replace("\\", "")
    assert "the pretrained model some/teacher, revision 1f." in card
    assert expected in card
