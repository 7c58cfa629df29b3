"""The commands in the docs, run with a wheel that is installed outside the checkout."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import docx
import openpyxl
import pytest

from commands import BIN, assert_export_matches_run, read_scores, run_command
from server_process import start_server
from toy import generate_rows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("worker_2")]

ROOT = Path(__file__).parents[2]
ROWS = generate_rows(["en", "xx"], 1210)
# Appended to the config that `lowmt init` writes, to shorten the run. `auto` adds an ensemble only to a long one.
CONFIG_OVERRIDES = """
hardware: {cores: 1}
vocabularies: {joint: {size: 600}}
models:
  baseline: {updates: 200, width: 64, ffn: 128, batch_tokens: 600}
  second: {init: baseline, data: clean, updates: 2}
systems: {both: {model: [baseline, second]}}
"""


def read_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def list_tutorial_commands():
    blocks = read_code_blocks("tutorial.md", "sh")
    commands = [line for block in blocks for line in block.splitlines() if "lowmt " in line]
    expected_names = ["init", "run", "translate", "translate", "serve", "translate", "run"]
    assert [shlex.split(line)[1] for line in commands] == expected_names
    return commands


def run_installed(command, bin_directory, directory):
    return run_command("sh", "-c", f"PATH={bin_directory}:{os.defpath}; {command}", cwd=directory)


def read_paragraphs(path):
    return [paragraph.text for paragraph in docx.Document(path).paragraphs]


@pytest.fixture(scope="module")
def bin_directory(tmp_path_factory):
    """Install the wheel in a new virtual environment, and return its bin directory."""
    directory = tmp_path_factory.mktemp("installed")
    run_command(BIN / "uv", "build", "--wheel", "--out-dir", directory, ROOT)
    run_command(BIN / "uv", "venv", "--python", sys.executable, directory / "venv")
    run_command(
        BIN / "uv", "pip", "install", "--compile-bytecode", "--python", directory / "venv", *directory.glob("*.whl")
    )
    return directory / "venv/bin"


@pytest.fixture(scope="module")
def tutorial_directory(bin_directory, tmp_path_factory):
    """Run the tutorial's commands up to the server, and return the directory that they ran in."""
    directory = tmp_path_factory.mktemp("tutorial")
    workbook = openpyxl.Workbook()
    for row in [["Our sentences"], [], ["No.", "Khasi", "English ", "Notes"]]:
        workbook.active.append(row)
    for row_number, (english, khasi) in enumerate(ROWS[10:], 1):
        workbook.active.append([row_number, khasi, english, "check" if row_number % 50 == 0 else None])
    workbook.save(directory / "sentences.xlsx")
    (directory / "letter.txt").write_text("".join(f"{english}\n" for english, _ in ROWS[:10]))
    notice = docx.Document()
    for english, _ in ROWS[:2]:
        notice.add_paragraph(english)
    notice.save(directory / "notice.docx")
    for command in list_tutorial_commands()[:4]:
        run_installed(command, bin_directory, directory)
        if "lowmt init" in command:
            config = (directory / "lowmt.yaml").read_text().replace("30m", "2m")
            config, count = re.subn(r"(?m)^directions: \[.*en-kha.*\]", "directions: [en-kha]", config)
            assert count == 1
            (directory / "lowmt.yaml").write_text(config + CONFIG_OVERRIDES)
    return directory


def test_tutorial_builds_translator_from_spreadsheet(bin_directory, tutorial_directory):
    translations = (tutorial_directory / "letter.kha.txt").read_text().splitlines()
    assert len({*translations} & {khasi for _, khasi in ROWS[:10]}) >= 7
    assert read_paragraphs(tutorial_directory / "notice.kha.docx") == translations[:2]
    (program,) = read_code_blocks("tutorial.md", "python")
    assert subprocess.check_output([bin_directory / "python", "-c", program], cwd=tutorial_directory, text=True).strip()


def test_tutorial_carries_correction_into_document_and_next_run(bin_directory, tutorial_directory):
    run_command("cp", "--archive", tutorial_directory, directory := Path("run"))
    serve_command, translate_command, next_run_command = list_tutorial_commands()[4:]
    exports = [path.absolute() for path in directory.glob(shlex.split(serve_command)[2])]
    source, correction = ROWS[0][0], "ka jingpynbeit"
    with start_server(*exports, directory=directory, bin_directory=bin_directory) as server:
        assert "Save correction" in server.client.get("").text
        server.client.post("suggest", json={"q": source, "s": correction, "source": "en", "target": "kha"})
    run_installed(translate_command, bin_directory, directory)
    assert read_paragraphs(directory / "notice.corrected.docx")[0] == correction

    (data_section,) = read_code_blocks("tutorial.md", "yaml")
    config_path = directory / "lowmt.yaml"
    config_path.write_text(config_path.read_text().replace("\ndata:\n", f"\n{data_section}"))
    (corpus_path,) = directory.glob("results/corpora/clean/*/text.tsv")  # the target stops the run before training
    run_installed(f"{next_run_command} {corpus_path.relative_to(directory)}", bin_directory, directory)
    assert {source, correction} in [{*line.split("\t")} for line in corpus_path.read_text().splitlines()]


def test_auto_recipe_filters_by_alignment_and_selects_best_system(tutorial_directory):
    assert "`alignment` drops scores" in (tutorial_directory / "results/cleaning.txt").read_text()
    scores = read_scores(tutorial_directory / "results")
    bleu = {system: float(row["bleu"]) for (system, _, set_name), row in scores.items() if set_name == "dev"}
    assert bleu["final"] == max(bleu.values()) > 50
    assert {"copy", "baseline", "length_tuned", "both"} < bleu.keys()


def test_translate_with_exported_ensemble_matches_run(tutorial_directory):
    run_command("cp", "--archive", tutorial_directory, "run")
    arguments = ["--no-train", "results/export/en-kha/export.json", "--config", "final=both"]
    run_command("lowmt", "run", "lowmt.yaml", *arguments, cwd="run")
    assert_export_matches_run(Path("run"), "both", "en-kha", "dev")


def test_snakemake_runs_workflow_as_module(bin_directory):
    (snakefile,) = read_code_blocks("running.md", "python")
    Path("Snakefile").write_text(snakefile)
    Path("train.tsv").write_text("".join(f"{english}\t{khasi}\n" for english, khasi in ROWS))
    Path("config.yaml").write_text(
        "translation: {directions: en-mni, data: {train: {en-mni: train.tsv}}, corpora: {clean: {filters: [rules]}}}"
    )
    (command,) = (
        line for block in read_code_blocks("running.md", "sh") for line in block.splitlines() if "mt_data" in line
    )
    run_installed(f"lowmt setup && {command}", bin_directory, Path())
    assert len(Path("results/corpora/clean/en-mni/text.tsv").read_text().splitlines()) > 1000
    assert Path("work/choices.json").exists()
