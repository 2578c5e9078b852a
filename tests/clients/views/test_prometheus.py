"""The metrics, judged by promtool, served by node_exporter and scraped by Prometheus."""

import re
import signal

import pytest
from clients.views.monitoring import Prometheus, checked, get, start_node_exporter
from e2e.metrics.scraping import start
from e2e.views import jobs

from harness import GPUPROF, ROOT, wait_until, workload
from harness.metrics import COUNTER, Metrics

pytestmark = pytest.mark.native


def exported(run, source):
    return checked(jobs.export(run, source, "prometheus"))


@pytest.mark.parametrize("is_saved", [True, False], ids=["profile", "folder"])
def test_promtool_accepts_them_and_they_equal_the_profile(run, is_saved):
    result = run.job(jobs.training(workers=2, steps=3), "--dir", "records")
    metrics, profile = exported(run, result.profile_path if is_saved else "records"), result.profile
    assert metrics.total("launches_total") == result.truth.totals["launches"]
    assert metrics.total("copied_bytes_total") == result.truth.copies["h2d"]["bytes"]
    ((labels, seconds),) = metrics.select("lock_wait_seconds_total")
    assert (labels["lock"], labels["program"]) == ("gpu.lock", "train")
    assert round(seconds * 1e9) == profile["sharing"]["locks"][0]["wait_ns"]
    counts = {name: each["count"] for name, each in profile["sharing"]["phases"].items()}
    assert metrics.by("phase", "phase_seconds_count") == counts
    assert metrics.total("sharing_ops_total") == profile["sharing"]["ops"]
    assert metrics.total("simulated") == 1


def test_the_series_are_bounded_and_still_add_up(run):
    name = "x" * 200
    script = f"""repeat 300 {{ lock gpu%i.lock; launch k%i; launch {name}%i{name} 2; unlock }}
                 repeat 26 {{ push a%ib; launch k; pop }}"""
    run.job(workload(script), "--dir", "records")
    metrics = exported(run, "records")
    assert len(metrics.select("kernel_launches_total")) == 21
    assert metrics.total("kernel_launches_total") == 926
    assert metrics.total("lock_holds_total") == 300
    assert len(metrics.samples) <= 300


def test_unmeasured_time_has_no_series(run):
    result = run.job(workload("launch k"), "--device-time", "off")
    metrics = exported(run, result.profile_path)
    assert metrics.total("kernel_launches_total") == 1
    assert [name for name, _ in metrics.samples if "device" in name] == []


def test_node_exporter_serves_two_jobs_with_their_names_as_text(run):
    folder = run.path / "textfile"
    folder.mkdir()
    run.job(jobs.hostile(run.path), "--dir", "hostile")
    run.job(workload("launch k 42"), "--dir", "plain")
    exported(run, "hostile")
    for job in ("hostile", "plain"):
        run.gpuprof(
            "report", "--format", "prometheus", "-o", folder / f"{job}.prom", job, umask=0o22
        )
    assert {path.name: path.stat().st_mode & 0o777 for path in folder.iterdir()} == {
        "hostile.prom": 0o644,
        "plain.prom": 0o644,
    }

    served = get(start_node_exporter(run, folder), "/metrics")
    assert "\nnode_textfile_scrape_error 0\n" in served
    metrics = Metrics(served)
    launches = metrics.by("kernel", "kernel_launches_total")
    assert launches == {"k": 42} | {f"K{name}": 2 for name in jobs.SHOWN.values()}
    locks = set(metrics.by("lock", "lock_holds_total"))
    assert locks == {f"gpu{jobs.as_file_name(name)}" for name in jobs.SHOWN.values()}


