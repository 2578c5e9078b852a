"""<gpuprof/gpuprof.h>, as a program sees it."""

import json
import re
import shutil
import signal
import subprocess
import sys

import pytest

from harness import LIBRARY, ROOT, program

HEADER = ROOT / "include/gpuprof/gpuprof.h"
FUNCTIONS = re.findall(r"^static inline \w+ (gpuprof_\w*[a-z])\(", HEADER.read_text(), re.M)


def api(scenario):
    return [program("annotations/api"), scenario]


@pytest.mark.parametrize("name", ["api", "api-not-pie"])
def test_header_finds_the_library_and_keeps_errno_and_dlerror(run, tree, name):
    command = [program(f"annotations/{name}"), "enabled"]
    assert run.bare(command).stdout == "0\n"
    disabled = run.preloaded(command, env={"GPUPROF_ENABLE": "0"})
    assert (disabled.stdout, disabled.stderr, disabled.profiles) == ("0\n", "", [])
    enabled = run.preloaded(command)
    assert enabled.stdout == "1\n"
    assert tree(enabled.profile).column("calls") == {"only": 1}


def test_every_function_is_exported_under_its_name():
    symbols = subprocess.check_output(["readelf", "-W", "--dyn-syms", LIBRARY], text=True)
    assert len(FUNCTIONS) > 20
    assert set(re.findall(r" (gpuprof_\w+)$", symbols, re.M)) == set(FUNCTIONS)


@pytest.mark.unsanitized
def test_no_clock_is_read_when_absent_or_disabled(run):
    trapped = program("annotations/no-clock")
    assert run.bare([trapped]).stdout == "0\n"
    exported = [*FUNCTIONS, "nvtxRangePushA", "nvtxRangePop", "nvtxMarkA", "nvtxRangeStartA"]
    disabled = run.preloaded([trapped, *exported], env={"GPUPROF_ENABLE": "0"}, json=False)
    assert (disabled.stdout, disabled.stderr) == ("0\n", "")
    # The traps work: an enabled library falls into one.
    assert run.preloaded([trapped], status=None).returncode in (42, -signal.SIGSEGV)


def test_snapshot_and_lookup(run):
    assert run.preloaded(api("snapshot")).stdout.splitlines() == [
        "0 train 0: 1 calls, 6 launches, 1 syncs, 3 transient, 4096 live, 4096 peak",
        "1 step # 0: 3 calls, 6 launches, 0 syncs, 3 transient, 0 live, 1024 peak",
        "2 done 2: 3 calls, 0 launches, 0 syncs, 0 transient, 0 live, 0 peak",
        "1 save 0: 1 calls, 0 launches, 1 syncs, 0 transient, 4096 live, 4096 peak",
    ]


def test_counters_host_memory_and_whole_visits(run, tree):
    result = run.preloaded(api("counters"))
    regions = tree(result.profile)
    assert result.profile["counters"] == {"hits": 115, "steps": 7, "huge": 2**63 - 1}
    assert regions.column("counters") == {
        "rollout": {"hits": 15, "steps": 7, "huge": 2**63 - 1},
        "rollout/inner": {"hits": 1, "steps": 5},
        "rollout/given": {"hits": 4, "steps": 6},
    }
    host = regions.column("stack_peak_bytes", "host_allocs", "host_peak_bytes", "host_live_bytes")
    assert host["rollout"] == host["rollout/inner"] == (512, 2, 1024, 24)
    keys = "calls total_ns launches syncs copy_ns dispatch_ns setup_ns transient_allocations"
    assert regions.column(*keys.split())["rollout/given"] == (2, 10000, 8, 6, 40, 60, 80, 4)
    assert regions["rollout"]["launches"] == 0

    twice = run.report(result.profile_path, run.preloaded(api("counters")).profile_path)
    assert tree(twice)["rollout"]["counters"] == {"hits": 30, "steps": 7, "huge": 2**63 - 1}


def test_reset_keeps_open_regions_and_live_memory(run, tree):
    result = run.preloaded(api("reset"))
    regions = tree(result.profile)
    assert result.profile["totals"]["launches"] == 2
    assert regions.column("calls", "launches", "live_bytes", "peak_bytes", "counters") == {
        "open": (1, 2, 0, 4096, {}),
        "range": (1, 2, 0, 4096, {}),
    }
    assert max(regions.column("total_ns").values()) <= int(result.stdout) * 1.05
    assert all(0 < each["setup_ns"] <= each["total_ns"] for each in regions.values())


def test_a_range_has_the_counters_of_all_threads_and_the_total_has_them_once(run, tree):
    profile = run.preloaded(api("range-counters")).profile
    assert profile["counters"] == {"hits": 1011, "steps": 3}
    assert tree(profile).column("counters") == {
        "epoch": {"hits": 11, "steps": 3},
        "step": {"hits": 1},
        "rollout": {"hits": 10, "steps": 3},
    }


def test_report_as_a_string(run, tree):
    assert tree(json.loads(run.preloaded(api("strings")).stdout)).column("kind") == {"here": "mark"}


def test_report_now_leaves_the_one_at_exit(run):
    text = run.preloaded(api("report"), json=False).stderr
    assert (text.count("early"), text.count("late")) == (2, 1)


def test_explicit_phases_count_nothing_twice(run):
    result = run.preloaded(api("phases"))
    sharing = result.profile["sharing"]
    counts = {name: phase["count"] for name, phase in sharing["phases"].items() if phase["count"]}
    assert (sharing["ops"], counts) == (2, {"lock_acq": 2, "ledger_rd": 2, "lock_rel": 2})
    total_ns = sum(phase["total_ns"] for phase in sharing["phases"].values())
    assert total_ns == int(result.stdout) >= 10_000_000


@pytest.mark.native
@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11 -Wold-style-cast"])
def test_header_is_quiet_under_strict_warnings(run, compiler):
    source = (
        '#include <gpuprof/gpuprof.h>\nint main(void) { GPUPROF_SCOPED_REGION("r"); return 0; }'
    )
    flags = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-qual -Wundef -Werror -O2"
    run.bare([*compiler.split(), *flags.split(), f"-I{ROOT}/include", "-"], input=source)
    assert run.preloaded(["./a.out"]).profile["regions"][0]["name"] == "r"


EXAMPLES = {
    "rollout.c": ["cc", f"-I{ROOT}/include"],
    "scoped.cpp": ["c++", f"-I{ROOT}/include"],
    "regions.py": None,
    "regions.rs": ["rustc", "-o", "a.out"],
}


@pytest.mark.native
@pytest.mark.parametrize("name", EXAMPLES)
def test_example_in_the_manual(run, tree, name):
    page = (ROOT / "docs/api.md").read_text()
    (source,) = re.findall(rf"^```\w+ file={name}\n(.*?)^```", page, re.M | re.S)
    (run.path / name).write_text(source)
    command = [sys.executable, name]
    if compiler := EXAMPLES[name]:
        if not shutil.which(compiler[0]):
            pytest.skip(f"{compiler[0]} is not installed")
        run.bare([*compiler, name])
        command = ["./a.out"]
    module = {"PYTHONPATH": ROOT / "shim/api"}
    run.bare(command, env=module)
    step = tree(run.preloaded(command, env=module).profile)["step"]
    assert step["calls"] == (20 if name == "regions.py" else 3)
    if name == "rollout.c":
        assert step["counters"] == {
            "metadata_upload_bytes": 4096,
            "metadata_reuse_hits": 2,
            "metadata_reuse_bytes": 8192,
            "resident_rollout_steps": 3,
        }
