"""The model backend `transformer`."""

from pathlib import Path

import torch
from torch import nn

from lowmt.config.settings import Training
from lowmt.models.base import ModelBackend, TranslationModel
from lowmt.models.transformer.fairseq_checkpoints import build_fairseq_model, save_fairseq_checkpoint
from lowmt.models.transformer.module import Transformer
from lowmt.storage.file_names import MODEL_WEIGHTS

# Layers with small initial outputs pass the embeddings through, so a short training converges sooner.
SMALL_INIT_SCALES = {"out_proj.weight": 0.1, "fc2.weight": 0.1, "embed_tokens.weight": 0.6}


class TransformerBackend(ModelBackend):
    def build_model(self) -> Transformer:
        return Transformer(self.architecture, len(self.vocabulary))

    def initialize_weights(self, model: TranslationModel, training: Training) -> None:
        if self.architecture.positions == "rotary":
            _draw_initial_weights(model, training.seed)
        else:
            initial_weights = build_fairseq_model(self.architecture, self.vocabulary, training.seed).state_dict()
            model.load_state_dict({name: initial_weights.get(name, own) for name, own in model.state_dict().items()})
        if training.small_init:
            for name, parameter in model.named_parameters():
                parameter.data *= next((scale for end, scale in SMALL_INIT_SCALES.items() if name.endswith(end)), 1)

    def save_model(self, model: TranslationModel, output_directory: Path) -> None:
        from lowmt.models.transformer.ctranslate2_conversion import convert_to_ctranslate2

        assert isinstance(model, Transformer)
        save_fairseq_checkpoint(output_directory / MODEL_WEIGHTS, self.architecture, model.state_dict())
        convert_to_ctranslate2(model, self.vocabulary, output_directory)


def _draw_initial_weights(model: TranslationModel, seed: int) -> None:
    """Initialize at about fairseq's scales, for a model that fairseq cannot build. Its import takes seconds."""
    torch.manual_seed(seed)
    output_projection = model.get_submodule("decoder.output_projection")
    for module in model.modules():
        if isinstance(module, nn.Linear) and module is not output_projection:
            module.reset_parameters()
            nn.init.zeros_(module.bias)
    for name, parameter in model.named_parameters():
        if name.endswith(("embed_tokens.weight", "output_projection.weight")):
            nn.init.normal_(parameter, std=model.width**-0.5)
