"""pip install, of the wheel that scripts/package makes and of a git URL."""

import os
import re
import signal
import sys
import zipfile
from pathlib import Path

import pytest

from harness import DEPS, ROOT, assert_matches_truth, load_profile, workload
from harness.installing import (
    GLIBC,
    WORK,
    assert_keeps_usage,
    assert_runs_on_glibc_2_28,
    call,
    libraries_from_outside,
)

pytestmark = pytest.mark.timeout(1200)
# The wheel shares its build with the portable archive. The build from git runs beside those.
of_wheel = pytest.mark.xdist_group("install")
of_git = pytest.mark.xdist_group("git")

TOOLS = DEPS / "packaging/bin"
REGIONS = """import gpuprof
for _ in range(3):
    with gpuprof.region("step"):
        gpuprof.region("inner")(len)("")
"""


class Environment:
    """A new virtual environment. It is worked on by the tools' pip, which saves installing one."""

    def __init__(self, folder):
        call(sys.executable, "-m", "venv", "--without-pip", folder)
        self.folder = folder
        self.python = folder / "bin/python"
        self.command = folder / "bin/gpuprof"
        self.pip = [TOOLS / "pip", "--python", self.python]

    def files(self):
        return {path for path in self.folder.rglob("*") if not path.is_dir()}


def without_a_toolkit(command):
    """The command, in a mount namespace where each cuda.h that could be found is covered."""
    script = """
        while folder=$("$0" 2>/dev/null); do mount --bind /dev/null "$folder/cuda.h"; done
        exec "$@"
    """
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    return [*unshare, "sh", "-ec", script, ROOT / "scripts/find-cuda-headers", *command]


@pytest.fixture(scope="module")
def wheel(portable_packages):
    return Path(portable_packages["wheel"])


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("wheel"))
    call(*environment.pip, "install", "--no-index", wheel)
    return environment


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("git"))
    call(*without_a_toolkit([*environment.pip, "install", f"git+file://{repository}"]))
    return environment


@pytest.fixture(params=[pytest.param("wheel", marks=of_wheel), pytest.param("git", marks=of_git)])
def installed(request):
    return request.getfixturevalue(f"from_{request.param}")


def assert_profiles_regions(run, command, python, **variables):
    result = run.bare([command, "run", "--json=p.json", python, "-Bc", REGIONS], env=variables)
    regions = load_profile(run.path / "p.json")["regions"]
    assert {"/".join(each["path"]): each["calls"] for each in regions} == {
        "step": 3,
        "step/inner": 3,
    }, result.stderr


def test_the_command_and_the_library_do_the_main_job(installed, run):
    result = run.bare([installed.command, "run", "--json", "p.json", "--", *workload(WORK)])
    assert_matches_truth(load_profile(run.path / "p.json"), result.truth)
    library = call(installed.command, "--library")
    assert Path(library).is_relative_to(installed.folder)
    result = run.preloaded(workload(WORK), env={"LD_PRELOAD": library})
    assert result.profile["totals"]["launches"] == 100
    assert_matches_truth(result.profile, result.truth)


def test_usage_is_kept_in_a_database(installed, run):
    assert_keeps_usage(run, installed.command)


def test_the_command_demangles_long_names(installed, run):
    name = f"_Z1100{'k' * 1100}Pf"
    work = workload(f"kernel {name} 1us; launch {name} 1")
    run.bare([installed.command, "run", "--json=p.json", *work])
    assert load_profile(run.path / "p.json")["kernels"][0]["demangled"].endswith("k(float*)")


def test_the_module_works_with_and_without_the_library(installed, run):
    assert_profiles_regions(run, installed.command, installed.python)
    assert run.bare([installed.python, "-c", REGIONS]).stderr == ""


