"""Every code block of the README and the manual: each page in order, in a folder of its own.

`reader.py` scales them down. A block or a command that nothing here knows fails its page.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import tunescape
from tests import reader
from tests.reader import ROOT
from tunescape.cli import COMMANDS, main
from tunescape.landscapes.spaces import load_space

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOT_RUN = {
    # `.ci/run` does these, and test_package.py builds the wheel.
    "python3 -m venv .uv",
    "python3.14 -m venv .venv",
    ".uv/bin/pip install -q uv",
    ".uv/bin/uv run --locked pytest",
    "source .venv/bin/activate",
    # These need a clone, and the network.
    "cd tunescape",
    ".venv/bin/pip install '.[cuda]'",
}
RUN_UNTIL_THE_DOWNLOAD = {
    "tunescape import path=lcbench:Fashion-MNIST out=runs/fashion",
    "tunescape study study=quality data=runs,arlbench:cc_acrobot_ppo,lcbench:higgs quick=true "
    "out=studies",
}
BENCHMARK = "python -m benchmarks"
PAGES_WITH_DIAGRAMS = {"architecture.md"}  # in blocks without a language


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def commands(block):
    """Each as its words. In a transcript, they are the lines after a prompt."""
    text = block.content.replace("\\\n", " ")
    lines = re.findall(r"^\$ (.*)", text, re.M) if block.info == "console" else text.splitlines()
    parts = (part for line in lines for part in line.split(" && "))
    return [words for part in parts if (words := shlex.split(part, comments=True))]


def run(words):
    line = shlex.join(words)
    bare = re.sub(r"^(\.venv/bin/|\.uv/bin/uv run --locked )", "", line)
    if line in NOT_RUN:
        return
    if line in RUN_UNTIL_THE_DOWNLOAD:
        with pytest.raises(reader.DownloadError):
            main(words[1:])
    elif bare.startswith("tunescape "):
        assert main(shlex.split(bare)[1:]) == 0, line
    elif words[0] == "cp":
        shutil.copy(*words[1:])
    elif words[0].startswith("slurm/"):
        run(command_of_script(words))
    elif line.startswith(BENCHMARK):
        check_benchmark(line)
    else:
        pytest.fail(f"nothing runs `{line}`")


def command_of_script(words):
    """Caught on its way out of the shell, so that it is scaled down like the others."""
    Path("tunescape").write_text('#!/bin/sh\nprintf "%s\\n" tunescape "$@"\n')
    Path("tunescape").chmod(0o755)
    return subprocess.check_output(words, text=True, env={"PATH": os.curdir}).splitlines()


def check_benchmark(line):
    """They take minutes to hours, so this is all: it exists, and its source has the options."""
    path = ROOT.joinpath(*line.split()[2].split("."))
    files = path.rglob("*.py") if path.is_dir() else [path.with_suffix(".py")]
    source = "".join(map(Path.read_text, files))
    assert [flag for flag in re.findall(r"--[\w-]+", line) if f'"{flag}"' not in source] == [], line


@pytest.fixture(scope="module")
def small_example(tmp_path_factory):
    return reader.smaller_example(tmp_path_factory.mktemp("example") / "small")


@pytest.fixture(scope="module")
def optuna_study(tmp_path_factory):
    return reader.optuna_study(tmp_path_factory.mktemp("optuna") / "study.db")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, small_example, optuna_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader.scale_down(monkeypatch, small_example)
    reader.furnish(tmp_path)
    shutil.copy(optuna_study, tmp_path)
    names = {}
    for block in (token for token in tokens(page) if token.type in ("fence", "code_block")):
        if block.info in ("sh", "console"):
            assert commands(block)
            for words in commands(block):
                run(words)
        elif block.info == "python":
            at_its_lines = "\n" * (block.map[0] + 1) + block.content
            exec(compile(at_its_lines, page, "exec"), names)
        elif block.info == "yaml":
            Path("space.yaml").write_text(block.content)
            assert len(load_space("space.yaml", tunescape.load_task("cc_acrobot_ppo")))
        elif block.info or page.name not in PAGES_WITH_DIAGRAMS:
            pytest.fail(f"nothing runs the block at line {block.map[0] + 1} of {page.name}")


def test_each_exception_is_still_needed():
    blocks = [token for page in PAGES for token in tokens(page) if token.info == "sh"]
    lines = {shlex.join(words) for block in blocks for words in commands(block)}
    assert lines >= NOT_RUN | RUN_UNTIL_THE_DOWNLOAD


def test_the_manual_shows_each_command():
    text = "".join(map(Path.read_text, PAGES))
    assert [name for name in COMMANDS if f"tunescape {name}" not in text] == []


def anchors(page):
    found = tokens(page)
    titles = (found[at + 1].content for at, it in enumerate(found) if it.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_and_the_benchmarks_in_the_text_exist(page):
    for token in (child for block in tokens(page) for child in block.children or []):
        if token.type == "code_inline" and token.content.startswith(BENCHMARK):
            check_benchmark(token.content)
        link = token.attrGet("href") or token.attrGet("src")
        if link and not link.startswith("https://"):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
