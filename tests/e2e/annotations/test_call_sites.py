"""Where syncs, copies and memory came from."""

import os
import shutil

import pytest

from harness import SIM, assert_matches_truth, missed, program, workload
from harness.pythons import assert_sites_add_up


def sites(profile, kind):
    return {site["function"]: site for site in profile["call_sites"] if site["kind"] == kind}


def counts(profile, kind):
    return {function: site["count"] for function, site in sites(profile, kind).items()}


def live(entries):
    return [(each["region"], each["function"], each["blocks"], each["bytes"]) for each in entries]


@pytest.mark.parametrize("name", ["sites", "sites-unoptimised"])
def test_syncs_and_copies_by_function(run, name):
    profile = run.preloaded([program(f"annotations/{name}"), "few"]).profile
    assert counts(profile, "sync") == {"wait_often": 6, "wait_seldom": 1, "through_runtime": 2}
    assert sites(profile, "sync")["wait_often"]["callers"][:2] == ["with_frame_pointer", "few"]
    (copy,) = sites(profile, "pageable_copy").values()
    assert (copy["function"], copy["library"]) == ("upload_batch", name)
    assert (copy["count"], copy["bytes"], copy["estimated"]) == (6, 6 * 4096, False)


def test_many_quick_calls_are_sampled_without_bias(run):
    command = [program("annotations/sites"), "many"]
    found = sites(run.preloaded(command, env={"SIMCUDA_LOG": None}).profile, "sync")
    assert found["wait_often"]["count"] == pytest.approx(48_000, rel=0.2)
    assert found["wait_seldom"]["count"] == pytest.approx(16_000, rel=0.2)
    assert {name: site["estimated"] for name, site in found.items()} == {
        "wait_often": True,
        "wait_seldom": True,
    }


def assert_exact_or_marked(site, calls):
    """How many calls are sampled depends on how quick they are."""
    if site["estimated"]:
        assert 0 < site["samples"] <= min(calls, site["count"])
    else:
        assert site["samples"] == site["count"] == calls


def test_a_site_that_sampling_passed_over_is_not_given_as_exact(run):
    command = [program("annotations/sites"), "early-and-late"]
    profile = run.preloaded(command, env={"SIMCUDA_CLOCK": "instant", "SIMCUDA_LOG": None}).profile
    (copy,) = sites(profile, "pageable_copy").values()
    assert_exact_or_marked(copy, calls=3)
    (alloc,) = sites(profile, "alloc").values()
    assert (alloc["count"], alloc["estimated"]) == (1, False)


def test_sampled_sites_are_still_estimates_after_a_reset(run):
    command = [program("annotations/sites"), "after-reset"]
    profile = run.preloaded(command, env={"SIMCUDA_CLOCK": "instant", "SIMCUDA_LOG": None}).profile
    assert_exact_or_marked(sites(profile, "sync")["wait_often"], calls=500)


def test_live_memory_at_exit_and_at_an_error(run):
    profile = run.job([program("annotations/sites"), "memory"]).profile
    weights = (["load"], "make_weights", 1, 3 << 20)
    assert live(profile["live_memory"]) == [weights, (["train", "step"], "make_cache", 1, 1 << 20)]
    (failure,) = profile["memory_at_failure"]
    assert live(failure["live"]) == [weights, (["train", "step"], "make_cache", 2, 2 << 20)]
    assert (failure["count"], failure["requested_bytes"]) == (1, 1 << 45)
    assert (failure["region"], failure["function"]) == (["train", "step"], "ask_too_much")
    cache = sites(profile, "alloc")["make_cache"]
    assert (cache["count"], cache["frees"]) == (2, 1)


@pytest.mark.unsanitized
def test_coroutines_and_threads(run):
    profile = run.preloaded([program("annotations/sites"), "coroutine"]).profile
    assert counts(profile, "sync") == {"wait_often": 2, "wait_seldom": 1}


def test_a_wrong_unwind_table_only_ends_the_backtrace(run):
    profile = run.preloaded([program("annotations/sites"), "wrong-table"]).profile
    assert sites(profile, "sync")["wait_often"]["callers"] == ["with_wrong_table"]


def test_a_rebuilt_program_gives_offsets_and_not_wrong_names(run):
    copy = shutil.copy(program("annotations/sites"), run.path / "app")
    run.preloaded([copy, "few"], env={"GPUPROF_DIR": run.path / "records"})
    assert "upload_batch" in sites(run.report("records"), "pageable_copy")
    os.utime(copy, (1, 1))
    profile = run.report("records")
    (function,) = sites(profile, "pageable_copy")
    assert function.startswith("app+0x")
    assert missed(profile, "gone or changed") == 1


@pytest.mark.native
def test_cudas_libraries_are_passed_over_and_cpp_names_demangled(run):
    def build(output, source, *flags):
        common = ["-shared", "-fPIC", "-s", "-xc++", "-", "-Wl,-rpath,$ORIGIN"]
        run.bare(["c++", *common, "-o", output, *flags], input=source)

    build(
        "libcudart_stand_in.so",
        'extern "C" int cuCtxSynchronize(); int hidden_name() { return cuCtxSynchronize(); }',
        f"-L{SIM}",
        "-lcuda",
    )
    source = "int hidden_name(); namespace model { int read_loss(int) { return hidden_name(); } }"
    build("libmodel.so", source, "-L.", "-lcudart_stand_in")
    source = """extern "C" { int cuInit(int), cuDevicePrimaryCtxRetain(void **, int),
                                 cuCtxSetCurrent(void *); }
        namespace model { int read_loss(int); }
        int main() { void *context; cuInit(0); cuDevicePrimaryCtxRetain(&context, 0);
                     cuCtxSetCurrent(context); return model::read_loss(0); }"""
    flags = ["-L.", f"-L{SIM}", "-lmodel", "-lcuda", "-Wl,-rpath,$ORIGIN,-rpath-link,.", "-no-pie"]
    run.bare(["c++", "-xc++", "-", *flags], input=source)
    (site,) = run.job(["./a.out"]).profile["call_sites"]
    assert (site["function"], site["library"]) == ("model::read_loss(int)", "libmodel.so")
    assert site["callers"] == ["main"]


def assert_sites_equal_the_totals(profile):
    assert_sites_add_up(profile)
    copies = [site for site in profile["call_sites"] if site["kind"] == "pageable_copy"]
    pageable = (profile["copies"][way]["pageable"] for way in ("h2d", "d2h"))
    assert sum(site["bytes"] for site in copies) == sum(each["bytes"] for each in pageable)


@pytest.mark.parametrize("seed", [1, 2])
def test_sampled_sites_add_up_to_the_exact_totals(run, seed):
    step = "sync; one-in 2 { h2d 1..4K }; one-in 5 { d2h 64; stream-sync }; h2d 64 pinned"
    script = f"seed {seed}; threads 3 {{ repeat 900..1500 {{ {step} }} }}; event-sync"
    result = run.preloaded(workload(script), env={"SIMCUDA_CLOCK": "instant"})
    assert_matches_truth(result.profile, result.truth, ignore=["peak_bytes"])
    assert_sites_equal_the_totals(result.profile)


def test_calls_that_all_went_unsampled_after_a_reset_still_have_a_row(run):
    command = [program("annotations/sites"), "few-after-reset"]
    profile = run.preloaded(command, env={"SIMCUDA_CLOCK": "instant", "SIMCUDA_LOG": None}).profile
    assert profile["totals"]["syncs"] == 2
    assert_sites_equal_the_totals(profile)
