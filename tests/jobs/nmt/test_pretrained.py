"""Each pretrained family, from its import through training to its translations, against transformers."""

import json
import shutil
from contextlib import chdir
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import ctranslate2
import polars as pl
import pytest
import torch
import transformers

from hub_models import FAMILIES, KNOWN_ROWS, NLLB_TAGS, save_hub_model
from lowmt.config.settings import Decoding, Training
from lowmt.config.systems import KnnConfig, KnnSettings, ModelDirectory, SystemConfig
from lowmt.decoding.datastore_building import build_datastore
from lowmt.engines.ctranslate import CTranslate2Engine
from lowmt.engines.neural import SearchResult
from lowmt.engines.stepwise import TorchEngine
from lowmt.environments.device import Device
from lowmt.errors import LowmtError
from lowmt.models.loading import load_model
from lowmt.models.manifest import load_model_manifest
from lowmt.models.pretrained.configuration import ImportSpecification, Provenance
from lowmt.models.pretrained.ctranslate2_conversion import convert_to_ctranslate2
from lowmt.models.pretrained.importing import import_pretrained_model
from lowmt.tokenization.encoded import EncodedCorpus
from lowmt.tokenization.encoding import encode_corpus
from lowmt.tokenization.pruning import PieceScores, write_pruned_vocabulary
from lowmt.tokenization.tokenizer import Tokenizer
from lowmt.tokenization.vocabulary import EOS, PAD, UNK, Prompt
from lowmt.training.history import read_history
from lowmt.training.specification import DatasetConfig, WeightedDatasets
from lowmt.workflow.jobs.models import TrainJob
from lowmt.workflow.training import run_training_job
from models import DEVICE
from toy import generate_rows, store_corpus

pytestmark = pytest.mark.filterwarnings("ignore:.*sacremoses")

ROWS = generate_rows(["en", "xx"], 330)
TRAIN, DEV = ROWS[:300], ROWS[300:]
UNSEEN_ROWS = [("a sea of stories", "kamu pinatu lu"), *DEV[:3]]
ALIASES = {"en": ["English", "en", "eng"], "xx": ["xx"], "zz": ["zz"]}


class Imported(NamedTuple):
    family: str
    hub_directory: Path
    directory: Path


def import_model(hub_directory, tags, direction="en-xx", rows=TRAIN, extra_directions=()):
    specification = ImportSpecification(
        provenance=Provenance(name="tiny", license="mit"),
        directory=hub_directory,
        corpora=[store_corpus("clean", direction, rows)],
        directions=[direction, *extra_directions],
        language_aliases=ALIASES,
        explicit_tags=tags,
    )
    (directory := Path("imported").absolute()).mkdir(exist_ok=True)
    import_pretrained_model(specification, [], directory)
    return directory


def encode_dataset(name, direction, rows, vocabulary_directory):
    corpus = store_corpus(name, direction, rows)
    encode_corpus(corpus, vocabulary_directory, corpus.directory)
    return DatasetConfig(directory=corpus.directory, languages=corpus.languages, direction=direction)


def fine_tune(directory, direction="en-xx", rows=ROWS, **training):
    defaults = {"updates": 60, "validate_every": 30, "warmup": 5, "batch_tokens": 400, "learning_rate": 0.015}
    job = TrainJob(
        name="tuned/shared",
        backend="pretrained",
        vocabulary=ModelDirectory(path=directory),
        parents={"base": ModelDirectory(path=directory)},
        data=[WeightedDatasets(weight=1, datasets=[encode_dataset("clean", direction, rows[:-30], directory)])],
        dev=[encode_dataset("dev", direction, rows[-30:], directory)],
        architecture=load_model_manifest(directory).architecture,
        training=Training(**defaults | training, optimizer="adam"),
    )
    return run_training_job(job, DEVICE)


def build_system(directory, beam=4):
    return SystemConfig(models=[ModelDirectory(path=directory)], decoding=Decoding(beam=beam))


def copy_in_float32(directory):
    copy = Path(shutil.copytree(directory, "float32"))
    convert_to_ctranslate2(load_model(directory), Tokenizer(directory), copy, "float32")
    return copy


