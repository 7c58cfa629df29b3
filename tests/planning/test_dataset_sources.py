"""Ids of mtdata's real index, with made-up text served from a mirror on loopback."""

import gzip
import hashlib
from pathlib import Path

import polars as pl
import pytest

from commands import run_command, run_lowmt
from lowmt.cli.main import parse_arguments
from lowmt.config.data_schema import DataConfig
from lowmt.config.loading import CONFIG_DIRECTORY
from lowmt.config.yaml_file import read_yaml
from lowmt.data.datasets.dataset import Dataset
from lowmt.data.datasets.index import ensure_index, find_index_row
from lowmt.data.datasets.listing import list_datasets
from lowmt.data.downloads import get_download_path
from lowmt.data.reading import read_source
from lowmt.errors import LowmtError
from lowmt.planning.dry_run_summary import format_dry_run_summary
from lowmt.planning.planner import make_plan
from lowmt.planning.sources import SourceResolver
from lowmt.planning.state import PlanState
from lowmt.workflow.layout import RESOURCES
from lowmt.workflow.snakemake_adapter import PendingJob
from mirror import build_tar, serve_mirror
from project import HARDWARE, build_plan, write_rows
from reading import build_zip, write_file
from toy import generate_rows, read_rows

WIKIMEDIA = "mtdata:OPUS-wikimedia-v20230407-ast-spa"
WIKIMEDIA_PATH = "object.pouta.csc.fi/OPUS-wikimedia/v20230407/moses/ast-es.txt.zip"
FLORES = "mtdata:Flores-flores200_dev-1-ast_Latn-spa"
ROWS = [("uno", "ún"), ('"dos"', "dous")]
WIKIMEDIA_ZIP = build_zip({"README": "", "w.ast-es.ast": "ún\ndous\n", "w.ast-es.es": 'uno\n"dos"\n', "w.ids": "1\n"})
TMX = (
    '<tmx><body><tu><tuv xml:lang="is-IS"><seg>{1}</seg></tuv><tuv xml:lang="en"><seg>{0}</seg></tuv></tu></body></tmx>'
)
ELRC = "ELRC-university_iceland-1-eng_GB-isl_IS"
ELRC_FILES = {
    "elrc-share.eu/repository/download/7cd401ccc79a11eb9c1a00155d026706fb642f0237ec4bd9a590b5bc81441512/index.html": (
        build_zip(
            {"prin-is-en-1-UoI-rules.tmx": TMX.format("one", "einn"), "prin-is-en-2-UoI-text.tmx": TMX.format("a", "b")}
        )
    )
}


