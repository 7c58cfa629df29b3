"""The Transformer against fairseq's and CTranslate2's."""

import os
import subprocess
import sys
from pathlib import Path

import ctranslate2
import polars as pl
import pytest
import torch

from lowmt.config.settings import Architecture
from lowmt.errors import LowmtError
from lowmt.models.dropout import ResidualDropout
from lowmt.models.loading import load_model
from lowmt.models.tensor_files import load_tensor_file
from lowmt.models.transformer.fairseq_checkpoints import build_fairseq_model
from lowmt.models.transformer.module import Transformer
from lowmt.models.transformer.positions import build_rotary_table, rotate_heads
from lowmt.tokenization.tokenizer import Tokenizer
from lowmt.tokenization.vocabulary import EOS, PAD
from lowmt.workflow.training import run_training_job
from models import ARCHITECTURE, DEVICE, ROWS, assert_close_with_gradients, build_job
from prepared import build_tokenizer


def test_forward_pass_and_gradients_match_fairseq():
    source = torch.tensor([[4, 300, 301, 302, EOS], [5, 303, EOS, PAD, PAD]])
    target = torch.tensor([[310, EOS, PAD, PAD], [311, 312, 313, EOS]])
    shifted_target = torch.tensor([[EOS, 310, EOS, PAD], [EOS, 311, 312, 313]])
    architecture, vocabulary = Architecture(width=32, ffn=48), build_tokenizer({"en-xx": ROWS})
    model, stock = (
        Transformer(architecture, len(vocabulary)).eval(),
        build_fairseq_model(architecture, vocabulary, 1).eval(),
    )
    stock.load_state_dict(model.state_dict())
    expected = stock(source, (source != PAD).sum(1), shifted_target)[0][target != PAD]
    actual = model.compute_logits(model(source, target)[0].output)
    parameters = dict(model.named_parameters())
    assert list(parameters) == [name for name, _ in stock.named_parameters() if name in parameters]
    stock_parameters = [*map(stock.get_parameter, parameters)]
    assert_close_with_gradients(actual, expected, [*parameters.values()], stock_parameters, rtol=1e-3, atol=1e-2)


def test_rotate_heads_makes_scores_depend_on_distance_alone():
    torch.manual_seed(0)
    query, key = (rotate_heads(torch.randn(8).expand(1, 1, 40, 8), build_rotary_table(8)[:40]) for _ in range(2))
    scores = (query @ key.mT)[0, 0]
    torch.testing.assert_close(scores[:10, :10], scores[30:, 30:], rtol=1e-4, atol=1e-4)
    assert scores[0, :10].std() > 0.1


@pytest.mark.parametrize("positions", ["sinusoidal", "rotary"])
def test_ctranslate2_score_is_log_probability_over_length_with_eos(positions):
    architecture = ARCHITECTURE.model_copy(update={"positions": positions})
    directory = run_training_job(build_job(architecture=architecture, updates=60, validate_every=60), DEVICE)
    tokenizer, model = Tokenizer(directory), load_model(directory)
    source = tokenizer.encode_prompt("en", "xx") + tokenizer.encode(pl.Series([ROWS[0][0]]))[0]
    translator = ctranslate2.Translator(str(directory), compute_type="float32")
    for penalty in (0, 0.8, 1.5):
        (result,) = translator.translate_batch(
            [tokenizer.get_pieces(source)], length_penalty=penalty, return_scores=True
        )
        target = [*tokenizer.get_ids(result.hypotheses[0]), EOS]
        logits = model.compute_logits(model(torch.tensor([[*source, EOS]]), torch.tensor([target]))[0].output)
        logits[0, EOS] = -torch.inf  # the search allows no empty translation
        log_probability = logits.log_softmax(-1)[range(len(target)), target].sum().item()
        assert result.scores[0] == pytest.approx(log_probability / len(target) ** penalty, rel=1e-3)


def test_load_model_imports_neither_fairseq_nor_polars():
    directory = run_training_job(build_job(updates=1), DEVICE)
    program = f"""
import pathlib, sys, lowmt.decoding.mixture, lowmt.models.loading, lowmt.training.loop
print(lowmt.models.loading.load_model(pathlib.Path('{directory}')).width, *sys.modules)"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    width, *modules = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).split()
    assert (width, {"fairseq", "polars"}.intersection(modules)) == ("32", set())


def test_load_tensor_file_runs_no_code():
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    torch.save({"format": 1, "model": Payload()}, "model.pt")
    with pytest.raises(LowmtError, match="holds more than weights"):
        load_tensor_file(Path("model.pt"))
    assert not Path("ran").exists()


def test_residual_dropout_has_given_rate_unit_mean_and_independent_masks():
    torch.manual_seed(0)
    dropout, ones = ResidualDropout(0.3), torch.ones(200, 500)
    first, second = (dropout(ones, ones) - 1 for _ in range(2))
    assert ((first == 0).float().mean(), first.mean()) == (pytest.approx(0.3, abs=0.01), pytest.approx(1, abs=0.01))
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.09, abs=0.01)
    assert dropout.eval()(ones, ones).eq(2).all()
