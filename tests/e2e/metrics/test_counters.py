"""No counter of a folder falls, and each ends at what the driver logged."""

import os
import shutil

import pytest
from e2e.metrics.scraping import EXACT, Scraper, record_of, start

from harness import wait_until, workload
from harness.metrics import Metrics

GIB = 1 << 30
bulk = pytest.mark.bulk


def test_each_process_counts_under_its_own_program_and_gpu(run):
    two = {"SIMCUDA_DEVICES": "2"}
    start(run, "embed", "launch k 100; sync", env=two | {"GPUPROF_RUN_ID": "a"}).finish()
    second = two | {"CUDA_VISIBLE_DEVICES": "1", "GPUPROF_RUN_ID": "b"}
    start(run, "chat", "push ask; launch j 500; sync; pop", env=second).finish()
    start(run, "both", "launch k 7; sync; device 1; launch k 9; h2d 1K; sync", env=two).finish()
    metrics = Scraper(run)()
    assert metrics.by("program", "launches_total", gpu="0") == {"embed": 100, "both": 7}
    assert metrics.by("program", "launches_total", gpu="1") == {"chat": 500, "both": 9}
    assert metrics.by("gpu", "copied_bytes_total", program="both") == {"(several)": 1024}
    assert metrics.by("program", "kernel_launches_total", kernel="k") == {"embed": 100, "both": 16}
    assert metrics.by("program", "region_calls_total") == {"chat": 1}
    assert metrics.total("region_self_seconds_total") > 0
    assert Scraper(run, "--run", "b", "records")().by("program", "launches_total") == {"chat": 500}


@bulk
def test_a_kernel_that_gets_far_shorter_ends_right(run):
    """Meanwhile its estimate is mostly far too high, as the samples happen to fall."""
    script = """launch-for k 10ms 8; sync; launch-for k 10us 300; print x; pause
                launch-for k 10us 3000; print x; pause; sync; print x; pause"""
    job, scrape = start(run, "job", script, env=EXACT), Scraper(run)
    for stop in 1, 2, 3:
        job.wait_for("x", stop)
        scrape()
        job.resume()
    seconds = job.finish().truth.kernels["k"]["device_ns"] / 1e9
    for name in "device", "kernel_device", "busy":
        assert scrape().total(f"{name}_seconds_total") == pytest.approx(seconds, rel=0.001)


@bulk
def test_records_may_go_come_back_and_be_unreadable(run):
    scrape = Scraper(run)
    done = start(run, "job", "launch k 10; sync")
    done.finish()
    live = start(run, "job", "launch k 5; sync; print x; pause; launch k 3; sync").wait_for("x")
    assert scrape().total("launches_total") == 15

    path = record_of(run, done)
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert (scrape().total("launches_total"), scrape.latest.total("incomplete")) == (15, 1)
    assert "skipped" in scrape.stderr
    path.write_bytes(whole)
    assert (scrape().total("launches_total"), scrape.latest.total("incomplete")) == (15, 0)

    for path in (run.path / "records").glob("*.gpuprof"):
        path.unlink()
    assert scrape().total("launches_total") == 15
    live.resume()
    live.finish()
    assert record_of(run, live).exists()
    assert scrape().total("launches_total") == 18
    assert scrape.latest.by("how", "ended_processes_total") == {"exit": 2, "signal": 0, "exec": 0}


@bulk
def test_gauges_count_the_living(run):
    scrape = Scraper(run)
    for _ in range(3):
        start(run, "job", "alloc 6G; launch k; sync").finish()
    start(run, "job", "alloc 6G; launch k; sync; kill 9").finish(-9)
    assert scrape().total("incomplete") == 1
    servers = [start(run, "job", "alloc 2G; launch k; sync; print x; pause") for _ in range(2)]
    for server in servers:
        server.wait_for("x")
    metrics = scrape()
    assert metrics.total("memory_live_bytes") == 4 * GIB
    assert metrics.total("memory_peak_bytes") == 6 * GIB
    assert metrics.total("processes", end="running") == 2
    assert metrics.total("incomplete") == 0
    assert scrape().total("held_seconds_total") > metrics.total("held_seconds_total")
    for server in servers:
        server.resume()
        server.finish()
    assert scrape().total("memory_live_bytes") == 0
    assert scrape.latest.total("processes", end="running") == 0
    assert scrape.latest.total("incomplete") == 0


