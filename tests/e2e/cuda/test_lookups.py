"""The routes to the driver, and what lookups and hooks must leave as it was."""

import pytest

from harness import OLD_SIM, ROUTES, kernel, program, workload

MIXED = (
    "kernel gemm 50us; alloc 1M; launch gemm 200; h2d 1M; d2h 4K pinned async; d2d 64K; memset 1K;"
    "stream-sync; stream; capture { launch gemm 3 }; replay 5; event-sync; spin; meminfo;"
    "free; sync"
)


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_is_seen(checked, route):
    result = checked(workload(MIXED, route))
    assert kernel(result.profile, "gemm")["device"]["total_ns"] == pytest.approx(10e6, rel=0.05)
    assert result.profile["missed"] == []


@pytest.mark.parametrize("route", ["link", "dlsym", "resolver-v1"])
def test_a_driver_without_the_newer_functions(checked, route):
    result = checked(workload(MIXED, route), LD_LIBRARY_PATH=OLD_SIM)
    assert result.profile["devices"][0]["driver"] == 11080
    assert kernel(result.profile, "gemm")["device"]["includes_loading"]


@pytest.mark.parametrize("route", ROUTES)
def test_a_disabled_library_makes_no_call_of_its_own(run, route):
    command = workload("launch a 100; h2d 1K; sync", route)
    result = run.preloaded(command, env={"GPUPROF_ENABLE": 0})
    assert result.truth.calls == run.bare(command).truth.calls
    assert result.truth.totals["launches"] == 100
    assert (result.profiles, result.stderr) == ([], "")


@pytest.mark.parametrize("enable", [1, 0])
def test_dlsym_finds_what_it_found_and_nothing_else(run, enable):
    command = [program("cuda/lookups"), program("cuda/liblookups-plugin.so")]
    bare = run.bare(command).stdout
    assert "cuLaunchKernel in default: absent" in bare
    assert "cuLaunchKernel in default: found" in bare
    assert "in the plugin: 1 0 1" in bare
    seen = run.preloaded(command, env={"GPUPROF_ENABLE": enable}).stdout
    # Disabled, it gives the driver's own functions for a handle, and they differ from its exports.
    assert seen == (bare if enable else bare.replace("one address: 1 1", "one address: 1 0"))


def test_a_weak_reference_with_no_driver_gives_an_error(run):
    not_initialized = 3
    assert run.preloaded(program("cuda/lookups"), status=not_initialized).profiles == []


def test_hooks_keep_errno_and_dlerror(checked):
    checked([program("cuda/manners"), "pending-error"])


@pytest.mark.unsanitized
def test_hooks_run_on_the_smallest_stack(checked):
    checked([program("cuda/manners"), "small-stack"])


def test_a_forked_child_gets_no_driver_call_from_the_library(run):
    result = run.preloaded([program("cuda/manners"), "forked"])
    assert result.truth.violations == [("forked_child", "cuLaunchKernel")]


def test_an_unknown_answer_is_passed_on_and_listed_as_missed(run):
    (entry,) = run.preloaded([program("cuda/rare"), "unknown-answers"]).profile["missed"]
    assert "cuLaunchKernel" in entry["what"]
    assert (entry["count"], entry["incomplete"]) == (1, True)
