"""The six phases within one process."""

import pytest

from harness import ROUTES, missed, program, workload

from .phases import MS, counts, holding, phase, sections, wait_for_waiters

RAW_LEDGER = "sharing/raw_ledger"
LEDGER = {"ledger_rd": 1, "ledger_wr": 1}


@pytest.fixture(autouse=True)
def ledgers(tmp_path):
    for name in ("gpu.json", "gpu-ledger.json", "state.txt", "job.json"):
        (tmp_path / name).write_text("{}")


def profile_of(run, script, **options):
    return run.preloaded(workload(script), **options).profile


@pytest.mark.parametrize("route", ROUTES)
def test_reservations(run, route):
    script = "repeat 5 { lock gpu.lock; read gpu.json; meminfo; write gpu.json; unlock }"
    result = run.preloaded(workload(script, route))
    assert counts(result.profile) == sections(5, ledger_rd=5, vram_qry=5, ledger_wr=5)
    assert len(result.truth.select("vram_query")) == 5
    (lock,) = result.profile["sharing"]["locks"]
    assert (lock["path"], lock["holds"]["count"]) == (str(run.path / "gpu.lock"), 5)


def test_a_wait_for_vram_is_one_op(run):
    profile = profile_of(run, "meminfo; repeat 2 { sleep 10ms; meminfo }; alloc 1G")
    assert counts(profile) == {"vram_qry": 3, "wait_poll": 2, "ops": 1}
    assert phase(profile, "wait_poll")["total_ns"] >= 20 * MS


def test_a_training_loop_is_not_polling(run):
    profile = profile_of(run, "repeat 4 { launch step; sleep 1ms; meminfo }")
    assert counts(profile) == {"vram_qry": 4, "ops": 4}


def test_threads_have_their_own_ops(run):
    profile = profile_of(run, "threads 4 { repeat 50 { lock gpu.lock; read gpu.json; unlock } }")
    assert counts(profile) == sections(200, ledger_rd=200)


def test_a_refusal_that_is_never_made_good_is_unfinished(run):
    profile = profile_of(run, "repeat 3 { lock gpu.lock; read gpu.json; unlock; sleep 50ms }")
    assert counts(profile) == sections(3, ledger_rd=3, wait_poll=3, ops=1, unfinished_ops=1)
    (op,) = profile["sharing"]["unfinished"]
    assert (op["waiting_for"], op["tries"], op["waiting"]) == ("room", 3, False)


@pytest.mark.bulk
def test_totals_stay_exact_when_the_log_wraps(run):
    profile = profile_of(run, "repeat 40000 { lock gpu.lock; unlock }")
    sharing = profile["sharing"]
    assert counts(profile) == sections(40000)
    assert sharing["locks"][0]["holds"]["count"] == 40000
    waits = sharing["locks"][0]["waits"]  # Any reader of /proc/locks makes a lock call wait.
    assert (len(sharing["timeline"]), sharing["lost_spans"]) == (10000, 30000 + waits)


def test_work_and_sleep_under_a_ledger_lock(run):
    script = """lock gpu.lock; read gpu.json; launch k; unlock
                lock gpu.lock; read gpu.json; sleep 5ms; unlock
                lock gpu.lock; launch k; sleep 1ms; unlock"""
    (lock,) = profile_of(run, script)["sharing"]["locks"]
    assert (lock["ledger_holds"], lock["gpu_work_holds"], lock["sleep_holds"]) == (2, 1, 1)
    assert lock["sleep_ns"] >= 5 * MS


def test_only_the_window_counts(run):
    section = "lock gpu.lock; unlock"
    script = f"{section}; profiler-start; {section}; profiler-stop; lock gpu.lock"
    assert counts(profile_of(run, script, env={"GPUPROF_WINDOW": "profiler"})) == sections(1)


def test_a_raw_lock_is_inferred(run):
    with holding(run.path / "gpu-ledger.json"):
        subject = run.preloaded([program(RAW_LEDGER), "rsrsww"], background=True)
        wait_for_waiters(run.path / "gpu-ledger.json")
    profile = subject.finish().profile
    assert counts(profile) == sections(4, ledger_rd=4, ledger_wr=2, wait_poll=2, ops=2)
    assert phase(profile, "lock_acq")["inferred"] == 4
    (lock,) = profile["sharing"]["locks"]
    assert lock["waits"] >= 1
    assert lock["renamed_over"] == 2


def test_computing_under_a_raw_lock_is_not_waiting(run):
    profile = run.preloaded([program(RAW_LEDGER), "j"]).profile
    assert counts(profile) == sections(1)
    assert profile["sharing"]["locks"][0]["holds"]["total_ns"] >= 99 * MS


