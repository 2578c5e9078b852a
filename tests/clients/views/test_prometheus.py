"""The metrics, judged by promtool and served by node_exporter."""

import http.client
import re
import socket
import subprocess

import pytest
from e2e.views import jobs

from harness import GPUPROF, workload

pytestmark = pytest.mark.native


def parse(text):
    """Each family's samples, as (labels, value)."""
    families = {}
    for name, labels, value in re.findall(r"^(gpuprof_\w+)\{(.*)\} (\S+)$", text, re.M):
        pairs = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)
        unescaped = {key: re.sub(r"\\(.)", r"\1", each) for key, each in pairs}
        families.setdefault(name, []).append((unescaped, float(value)))
    return families


def checked(run, source):
    text = jobs.export(run, source, "prometheus")
    verdict = subprocess.run(
        ["promtool", "check", "metrics"], input=text, text=True, capture_output=True, check=False
    )
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")
    return parse(text)


def total(samples):
    return sum(value for _, value in samples)


def test_promtool_accepts_them_and_they_equal_the_profile(run):
    result = run.job(jobs.training(workers=2, steps=3))
    metrics, profile = checked(run, result.profile_path), result.profile
    assert total(metrics["gpuprof_launches_total"]) == result.truth.totals["launches"]
    assert total(metrics["gpuprof_copied_bytes_total"]) == result.truth.copies["h2d"]["bytes"]
    ((labels, seconds),) = metrics["gpuprof_lock_wait_seconds_total"]
    assert (labels["lock"], labels["program"]) == ("gpu.lock", "train")
    assert round(seconds * 1e9) == profile["sharing"]["locks"][0]["wait_ns"]
    counts = {labels["phase"]: value for labels, value in metrics["gpuprof_phase_seconds_count"]}
    assert counts == {name: each["count"] for name, each in profile["sharing"]["phases"].items()}
    assert total(metrics["gpuprof_simulated"]) == 1


def test_the_series_are_bounded_and_still_add_up(run):
    name = "x" * 200
    script = f"""repeat 300 {{ lock gpu%i.lock; launch k%i; launch {name}%i{name} 2; unlock }}
                 repeat 26 {{ push a%ib; launch k; pop }}"""
    result = run.job(workload(script))
    metrics = checked(run, result.profile_path)
    assert len(metrics["gpuprof_kernel_launches_total"]) == 21
    assert total(metrics["gpuprof_kernel_launches_total"]) == 926
    assert len(metrics["gpuprof_lock_holds_total"]) == 21
    assert total(metrics["gpuprof_lock_holds_total"]) == 300
    assert sum(map(len, metrics.values())) <= 300


def test_unmeasured_time_has_no_series(run):
    result = run.job(workload("launch k"), "--device-time", "off")
    metrics = checked(run, result.profile_path)
    assert total(metrics["gpuprof_kernel_launches_total"]) == 1
    assert [name for name in metrics if "device" in name] == []


def scrape(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()
    finally:
        connection.close()


def test_node_exporter_serves_two_jobs_with_their_names_as_text(run):
    folder = run.path / "textfile"
    folder.mkdir()
    run.job(jobs.hostile(run.path), "--dir", "hostile")
    run.job(workload("launch k 42"), "--dir", "plain")
    checked(run, "hostile")
    for job in ("hostile", "plain"):
        run.gpuprof(
            "report", "--format", "prometheus", "-o", folder / f"{job}.prom", job, umask=0o22
        )
    assert {path.name: path.stat().st_mode & 0o777 for path in folder.iterdir()} == {
        "hostile.prom": 0o644,
        "plain.prom": 0o644,
    }

    # The port stays this test's own: node_exporter gets the listening socket, as from systemd.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        start = f'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&{listener.fileno()}'
        flags = ["--collector.disable-defaults", "--collector.textfile", "--web.systemd-socket"]
        flags.append(f"--collector.textfile.directory={folder}")
        command = ["bash", "-c", start, "-", "prometheus-node-exporter", *flags]
        run.bare(command, pass_fds=[listener.fileno()], background=True)
        served = scrape(listener.getsockname()[1])
    assert "\nnode_textfile_scrape_error 0\n" in served
    metrics = parse(served)
    launches = {
        labels["kernel"]: value for labels, value in metrics["gpuprof_kernel_launches_total"]
    }
    assert launches == {"k": 42} | {f"K{name}": 2 for name in jobs.SHOWN.values()}
    locks = {labels["lock"] for labels, _ in metrics["gpuprof_lock_holds_total"]}
    assert locks == {f"gpu{jobs.as_file_name(name)}" for name in jobs.SHOWN.values()}


def test_the_file_is_replaced_by_one_rename(run):
    saved = run.job(workload("launch k")).profile_path
    command = [GPUPROF, "report", "--format", "prometheus", "-o", "job.prom", saved]
    run.bare(command)
    calls = run.bare(["strace", "-e", "trace=%file", *command]).stderr.splitlines()
    touching = [line for line in calls if re.match(r"(open|rename|unlink|trunc).*job\.prom", line)]
    (change,) = (line for line in touching if "O_RDONLY" not in line)
    assert change.startswith("rename")
