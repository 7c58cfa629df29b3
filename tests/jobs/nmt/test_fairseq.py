"""Stock fairseq runs lowmt's models, and lowmt imports the checkpoints of stock fairseq."""

import io
import os
import re
import shutil
import subprocess
import sys
from argparse import Namespace
from contextlib import chdir, redirect_stdout
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import ctranslate2
import polars as pl
import pytest
import sentencepiece
import torch
from fairseq import checkpoint_utils, metrics

from lowmt.config.settings import Decoding
from lowmt.config.systems import ModelDirectory, SystemConfig
from lowmt.engines.ctranslate import CTranslate2Engine
from lowmt.engines.neural import SearchOptions
from lowmt.engines.stepwise import TorchEngine
from lowmt.environments.device import require_device
from lowmt.errors import LowmtError
from lowmt.models.loading import load_model
from lowmt.models.transformer.checkpoint_header import read_checkpoint_header
from lowmt.models.transformer.fairseq_loading import load_checkpoint
from lowmt.models.transformer.fairseq_options import build_fairseq_options, format_option
from lowmt.models.transformer.import_specification import build_checkpoint_specification
from lowmt.models.transformer.importing import import_checkpoint
from lowmt.tokenization.fairseq_dictionaries import format_dictionary
from lowmt.tokenization.tokenizer import Tokenizer
from lowmt.tokenization.vocabulary import EOS
from lowmt.workflow.training import run_training_job
from models import ARCHITECTURE, DEV, DEVICE, TRAIN, build_job

CPU = require_device("cpu")
SOURCES, TARGETS = map(pl.Series, zip(*DEV[:20], strict=True))
DATA_OPTIONS = "--source-lang en --target-lang xx --dataset-impl raw --num-workers 0 --cpu --max-tokens 1000"
TRAINING_OPTIONS = f"{DATA_OPTIONS} --optimizer adam --max-update 2 --no-epoch-checkpoints"
DIMENSIONS = {"layers": 2, "embed-dim": 16, "ffn-embed-dim": 24, "attention-heads": 2}
DIMENSION_OPTIONS = " ".join(
    f"--{stack}-{key} {DIMENSIONS[key]}" for stack in ("encoder", "decoder") for key in DIMENSIONS
)
# By name: SentencePiece's algorithm, and the options of fairseq-preprocess and of fairseq-train.
VARIANTS = {
    "default": ("bpe", "", '--eval-bleu --eval-bleu-args {"beam":1,"max_len_b":2}'),
    "tied_decoder": ("unigram", "", "--share-decoder-input-output-embed --no-scale-embedding --activation-fn gelu"),
    "joined": (
        "unigram",
        "--joined-dictionary",
        "--share-all-embeddings --encoder-normalize-before --decoder-normalize-before --layernorm-embedding "
        "--encoder-learned-pos --decoder-learned-pos --max-source-positions 200 --max-target-positions 200",
    ),
}


def run_fairseq(command_line):
    """Run a stock command in this process, which saves its imports, and return its standard output."""
    with (
        torch.serialization.safe_globals([Namespace]),  # current torch refuses fairseq's own checkpoints without it
        patch.object(sys, "argv", command_line.split()),
        redirect_stdout(io.StringIO()) as output,
    ):
        import_module(f"fairseq_cli.{sys.argv[0]}").cli_main()
    return output.getvalue()


def write_pieces(path, sentences):
    Path(path).write_text("".join(" ".join(pieces) + "\n" for pieces in sentences))


def train_lowmt_model(**settings):
    """Return the directory of a new model, and write its dictionaries and dev set to data/."""
    tokenizer = Tokenizer(directory := run_training_job(build_job(validate_every=100, **settings), DEVICE))
    Path("data").mkdir()
    for language, texts, prompt in (("en", SOURCES, tokenizer.encode_prompt("en", "xx")), ("xx", TARGETS, [])):
        Path(f"data/dict.{language}.txt").write_text(format_dictionary(tokenizer))
        for split in ("train", "valid", "test"):
            sentences = (tokenizer.get_pieces(prompt + token_ids) for token_ids in tokenizer.encode(texts))
            write_pieces(f"data/{split}.en-xx.{language}", sentences)
    return directory


def fine_tune(directory, options=""):
    architecture = " ".join(format_option(*option) for option in build_fairseq_options(ARCHITECTURE).items())
    run_fairseq(f"train data {TRAINING_OPTIONS} {architecture} --finetune-from-model {directory}/model.pt {options}")