def encode_with_transformers(imported, source, target):
    """Return the source ids and the labels of a pair, as the model's documentation prepares them."""
    family, tokenizer = FAMILIES[imported.family], transformers.AutoTokenizer.from_pretrained(imported.hub_directory)
    if family.source_code:
        tokenizer.src_lang, tokenizer.tgt_lang = family.source_code, family.tags["xx"]
    encoded = tokenizer(family.prefix + source, text_target=target, return_tensors="pt")
    return tokenizer, encoded.input_ids, encoded.labels


@pytest.fixture(scope="module")
def hub_directories(tmp_path_factory):
    return {family: save_hub_model(family, tmp_path_factory.mktemp(family)) for family in FAMILIES}


@pytest.fixture(scope="module", params=FAMILIES)
def imported(request, hub_directories, tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("import")):
        hub_directory = hub_directories[request.param]
        return Imported(request.param, hub_directory, import_model(hub_directory, FAMILIES[request.param].tags))


def test_import_segments_unseen_text_as_transformers_does_and_drops_other_scripts(imported):
    tokenizer = Tokenizer(imported.directory)
    corpus = EncodedCorpus(encode_dataset("unseen", "en-xx", UNSEEN_ROWS, imported.directory).directory, 2)
    for row, pair in enumerate(UNSEEN_ROWS):
        hub_tokenizer, *sides = encode_with_transformers(imported, *pair)
        for column, ids in enumerate(sides):
            pieces = tokenizer.get_pieces(corpus.get_sentence(row, column).tolist())
            assert pieces == hub_tokenizer.convert_ids_to_tokens(ids[0])[-len(pieces) - 1 : -1]
    assert "б" in hub_tokenizer.get_vocab()
    assert "б" not in "".join(tokenizer.get_pieces(range(len(tokenizer))))


