"""Budgets, the starter budget, and the ways in which a gate must not pass."""

import re

import pytest

from harness import workload

from .made_up import BAD_INPUT, MS, PASS, REGRESSION, check, one_run, region, save

REGIONS = [
    region("train", launches=120, syncs=3),
    region(
        "train/step #",
        calls=4,
        launches=80,
        peak_bytes=4096,
        other_threads={"launches": 40, "syncs": 0},
        counters={"upload_bytes": 400, "resident": 7},
        peaks={"resident": 7},
    ),
    region("idle"),
]


def sample():
    job = one_run({"_Z4gemmIfEvPT_": (100, 50 * MS), "gemm_nt": (20, 5 * MS)}, regions=REGIONS)
    job["kernels"][0] |= {"demangled": "void gemm<float>(float*)"}
    for kernel, (count, ns) in zip(job["kernels"], [(100, 1024), (20, 8192)], strict=True):
        kernel["host"] = {"count": count, "p50_ns": ns, "min_ns": ns, "max_ns": ns}
        kernel["host"]["histogram"] = [[ns, count]]
    return job | {"counters": {"upload_bytes": 400}}


@pytest.mark.parametrize(
    ("metric", "value", "unit"),
    [
        ("syncs", 10, ""),
        ("peak_bytes", 1 << 20, "B"),
        ("wall", 100 * MS, "ns"),
        ("kernel[gemm*].launches", 120, ""),
        ("kernel[_Z4gemm*].launches", 100, ""),
        ("kernel[gemm<float>(float\\*)].device.total", 50 * MS, "ns"),
        ("kernel[*].host.max", 8192, "ns"),
        ("kernels", 2, ""),
        ("launches per step", 30, ""),
        ("launches per train/step", 30, ""),
        ("launches per *t*", 120, ""),
        ("peak_bytes per step", 4096, "B"),
        ("upload_bytes per step", 100, "B"),
        ("resident per step", 7, ""),
        ("upload_bytes", 400, ""),
    ],
)
def test_a_limit_holds_at_the_value_and_fails_just_below(run, metric, value, unit):
    path = save(run, "new.json", sample())
    verdict = check(run, "--limit", f"{metric} <= {value} {unit}", path, status=PASS)
    assert verdict(metric)["value"] == value
    check(run, "--limit", f"{metric} <= {value - 1} {unit}", path, status=REGRESSION)
    check(run, "--limit", f"{metric} >= {value + 1} {unit}", path, status=REGRESSION)


def test_a_percentile_over_several_kernels_comes_from_their_histograms(run):
    check(run, "--limit", "kernel[*].host.p50 <= 2 us", save(run, "p", sample()), status=PASS)


def test_counts_go_by_the_worst_run_and_times_by_the_median(run):
    runs = [one_run(), one_run(wall=900 * MS, totals={"syncs": 11}), one_run()]
    limits = ["--limit", "syncs <= 10", "--limit", "wall <= 0.1 s"]
    verdict = check(run, *limits, save(run, "new.json", runs), status=REGRESSION)
    assert (verdict.named("regression"), verdict.named("pass")) == (["syncs"], ["wall"])


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("sincs <= 1", "unknown metric 'sincs'; did you mean 'syncs'?"),
        ("kernel[conv*].launches <= 1", "'conv*' matches nothing among the profile's kernels"),
        ("kernel[void*].launches <= 1", "matches nothing"),
        ("syncs per epoch <= 1", "'epoch' matches nothing among the profile's regions"),
        ("syncs per idle <= 1", "the region 'idle' has no GPU work"),
        ("allocs <= 1", "allocs was not measured"),
        ("peak <= 1", "did you mean 'peak_bytes'?"),
        ("wall per step <= 1 s", "for a region; it has: calls, "),
        ("syncs <= 1 per step", "goes before the sign"),
        ("upload_bytes <= 5 ms", "upload_bytes is a size, but '5 ms' is a time"),
        ("syncs <= 1,000", "'1,000' is ambiguous"),
    ],
)
def test_a_rule_that_says_nothing_is_bad_input(run, rule, words):
    (run.path / "b").write_text(f"syncs <= 99\n\n{rule}\n")
    result = run.gpuprof("check", "--budget", "b", save(run, "p", sample()), status=BAD_INPUT)
    assert "b:3: " in result.stderr
    assert words in result.stderr


