"""The stepwise engines: against CTranslate2, and with an ensemble, neighbors or a draft."""

import json
import math
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

from lowmt.config.settings import Decoding, KnnCandidates
from lowmt.config.systems import ApertiumConfig, KnnConfig, KnnSettings, ModelDirectory, SystemConfig
from lowmt.decoding import datastore_building
from lowmt.decoding.datastore import Datastore
from lowmt.decoding.draft import Draft, DraftPredictor
from lowmt.decoding.knn import KnnPredictor, compute_interpolation_weights
from lowmt.decoding.knn_tuning import tune_knn
from lowmt.decoding.mixture import MixturePredictor
from lowmt.decoding.onnx_runtime import OnnxRuntime
from lowmt.decoding.torch_runtime import TorchRuntime, TorchStepModel
from lowmt.engines.apertium.process import ApertiumProcess
from lowmt.engines.ctranslate import CTranslate2Engine
from lowmt.engines.loading import load_pipeline
from lowmt.engines.shards import translate_shard
from lowmt.engines.stepwise import OnnxEngine, StepwiseEngine, TorchEngine
from lowmt.environments.device import Device
from lowmt.errors import LowmtError
from lowmt.models.loading import load_model
from lowmt.models.onnx_export import quantize_graphs, write_float_graphs
from lowmt.storage.file_names import ONNX_FILES
from lowmt.tokenization.tokenizer import Tokenizer
from lowmt.tokenization.vocabulary import EOS
from lowmt.workflow.training import run_training_job
from models import ARCHITECTURE, DEV, DEVICE, ROWS, TRAIN, build_job
from prepared import encode_dataset
from spans import assert_spans_come_through_once
from toy import translate_word

SOURCES = pl.Series([*(english for english, _ in DEV), "", "the goat", "🙂 river river the"])
# Another domain, in which one verb has another translation.
OLD_WORD, NEW_WORD = translate_word("xx", "sees"), translate_word("xx", "drum")
OTHER_DOMAIN = [(english, other.replace(OLD_WORD, NEW_WORD)) for english, other in ROWS]
DATASTORE = Path("datastore")
VOCABULARY_SIZE = 600
requires_gpu = pytest.mark.skipif(DEVICE.type != "cuda", reason="no GPU")


@pytest.fixture(scope="module")
def model_run(tmp_path_factory):
    """A directory with a barely trained model, which is uncertain enough to test a search, and a converged one."""
    architecture = ARCHITECTURE.model_copy(update={"decoder_layers": 2, "positions": "rotary"})
    settings = {"architecture": architecture, "vocabulary_size": VOCABULARY_SIZE}
    with chdir(directory := tmp_path_factory.mktemp("engines")):
        jobs = [
            build_job(updates=updates, validate_every=1000, warmup=5, dropout=0, **settings) for updates in (12, 200)
        ]
        paths = [run_training_job(job, DEVICE) for job in jobs]
        write_float_graphs(load_model(paths[0]).requires_grad_(False), paths[0])
        return directory, [ModelDirectory(path=path) for path in paths]


@pytest.fixture
def models(model_run, monkeypatch):
    monkeypatch.chdir(model_run[0])
    return model_run[1]


def build_knn(model, rows, dev=DEV, **candidates):
    DATASTORE.mkdir(exist_ok=True)
    datastore_building.build_datastore(model.path, [encode_dataset("keys", "en-xx", rows)], DEVICE, DATASTORE)
    tune_knn(
        model.path,
        DATASTORE,
        [encode_dataset("tuning", "en-xx", dev)],
        KnnCandidates(**candidates),
        DEVICE,
        Path("knn.json"),
    )
    return KnnConfig(datastore=DATASTORE, settings=Path("knn.json"))


def translate_stepwise(*models, texts=SOURCES, decoding=None, **system):
    config = SystemConfig(models=models, decoding=Decoding(**decoding or {}), **system)
    return TorchEngine(config, "en-xx", DEVICE).translate(texts).to_list()