@pytest.fixture(scope="module")
def index_path():
    return ensure_index()  # in the user's cache, like the job environments


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    with serve_mirror(tmp_path / "mirror") as mirror:
        monkeypatch.setenv("LOWMT_DATASET_MIRROR", mirror.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        mirror.add_file(WIKIMEDIA_PATH, WIKIMEDIA_ZIP)
        yield mirror


@pytest.fixture
def cached_index(index_path, mirror, tmp_path, monkeypatch):
    """Return the path of a link to the index in an otherwise empty cache."""
    monkeypatch.setenv("LOWMT_CACHE", str(tmp_path / "cache"))
    (link := tmp_path / "cache/datasets" / index_path.name).parent.mkdir(parents=True)
    link.symlink_to(index_path)
    return link


def plan_entry(section, key, entry, may_fetch=True):
    direction = key if "-" in key else f"{key}-xx"
    data = {"train": {direction: write_rows("pairs.tsv", generate_rows(["en", "xx"], 20))}}
    data |= {"sets": {"new": {key: entry}}} if section == "new" else {section: {key: entry}}
    return build_plan(may_fetch=may_fetch, directions=[direction], data={"dev": {direction: "pairs.tsv"}} | data)


def read_entry(section, key, entry):
    rows = []
    for source in plan_entry(section, key, entry).read[f"{section}/{key}"].sources:
        paths = (get_download_path(str(file.path.relative_to(RESOURCES))) for file in source.files)
        rows += pl.concat(read_source(source.replace_paths(paths))).select(source.languages).rows()
    return rows


@pytest.mark.parametrize(
    ("section", "key", "entry", "expected"),
    [
        ("train", "es-ast", WIKIMEDIA, ROWS),
        ("dev", "ast-spa", WIKIMEDIA, [row[::-1] for row in ROWS]),
        ("new", "es-mz", {"path": WIKIMEDIA, "columns": {"mz": "ast", "es": 2}}, ROWS),
        ("test", "es-arg", {"path": WIKIMEDIA, "columns": {"es": "spa"}}, [row[:1] for row in ROWS]),
        ("mono", "es", WIKIMEDIA, [row[:1] for row in ROWS]),
        ("train", "es-ast", {"path": WIKIMEDIA, "sha256": hashlib.sha256(WIKIMEDIA_ZIP).hexdigest()}, ROWS),
    ],
)
@pytest.mark.usefixtures("cached_index")
def test_resolve_sources_orders_sides_by_config_key(section, key, entry, expected):
    assert read_entry(section, key, entry) == expected


@pytest.mark.parametrize(
    ("dataset_id", "key", "files", "expected"),
    [
        (
            FLORES.removeprefix("mtdata:"),
            "es-ast",
            {
                "tinyurl.com/flores200dataset": build_tar(
                    {f"./flores200_dataset/dev/{name}_Latn.dev": name for name in ("ast", "eng", "spa")}
                )
            },
            [("spa", "ast")],
        ),
        (
            "Leipzig-wikipedia-2021_10k-ast",
            "ast",
            {
                "downloads.wortschatz-leipzig.de/corpora/ast_wikipedia_2021_10K.tar.gz": build_tar(
                    {"a/a-words.txt": "1\tword\n", "a/a-sentences.txt": '1\t"Ún\n2\tdous"\n'}
                )
            },
            [('"Ún',), ('dous"',)],
        ),
        (  # a row that looks like a header is text, and a short row keeps its position
            "Facebook-wikimatrix-1-spa-oci",
            "oc-es",
            {
                "dl.fbaipublicfiles.com/laser/WikiMatrix/v1/WikiMatrix.es-oc.tsv.gz": gzip.compress(
                    b"1.2\tOccitan\tSpanish\n1.1\tsolo\n1.0\tuno\tun\n"
                )
            },
            [("Spanish", "Occitan"), ("", "solo"), ("un", "uno")],
        ),
        (  # the index lists the columns in reverse order
            "Statmt-opus-wmt21-hau-eng",
            "en-ha",
            {"data.statmt.org/wmt21/translation-task/ha-en/opus.ha-en.tsv": "one\tdaya\n"},
            [("one", "daya")],
        ),
        (
            "StanfordNLP-wmt15_train-1-eng-ces",
            "cs-en",
            {f"nlp.stanford.edu/projects/nmt/data/wmt15.en-cs/train.{code}": code * 2 for code in ("en", "cs")},
            [("cscs", "enen")],
        ),
        (
            "TALPCo-talpco-1-jpn-zsm",
            "ms-ja",
            {
                f"raw.githubusercontent.com/matbahasa/TALPCo/master/{code}/data_{code}.txt": f"7\t{code}\n"
                for code in ("jpn", "zsm")
            },
            [("zsm", "jpn")],
        ),
        (
            "Statmt-newstest_deen-2014-deu-eng",
            "en-de",
            {
                "data.statmt.org/wmt20/translation-task/dev.tgz": build_tar(
                    {f"dev/newstest2014-deen-{name}.sgm": f"<seg id=1>{name}</seg>" for name in ("src.de", "ref.en")}
                )
            },
            [("ref.en", "src.de")],
        ),
        (
            "VistecAI-scb_mt_wikipedia-1-eng-tha",
            "th-en",
            {
                "github.com/vistec-AI/dataset-releases/releases/download/scb-mt-en-th-2020_v1.0/"
                "scb-mt-en-th-2020.zip": (
                    build_zip({"scb-mt-en-th-2020/wikipedia.csv": 'en_text,th_text\n"one, two",หนึ่ง\n'})
                )
            },
            [("หนึ่ง", "one, two")],
        ),
        (ELRC, "en-is", ELRC_FILES, [("one", "einn"), ("a", "b")]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.usefixtures("cached_index")
def test_resolve_sources_reads_each_layout_of_the_index(mirror, dataset_id, key, files, expected):
    for path, content in files.items():
        mirror.add_file(path, content)
    assert read_entry("train" if "-" in key else "mono", key, f"mtdata:{dataset_id}") == expected
    assert len(mirror.requested_paths) == len(files)


@pytest.mark.usefixtures("cached_index")
def test_resolve_sources_maps_custom_code_to_tmx_tag(mirror):
    mirror.add_file(*next(iter(ELRC_FILES.items())))
    entry = {"path": f"mtdata:{ELRC}", "columns": {"north": "isl_IS", "en": "eng_GB"}}
    assert read_entry("train", "north-en", entry) == [("einn", "one"), ("b", "a")]


@pytest.mark.parametrize(
    ("key", "entry", "message"),
    [
        ("es-ast", "mtdata:OPUS-wikimedia-v20230407-spa-ast", "nearest ids are: OPUS-wikimedia-v20230407-ast-spa, "),
        ("es-ast", "mtdata:opus-wikimdia-v20210402-es-ast", "nearest ids are: OPUS-wikimedia-v20210402-ast-spa, "),
        ("es-ast", "mtdata:flores200_dev", "nearest ids are: Flores-flores200_dev-1-ast_Latn-spa, "),
        ("es-arg", WIKIMEDIA, r"^data\.train\.es-arg: mtdata:OPUS-\S+: .* ast and spa, .*\{es: spa, arg: ast\}"),
        ("es-ast", "mtdata:Leipzig-wikipedia-2021_10k-ast", "monolingual, in ast. Move it to `data.mono`"),
        ("es-ast", {"path": WIKIMEDIA, "member": "a.txt"}, "the id determines `member`"),
        ("es-ast", {"path": WIKIMEDIA, "sha256": {"es": "0", "ast": "1"}}, "must be one checksum"),
        ("es-ast", {"es": WIKIMEDIA, "ast": "pairs.tsv"}, "a dataset id is a whole source"),
        ("es-ast", {"mtdata": "OPUS-gnome-v1-ast-spa"}, "without a space after the colon"),
        ("es-ast", "mtdata:Flores-flores101_devtest-1-ast-spa", "names the files of dev"),
        ("es-ast", "mtdata:Flores-flores101_dev-1-ast-spa", "names the Zulu file for both"),
        ("bn-hi", "mtdata:Statmt-ccaligned-wmt21-ben-hin", "names a Hausa-English file"),
        ("xh-zu", "mtdata:Statmt-ccaligned-wmt21-xho-zul", "names a Hausa-English file"),
        ("de-gsw", "mtdata:OPUS-tatoeba-v2-deu-deu", "the same text for both languages"),
        ("it-lld", "mtdata:Sfrontull-lld_valbadia_ita-1-ita-lld", "does not read this dataset's format"),
        ("es-ast", "missing.tsv", "there is no file"),
    ],
)
@pytest.mark.usefixtures("cached_index")
def test_make_plan_rejects_source_before_any_download(mirror, key, entry, message):
    valid_entry = {"path": WIKIMEDIA, "columns": dict(zip(key.split("-"), [1, 2], strict=True))}
    with pytest.raises(LowmtError, match=message):
        plan_entry("train", key, [valid_entry, entry])
    assert mirror.requested_paths == []


@pytest.mark.parametrize(
    ("data", "systems"),
    [
        ({"sets": {"new": {"es-ast": "missing.tsv"}}}, {}),
        ({"test": {"es-arg": "missing.tsv"}}, {}),
        ({"memory": {"es-ast": "missing.tsv"}}, {}),
        ({"glossary": {"ast-es": "missing.tsv"}}, {}),
        ({}, {"vendor": {"translations": {"es-ast": {"dev": "missing.txt"}}}}),
    ],
)
@pytest.mark.usefixtures("cached_index")
def test_make_plan_checks_every_section_before_any_download(mirror, data, systems):
    data = {"train": {"es-ast": WIKIMEDIA}, "dev": {"es-ast": WIKIMEDIA}} | data
    with pytest.raises(LowmtError, match="there is no file"):
        build_plan(may_fetch=True, directions=["es-ast"], data=data, systems=systems)
    assert mirror.requested_paths == []


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"<html>Sign in</html>", {}, r"ast-es\.txt\.zip did not return a \.zip file"),
        (WIKIMEDIA_ZIP, {"sha256": "0" * 64}, "does not match its `sha256:`"),
    ],
    ids=["page", "checksum"],
)
@pytest.mark.usefixtures("cached_index")
def test_make_plan_does_not_cache_wrong_download(mirror, content, options, message):
    mirror.add_file(WIKIMEDIA_PATH, content)
    with pytest.raises(LowmtError, match=rf"^data\.train\.es-ast: {WIKIMEDIA}: .*{message}"):
        plan_entry("train", "es-ast", {"path": WIKIMEDIA, **options})
    assert not any(path.is_file() for path in Path("cache/downloads").rglob("*"))


@pytest.mark.usefixtures("cached_index")
def test_make_plan_gives_the_upstream_url_of_a_file_that_the_mirror_lacks():
    with pytest.raises(LowmtError, match=r"HTTP 404 .* wget -x https://tinyurl.com/flores200dataset$"):
        plan_entry("dev", "es-ast", FLORES)


@pytest.mark.usefixtures("cached_index")
def test_format_dry_run_summary_names_only_the_unfetched_sources():
    plan_entry("train", "es-ast", WIKIMEDIA)
    plan = plan_entry("train", "es-ast", [WIKIMEDIA, FLORES], may_fetch=False)
    summary = format_dry_run_summary([PendingJob(job.outputs, threads=1) for job in plan.fetch.values()], plan)
    assert summary.partition("20,000 rows:\n")[2].partition("\n\n")[0].split() == [FLORES]


@pytest.mark.usefixtures("index_path")
def test_lowmt_datasets_lists_the_ids_that_the_planner_accepts(capsys):
    arguments = parse_arguments(["datasets", "es-ast", "--urls"])
    arguments.run_command(arguments)
    urls_by_id = dict(line.split("\t", 1) for line in capsys.readouterr().out.splitlines())
    assert (urls_by_id[WIKIMEDIA], FLORES in urls_by_id) == (f"https://{WIKIMEDIA_PATH}", True)
    assert "mtdata:Flores-flores101_devtest-1-ast-spa" not in urls_by_id


@pytest.mark.usefixtures("index_path")
def test_list_datasets_gives_monolingual_datasets_for_one_language():
    assert {tuple(dataset.language_tags) for dataset in list_datasets(["ast"])} == {("ast",)}


def test_make_plan_needs_neither_index_nor_network_when_repeated(mirror, cached_index):
    first_plan = plan_entry("train", "es-ast", WIKIMEDIA)
    cached_index.unlink()
    assert plan_entry("train", "es-ast", WIKIMEDIA).read == first_plan.read
    assert mirror.requested_paths == [f"/{WIKIMEDIA_PATH}"]
    assert not cached_index.exists()


@pytest.mark.parametrize(
    ("name", "missing_file"), [("dlut", "indic/train.en-as.en"), ("hw-tsc", "pilar/aragonese/*.txt")]
)
@pytest.mark.usefixtures("cached_index")
def test_paper_example_names_missing_file_before_any_download(mirror, name, missing_file):
    with pytest.raises(LowmtError, match="the comment above the path says where to get the file") as raised:
        make_plan([CONFIG_DIRECTORY / f"examples/{name}.yaml"], {"hardware": HARDWARE}, may_fetch=True)
    assert missing_file in str(raised.value)
    assert mirror.requested_paths == []


@pytest.mark.parametrize("name", ["dlut", "hw-tsc"])
@pytest.mark.usefixtures("cached_index")
def test_paper_example_has_valid_ids(name):
    data = read_yaml(CONFIG_DIRECTORY / f"examples/{name}.yaml")["data"]
    resolver, sources = SourceResolver(Path(), PlanState(), may_fetch=False), []
    for section, entries_by_key in DataConfig(**data):
        for key, entries in entries_by_key.items():
            for entry in filter(lambda entry: str(entry.path).startswith("mtdata:"), entries):
                sources += resolver.resolve_entry(key, entry, key.split("-"), allow_one_side=section == "test")
    assert len(sources) == str(data).count("mtdata:") > 0


@pytest.mark.slow
def test_ensure_index_builds_it_without_running_code_from_working_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWMT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MTDATA", str(tmp_path / "mtdata_cache"))
    write_file("mtdata_plugin.py", "raise SystemExit('mtdata imported this file')")
    dataset = Dataset.from_index_row(find_index_row(WIKIMEDIA.removeprefix("mtdata:"), ["es", "ast"]))
    assert (dataset.urls, dataset.members) == ([f"https://{WIKIMEDIA_PATH}"], ["*.ast", "*.es"])
    assert not Path("mtdata_cache").exists()


@pytest.mark.slow
def test_lowmt_fetch_downloads_dataset_for_later_run_and_dry_run_does_not(mirror, tmp_path):
    write_file("my.yaml", f"recipe: baseline\ndirections: [es-ast]\ndata: {{train: {{es-ast: [{WIKIMEDIA}]}}}}")
    target = "results/corpora/train/es-ast/text.tsv"
    run_lowmt(tmp_path, target, "-n")
    assert mirror.requested_paths == []
    run_command("lowmt", "fetch", "my.yaml", "-d", "my run", target)
    assert mirror.requested_paths == [f"/{WIKIMEDIA_PATH}"]
    (mirror.directory / WIKIMEDIA_PATH).unlink()
    run_lowmt(tmp_path, target)
    assert [*map(tuple, read_rows(Path("my run", target)))] == ROWS