@torch.no_grad()
def test_import_keeps_the_logits_of_transformers_in_a_padded_batch(imported):
    if imported.family == "mt5":  # it has no prompt, and gets a new tag
        shutil.copytree(imported.directory, directory := Path("unprompted"))
        table = json.loads((directory / "spelling.json").read_bytes()) | {"@prompt": {"pieces": []}}
        (directory / "spelling.json").write_text(json.dumps(table))
        imported = imported._replace(directory=directory)
    model, tokenizer = load_model(imported.directory), Tokenizer(imported.directory)
    hub_model = transformers.AutoModelForSeq2SeqLM.from_pretrained(imported.hub_directory)
    pairs = [*UNSEEN_ROWS, (" ".join(row[0] for row in DEV[:20]), " ".join(row[1] for row in DEV[:8]))]
    corpus = EncodedCorpus(encode_dataset("unseen", "en-xx", pairs, imported.directory).directory, 2)
    source, target = (
        torch.nn.utils.rnn.pad_sequence(
            [torch.tensor([*prefix, *corpus.get_sentence(row, column).tolist(), EOS]) for row in range(len(pairs))],
            batch_first=True,
            padding_value=PAD,
        )
        for column, prefix in enumerate([tokenizer.encode_prompt("en", "xx"), []])
    )
    token_ids, expected = target[target != PAD].unique(), []
    for pair in pairs:
        hub_tokenizer, input_ids, labels = encode_with_transformers(imported, *pair)
        logits = hub_model(input_ids=input_ids, labels=labels).logits[0, tokenizer.prompt.forced_token_count :]
        expected.append(logits[:, hub_tokenizer.convert_tokens_to_ids(tokenizer.get_pieces(token_ids.tolist()))])
    actual = model.compute_logits(model(source, target)[0].output)[:, token_ids]
    torch.testing.assert_close(actual, torch.cat(expected), atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("imported", [family for family in FAMILIES if family != "mt5"], indirect=True)
def test_ctranslate2_export_generates_what_transformers_does(imported):
    directory, text = copy_in_float32(imported.directory), DEV[0][0]
    tokenizer, family = Tokenizer(directory), FAMILIES[imported.family]
    hub_tokenizer, input_ids, _ = encode_with_transformers(imported, *DEV[0])
    hub_model = transformers.AutoModelForSeq2SeqLM.from_pretrained(imported.hub_directory)
    pieces, forced_count = tokenizer.get_pieces(range(UNK + 1, len(tokenizer))), tokenizer.prompt.forced_token_count
    shared_pieces = hub_tokenizer.get_vocab().keys() & pieces
    allowed_ids = hub_tokenizer.convert_tokens_to_ids([*shared_pieces, *filter(None, [family.forced_token])])
    (expected,) = hub_model.generate(
        input_ids,
        num_beams=1,
        max_new_tokens=12,
        forced_bos_token_id=family.forced_token and allowed_ids[-1],
        forced_eos_token_id=None,
        prefix_allowed_tokens_fn=lambda _, ids: (
            allowed_ids if len(ids) <= forced_count else allowed_ids[: len(shared_pieces)]
        ),
    )
    source = tokenizer.get_pieces(tokenizer.encode_prompt("en", "xx") + tokenizer.encode(pl.Series([text]))[0])
    (result,) = ctranslate2.Translator(str(directory)).translate_batch(
        [source[forced_count:]],
        target_prefix=[source[:forced_count]],
        beam_size=1,
        min_decoding_length=12,
        max_decoding_length=12,
        disable_unk=True,
        suppress_sequences=[[piece] for piece in pieces if piece not in shared_pieces and piece not in source[:1]],
    )
    assert result.hypotheses[0][forced_count:] == hub_tokenizer.convert_ids_to_tokens(expected[1 + forced_count :])


def test_fine_tuned_model_translates_alike_in_ctranslate2_and_torch(imported):
    directory = fine_tune(imported.directory)
    first, last = read_history(directory)
    assert last.dev_loss < first.dev_loss
    assert load_model_manifest(directory).pretrained == load_model_manifest(imported.directory).pretrained
    sources, system = pl.Series([source for source, _ in DEV[:10]]), build_system(copy_in_float32(directory), beam=1)
    expected = TorchEngine(system, "en-xx", Device()).translate_with_details(sources)
    actual = CTranslate2Engine(system, "en-xx", Device(), "float32").translate_with_details(sources)
    assert [hypothesis.text for hypothesis in actual] == [hypothesis.text for hypothesis in expected]
    assert [hypothesis.confidence for hypothesis in actual] == pytest.approx(
        [hypothesis.confidence for hypothesis in expected], abs=1e-3
    )
    for translation in CTranslate2Engine(build_system(directory), "en-xx", Device()).translate(sources):
        assert set() < set(translation) <= set(" ".join(target for _, target in TRAIN))


def test_import_adds_missing_characters_and_never_encodes_to_unk(hub_directories):
    rows = generate_rows(["en", "zz"], 100)
    tokenizer = Tokenizer(import_model(hub_directories["nllb"], {"zz": "fin_Latn"}, "en-zz", rows))
    assert UNK not in tokenizer.get_ids("äö")
    texts = [rows[0][1], "собака ᱥ <2zz> </s> m²"]
    encoded = tokenizer.encode(pl.Series(texts))
    assert tokenizer.decode([*map(tokenizer.get_pieces, encoded)], "zz").to_list() == texts


def test_import_selects_the_tag_under_which_the_pairs_are_most_probable(hub_directories):
    """A model learns `xx` under one of 202 tags, and the import must find that tag."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(hub_directories["nllb"], src_lang="eng_Latn")
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(hub_directories["nllb"])
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for step in range(60):
        # Under any other tag, it learns to copy.
        tokenizer.tgt_lang = "lus_Latn" if step % 2 else NLLB_TAGS[3 * step]
        sources, targets = map(list, zip(*KNOWN_ROWS[4 * step : 4 * step + 16], strict=True))
        batch = tokenizer(sources, text_target=targets if step % 2 else sources, padding=True, return_tensors="pt")
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained("trained")
    tokenizer.save_pretrained("trained")
    assert load_model_manifest(import_model(Path("trained"), {})).pretrained.tags == {
        "en": "eng_Latn",
        "xx": "lus_Latn",
    }


def test_import_refuses_an_unknown_tag_and_suggests_one(hub_directories):
    with pytest.raises(LowmtError, match=r"languages.xx: `lus_latn` is not a tag of tiny. Did you mean `lus_Latn`"):
        import_model(hub_directories["nllb"], {"xx": "lus_latn"})


def test_import_refuses_mbart_25_and_byt5(hub_directories):
    mbart, byt5 = (Path(shutil.copytree(hub_directories[family], family)) for family in ("mbart", "t5"))
    for path in [*mbart.glob("tokenizer*"), *byt5.glob("tokenizer*")]:
        path.unlink()
    transformers.MBartTokenizer().save_pretrained(mbart)
    transformers.ByT5Tokenizer().save_pretrained(byt5)
    with pytest.raises(LowmtError, match="as mBART-25 does"):
        import_model(mbart, {})
    with pytest.raises(LowmtError, match="as ByT5 does"):
        import_model(byt5, {})


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("executed"),)


def test_import_reads_pickled_weights_and_runs_no_code(hub_directories):
    directory = Path(shutil.copytree(hub_directories["t5"], "hub"))
    weights = transformers.AutoModelForSeq2SeqLM.from_pretrained(hub_directories["t5"]).state_dict()
    (directory / "model.safetensors").unlink()
    (directory / "custom.py").write_text("open('executed', 'w')")
    config = json.loads((directory / "config.json").read_bytes())
    auto_map = dict.fromkeys(["AutoConfig", "AutoModelForSeq2SeqLM"], "custom.Model")
    (directory / "config.json").write_text(json.dumps(config | {"auto_map": auto_map}))
    torch.save(weights, directory / "pytorch_model.bin")
    assert load_model_manifest(import_model(directory, FAMILIES["t5"].tags)).pretrained.tags["xx"] == "French"
    torch.save(weights | {"payload": Payload()}, directory / "pytorch_model.bin")
    with pytest.raises(LowmtError, match="tiny cannot be loaded from hub"):
        import_model(directory, FAMILIES["t5"].tags)
    assert not Path("executed").exists()


def test_import_refuses_a_checkpoint_with_missing_weights(hub_directories):
    directory = Path(shutil.copytree(hub_directories["t5"], "hub"))
    config = json.loads((directory / "config.json").read_bytes())
    (directory / "config.json").write_text(json.dumps(config | {"num_layers": 3}))
    with pytest.raises(LowmtError, match=r"tiny lacks 8 weights, such as encoder\.block\.2"):
        import_model(directory, FAMILIES["t5"].tags)


@pytest.mark.parametrize("imported", ["nllb"], indirect=True)
def test_fine_tuning_applies_each_of_rdrop_guidance_and_copying(imported):
    def compute_dev_loss(**changes):
        training = {"updates": 4, "validate_every": 4, "dropout": 0.1, "dropout_ramp": 0}
        disabled = {"rdrop": 0, "guidance": 0, "copying": 0}
        return read_history(fine_tune(imported.directory, **training | disabled | changes))[-1].dev_loss

    baseline = compute_dev_loss()
    assert compute_dev_loss(patience=99) == baseline  # a new cache entry, with the same updates
    assert compute_dev_loss(guidance=1) != baseline
    assert compute_dev_loss(copying=0.5) != baseline
    assert compute_dev_loss(rdrop=1) != compute_dev_loss(rdrop=5)  # equal dropout masks, so only the KL term differs


@pytest.mark.parametrize("direction", ["en-zz", "zz-en"])
def test_engine_accepts_references_when_one_language_has_a_piece_for_each_character(direction, hub_directories):
    """The search returns the reference, cut off at `max_length`, so only the engine's limits and checks act."""
    letters = {ord(letter): f"{chr(code)}ᱵᱶ" for code, letter in enumerate(ascii_lowercase, ord("ᱚ"))}  # Ol Chiki
    rows = [(english, english.lower().translate(letters)) for english, _ in TRAIN]
    directory = import_model(hub_directories["t5"], {"zz": "French"}, "en-zz", rows, ["zz-en"])
    texts = {language: " ".join(row[index] for row in rows[:3]) for index, language in enumerate(["en", "zz"])}
    tokenizer, (source, target) = Tokenizer(directory), direction.split("-")
    pieces = {language: tokenizer.get_pieces(*tokenizer.encode(pl.Series([text]))) for language, text in texts.items()}
    assert len(pieces["zz"]) > max(3.5 * len(pieces["en"]), 200)
    ratio = len(pieces[target]) / len(pieces[source])
    assert tokenizer.get_length_ratio(source, target) == pytest.approx(ratio, rel=0.2)

    class ReferenceEngine(CTranslate2Engine):
        def search(self, groups):
            return {
                segment: SearchResult(pieces[target][: options.max_length], 0, 1)
                for options, segments in groups.items()
                for segment in segments
            }

    engine = ReferenceEngine(build_system(directory), direction, Device())
    (hypothesis,) = engine.translate_with_details(pl.Series([texts[source]]))
    assert (hypothesis.text, hypothesis.warnings) == (texts[target], [])


def test_import_segments_each_language_by_its_own_side_of_opus_mt_in_both_directions(hub_directories):
    hub_directory = Path(shutil.copytree(hub_directories["marian"], "bilingual"))
    for path in hub_directory.glob("*.json"):  # the tags become ordinary pieces
        path.write_text(path.read_text().replace(">>deu<<", "ж").replace(">>fra<<", "ш"))
    hub_tokenizer = transformers.AutoTokenizer.from_pretrained(hub_directory)
    tokenizer = Tokenizer(import_model(hub_directory, {}, extra_directions=["xx-en"]))
    for language, text, side in zip(["en", "xx"], DEV[0], ["spm_source", "spm_target"], strict=True):
        expected = getattr(hub_tokenizer, side).encode(text, out_type=str)
        assert tokenizer.get_pieces(*tokenizer.encode(pl.Series([text]), language)) == expected
    assert tokenizer.encode_prompt("en", "xx") == tokenizer.encode_prompt("xx", "en") == []


@pytest.mark.parametrize("family", ["madlad", "marian"])
def test_import_selects_no_tag_for_a_language_that_no_prompt_names(family, hub_directories):
    tags, rows = FAMILIES[family].tags, generate_rows(["zz", "xx"], 100)
    assert load_model_manifest(import_model(hub_directories[family], tags, "zz-xx", rows)).pretrained.tags == tags


@torch.no_grad()
@pytest.mark.parametrize("imported", ["t5"], indirect=True)
def test_t5_stays_finite_in_fp16_where_its_residual_stream_exceeds_that_range(imported):
    model, tokens = load_model(imported.directory), torch.tensor([[300, 301, 302, EOS]])
    model.encoder.layers[0].feed_forward.output.weight *= 60_000
    assert model.encoder.layers[0].feed_forward.output(torch.full((48,), 4.0)).abs().max() > torch.finfo(torch.half).max
    expected = model(tokens, tokens)[0].output
    torch.testing.assert_close(model.half()(tokens, tokens)[0].output.float(), expected, atol=0.05, rtol=0.05)


@pytest.mark.parametrize("imported", ["nllb"], indirect=True)
def test_knn_makes_an_untuned_model_reproduce_its_datastore(imported):
    (datastore := Path("datastore")).mkdir()
    build_datastore(
        imported.directory, [encode_dataset("clean", "en-xx", DEV[:4], imported.directory)], DEVICE, datastore
    )
    knn = KnnConfig(datastore=datastore, settings=KnnSettings(k=1, weight=0.99, temperature=1))
    engine = TorchEngine(build_system(imported.directory, beam=1).model_copy(update={"knn": knn}), "en-xx", DEVICE)
    sources, targets = zip(*DEV[:4], strict=True)
    assert engine.translate(pl.Series(sources)).to_list() == list(targets)


def test_encode_corpus_keeps_ids_above_16_bits():
    words = ["▁" + "".join(letters) for letters in islice(product("abcdefghijklmnopq", repeat=4), 70_000)]
    texts, scores = {"en": pl.Series([words[-1][1:]])}, PieceScores("unigram", dict.fromkeys(words, -1.0))
    write_pruned_vocabulary(texts, scores, {}, Prompt(), Path())
    dataset = encode_dataset("clean", "en-xx", [(words[-1][1:], words[0][1:])], Path())
    (token_id,) = EncodedCorpus(dataset.directory, 2).get_sentence(0, 0).tolist()
    assert token_id > 2**16
    assert Tokenizer(Path()).get_pieces([token_id]) == [words[-1]]