@pytest.mark.parametrize(
    "decoding",
    [
        {"beam": 1},
        {"length_penalty": 0},
        {"length_penalty": 0.8},
        {"beam": 5, "length_penalty": 1.5},
        {"length_penalty": 2, "beam_patience": 3, "no_repeat": 2},
    ],
)
def test_stepwise_engine_matches_ctranslate2(models, decoding):
    for model in models:
        engine = CTranslate2Engine(
            SystemConfig(models=[model], decoding=Decoding(**decoding)), "en-xx", Device(), "float32"
        )
        expected = engine.translate_with_details(SOURCES)
        for engine_class in [TorchEngine, OnnxEngine] if model is models[0] else [TorchEngine]:
            actual = engine_class(engine.system, "en-xx", Device(threads=2)).translate_with_details(SOURCES)
            assert [hypothesis.text for hypothesis in actual] == [hypothesis.text for hypothesis in expected]
            confidences = [[hypothesis.confidence for hypothesis in side] for side in (actual, expected)]
            assert confidences[0] == pytest.approx(confidences[1], abs=0.02)


@pytest.mark.parametrize("engine", ["ctranslate2", "onnx"])
def test_translate_shard_with_candidates_matches_separate_searches(models, engine, tmp_path):
    (source_path := tmp_path / "source.txt").write_text("\n".join([*SOURCES[40:], "the goat\tthe river\n"]))

    def translate(decoding, candidates=()):
        system = SystemConfig(explicit_engine=engine, models=models[:1], decoding=decoding)
        translate_shard(system, "en-xx", source_path, 0, 1, Device(), tmp_path / "output.txt", candidates)
        return (tmp_path / "output.txt").read_text().splitlines()

    settings = [(0.2, 1), (3, 1), (3, 2)]
    candidates = [
        Decoding(length_penalty=penalty, beam_patience=patience, no_repeat=3) for penalty, patience in settings
    ]
    columns = [*zip(*map(json.loads, translate(Decoding(beam_patience=2, no_repeat=3), candidates)), strict=True)]
    assert columns == [tuple(translate(candidate)) for candidate in candidates]
    assert len(set(columns)) == len(candidates)


def test_ctranslate2_engine_translates_lines_independently_without_unk(models):
    engine = CTranslate2Engine(SystemConfig(models=models[:1]), "en-xx", Device(threads=2))
    texts = [ROWS[0][0], "", " \u200b", "🙂 Ζωή", " ".join(english for english, _ in ROWS[:60]), ROWS[1][0]]
    translations = engine.translate(pl.Series(texts)).to_list()
    assert translations == [engine.translate(pl.Series([text])).item() for text in texts]
    assert [bool(line) for line in translations] == [True, False, False, True, True, True]
    assert not any("⁇" in line or "<unk>" in line for line in translations)


def test_engine_warns_of_unseen_words_with_lower_confidence(models):
    engine = CTranslate2Engine(SystemConfig(models=models[1:]), "en-xx", Device())
    seen, unseen = engine.translate_with_details(pl.Series([DEV[0][0], "purple sheep devour the fence"]))
    assert ("unseen_words" in seen.warnings, "unseen_words" in unseen.warnings) == (False, True)
    assert seen.confidence > unseen.confidence


def predict_distribution(predictor, token, banned_tokens=()):
    inputs = map(predictor.runtime.from_numpy, (np.array([token]), np.array([banned_tokens], np.int64)))
    (log_probabilities,), (token_ids,) = map(torch.as_tensor, predictor.predict_next(*inputs, VOCABULARY_SIZE))
    return log_probabilities[token_ids.argsort()].exp()


def test_mixture_is_mean_of_model_probabilities(models):
    members, source = [load_model(model.path) for model in models], torch.tensor([[7, 300, 301, EOS]])
    runtime = TorchRuntime(Device())
    predictor = MixturePredictor(runtime, [runtime.load_model(model.path) for model in models], source)
    actual = torch.stack([predict_distribution(predictor, token) for token in (EOS, 310, 311)])
    logits = [member.compute_logits(member(source, torch.tensor([[310, 311, EOS]]))[0].output) for member in members]
    torch.testing.assert_close(actual, torch.stack(logits).softmax(-1).mean(dim=0))


def test_build_datastore_has_one_key_for_each_target_token_and_eos(models):
    build_knn(models[1], TRAIN[:20], k=1, weight=0, temperature=1)
    targets = Tokenizer(models[1].path).encode(pl.Series([other for _, other in TRAIN[:20]]))
    expected = sorted(token for target in targets for token in [*target, EOS])
    assert sorted(Datastore(DATASTORE, models[1].path).tokens.tolist()) == expected


