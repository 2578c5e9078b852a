"""Kernels go by their labels in every view, however long or mangled their names were saved."""

import json

import pytest

from harness import SIM, workload

MUL = (
    "_ZN2at6native29vectorized_elementwise_kernelILi{}ENS0_13BinaryFunctorIN3c108BFloat16ES4_S4_"
    "NS0_15binary_internal10MulFunctorIfEEEESt5arrayIPcLm3EEEEviT0_T1_"
)
MUL4, MUL8 = MUL.format(4), MUL.format(8)
INSTANT = {"SIMCUDA_CLOCK": "instant"}


def launching(launches, ending="sync"):
    return workload("".join(f"launch {name} {n}; " for name, n in launches.items()) + ending)


def saved(run, launches, ending="sync"):
    return run.preloaded(launching(launches, ending), env=INSTANT).profile_path


def labels(profile):
    return {kernel["name"]: kernel["label"] for kernel in profile["kernels"]}


def test_long_names_that_differ_at_their_ends_stay_apart(run):
    padding = "".join(f"18LayoutArgument_{i}" for i in range(100, 400))
    expected = {
        f"_ZN7cutlass13device_kernelINS_13GemmUniversalI6half_t{padding}{last}EEEEvv": label
        for last, label in {"4Relu": "gemm<fp16> (relu)", "4Gelu": "gemm<fp16> (gelu)"}.items()
    }
    alone = run.preloaded(launching(dict.fromkeys(expected, 1)))
    assert labels(alone.profile) == expected
    for profile in (
        run.report(alone.profile_path),
        run.job(launching(dict.fromkeys(expected, 1))).profile,
    ):
        assert labels(profile) == expected
        assert all("LayoutArgument_399, " in kernel["demangled"] for kernel in profile["kernels"])


def test_the_command_demangles_what_was_saved_at_an_abrupt_exit(run):
    path = saved(run, {MUL4: 3, "_Z4gemmIfEvPT_": 100}, "alloc 1M; sync; _exit 0")
    profile = json.loads(path.read_text())
    assert labels(profile) == {MUL4: "mul<bf16>", "_Z4gemmIfEvPT_": "gemm<float>"}
    assert all(kernel["demangled"] == kernel["name"] for kernel in profile["kernels"])
    # As a release without labels wrote it, for a program in C++.
    for kernel in profile["kernels"]:
        del kernel["label"]
    for site in profile["call_sites"] + profile["live_memory"]:
        site["function"] = "_ZN5model4stepEi"
    profile["call_sites"][0]["callers"] = ["_Z5trainv", "main"]
    profile["processes"][0]["queued"] = [{"name": MUL4, "demangled": MUL4, "launches": 1}]
    path.write_text(json.dumps(profile))

    read = run.report(path)
    assert {site["function"] for site in read["call_sites"] + read["live_memory"]} == {
        "model::step(int)"
    }
    assert ["train()", "main"] in [site["callers"] for site in read["call_sites"]]
    (queued,) = read["processes"][0]["queued"]
    assert (queued["label"], "at::native::" in queued["demangled"]) == ("mul<bf16>", True)
    run.gpuprof("check", "--limit", "kernel[gemm<float>(float\\*)].launches <= 99", path, status=1)


@pytest.mark.native
def test_the_runtimes_frames_are_passed_over_while_still_mangled(run):
    source = """extern "C" { int cuInit(int), cuDevicePrimaryCtxRetain(void **, int),
                                 cuCtxSetCurrent(void *), cuCtxSynchronize(); void _exit(int); }
        namespace cudart { int wait() { return cuCtxSynchronize(); } }
        int read_loss(int) { return cudart::wait(); }
        int main() { void *context; cuInit(0); cuDevicePrimaryCtxRetain(&context, 0);
                     cuCtxSetCurrent(context); _exit(read_loss(0)); }"""
    run.bare(["c++", "-xc++", "-", f"-L{SIM}", "-lcuda"], input=source)
    (site,) = run.report(run.preloaded(["./a.out"]).profile_path)["call_sites"]
    assert site["function"] == "read_loss(int)"


