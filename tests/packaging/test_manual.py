"""Runs the commands in README.md and docs/, on an installed copy and the simulated driver.

A page's `sh` blocks, and the `$ ` lines of its `console` blocks, run in order in one shell, in a
folder where ./app is the sample program. Words after a block's language change that:

    exit=N      the status of its last command; by default every command must succeed
    not-run     it needs what a test lacks; its syntax, flags and variables are still checked
    file=NAME   in any language: the block is saved under that name for later commands
"""

import re
import shlex
import shutil
import subprocess
import textwrap
from typing import NamedTuple

import pytest

from harness import BUILD, GPUPROF, ROOT, SIM

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
FENCE = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```$", re.M | re.S)


class Block(NamedTuple):
    line: int
    language: str
    words: dict[str, str]
    text: str

    @property
    def commands(self):
        if "file" in self.words or self.language not in ("sh", "bash", "console"):
            return ""
        if self.language == "console":
            return "".join(re.findall(r"^\$ ((?:.*\\\n)*.*\n)", self.text, re.M))
        return self.text


def blocks_of(text):
    for match in FENCE.finditer(text):
        words = dict(word.partition("=")[::2] for word in match[3].split())
        assert set(words) <= {"exit", "not-run", "file"}, match[3]
        line = text.count("\n", 0, match.start()) + 1
        yield Block(line, match[2], words, textwrap.dedent(match[4]))


def script_of(block):
    start = f"echo '== the block at line {block.line}' >&2\n"
    if "file" in block.words:
        name = shlex.quote(block.words["file"])
        return f"mkdir -p $(dirname {name}); printf %s {shlex.quote(block.text)} >{name}\n"
    if "not-run" in block.words or not block.commands:
        return ""
    if "exit" not in block.words:
        return start + block.commands
    first, last = re.fullmatch(r"(.*(?<!\\)\n|)(.+)", block.commands.strip(), re.S).groups()
    return f"{start}{first}set +e\n{last}\nstatus=$?; set -e; [ $status = {block.words['exit']} ]\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables under which a copy of this build is the installed gpuprof."""
    folder = tmp_path_factory.mktemp("installed")
    install = ["meson", "install", "--quiet", "--no-rebuild", "-C", BUILD, "--destdir", folder]
    subprocess.run(install, check=True)
    (library,) = folder.rglob("libgpuprof.so")
    (command,) = folder.rglob("bin/gpuprof")
    return {
        "LD_LIBRARY_PATH": f"{SIM}:{library.parent}",
        "PKG_CONFIG_PATH": library.parent / "pkgconfig",
        "PYTHONPATH": command.parents[1] / "share/gpuprof",
        "INSTALLED_COMMANDS": command.parent,
    }


def run_page(text, run, installed, status=0):
    shutil.copy(BUILD / "tests/samples/share-gpu", run.path / "app")
    script = "PATH=$INSTALLED_COMMANDS:$PATH\n" + "".join(map(script_of, blocks_of(text)))
    result = run.bare(["bash", "-e", "-c", script + "wait\n"], env=installed, status=status)
    assert "cannot be preloaded" not in result.stderr


@every_page
def test_the_commands_work(page, run, installed):
    run_page(page.read_text(), run, installed)


@pytest.mark.parametrize(
    "text",
    [
        "```sh\ngpuprof frobnicate\ntrue\n```",
        "```console\n$ gpuprof report absent\noutput\n```",
        "```sh exit=1\ngpuprof --version\n```",
        "```sh exit=1\nfalse\nfalse\n```",
    ],
)
def test_a_page_whose_commands_fail_is_noticed(text, run, installed):
    with pytest.raises(AssertionError, match="exit [12]"):
        run_page(text, run, installed)


def test_the_readmes_commands_are_found():
    assert "gpuprof run" in "".join(map(script_of, blocks_of((ROOT / "README.md").read_text())))


def help_of(*command):
    return subprocess.check_output([GPUPROF, *command, "--help"], text=True)


@every_page
def test_every_command_has_known_flags_and_variables(page):
    for block in blocks_of(page.read_text()):
        subprocess.run(["bash", "-n", "-c", block.commands], check=True)
        text = (block.text if block.language == "yaml" else block.commands).replace("\\\n", " ")
        for command, rest in re.findall(r"(?<![\w=$-])(?<!-config )gpuprof ([a-z]+) (.*)", text):
            own_words = re.split(r" -- |[|;&#]", " " + re.sub("'.*?'|\".*?\"", "", rest))[0]
            known = re.findall(r"--[\w-]+", help_of(command))
            assert set(re.findall(r" (--[\w-]+)", own_words)) <= set(known), f"line {block.line}"
        for variable in re.findall(r"\b(GPUPROF_\w+)=", text):
            assert f" {variable} " in help_of(), f"line {block.line}"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_every_link_leads_somewhere(page):
    prose = re.sub("`.*?`", "", FENCE.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