def test_fairseq_generate_matches_engines_and_fairseq_train_starts_from_the_weights():
    directory = train_lowmt_model(updates=80)
    output = run_fairseq(f"generate data {DATA_OPTIONS} --path {directory}/model.pt --beam 4 --lenpen 0.8")
    expected = {
        tuple(source.split()): hypothesis.split()
        for source, hypothesis in re.findall(r"S-\d+\t(.*)\nT-.*\nH-\d+\t\S+\t(.*)", output)
    }
    assert len({*map(tuple, expected.values())}) > len(SOURCES) / 2
    system = SystemConfig(models=[ModelDirectory(path=directory)], decoding=Decoding(beam=4, length_penalty=0.8))
    for engine in (CTranslate2Engine(system, "en-xx", CPU, "float32"), TorchEngine(system, "en-xx", CPU)):
        results = engine.search({SearchOptions(200, system.decoding): [*expected]})
        assert {source: result.pieces for source, result in results.items()} == expected

    with metrics.aggregate("dev_set") as meters:
        run_fairseq(f"validate data {DATA_OPTIONS} --path {directory}/model.pt --task translation")
    assert 0 < meters["nll_loss"].avg < 5  # in bits. A uniform distribution has 8.8

    fine_tune(directory, "--lr 1e-4")
    tuned = load_trusted_checkpoint("checkpoints/checkpoint_last.pt")["model"]
    changes = [(tuned[name] - weight).abs().max() for name, weight in load_model(directory).named_parameters()]
    assert 0 < max(changes) < 3e-4


def test_fairseq_refuses_rotary_model():
    directory = train_lowmt_model(updates=1, architecture=ARCHITECTURE.model_copy(update={"positions": "rotary"}))
    with pytest.raises(KeyError, match="lowmt_rotary_transformer"):
        run_fairseq(f"generate data {DATA_OPTIONS} --path {directory}/model.pt")
    with pytest.raises(KeyError, match="lowmt_rotary_transformer"):
        fine_tune(directory)
    assert load_model(directory).is_rotary


def train_sentencepiece(path, algorithm, rows=TRAIN):
    """Train with SentencePiece's own special ids and normalizer."""
    sentences = (text for row in rows for text in row)
    options = {"model_type": algorithm, "vocab_size": 120, "hard_vocab_limit": False, "minloglevel": 2}
    with Path(path).open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=sentences, model_writer=file, **options)
    return sentencepiece.SentencePieceProcessor(model_file=path)


@pytest.fixture(scope="module")
def stock_runs(tmp_path_factory):
    """A directory with a checkpoint of fairseq-train for each of `VARIANTS`, beside its dictionaries."""
    with chdir(directory := tmp_path_factory.mktemp("stock")):
        for name, (algorithm, preprocessing, training) in VARIANTS.items():
            Path(name).mkdir()
            processor = train_sentencepiece(f"{name}/spm.model", algorithm)
            for language, texts in zip(("en", "xx"), zip(*TRAIN[:15], ("ж", "ж"), strict=True), strict=True):
                write_pieces(f"text.{language}", processor.encode(list(texts), out_type=str))
            run_fairseq(
                f"preprocess -s en -t xx --trainpref text --validpref text --dataset-impl raw --destdir {name} "
                f"{preprocessing}"
            )
            run_fairseq(
                f"train {name} {TRAINING_OPTIONS} --lr 0.05 --arch transformer {DIMENSION_OPTIONS} {training} "
                f"--save-dir {name}"
            )
    return directory


@pytest.fixture
def checkpoint_path(stock_runs):
    return shutil.copytree(stock_runs / "default", Path("theirs")) / "checkpoint_last.pt"


def build_specification(path):
    header = read_checkpoint_header(path, str(path))
    return build_checkpoint_specification(path, header, path.with_name("spm.model"), ["en-xx"])


def import_model(path, name="imported"):
    Path(name).mkdir()
    import_checkpoint(build_specification(path), [], Path(name))
    return Path(name)


def load_trusted_checkpoint(path):
    return torch.load(path, weights_only=False)


