"""Each way to install, with the source and the build gone and the files moved afterwards."""

import json
import os
import re
import sys
import tarfile

import pytest

from harness import BUILD, ROOT, assert_matches_truth, load_profile, workload
from harness.installing import (
    GLIBC,
    WORK,
    assert_keeps_usage,
    assert_runs_on_glibc_2_28,
    call,
    clone,
    libraries_from_outside,
)

# The builds are shared by the tests, and each keeps every core busy.
pytestmark = [pytest.mark.xdist_group("install"), pytest.mark.timeout(1200)]


@pytest.fixture(scope="module")
def from_clone(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    with clone(repository, folder) as source:
        call("meson", "setup", "build", f"--prefix={folder}/first", "--libdir=lib64", cwd=source)
        call("meson", "install", "-C", "build", cwd=source)
        used = json.loads(call("meson", "introspect", "build", "--dependencies", cwd=source))
        assert {dependency["name"] for dependency in used} <= {"jansson", "sqlite3", "threads"}
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def from_deb(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    with clone(repository, folder) as source:
        package = call(source / "scripts/package", "deb", folder)
    (folder / "root/var/lib/dpkg").mkdir(parents=True)
    forced = ["--force-depends", "--force-not-root", "--force-bad-path", "--log=/dev/null"]
    call("dpkg", f"--root={folder}/root", *forced, "--install", package)
    return folder / "root/usr"


@pytest.fixture(scope="module")
def from_portable(portable_packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    call("tar", "-xf", portable_packages["portable"], "--strip-components=1", cwd=folder)
    return folder


@pytest.fixture(params=["clone", "deb", "portable"])
def prefix(request):
    return request.getfixturevalue(f"from_{request.param}")


def pkg_config(prefix, option):
    (file,) = prefix.rglob("gpuprof.pc")
    return call("pkg-config", option, "gpuprof", PKG_CONFIG_PATH=file.parent)


def test_gpuprof_run_does_the_main_job(prefix, run):
    result = run.bare([prefix / "bin/gpuprof", "run", "--json", "p.json", "--", *workload(WORK)])
    assert "gemm" in result.stderr
    assert_matches_truth(load_profile(run.path / "p.json"), result.truth)


def test_usage_is_kept_in_a_database(prefix, run):
    assert_keeps_usage(run, prefix / "bin/gpuprof")


def test_the_library_needs_glibc_alone(prefix):
    assert set(re.findall(r"(\S+) =>", call("ldd", *prefix.rglob("libgpuprof.so")))) <= GLIBC


def test_a_bare_preload_does_the_main_job(prefix, run):
    preload = {"LD_PRELOAD": pkg_config(prefix, "--variable=preload")}
    assert os.path.samefile(call(prefix / "bin/gpuprof", "--library"), preload["LD_PRELOAD"])
    result = run.preloaded(workload(WORK), env=preload)
    assert result.profile["totals"]["launches"] == 100
    assert_matches_truth(result.profile, result.truth)
    sample = run.bare(BUILD / "tests/samples/share-gpu", env=preload)
    assert "GPU Sharing Profiler" in sample.stderr


REGION_PROGRAM = """#include <gpuprof/gpuprof.h>
int main(void) { gpuprof_region_push("step"); gpuprof_region_pop(); }
"""


def test_a_program_builds_with_the_installed_header(prefix, run):
    (run.path / "main.c").write_text(REGION_PROGRAM)
    call("cc", "main.c", *pkg_config(prefix, "--cflags").split(), cwd=run.path)
    result = run.preloaded("./a.out", env={"LD_PRELOAD": pkg_config(prefix, "--variable=preload")})
    assert [region["name"] for region in result.profile["regions"]] == ["step"]


def test_the_manual_completion_and_plugin_are_installed(prefix):
    pages = {page.name.removesuffix(".gz") for page in prefix.glob("share/man/man1/*")}
    commands = re.findall(r"^  ([a-z]+)  ", call(prefix / "bin/gpuprof", "--help"), re.M)
    assert pages == {"gpuprof.1", *(f"gpuprof-{command}.1" for command in commands)}
    assert (prefix / "share/bash-completion/completions/gpuprof").is_file()
    assert list(prefix.glob("share/zsh/*/_gpuprof"))
    plugins = pkg_config(prefix, "--variable=pythonpath")
    call(
        sys.executable, "-B", "-c", "import gpuprof._decorator, pytest_gpuprof", PYTHONPATH=plugins
    )


def test_what_is_linked_in_has_its_licence(prefix):
    assert "Free Software" in (prefix / "share/doc/gpuprof/LICENSE.libiberty").read_text()


def test_nothing_of_the_tests_is_installed(prefix):
    binaries = {path.name for path in prefix.rglob("*") if ".so" in path.name}
    assert binaries - {"libjansson.so.4", "libsqlite3.so.0"} == {"libgpuprof.so"}
    assert os.listdir(prefix / "bin") == ["gpuprof"]


def test_a_build_with_the_tests_installs_none_of_them():
    """The simulated driver or a stand-in, once installed, would take the place of NVIDIA's."""
    installed = json.loads(call("meson", "introspect", BUILD, "--installed"))
    assert str(BUILD / "shim/libgpuprof.so") in installed
    assert [
        path for path in installed if path.startswith((f"{BUILD}/tests", f"{ROOT}/tests"))
    ] == []


def test_the_debian_package_names_what_it_needs(from_deb):
    root = f"--root={from_deb.parent}"
    needs = call("dpkg-query", root, "--show", "--showformat=${Depends}", "gpuprof")
    assert re.findall(r"(?:^|, )(\S+)", needs) == ["libc6", "libjansson4", "libsqlite3-0"]
    assert call("dpkg", root, "--verify", "gpuprof") == ""


@pytest.mark.parametrize(
    ("kind", "home"), [("deb", "/usr"), ("portable", r"/opt/gpuprof-[\d.]+-linux-\w+")]
)
def test_the_files_for_a_shared_machine_name_the_packages_own(request, kind, home):
    prefix = request.getfixturevalue(f"from_{kind}")
    unit = (prefix / "lib/systemd/system/gpuprof-watch.service").read_text()
    assert re.search(f'^ExecStart="{home}/bin/gpuprof" ', unit, re.M)
    login = (prefix / "share/gpuprof/shared-machine/profile.sh").read_text()
    assert (prefix / re.search(f"'{home}/(.*?libgpuprof.so)'", login)[1]).is_file()
    # In these folders, a file takes effect by being there.
    assert list(prefix.rglob("*.d")) == []


def test_the_portable_build_brings_its_libraries_and_their_licences(from_portable):
    assert libraries_from_outside(from_portable / "bin/gpuprof", from_portable) <= GLIBC
    licences = from_portable / "share/doc/gpuprof"
    assert "Petri Lehtinen" in (licences / "LICENSE.jansson").read_text()
    assert "disclaims copyright" in (licences / "LICENSE.sqlite").read_text()


@pytest.mark.parametrize("file", ["lib/libgpuprof.so", "bin/gpuprof", "lib/gpuprof/*.so.*"])
def test_the_portable_build_asks_for_no_glibc_after_2_28(from_portable, file):
    versions = call("readelf", "--version-info", *from_portable.glob(file))
    minors = [int(minor) for minor in re.findall(r"Name: GLIBC_2\.(\d+)", versions)]
    assert max(minors) <= 28
    assert "GLIBC_PRIVATE" not in versions
    assert "GLIBC_ABI" not in versions


def test_the_portable_build_runs_on_glibc_2_28(from_portable, run):
    assert_runs_on_glibc_2_28(run, from_portable / "bin/gpuprof")


def test_the_source_archive_holds_the_whole_tree(repository, tmp_path):
    with clone(repository, tmp_path) as source:
        package = call(source / "scripts/package", "source", tmp_path)
        tracked = call("git", "ls-files", cwd=source).splitlines()
    with tarfile.open(package) as archive:
        packed = [member.name.split("/", 1)[1] for member in archive if not member.isdir()]
    assert sorted(packed) == sorted(tracked)
