"""The help, the man pages and the shell completion all list the real commands and flags."""

import re

import pytest

from harness import GPUPROF, ROOT

MAN = ROOT / "docs/man"
COMPLETION = ROOT / "collector/command/cli/completion"
COMMANDS = [
    "run",
    "report",
    "check",
    "budget",
    "compare",
    "diff",
    "top",
    "usage",
    "watch",
    "doctor",
]
ON_PATH = {"PATH": f"{GPUPROF.parent}:/usr/bin:/bin"}


def flags_of(run, command):
    flags = re.findall(r"^  (?:-., )?(--[a-z-]+)", run.gpuprof(command, "--help").stdout, re.M)
    assert "--help" in flags
    return set(flags)


def tags_of(page):
    text = (MAN / page).read_text().replace("\\-", "-")
    return re.findall(r'^\.TP\n\.BI? "?(?:-., )?([\w-]+)', text, re.M)


def test_the_help_and_the_first_man_page_list_every_command_and_variable(run):
    text = run.gpuprof("--help").stdout
    assert re.findall(r"^  ([a-z]+) ", text, re.M) == COMMANDS
    assert set(COMMANDS + re.findall(r"GPUPROF_\w+", text)) <= set(tags_of("gpuprof.1"))
    assert max(map(len, text.splitlines())) <= 80


def test_the_version_is_the_projects(run):
    version = re.search(r"version: '(.*?)'", (ROOT / "meson.build").read_text())[1]
    assert run.gpuprof("--version").stdout == f"gpuprof {version}\n"


def test_a_program_in_place_of_a_command_gets_a_hint(run):
    assert "gpuprof run -- ./app" in run.gpuprof("./app", status=2).stderr
    assert "Usage" in run.gpuprof(status=2).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_a_man_page_has_the_commands_flags(run, command):
    documented = {tag for tag in tags_of(f"gpuprof-{command}.1") if tag.startswith("--")}
    assert documented == flags_of(run, command)
    text = run.gpuprof("help", command).stdout
    assert max(map(len, text.splitlines())) <= 80


def test_the_man_pages_are_well_formed(run):
    assert run.bare(["mandoc", "-T", "lint", "-W", "warning", *MAN.glob("*.1")]).stdout == ""


def bash_offers(run, *words):
    script = (
        f'source {COMPLETION}/gpuprof.bash; COMP_WORDS=(gpuprof "$@"); COMP_CWORD=$#; '
        '_gpuprof gpuprof; echo "${COMPREPLY[@]}"'
    )
    return set(run.bare(["bash", "-c", script, "bash", *words], env=ON_PATH).stdout.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_bash_completes_flags_and_formats(run, command):
    flags = flags_of(run, command)
    assert bash_offers(run, command, "--") == flags
    if "--format" in flags:
        refusal = run.gpuprof(command, "--format", "?", "a", "b", status=2).stderr
        formats = set(re.findall(r"\w+", re.search("takes (.*), not", refusal)[1])) - {"or"}
        assert bash_offers(run, command, "--format", "") == formats


def test_bash_completes_commands_values_and_programs(run):
    (run.path / "records").mkdir()
    assert bash_offers(run, "r") == {"run", "report"}
    assert bash_offers(run, "run", "--device-time", "=", "s") == {"sample"}
    assert bash_offers(run, "run", "--trace", "--dir", "re") == {"records"}
    assert bash_offers(run, "run", "--timeout", "5s", "--", "gpupro") == {"gpuprof"}
    assert bash_offers(run, "run", "./app", "--t") == set()


def test_zsh_completes(run, terminal):
    (run.path / ".zshrc").write_text(
        f"fpath=({COMPLETION} $fpath); autoload compinit; compinit -uD; bindkey -e; PS1='ready% '\n"
    )
    shell = terminal(["zsh", "-d", "-i"], columns=160, env={"ZDOTDIR": run.path, **ON_PATH})
    shell.wait_for("ready")
    for typed, shown in [
        ("doc", ["gpuprof doctor"]),
        ("run --", flags_of(run, "run")),
        ("report --format prom", ["--format prometheus"]),
        ("report -", ["-o", "--all-runs"]),
        ("run --trace -- mando", ["-- mandoc"]),
    ]:
        shell.type(f"\x15\x0cgpuprof {typed}\t\t")
        shell.wait_for(*shown)
