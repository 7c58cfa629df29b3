"""The plans with models from another run."""

import shutil
from pathlib import Path

import pytest

from lowmt.config.settings import Architecture, Training
from lowmt.errors import LowmtError
from lowmt.models.manifest import ModelManifest
from lowmt.storage.file_names import MODEL_FILES
from project import build_plan

ENSEMBLE = "models: {first: {path: first}, second: {path: second}}\nsystems: {both: {model: [first, second]}}"


@pytest.fixture(autouse=True)
def write_model_directories(use_temporary_directory):
    """The planner reads only the manifest and spelling.json."""
    Path("first").mkdir()
    for name in MODEL_FILES:
        Path("first", name).write_text("{}")
    settings = {"architecture": Architecture(), "training": Training(), "averaged_updates": [1], "marks": []}
    ModelManifest(directions=["en-xx", "xx-en"], pieces=500, **settings).save(Path("first"))
    shutil.copytree("first", "second")
    Path("second/model.pt").write_text("other weights")


def test_stored_models_form_ensemble_only_with_same_vocabulary():
    models = build_plan(ENSEMBLE).translate["both/en-xx/dev"].system.models
    assert [model.path.name for model in models] == ["first", "second"]
    Path("second/spm.model").write_text("other pieces")
    with pytest.raises(LowmtError, match="must share one vocabulary"):
        build_plan(ENSEMBLE)


@pytest.mark.parametrize("recipe", ["auto", "baseline"])
def test_path_replaces_recipe_model(recipe):
    plan = build_plan("models: {baseline: {path: first, beam: 2}}", recipe=recipe)
    system = plan.translate["baseline/en-xx/dev"].system
    assert (plan.train, system.models[0].path.name, system.decoding.beam) == ({}, "first", 2)
