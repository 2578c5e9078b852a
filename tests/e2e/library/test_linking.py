"""What libgpuprof.so shows to the loader: its exports, and what it needs."""

import re
import subprocess

import pytest

from harness import BUILD, LIBRARY, ROOT

pytestmark = pytest.mark.unsanitized


def readelf(*arguments):
    return subprocess.check_output(["readelf", "--wide", *arguments], text=True)


def visible_definitions(*arguments):
    rows = (line.split() for line in readelf(*arguments).splitlines())
    return {
        row[-1]
        for row in rows
        if row[4:6] in (["GLOBAL", "DEFAULT"], ["WEAK", "DEFAULT"]) and "UND" not in row
    }


@pytest.fixture(scope="module")
def exports():
    return visible_definitions("--dyn-syms", LIBRARY)


def test_the_version_script_lets_every_hook_through(exports):
    objects = list((BUILD / "shim/libgpuprof.so.p").glob("*.o"))
    assert exports == visible_definitions("--syms", *objects), "see shim/exports.map"


def test_every_name_in_the_version_script_is_defined(exports):
    script = re.sub(r"/\*.*?\*/", "", (ROOT / "shim/exports.map").read_text(), flags=re.S)
    assert {"dlsym"} < set(re.findall(r"\b(\w+);", script)) <= exports


def test_the_api_is_exported_as_the_header_declares_it(exports):
    headers = "".join(path.read_text() for path in (ROOT / "include/gpuprof").glob("*.h"))
    api = {name for name in exports if name.startswith("gpuprof_")}
    assert {"gpuprof_phase_begin", "gpuprof_region_push", "gpuprof_is_enabled"} <= api
    assert {name for name in api if name.removeprefix("gpuprof_") not in headers} == set()


def test_what_must_never_be_wrapped_is_not(exports):
    assert not exports & {"cuInit", "dlopen", "dlerror", "malloc", "free", "syscall", "sigaction"}


def test_no_export_has_a_version(exports):
    """A hook with a version of its own would never be called."""
    assert "dlsym" in exports
    assert "Version definition" not in readelf("--version-info", LIBRARY)


def test_it_needs_libc_alone():
    dynamic = readelf("--dynamic", LIBRARY)
    # Before glibc 2.34, these two were apart from libc.
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)) - {"libdl.so.2", "libpthread.so.0"}
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}
    assert not re.search("RPATH|RUNPATH|TEXTREL", dynamic)


def test_it_leaves_the_stack_and_thread_storage_as_they_were():
    segments = {row[0]: row for row in map(str.split, readelf("-l", LIBRARY).splitlines()) if row}
    assert segments["GNU_STACK"][6] == "RW"
    assert int(segments["TLS"][5], 16) <= 32
    assert "__tls_get_addr" not in readelf("--dyn-syms", LIBRARY)
