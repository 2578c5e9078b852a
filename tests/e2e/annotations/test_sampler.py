"""The sampler, in the process under a bare preload and outside it under `gpuprof run`."""

import pytest

from harness import program, workload

RATE = {"GPUPROF_SAMPLE_HZ": 5000}


def scenario(name):
    return [program("annotations/shares"), name]


@pytest.fixture(params=["preloaded", "job"])
def start(request, run):
    return getattr(run, request.param)


def test_it_is_off_by_default(run):
    profile = run.preloaded(scenario("threads")).profile
    assert (profile["sampler"], profile["regions"][0]["sampled"]) == (None, None)


@pytest.mark.native
def test_only_a_bare_preload_gets_a_thread(run):
    assert run.preloaded(scenario("threads")).stdout == "1\n"
    assert run.job(scenario("threads"), env=RATE).stdout == "1\n"
    assert run.preloaded(scenario("threads"), env=RATE).stdout == "2\n"


def test_shares_agree_with_the_measured_times(start, tree):
    # The benchmark holds them to 3 points. A starved sampler is coarser, and this allows for one.
    regions = tree(start(scenario("known"), env=RATE).profile)
    assert set(regions) == {"pipeline", "pipeline/blur", "pipeline/sharpen", "pipeline/store"}
    pipeline = regions["pipeline"]
    for region in regions.values():
        sampled = region["sampled"]
        measured = region["self_ns"] / pipeline["total_ns"]
        assert sampled["share"] == pytest.approx(measured, abs=0.1)
        assert sampled["per_run_ns"] == sampled["self_ns"] // pipeline["calls"]
    assert sum(region["sampled"]["share"] for region in regions.values()) == pytest.approx(1, 1e-4)


def test_states_threads_and_remote_functions(start, tree):
    profile = start(scenario("states"), env=RATE).profile
    regions = tree(profile)
    assert 2 < regions["parallel"]["sampled"]["active_threads"] <= 3
    gpu = regions["pipeline/gpu"]["sampled"]
    assert gpu["sync_ns"] > gpu["self_ns"] / 2
    assert gpu["active_threads"] == 1
    assert regions["pipeline/on the DSP"]["kind"] == "remote"
    assert profile["sampler"]["outside_regions"]["host_ns"] > 0


def test_it_keeps_to_the_window(start, tree):
    profile = start(scenario("window"), env={**RATE, "GPUPROF_WINDOW": "range:inside"}).profile
    assert list(tree(profile)) == ["inside"]
    # The program stays inside until it has had so many.
    assert tree(profile)["inside"]["sampled"]["samples"] >= 10


def test_a_killed_process_is_sampled_no_longer(run, tree):
    script = "fork 1 { push doomed; sleep 200ms; kill 9 }; sleep 1500ms"
    profile = run.job(workload(script), env=RATE).profile
    assert tree(profile)["doomed"]["sampled"]["self_ns"] < profile["wall_ns"] - 500e6


@pytest.mark.native
def test_its_thread_does_not_keep_a_process_alive(run, tree):
    assert list(tree(run.preloaded(scenario("exit"), env=RATE).profile)) == ["only"]


def test_what_it_cannot_see_has_no_figures(run, tree):
    command = [program("annotations/api"), "range-before-window"]
    profile = run.preloaded(command, env={"GPUPROF_SAMPLE_HZ": 1000}).profile
    assert tree(profile)["epoch"]["sampled"] is None