@of_git
def test_a_type_checker_sees_the_modules_types(from_git, run):
    (run.path / "use.py").write_text(
        'import gpuprof\n@gpuprof.region("f")\ndef f(x: int) -> int: return x\nf("text")\n'
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--python-executable={from_git.python}"]
    findings = run.bare([*mypy, "use.py"], status=1).stdout
    assert re.findall(r"use.py:(\d): error: .*\[(.*)\]", findings) == [("4", "arg-type")]


@pytest.mark.parametrize("disposition", [signal.SIG_DFL, signal.SIG_IGN])
def test_no_interpreter_comes_before_the_job(installed, run, disposition):
    """Python would ignore SIGPIPE, and not start at all with this PYTHONHOME."""
    show = ["grep", "-E", "Sig(Ign|Blk)", "/proc/self/status"]
    options = {
        "env": {"PYTHONHOME": "/absent"},
        "preexec_fn": lambda: signal.signal(signal.SIGPIPE, disposition),
    }
    profiled = run.bare([installed.command, "run", "--", *show], **options)
    assert profiled.stdout == run.bare(show, **options).stdout


def test_it_needs_no_library_of_the_machine_but_glibc(installed):
    assert "libc.so.6" in libraries_from_outside(installed.command, installed.folder) <= GLIBC


def test_it_has_its_licences_and_manual_and_nothing_of_nvidias(installed):
    licences = installed.folder / "share/doc/gpuprof"
    assert "Petri Lehtinen" in (licences / "LICENSE.jansson").read_text()
    assert re.search("disclaims copyright|public-domain", (licences / "LICENSE.sqlite").read_text())
    assert "Free Software" in (licences / "LICENSE.libiberty").read_text()
    assert (installed.folder / "share/man/man1/gpuprof-run.1").is_file()
    assert (installed.folder / "include/gpuprof/gpuprof.h").is_file()
    names = [str(path.relative_to(installed.folder)) for path in installed.files()]
    assert [name for name in names if re.search("cuda|nvidia|nvtx", name, re.I)] == []


def run_pytest(run, environment, *arguments, profiled, first_on_path=""):
    """The environment borrows this one's pytest, and none of its plugins."""
    if not (run.path / "borrowed").exists():
        (run.path / "borrowed").mkdir()
        for module in Path(pytest.__file__).parents[1].iterdir():
            if not (module / "entry_points.txt").exists():
                (run.path / "borrowed" / module.name).symlink_to(module)
    (run.path / "pytest.ini").write_text("[pytest]\nfilterwarnings = error\n")
    (run.path / "test_it.py").write_text("def test_it(): pass\n")
    start = "import gpuprof, pytest; raise SystemExit(pytest.main())"
    command = [environment.python, "-Bc", start, "test_it.py", *arguments]
    if profiled:
        command = [environment.command, "run", "--json=p.json", "--", *command]
    variables = {"PYTHONPATH": f"{first_on_path}:{run.path}/borrowed", "PYTEST_ADDOPTS": None}
    stdout = run.bare(command, env=variables).stdout
    assert "1 passed in" in stdout
    return re.findall("^gpuprof: .*", stdout, re.M)


@pytest.mark.parametrize(
    ("arguments", "first_on_path"),
    [([], ""), (["-p", "pytest_gpuprof"], ""), (["-ppytest_gpuprof"], ROOT / "shim/api")],
    ids=["entry point", "named too", "and on PYTHONPATH"],
)
def test_the_plugin_is_registered_once(installed, run, arguments, first_on_path):
    said = run_pytest(run, installed, *arguments, profiled=True, first_on_path=first_on_path)
    assert said == ["gpuprof: each test is a region"]
    regions = load_profile(run.path / "p.json")["regions"]
    assert {"/".join(each["path"]): each["calls"] for each in regions} == {
        "(fixtures)": 2,
        "test_it.py::test_it": 1,
    }


@of_wheel
def test_without_the_library_the_plugin_speaks_only_if_it_was_named(from_wheel, run):
    assert run_pytest(run, from_wheel, profiled=False) == []
    (said,) = run_pytest(run, from_wheel, "-p", "pytest_gpuprof", profiled=False)
    assert "not profiling" in said


@of_wheel
def test_the_plugin_can_be_turned_off(from_wheel, run):
    assert run_pytest(run, from_wheel, "-p", "no:pytest_gpuprof", profiled=True) == []


@of_wheel
def test_the_wheel_is_for_any_python_on_glibc_2_28(wheel, from_wheel, run):
    assert wheel.name.endswith(f"-py3-none-manylinux_2_28_{os.uname().machine}.whl")
    verdict = " ".join(call(TOOLS / "auditwheel", "show", wheel).split())
    assert int(re.search(r'following platform tag: "manylinux_2_(\d+)_', verdict)[1]) <= 28
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (name for name in archive.namelist() if name.endswith("/METADATA"))
        assert b"Requires-Dist" not in archive.read(metadata)
    assert_runs_on_glibc_2_28(run, from_wheel.command)


@of_wheel
@pytest.mark.parametrize("way", ["user", "target", "link", "moved", "uv", "uv with links"])
def test_the_command_finds_its_library_wherever_it_is_put(wheel, run, way):
    home = run.path / "a folder"
    python = Path(sys.base_prefix, "bin/python3")
    pip = [TOOLS / "pip", "--python", python, "install", "--no-index", wheel]
    variables = {}
    if way == "user":
        variables = {"PYTHONUSERBASE": home}
        call(*pip, "--user", "--break-system-packages", "--ignore-installed", **variables)
    elif way == "target":
        variables = {"PYTHONPATH": home}
        call(*pip, "--target", home)
    else:
        environment = Environment(home)
        python = environment.python
        if way.startswith("uv"):
            uv = [TOOLS / "uv", "pip", "install", "--offline", "--cache-dir", run.path / "cache"]
            call(*uv, "--link-mode", "copy" if way == "uv" else "symlink", "-p", python, wheel)
        else:
            call(*environment.pip, "install", "--no-index", wheel)
    if way == "moved":
        home = home.rename(run.path / "elsewhere")
        python = home / "bin/python"
    command = home / "bin/gpuprof"
    if way == "link":
        (command := run.path / "gpuprof").symlink_to(home / "bin/gpuprof")
    assert Path(call(command, "--library")).is_relative_to(run.path)
    assert libraries_from_outside(command.resolve(), run.path) <= GLIBC
    assert_profiles_regions(run, command, python, **variables)


@of_wheel
def test_uninstalling_leaves_nothing(wheel, run):
    environment = Environment(run.path / "venv")
    before = environment.files()
    call(*environment.pip, "install", "--no-index", wheel)
    run.bare([environment.command, "run", environment.python, "-c", REGIONS])
    call(*environment.pip, "uninstall", "--yes", "gpuprof")
    assert environment.files() == before
    assert list(environment.folder.rglob("*gpuprof*")) == []


def refusal(run, repository, *flags, **variables):
    """What pip says as it refuses to build. The tools stand in for its build environment."""
    source = run.path / "source"
    call("git", "clone", repository, source)
    variables["PATH"] = f"{TOOLS}:{os.environ['PATH']}"
    pip = [TOOLS / "pip", "install", "--no-build-isolation", "--prefix", run.path / "prefix"]
    return run.bare([*pip, *flags, source], env=variables, status=1).stderr


@of_git
def test_a_build_names_all_that_it_lacks(repository, run):
    """This compiler names no folder for libiberty.a to be in, and pkg-config knows nothing."""
    compiler = run.path / "cc"
    silenced = 'case "$*" in *-print-search-dirs) exit; esac'
    compiler.write_text(f'#!/bin/sh\n{silenced}\nexec cc "$@"\n')
    compiler.chmod(0o755)
    said = refusal(run, repository, CC=compiler, PKG_CONFIG_LIBDIR=run.path, CMAKE="absent")
    assert "apt install libjansson-dev" in said
    assert "apt install libsqlite3-dev" in said
    assert "apt install libiberty-dev" in said


@of_git
def test_an_editable_installation_is_refused_since_it_would_lack_the_command(repository, run):
    assert "Run pip install without -e" in refusal(run, repository, "--editable")