def test_prometheus_sees_no_counter_fall_while_workers_come_go_and_are_killed(run):
    run.variables["SIMCUDA_DEVICES"] = "2"
    for name in "records", "textfile":
        (run.path / name).mkdir()
    textfile = run.path / "textfile/gpuprof.prom"
    prometheus = Prometheus(run, start_node_exporter(run, textfile.parent))
    wait_until(lambda: prometheus.value("up"), "the first scrape")

    def start_service():
        flags = ["--every", "100ms", "--prometheus", textfile]
        return run.gpuprof("watch", *flags, "records", background=True)

    def await_launches():
        launches = sum(each.truth.totals["launches"] for each in on_gpu[0] + on_gpu[1])
        wait_until(lambda: prometheus.value("sum(gpuprof_launches_total)") == launches, launches)

    service = start_service()
    turn = "lock gpu.lock; push step; launch-for k%i 50us..2ms 5; sync; pop; unlock; print turn"
    script = "alloc 1G; lock gpu.lock; print held; pause; unlock"
    server = start(run, "serve", f"{script}; repeat 5 {{ repeat 30 {{ {turn} }}; pause }}")
    server.wait_for("held")
    on_gpu = {0: [server], 1: []}
    for wave in range(1, 5):
        env = {"CUDA_VISIBLE_DEVICES": str(wave % 2), "GPUPROF_RUN_ID": f"run{wave}"}
        script = f"alloc 2G; repeat 10 {{ {turn} }}"
        ending, doomed = (start(run, "train", script + end, env=env) for end in ("", "; hang"))
        on_gpu[wave % 2] += [ending, doomed]
        if wave == 1:
            wait_until(lambda: prometheus.value("sum(gpuprof_waiters)") == 2, "two waiters")
            server.resume()
        ending.finish()
        doomed.wait_for("turn", 10)
        server.wait_for("turn", 30 * wave)
        await_launches()
        doomed.kill().finish(-signal.SIGKILL)
        server.resume()
        if wave == 2:
            service.kill().finish(-signal.SIGKILL)
            service = start_service()
    server.wait_for("turn", 150)
    wait_until(lambda: len(list(run.path.glob("records/*.gpuprof"))) == 1, "the pruning")
    wait_until(lambda: prometheus.value("sum(gpuprof_processes)") == 1, "a round after that")
    await_launches()

    for gpu, its_workers in on_gpu.items():
        truths = [each.truth for each in its_workers]
        launches = prometheus.value(f'sum(gpuprof_launches_total{{gpu="{gpu}"}})')
        assert launches == sum(truth.totals["launches"] for truth in truths)
        busy = prometheus.value(f'sum(gpuprof_busy_seconds_total{{gpu="{gpu}"}})')
        assert busy == pytest.approx(sum(truth.activity().busy_ns for truth in truths) / 1e9, 0.1)
    assert prometheus.value("sum(gpuprof_lock_holds_total)") == 231
    assert prometheus.value("sum(gpuprof_region_calls_total)") == 230
    assert prometheus.value("sum(gpuprof_lock_blocked_seconds_total)") == pytest.approx(
        prometheus.value("sum(gpuprof_lock_wait_seconds_total)")
    )
    assert prometheus.value('sum(gpuprof_ended_processes_total{how="signal"})') == 4
    assert prometheus.value("sum(gpuprof_memory_live_bytes)") == 1 << 30
    assert prometheus.value("max(gpuprof_incomplete)") == 0
    assert prometheus.value("max_over_time(node_textfile_scrape_error[1h])") == 0

    counters = {name for name, _ in checked(textfile.read_text()).samples if COUNTER.search(name)}
    assert len(counters) > 25
    for name in counters:
        assert prometheus.value(f"sum(resets(gpuprof_{name}[1h]))") == 0, name
    for block in re.findall(r"```promql\n(.*?)```", (ROOT / "docs/metrics.md").read_text(), re.S):
        for query in block.split("\n\n"):
            assert prometheus.query(query), query


def test_the_file_is_replaced_by_one_rename(run):
    saved = run.job(workload("launch k")).profile_path
    command = [GPUPROF, "report", "--format", "prometheus", "-o", "job.prom", saved]
    run.bare(command)
    calls = run.bare(["strace", "-e", "trace=%file", *command]).stderr.splitlines()
    touching = [line for line in calls if re.match(r"(open|rename|unlink|trunc).*job\.prom", line)]
    (change,) = (line for line in touching if "O_RDONLY" not in line)
    assert change.startswith("rename")