@pytest.mark.parametrize("variant", VARIANTS)
def test_import_checkpoint_keeps_pieces_and_log_probabilities(stock_runs, variant, monkeypatch):
    path = stock_runs / variant / "checkpoint_last.pt"
    directory, processor = import_model(path), sentencepiece.SentencePieceProcessor(str(path.with_name("spm.model")))
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    (stock,), _, task = checkpoint_utils.load_model_ensemble_and_task([str(path)], {"data": str(path.parent)})
    tokenizer, model = Tokenizer(directory), load_model(directory)
    translator = ctranslate2.Translator(str(directory), compute_type="float32")
    # The second source has a character that only the dictionary has, and pieces that it lacks.
    for texts in (TRAIN[0], (f"ж {TRAIN[1][1]} {DEV[0][0]}", TRAIN[2][1])):
        pieces, token_ids = processor.encode(list(texts), out_type=str), tokenizer.encode(pl.Series(texts))
        assert [*map(tokenizer.get_pieces, token_ids)] == pieces
        source, target = (
            dictionary.encode_line(" ".join(side), add_if_not_exist=False).long()[None]
            for dictionary, side in zip((task.src_dict, task.tgt_dict), pieces, strict=True)
        )
        logits = stock.eval()(source, torch.tensor([source.size(1)]), target.roll(1))[0][0]
        expected = logits.log_softmax(-1).gather(1, target.T).flatten().tolist()
        source, target = (torch.tensor([[*side, EOS]]) for side in token_ids)
        actual = model.compute_logits(model(source, target)[0].output).log_softmax(-1).gather(1, target.T)
        assert actual.flatten().tolist() == pytest.approx(expected, abs=1e-4)
        assert translator.score_batch(pieces[:1], pieces[1:])[0].log_probs == pytest.approx(expected, abs=1e-3)


def test_packed_forward_pass_matches_padded_one_with_learned_positions(stock_runs):
    model = load_model(import_model(stock_runs / "joined/checkpoint_last.pt"))
    source, target = torch.tensor([[9, 10, EOS], [11, 12, EOS]]), torch.tensor([[13, EOS], [14, EOS]])
    packed_output, _ = model.forward_packed(source.view(1, -1), target.view(1, -1))
    torch.testing.assert_close(packed_output[0], model(source, target)[0].output, rtol=1e-4, atol=1e-4)


def test_import_checkpoint_reads_args_and_names_of_old_versions(checkpoint_path):
    expected, content = load_model(import_model(checkpoint_path)).state_dict(), load_trusted_checkpoint(checkpoint_path)
    weights = content["model"]
    weights["decoder.embed_out"] = weights.pop("decoder.output_projection.weight")
    for kind in ("weight", "bias"):
        layer = "encoder.layers.0"
        projections = [weights.pop(f"{layer}.self_attn.{part}_proj.{kind}") for part in "qkv"]
        weights[f"{layer}.self_attn.in_proj_{kind}"] = torch.cat(projections)
        weights[f"{layer}.layer_norms.1.{kind}"] = weights.pop(f"{layer}.final_layer_norm.{kind}")
    old_content = {"args": content["cfg"]["model"], "model": weights, "extra_state": content["extra_state"]}
    torch.save(old_content, checkpoint_path)
    torch.testing.assert_close(load_model(import_model(checkpoint_path, "old")).state_dict(), expected, rtol=0, atol=0)

    torch.save(old_content, checkpoint_path, _use_new_zipfile_serialization=False)
    with pytest.raises(LowmtError, match=r"the format of torch 1\.5 or older"):
        build_specification(checkpoint_path)


def test_read_checkpoint_header_flattens_options_of_hydra(checkpoint_path):
    expected, content = build_specification(checkpoint_path), load_trusted_checkpoint(checkpoint_path)
    stack = {key.replace("-", "_"): value for key, value in DIMENSIONS.items()}
    content["cfg"]["model"] = {"_name": "transformer", "encoder": stack, "decoder": stack}
    torch.save(content, checkpoint_path)
    assert build_specification(checkpoint_path) == expected


def test_checkpoint_with_code_is_refused_by_planner_and_by_job(checkpoint_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("marker",)

    specification = build_specification(checkpoint_path)
    torch.save(load_trusted_checkpoint(checkpoint_path) | {"extra_state": Payload()}, checkpoint_path)
    with pytest.raises(LowmtError, match=r"posix\.mkdir.*could run code"):
        build_specification(checkpoint_path)
    with pytest.raises(LowmtError, match="holds more than weights"):
        import_checkpoint(specification, [], Path())
    assert [*Path().iterdir()] == [Path("theirs")]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("activation_fn", "tanh", "--activation-fn=tanh"),
        ("adaptive_softmax_cutoff", "10,20", "--adaptive-softmax-cutoff=10,20"),
        ("arch", "lstm", "--arch=lstm"),
        ("decoder_normalize_before", True, "False for --encoder-normalize-before and True for --decoder-"),
        ("decoder_layers", 1, "in the parameter `decoder.layers.1."),
    ],
)
def test_unsupported_option_is_refused_by_name(checkpoint_path, name, value, message):
    content = load_trusted_checkpoint(checkpoint_path)
    setattr(content["cfg"]["model"], name, value)
    torch.save(content, checkpoint_path)
    with pytest.raises(LowmtError, match=message):
        import_model(checkpoint_path)