def test_knn_interpolation_matches_formula_with_fewer_keys_than_k(models):
    settings = build_knn(models[0], TRAIN[:2], k=32, weight=0.3, temperature=10).load_settings()
    datastore = Datastore(DATASTORE, models[0].path)
    knn, banned_token = KnnPredictor(datastore, settings), datastore.tokens[-1]
    runtime, source, tokens = OnnxRuntime(Device()), np.array([[7, 300, EOS]]), np.array([EOS])
    model, keys = runtime.load_model(models[0].path), next(datastore.iterate_keys())
    probabilities, query = model.start_session(source).step(tokens, np.array([[banned_token]]))
    weights = [math.exp(-((key - query[0]) ** 2).sum() / 10) for key in keys]
    expected = 0.7 * probabilities
    for weight, token in zip(weights, datastore.tokens.tolist(), strict=True):
        expected[0, token] += 0.3 * weight / sum(weights)
    assert len(keys) < 32
    expected[0, banned_token] = 0
    actual = predict_distribution(MixturePredictor(runtime, [model], source, knn), EOS, [banned_token])
    np.testing.assert_allclose(actual, expected[0], rtol=1e-4)


@pytest.mark.parametrize("engine", ["ctranslate2", "onnx", "torch"])
def test_pipeline_keeps_each_span_once(models, engine):
    pipeline = load_pipeline(SystemConfig(explicit_engine=engine, models=models[:1]), "en-xx", Device())
    assert_spans_come_through_once(
        lambda lines: [result.translation for result in pipeline.translate(lines)], [english for english, _ in DEV], 60
    )


def test_onnx_engine_matches_torch_engine_with_ensemble_and_knn(models):
    knn = build_knn(models[0], OTHER_DOMAIN, k=8, weight=0.5, temperature=10)
    system = SystemConfig(models=[models[0]] * 2, knn=knn)
    actual = OnnxEngine(system, "en-xx", Device(threads=2)).translate(SOURCES).to_list()
    assert (
        actual == TorchEngine(system, "en-xx", Device()).translate(SOURCES).to_list() != translate_stepwise(models[0])
    )


@pytest.fixture
def quantized_model(models, tmp_path):
    for name in ONNX_FILES:
        shutil.copy(models[0].path / name, tmp_path)
    quantize_graphs(load_model(models[0].path).requires_grad_(False), tmp_path)
    return ModelDirectory(path=models[0].path, onnx_path=tmp_path)


def test_quantize_graphs_keeps_distribution_close_to_float_graphs(quantized_model):
    runtime, distributions = OnnxRuntime(Device()), []
    source = np.array([[*Tokenizer(quantized_model.path).encode(SOURCES[:1])[0], EOS]])
    for directory in (quantized_model.path, quantized_model.onnx_path):
        predictor = MixturePredictor(runtime, [runtime.load_model(directory)], source)
        distributions.append(torch.stack([predict_distribution(predictor, token) for token in (EOS, 310, 311)]))
    assert 0 < (distributions[0] - distributions[1]).abs().sum(dim=1).max() < 0.05


def test_quantized_onnx_engine_translates_lines_independently(quantized_model):
    engine = OnnxEngine(SystemConfig(models=[quantized_model]), "en-xx", Device())
    separate = [engine.translate_with_details(pl.Series([text]))[0] for text in SOURCES[:20]]
    assert engine.translate_with_details(SOURCES)[:20] == separate


def test_stepwise_engine_halves_batch_that_exceeds_memory(models, monkeypatch):
    expected, start_session = translate_stepwise(models[1]), TorchStepModel.start_session

    def start_small_session(model, source):
        if len(source) > 20:
            raise torch.OutOfMemoryError
        return start_session(model, source)

    monkeypatch.setattr(TorchStepModel, "start_session", start_small_session)
    assert translate_stepwise(models[1]) == expected