@pytest.mark.parametrize(
    ("runs", "keys", "words"),
    [
        ([one_run({}, totals={"syncs": 0}) | {"sharing": {}}], {}, "is empty"),
        ([one_run(), one_run(exit_code=7)], {}, "failed: run 2 exited with 7"),
        ([one_run(), one_run(incomplete=True)], {}, "is incomplete"),
        ([one_run()], {"missed": [{"what": "a record", "incomplete": True}]}, "missed: a record"),
        ([one_run()], {"summary": {"stopped": "interrupted"}}, "was interrupted"),
        ([one_run(measured=False)], {}, "has no measured run"),
    ],
)
def test_an_unfit_profile_is_bad_input_on_either_side(run, runs, keys, words):
    bad, good = save(run, "bad.json", runs, **keys), save(run, "good.json", one_run())
    for arguments in (["--limit=syncs <= 99", bad], [f"--baseline={bad}", good]):
        assert words in run.gpuprof("check", *arguments, status=BAD_INPUT).stderr


def test_a_check_needs_something_to_judge_by(run):
    result = run.gpuprof("check", save(run, "p", one_run()), status=BAD_INPUT)
    assert "nothing to judge by" in result.stderr


def test_a_file_past_the_limit_is_refused_unread(run):
    with open(run.path / "huge", "wb") as file:
        file.truncate(1 << 30)
    result = run.gpuprof("check", "--budget", "huge", "huge", status=BAD_INPUT)
    assert "limit of 1 MiB" in result.stderr
    assert "limit of 512 MiB" in result.stderr


@pytest.mark.parametrize(("ending", "status"), [("exit 3", 3), ("exit 0", 0)])
def test_a_bare_preloads_profile_tells_whether_the_program_failed(run, ending, status):
    path = run.preloaded(workload(f"launch a; {ending}"), status=status).profile_path
    check(run, "--limit", "launches <= 1", path, status=BAD_INPUT if status else PASS)


def test_a_worker_killed_in_a_job_that_succeeded_is_no_obstacle(run):
    path = run.job(workload("fork 1 { launch a 5; kill 9 }; try wait; launch a")).profile_path
    assert check(run, "--limit", "launches <= 6", path, status=PASS)("launches")["value"] == 6


FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "two boms": lambda text: f"\ufeff{text}".encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "upper case": lambda text: re.sub(
        r"\b(TRUE|FALSE|NULL)\b", lambda word: word[0].lower(), text.upper()
    ).encode(),
    "tabs": lambda text: text.replace("\n", " \n\t").replace(" <= ", "\t<=").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them_give_the_same_verdict(run, form):
    budget = (
        "# Limits\nkernel[gemm*].launches <= 119\nlaunches per step <= 30\npeak_bytes <= 1 MiB\n"
    )
    baseline = (run.path / save(run, "old.json", sample())).read_text()
    new = save(run, "new.json", sample())
    outcomes = []
    for encode in (str.encode, FORMS[form]):
        (run.path / "b").write_bytes(encode(budget))
        (run.path / "old.json").write_bytes(encode(baseline))
        verdict = check(run, "--budget", "b", "--baseline", "old.json", new, status=REGRESSION)
        outcomes.append(
            [(f["status"], f["metric"].lower(), f["value"]) for f in verdict["findings"]]
        )
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("flag", ["--budget", "--baseline"])
def test_a_file_that_is_not_utf_8_is_refused_with_the_cause(run, flag, encoding):
    new = save(run, "new.json", sample())
    texts = {
        "--budget": "wall <= 900000 µs\n",
        "--baseline": (run.path / new).read_text().replace("{", '{"µ": 1,', 1),
    }
    (run.path / "saved").write_text(texts[flag], encoding)
    result = run.gpuprof("check", flag, "saved", new, status=BAD_INPUT)
    said = " ".join((result.stdout + result.stderr).split())
    assert re.search("saved:? is not UTF-8 text: line 1 has the byte 0x.* not UTF-16", said)


def test_names_that_differ_in_case_alone_are_not_summed(run):
    script = (
        "launch Add 1; launch add 10; launch _Z3MulPf 100; launch _Z3muli 1000; launch vADDER 20; "
        "push step; launch x 2; push Step; launch x 3; pop; pop"
    )
    path = run.job(workload(script)).profile_path
    right = {
        "kernel[Add].launches": 1,
        "kernel[add].launches": 10,
        "kernel[ADD].launches": 11,
        "kernel[*add*].launches": 30,
        "kernel[Mul].launches": 100,
        "kernel[_Z3mul*].launches": 1000,
        "launches per Step": 3,
        "launches per step": 5,
    }
    verdict = check(run, *(f"--limit={rule} <= 9999" for rule in right), path, status=PASS)
    assert {rule: verdict(rule)["value"] for rule in right} == right


def test_a_baseline_keeps_them_apart_too(run):
    old = run.job(workload("launch Add 1; launch add 10")).profile_path.rename(
        run.path / "old.json"
    )
    new = run.job(workload("launch Add 2; launch add 9")).profile_path
    verdict = check(run, "--baseline", old, new, status=REGRESSION)
    assert verdict.named("regression") == ["kernel[Add].launches"]