def test_a_raw_lock_on_a_file_that_stays_open(run):
    profile = run.preloaded([program(RAW_LEDGER), "kkk"]).profile
    assert counts(profile) == sections(3, ledger_rd=3, ledger_wr=3)
    assert missed(profile, "raw lock calls") == 2
    assert profile["sharing"]["locks"][0]["renamed_over"] == 0


def test_the_report_warns_of_a_rename_over_the_lock(run):
    assert "rename" in run.preloaded([program(RAW_LEDGER), "w"], json=False).stderr
    in_place = run.preloaded([program(RAW_LEDGER), "k"], json=False).stderr
    assert "GPU locks" in in_place and "rename" not in in_place


@pytest.mark.parametrize(
    ("path", "env", "known_by"),
    [
        ("My-CUDA-0", {}, "name"),
        ("job.lock", {"GPUPROF_LOCKS": "x:job.*"}, "variable"),
        ("job.lock", {"GPUPROF_LOCKS": " */job.lock\r"}, "variable"),
        ("link/job.lock", {"GPUPROF_LOCKS": "link/job.lock"}, "variable"),
        (".locks/gpu.lock", {"GPUPROF_LOCKS": "gpu.lock"}, "variable"),
        (".locks/gpu.lock", {}, None),
        ("gpu.h5", {}, None),
        ("job.lock", {}, None),
    ],
)
def test_which_locks_count(run, path, env, known_by):
    (run.path / ".locks").mkdir()
    (run.path / "link").symlink_to(".")
    profile = profile_of(run, f"lock {path}; unlock; launch k", env=env)
    assert counts(profile) == (sections(1) if known_by else {})
    assert [lock["known_by"] for lock in profile["sharing"]["locks"]] == [known_by] * bool(known_by)
    assert [lock["attempts"] for lock in profile["sharing"]["other_locks"]] == [1] * (not known_by)


def test_a_brief_hold_with_a_query_makes_a_gpu_lock(run):
    script = "alloc 1; repeat 2 { lock job.lock; read job.json; meminfo; write job.json; unlock }"
    profile = profile_of(run, script)
    assert counts(profile) == sections(2, ledger_rd=2, vram_qry=2, ledger_wr=2)
    (lock,) = profile["sharing"]["locks"]
    assert (lock["known_by"], lock["attempts"], lock["holds"]["count"]) == ("query", 2, 2)
    assert profile["sharing"]["other_locks"] == []


@pytest.mark.parametrize("ending", ["launch k; unlock", "exit 0"])
def test_a_lock_that_covers_the_job_does_not(run, ending):
    profile = profile_of(run, f"lock job.lock; meminfo; {ending}")
    assert counts(profile) == {"vram_qry": 1, "ops": 1}
    assert [lock["lock"] for lock in profile["sharing"]["other_locks"]] == ["job.lock"]


@pytest.mark.parametrize(
    ("inside", "env", "expected"),
    [
        ("read gpu.lock; write gpu.lock", {}, LEDGER),
        ("read state.txt; write state.txt", {}, LEDGER),
        ("read state.txt; write job.json", {}, {}),
        ("read state.txt", {"GPUPROF_LEDGER": "*.txt"}, {"ledger_rd": 1}),
        ("write gpu.log", {}, {}),
        ("read /proc/self/comm; write /proc/self/comm", {}, {}),
        ("read gpu.big", {}, {}),
    ],
)
def test_which_files_are_the_ledger(run, inside, env, expected):
    (run.path / "gpu.big").write_bytes(bytes(2 << 20))
    profile = profile_of(run, f"lock gpu.lock; {inside}; unlock", env=env)
    assert counts(profile) == sections(1, **expected)


def test_other_locks_alone_leave_no_trace(run):
    command = workload("repeat 300 { lock job%i.lock; read job.json; sleep 1us; unlock }")
    assert run.preloaded(command, json=False).stderr == ""
    assert run.preloaded(command, json=False, env={"GPUPROF_DIR": "records"}).stderr == ""
    assert list(run.path.glob("records/*")) == []


def test_the_list_of_other_locks_is_short_and_whole(run):
    script = "repeat 300 { lock job%i.lock; unlock }; lock gpu.lock; unlock"
    profile = profile_of(run, script)
    others = profile["sharing"]["other_locks"]
    assert counts(profile) == sections(1)
    assert (len(others), sum(lock["attempts"] for lock in others)) == (33, 300)