@bulk
def test_the_peak_adds_workers_that_ran_together(run):
    workers = [start(run, "job", "alloc 3G; print x; pause").wait_for("x") for _ in range(3)]
    for worker in workers:
        worker.resume()
        worker.finish()
    assert Scraper(run)().total("memory_peak_bytes") == 9 * GIB


@pytest.mark.native
def test_blame_stays_with_the_job_that_held_the_lock(run):
    scrape = Scraper(run)
    path, script = workload("launch k; sync; print x; pause")
    os.symlink(path, run.path / "train")
    env = {"GPUPROF_DIR": run.path / "records"}
    holder = run.preloaded(["flock", "gpu.lock", "./train", script], env=env, background=True)
    holder.wait_for("x")
    waiter = start(run, "serve", "lock gpu.lock; launch k; sync; unlock; print x; pause")
    wait_until(lambda: scrape().total("waiters", program="serve"))
    assert scrape.latest.total("longest_wait_seconds") > 0
    assert not scrape.latest.total("phase_seconds_count", program="serve", phase="lock_acq")
    holder.resume()
    holder.finish()
    waiter.wait_for("x")
    (wait,) = run.report("records")["sharing"]["waits"]
    for _ in range(2):
        blamed = scrape().by("holder_program", "lock_blocked_seconds_total", program="serve")
        assert blamed == {"train": pytest.approx(wait["total_ns"] / 1e9, abs=1e-3)}
        for record in set((run.path / "records").glob("*.gpuprof")) - {record_of(run, waiter)}:
            record.unlink()
    assert scrape.latest.total("waiters") == scrape.latest.total("longest_wait_seconds") == 0
    assert scrape.latest.total("phase_seconds_count", program="serve", phase="lock_acq") == 1
    assert scrape.latest.by("program", "lock_holds_total") == {"train": 1, "serve": 1}


@bulk
def test_a_holder_without_the_preload_is_named_while_it_is_awaited(run):
    run.bare(workload("lock gpu.lock; print x; pause"), background=True).wait_for("x")
    start(run, "serve", "lock gpu.lock; launch k")
    wait_until(lambda: list(run.path.glob("records/*.gpuprof")))
    scrape = Scraper(run)
    wait_until(lambda: scrape().total("lock_blocked_seconds_total", holder_program="workload"))


@bulk
def test_a_running_process_on_two_gpus_has_its_launches_on_each(run):
    script = "launch k 7; print x; pause; device 1; launch k 9; sync; device 0; launch k; sync"
    job = start(run, "both", f"{script}; print x; pause", env={"SIMCUDA_DEVICES": "2"})
    scrape = Scraper(run)
    job.wait_for("x")
    assert scrape().by("gpu", "launches_total") == {"0": 7}
    job.resume()
    job.wait_for("x", 2)
    assert scrape().by("gpu", "launches_total") == {"0": 8, "1": 9}


@pytest.mark.native
def test_polling_for_vram_counts_once_it_is_known_to_be_a_wait(run):
    scrape = Scraper(run)
    hog = start(run, "hog", "alloc 12G; launch k; print x; pause").wait_for("x")
    (run.path / "poll.sh").write_text(
        """free() { nvidia-smi --query-gpu=memory.free --format=csv,noheader,nounits; }
           while [ "$(free)" -lt 8000 ]; do echo full; sleep 0.05; done; "$@"; true"""
    )
    command = ["sh", "poll.sh", *workload("alloc 7G; launch k")]
    script = run.preloaded(command, env={"GPUPROF_DIR": run.path / "records"}, background=True)
    script.wait_for("full", 5)
    wait_until(lambda: scrape().total("waiters"))
    assert scrape.latest.total("memory_blocked_seconds_total") is None
    hog.resume()
    hog.finish()
    script.finish()
    sharing = run.report("records")["sharing"]
    assert scrape().total("sharing_ops_total") == sharing["ops"] == 1
    blamed = scrape.latest.total("memory_blocked_seconds_total", program="poll.sh", gpu="0")
    assert blamed == pytest.approx(sum(wait["total_ns"] for wait in sharing["waits"]) / 1e9)