@pytest.mark.parametrize(
    ("device_type", "dtype"),
    [
        ("cpu", torch.bfloat16),
        *(pytest.param("cuda", dtype, marks=requires_gpu) for dtype in (torch.bfloat16, torch.float16)),
    ],
)
def test_half_precision_with_exact_search_matches_float_engine(models, device_type, dtype):
    system = SystemConfig(models=models[1:], knn=build_knn(models[1], OTHER_DOMAIN, k=8, weight=0.9, temperature=10))
    runtime, texts = TorchRuntime(Device(device_type)), SOURCES[: len(DEV)]
    runtime.dtype, runtime.searches_on_device = dtype, True
    engine = StepwiseEngine(system, "en-xx", Device(device_type), runtime, [models[1].path])
    assert (engine.translate(texts) == TorchEngine(system, "en-xx", Device()).translate(texts)).mean() > 0.9


def test_onnx_export_names_no_path(models):
    assert [b"module.py" in (models[0].path / name).read_bytes() for name in ONNX_FILES] == [False, False]


def test_interpolation_weight_falls_with_distance_under_reach():
    distances = np.array([[0, 9], [50, 60], [150, 200], [math.inf, math.inf]])
    weights = compute_interpolation_weights(distances, KnnSettings(k=2, weight=0.8, temperature=1, reach=50))
    assert weights.flatten().tolist() == pytest.approx([0.8, 0.4, 0.2, 0])


def test_knn_with_zero_weight_changes_nothing(models):
    knn = build_knn(models[0], OTHER_DOMAIN, k=8, weight=0, temperature=10)
    assert translate_stepwise(models[0], knn=knn) == translate_stepwise(models[0])


@pytest.mark.parametrize("max_exact_keys", [100, 10**6])
def test_tuned_knn_adapts_output_to_datastore_domain(models, max_exact_keys, monkeypatch):
    monkeypatch.setattr(datastore_building, "MAX_EXACT_KEYS", max_exact_keys)
    knn = build_knn(models[1], OTHER_DOMAIN[:500], dev=OTHER_DOMAIN[500:], k=8, weight=[0, 0.9], reach=[1e-3, 1e3])
    assert json.loads(knn.settings.read_text()).items() >= {"weight": 0.9, "reach": 1e3}.items()
    assert OLD_WORD in " ".join(translate_stepwise(models[1]))
    assert OLD_WORD not in " ".join(translate_stepwise(models[1], knn=knn)[: len(DEV)])


def test_datastore_rejects_another_model(models):
    with pytest.raises(LowmtError, match="built with another model"):
        translate_stepwise(models[0], knn=build_knn(models[1], TRAIN[:5], k=1, weight=0, temperature=1))


def decode_greedily(draft, preferred_tokens):
    """Decode with a model that is certain of `preferred_tokens` at their steps, and uniform at the others."""
    predictor, tokens = DraftPredictor(OnnxRuntime(Device()), [draft]), [EOS]
    for step in range(len(draft.tokens)):
        model = np.eye(20)[preferred_tokens[step]] if step in preferred_tokens else np.full(20, 1 / 20)
        (token_ids,), (weights,) = predictor.predict_next(np.array(tokens[-1:]))
        assert 0 < weights.sum() <= max(draft.weights) + 1e-6
        tokens.append(((1 - weights.sum()) * model + np.bincount(token_ids, weights, 20)).argmax().item())
    return tokens[1:]


def test_draft_yields_to_model_at_low_weight_and_resynchronizes():
    draft = Draft([10, 11, 12, 10, 13, EOS], [0.6, 0.1, 0.6, 0.6, 0.6, 0.6])
    assert decode_greedily(draft, {}) == draft.tokens
    assert decode_greedily(draft, {0: 17, 1: 18, 2: 12}) == [10, 18, 12, 10, 13, EOS]


@pytest.mark.skipif(not shutil.which("apertium"), reason="needs: sudo apt install apertium apertium-spa-arg")
def test_draft_weight_interpolates_between_apertium_and_model(models):
    apertium, texts = ApertiumConfig(mode="spa-arg"), pl.Series(["Vengo del pueblo.", "", "Vengo de Qwerty"])
    options = {"decoding": {"length_penalty": 0}, "apertium": apertium}
    expected = ApertiumProcess(apertium).translate(texts).to_list()
    assert translate_stepwise(models[0], texts=texts, draft_weight=0.95, **options) == expected
    assert translate_stepwise(models[0], draft_weight=0, **options) == translate_stepwise(
        models[0], decoding=options["decoding"]
    )