def test_a_starter_budget_passes_its_profile_and_catches_the_next_sync(run):
    script = "repeat 3 { push step; h2d 4K; launch a\\5b1\\5d 5; launch triton_x_7; sync; pop }"
    first = run.job(workload(script)).profile_path
    run.gpuprof("budget", first, "-o", "gpu.budget")
    rules = (run.path / "gpu.budget").read_text().splitlines()
    assert {"syncs <= 3", "kernel[triton_x*].launches <= 3", "syncs per step <= 1"} <= set(rules)
    assert "kernel[a\\[1\\]].launches <= 16" in rules
    check(run, "--budget", "gpu.budget", first, status=PASS)
    second = run.job(workload(f"{script}; sync")).profile_path
    verdict = check(run, "--budget", "gpu.budget", second, status=REGRESSION)
    assert verdict.named("regression") == ["syncs"]


def test_what_runs_leave_out_is_read_from_the_top_level(run):
    waits = {"waits": [{"lock": "gpu.lock", "waiter": 0, "total_ns": 9 * MS}]}
    path = save(run, "p", [one_run()] * 2, sharing=waits, processes=[{"id": 0}])
    check(run, "--limit", "waits.total <= 8 ms", path, status=REGRESSION)


def test_waits_can_be_limited_by_resource_or_lock_even_if_there_were_none(run):
    ledger = {"lock": "gpu.json", "path": "/gpu.json"}
    rows = [
        ledger | {"resource": "room", "total_ns": 4 * MS},
        ledger | {"resource": "lock", "total_ns": 2 * MS},
        {"lock": None, "path": None, "resource": "vram", "total_ns": MS},
    ]
    values = {"waits.total": 7, "waits[gpu.json].total": 6, "waits[room].total": 4}
    values |= {"waits[lock].total": 2, "waits[vram].total": 1, "unfinished[vram].total": 9}
    limits = [f"--limit={metric} <= 0 s" for metric in values]
    unfinished = [{"process": 0, "waiting_for": "vram", "total_ns": 9 * MS}]
    sharing = {"locks": [ledger], "waits": [row | {"waiter": 0} for row in rows]}

    keys = {"sharing": sharing | {"unfinished": unfinished}, "processes": [{"id": 0}]}
    verdict = check(run, *limits, save(run, "waited", one_run(), **keys), status=REGRESSION)
    assert {metric: verdict(metric)["value"] / MS for metric in values} == values
    clean = save(run, "clean", one_run(), sharing={"locks": [ledger]})
    check(run, *limits, "--limit=unfinished[room] <= 0", clean, status=PASS)
    check(run, "--limit=waits[varm].total <= 0 s", clean, status=BAD_INPUT)
    run.gpuprof("diff", "clean", "waited")


def test_a_limit_on_launches_tells_of_the_replays_that_it_leaves_out(run):
    script = "launch a; capture { launch a 50 }; repeat 3 { push step; replay; pop }; sync"
    path = run.job(workload(script)).profile_path
    limits = [f"--limit={rule} <= 1" for rule in ("kernel[a].launches", "launches per step")]
    notes = check(run, *limits, path, status=PASS)["notes"]
    assert [note.split(" that graphs")[0] for note in notes] == [
        "kernel[a].launches leaves out 150",
        "launches per step leaves out 50",
    ]
    assert check(run, *limits, "--limit=replayed_launches <= 150", path, status=PASS)["notes"] == []


@pytest.mark.parametrize(("lock", "notes"), [("gpu.lock", 0), ("turns", 1)])
def test_a_limit_on_a_lock_that_was_not_seen_says_so(run, lock, notes):
    path = run.job(workload(f"meminfo; lock {lock}; launch a; unlock")).profile_path
    verdict = check(run, "--limit", "lock_acq.total <= 1 h", path, status=PASS)
    assert ["GPUPROF_LOCKS" in note for note in verdict["notes"]] == [True] * notes
    assert (verdict("lock_acq.total")["value"] > 0) == (notes == 0)


def test_busy_and_idle_time_can_be_limited_but_only_where_it_was_measured(run):
    gaps = [{"cause": "host", "idle_ns": 2 * MS}, {"cause": "sync", "idle_ns": MS}]
    activity = {"span_ns": 10 * MS, "busy_ns": 7 * MS, "idle_ns": 3 * MS, "gaps": gaps}
    new = save(run, "new.json", one_run(totals={"unattributed_ns": MS}, activity=activity))
    values = {"activity.idle": 3, "activity.busy": 7, "activity.gap[host].idle": 2}
    values |= {"unattributed": 1}
    limits = [f"--limit={metric} <= 0 ms" for metric in values]
    verdict = check(run, *limits, new, status=REGRESSION)
    assert {metric: verdict(metric)["value"] / MS for metric in values} == values
    check(run, "--limit=activity.device.idle <= 1 s", new, status=BAD_INPUT)
    for limit in limits:
        check(run, limit, save(run, "old.json", one_run()), status=BAD_INPUT)