@bulk
def test_a_tally_goes_with_the_temporary_folder_of_a_run(run):
    (run.path / "tmp").mkdir()
    script = workload("launch k 4; print x; pause")
    job = run.job(script, env={"TMPDIR": run.path / "tmp"}, background=True).wait_for("x")
    (folder,) = (run.path / "tmp").iterdir()
    assert Scraper(run, folder)().total("launches_total") == 4
    job.resume()
    job.finish()
    assert not folder.exists()


@bulk
def test_readers_at_once_count_each_rise_once(run):
    job = start(run, "job", "repeat 60 { launch k 10; sync; sleep 2ms }")
    wait_until(lambda: list(run.path.glob("records/*.gpuprof")))
    arguments = ["report", "--format", "prometheus", "records"]
    for reader in [run.gpuprof(*arguments, background=True) for _ in range(6)]:
        assert reader.finish().stderr == ""
    job.finish()
    assert Scraper(run)().total("launches_total") == 600
    assert len(list(run.path.glob("records/.metrics*"))) == 1


@bulk
def test_the_service_adds_what_only_nvml_shows(run):
    def watched():
        run.gpuprof("watch", "--once", "--prometheus", "all.prom", "records")
        return Metrics((run.path / "all.prom").read_text())

    start(run, "job", "alloc 1G; print x; pause").wait_for("x")
    bare = run.bare(workload("alloc 2G; print x; pause"), background=True).wait_for("x")
    before = watched()
    assert before.total("unprofiled_processes") == 1
    assert before.total("memory_live_bytes", program="job", gpu="0") == GIB
    assert before.total("memory_live_bytes", gpu="0") >= 3 * GIB
    bare.resume()
    bare.finish()
    after = watched()
    assert after.fallen_since(before) == []
    assert (after.total("unprofiled_processes"), after.total("memory_live_bytes")) == (0, GIB)


@bulk
def test_each_folder_has_its_own_tally(run):
    start(run, "job", "launch k 3", folder="a").finish()
    start(run, "job", "launch k 4", folder="b").finish()
    assert Scraper(run, "a")().total("launches_total") == 3
    for path in run.path.glob("a/*.gpuprof"):
        path.unlink()
    assert Scraper(run, "b", "a/", "./a")().total("launches_total") == 7
    shutil.rmtree(run.path / "a")
    (run.path / "a").mkdir()
    result = run.gpuprof("report", "--format", "prometheus", "a", status=2)
    assert "holds no record files" in result.stderr and not list((run.path / "a").iterdir())


@bulk
def test_a_damaged_tally_is_a_new_start(run):
    start(run, "job", "launch k 3").finish()
    scrape = Scraper(run)
    scrape()
    (tally,) = run.path.glob("records/.metrics*")
    assert tally.stat().st_mode & 0o777 == 0o600
    tally.write_bytes(tally.read_bytes()[:-3])
    assert scrape().total("launches_total") == 3
    assert "is damaged, so the counters start again" in scrape.stderr
    assert scrape().total("launches_total") == 3 and scrape.stderr == ""


@bulk
def test_a_saved_profile_puts_no_work_under_another_name(run):
    start(run, "embed", "alloc 1G; launch k 100; sync", env=EXACT).finish()
    start(run, "chat", "alloc 2G; launch j 500; sync; sync", env=EXACT).finish()
    run.gpuprof("report", "-o", "both.json", "records")
    metrics = Metrics(run.gpuprof("report", "--format", "prometheus", "both.json").stdout)
    assert metrics.by("program", "launches_total") == {"embed": 100, "chat": 500}
    assert metrics.by("program", "syncs_total") == {"embed": 1, "chat": 2}
    assert metrics.by("program", "memory_peak_bytes") == {"embed": GIB, "chat": 2 * GIB}
    assert metrics.by("program", "kernel_launches_total") == {"(several)": 600}
    assert metrics.total("memory_live_bytes") == 0


@bulk
def test_a_folder_gives_the_metrics_of_its_saved_profile(run):
    script = """lock gpu.lock; meminfo; h2d 1M; unlock
                repeat 50 { push step; alloc 16M; launch k; sync; pop }
                capture { launch k 3 }; replay 2; sync"""
    start(run, "job", script, env=EXACT).finish()
    run.gpuprof("report", "-o", "job.json", "records")
    of_folder, of_profile = Scraper(run)(), Scraper(run, "job.json")()
    assert of_folder.samples == pytest.approx(of_profile.samples, rel=0.01)
    assert of_folder.total("advice_at_stake_bytes", rule="memory_growth") > 0