def doubling(place):
    """Types that each name the one before twice. Their template is back reference `place`."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[place:]
    return "1AIiiE" + "".join(f"S{digits[0]}_IS{digit}_S{digit}_E" for digit in digits[1:])


@pytest.mark.parametrize(
    "hostile",
    [
        f"_Z1fI{doubling(0)}Evv",
        # The search for a pack visits every level twice, and prints nothing meanwhile.
        f"_Z1fIiEvDp1BI{doubling(1)}E",
        "_Z1fI" + "P" * 900000 + "iEvv",
    ],
    ids=["large", "slow", "deep"],
)
def test_a_hostile_name_costs_only_its_own_demangling(run, hostile):
    path = saved(run, {"first": 2, "_Z4gemmIfEvPT_": 1}, "sync; _exit 0")
    profile = json.loads(path.read_text())
    profile["kernels"].sort(key=lambda kernel: kernel["name"] != "first")
    profile["kernels"][0] |= {"name": hostile, "demangled": hostile}
    path.write_text(json.dumps(profile))
    demangled = {kernel["demangled"] for kernel in run.report(path)["kernels"]}
    assert demangled == {"f<...>(...)", "void gemm<float>(float*)"}


def test_labels_are_unique_again_after_a_merge(run):
    paths = [saved(run, {name: 1}) for name in (MUL4, MUL8)]
    assert labels(run.report(*paths)) == {MUL4: "mul<bf16> (vec4)", MUL8: "mul<bf16> (vec8)"}


def test_views_show_labels_and_prometheus_keeps_names(run):
    script = f"launch {MUL4} 5; sync; capture {{ launch {MUL4} }}; replay; sync"
    result = run.preloaded(workload(script), env={"GPUPROF_TRACE": "1", **INSTANT})
    assert result.profile["graphs"][0]["kernels"][0]["label"] == "mul<bf16>"

    def view(name):
        return run.gpuprof("report", "--format", name, result.profile_path).stdout

    assert "mul<bf16>" in view("text")
    assert "mul<bf16>" in view("markdown")
    assert "mul<bf16>" in {event["name"] for event in json.loads(view("perfetto"))["traceEvents"]}
    assert 'kernel="vectorized_elementwise_kernel<4, BinaryFunctor' in view("prometheus")


def test_rules_choose_by_label_where_no_name_matches(run):
    path = saved(run, {MUL4: 10, MUL8: 200, "multiply": 3000, "volta_sgemm_32x32_nn": 40000})
    launches = {
        "mul<bf16> (vec4)": 10,
        "mul<bf16>": 210,
        "mul*": 3000,
        "*MulFunctor*": 210,
        "gemm<float> (32x32, nn)": 40000,
    }
    for pattern, count in launches.items():
        rule = f"kernel[{pattern}].launches <= 1000000"
        verdict = json.loads(run.gpuprof("check", "--format", "json", "--limit", rule, path).stdout)
        assert [finding["value"] for finding in verdict["findings"]] == [count], pattern

    budget = run.gpuprof("budget", path).stdout
    assert "kernel[mul<bf16>].launches" in budget
    (run.path / "budget").write_text(budget)
    run.gpuprof("check", "--budget", "budget", path)


def test_a_comparison_tells_apart_kernels_that_each_side_calls_the_same(run):
    old, new = (
        saved(run, {MUL4: 10, "volta_sgemm_32x32_nn": 5}),
        saved(run, {MUL8: 10, "volta_sgemm_32x32_nn": 50}),
    )
    text = run.gpuprof("diff", old, new).stdout
    assert "mul<bf16> (vec4)" in text
    assert "mul<bf16> (vec8)" in text
    assert (
        "kernel[gemm<float> (32x32, nn)].launches"
        in run.gpuprof("check", "--baseline", old, new, status=1).stdout
    )
    verdict = run.gpuprof("check", "--format", "json", "--baseline", old, new, status=1).stdout
    metrics = {finding["metric"] for finding in json.loads(verdict)["findings"]}
    assert "kernel[volta_sgemm_32x32_nn].launches" in metrics
