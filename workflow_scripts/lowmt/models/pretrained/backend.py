"""The model backend `pretrained`."""

from pathlib import Path

import torch

from lowmt.config.settings import Training
from lowmt.models.base import ModelBackend, TranslationModel
from lowmt.models.manifest import load_model_manifest
from lowmt.models.pretrained.configuration import PretrainedManifest
from lowmt.models.pretrained.module import PretrainedTransformer
from lowmt.models.tensor_files import save_tensor_file
from lowmt.storage.file_names import MODEL_WEIGHTS


class PretrainedBackend(ModelBackend):
    """Its vocabulary's directory is always that of a model, whose manifest has the structure."""

    @property
    def pretrained(self) -> PretrainedManifest:
        pretrained = load_model_manifest(self.vocabulary.directory).pretrained
        assert pretrained
        return pretrained

    def build_model(self) -> PretrainedTransformer:
        with torch.device("meta"):  # random initial weights would take seconds, and only be overwritten
            model = PretrainedTransformer(self.architecture, self.pretrained.structure, self.vocabulary)
        return model.to_empty(device="cpu")

    def initialize_weights(self, model: TranslationModel, training: Training) -> None:
        raise NotImplementedError("The planner gives every pretrained model a parent.")

    def save_model(self, model: TranslationModel, output_directory: Path) -> None:
        from lowmt.models.pretrained.ctranslate2_conversion import convert_to_ctranslate2

        assert isinstance(model, PretrainedTransformer)
        save_tensor_file(output_directory / MODEL_WEIGHTS, model=model.state_dict())
        convert_to_ctranslate2(model, self.vocabulary, output_directory)