@pytest.mark.parametrize(
    ("file_name", "corrupt", "message"),
    [
        ("dict.xx.txt", Path.unlink, "dict.xx.txt is missing"),
        ("dict.xx.txt", lambda path: path.write_text("a 1\n"), "gives 5 symbols, and the decoder"),
        ("dict.en.txt", lambda path: path.write_text("a 1\nb\t-2.5\n"), "dict.en.txt, line 2"),
        ("checkpoint_last.pt", lambda path: os.truncate(path, 50_000), "is truncated"),
        ("checkpoint_last.pt", lambda path: os.truncate(path, 0), "is truncated"),
        ("spm.model", lambda path: os.truncate(path, 500), "is not a SentencePiece model"),
        ("spm.model", lambda path: os.truncate(path, 0), "is not a SentencePiece model"),
        ("spm.model", lambda path: train_sentencepiece(str(path), "unigram"), "does not match the checkpoint"),
    ],
)
def test_build_checkpoint_specification_refuses_bad_file(checkpoint_path, file_name, corrupt, message):
    corrupt(checkpoint_path.with_name(file_name))
    with pytest.raises(LowmtError, match=message):
        build_specification(checkpoint_path)


def test_dictionary_with_bom_and_crlf_gives_same_specification(checkpoint_path):
    expected, path = build_specification(checkpoint_path), checkpoint_path.with_name("dict.en.txt")
    path.write_text(path.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert build_specification(checkpoint_path) == expected


@pytest.mark.parametrize(
    ("section", "options", "message"),
    [
        ("model", {"adaptive_softmax_cutoff": "open('marker', 'w')"}, "--adaptive-softmax-cutoff=open"),
        ("args", {"arch": "transformer", "adaptive_softmax_cutoff": "1 + 1"}, "--adaptive-softmax-cutoff=1"),
        ("args", {"arch": "transformer_lm"}, "--arch=transformer_lm"),
        ("model", {"_name": "fconv"}, "--arch=fconv"),
        ("model", {"_name": "${common.user_dir}"}, r"--arch=\$"),
        ("model", {"_name": None, "arch": None}, "does not record its --arch"),
        ("task", {"task": "audio_pretraining"}, "--task=audio_pretraining"),
        ("criterion", {"_name": "ctc"}, "--criterion=ctc"),
        ("cfg", {"model": "${common}"}, "not a mapping"),
    ],
)
def test_load_checkpoint_refuses_options_that_reach_eval(checkpoint_path, section, options, message):
    checkpoint = load_trusted_checkpoint(checkpoint_path)
    if section == "args":
        checkpoint["args"] = Namespace()
    values = (checkpoint | checkpoint["cfg"])[section]
    (values if isinstance(values, dict) else vars(values)).update(options)
    torch.save(checkpoint, checkpoint_path)
    with pytest.raises(LowmtError, match=message):
        load_checkpoint(str(checkpoint_path))


def test_load_checkpoint_lets_fairseq_resume_with_eval_bleu(checkpoint_path, monkeypatch):
    monkeypatch.setattr(checkpoint_utils, "load_checkpoint_to_cpu", load_checkpoint)
    checkpoint = load_trusted_checkpoint(checkpoint_path)
    checkpoint["extra_state"]["train_iterator"]["iterations_in_epoch"] = 1  # only then are the meters restored
    torch.save(checkpoint, checkpoint_path)
    run_fairseq(
        f"train theirs {TRAINING_OPTIONS} --lr 0.05 --arch transformer {DIMENSION_OPTIONS} {VARIANTS['default'][2]} "
        "--save-dir theirs --max-update 3 --max-tokens 200"
    )
    assert load_trusted_checkpoint(checkpoint_path)["optimizer_history"][-1]["num_updates"] == 3


def test_fairseq_commands_validates_post_norm_model_without_its_user_dir_or_the_environment(checkpoint_path):
    checkpoint = load_trusted_checkpoint(checkpoint_path)
    checkpoint["cfg"]["common"]["user_dir"] = "absent"
    torch.save(checkpoint, checkpoint_path)
    checkpoint["cfg"]["task"]["eval_bleu_detok"] = "${oc.env:STORED_NAME}"
    torch.save(checkpoint, "environment.pt")
    program = f"""
import sys
import lowmt.models.transformer.fairseq_commands
from fairseq_cli.validate import cli_main
for path in ("{checkpoint_path}", "environment.pt"):
    sys.argv = "validate theirs --task translation {DATA_OPTIONS} --path".split() + [path]
    cli_main()
"""
    environment = os.environ | {"STORED_NAME": "space", "PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=False
    )
    assert re.search(r"\| loss \d", process.stdout)
    assert "Unsupported interpolation type oc.env" in process.stderr
