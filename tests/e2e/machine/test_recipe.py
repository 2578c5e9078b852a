"""docs/shared-machine.md, by its own commands and the unit's own settings, with no systemd."""

import os
import re
import shlex
import signal
import stat

import pytest

from harness import ROOT, Truth, wait_until

pytestmark = [pytest.mark.native, pytest.mark.bulk]

USERS = {61001: "train", 61002: "serve", 61003: "eval"}
BLOCKS = re.findall(r"```sh not-run\n(.*?)```", (ROOT / "docs/shared-machine.md").read_text(), re.S)


def follow(machine, block):
    """Runs a block of the manual, with each command turned to the machine's root."""
    root = machine.root
    script = re.sub(r"^prefix=.*", f"prefix={machine.prefix}", block, flags=re.M)
    script = re.sub(r"^(systemd-\w+|systemctl)", rf"\1 --root={root}", script, flags=re.M)
    script = script.replace('cp "', f'cp "{root}').replace(" /etc/", f" {root}/etc/")
    machine.run.bare(["sh", "-ec", script.replace(" --now", "")])


def unit_of(machine):
    return machine.path(f"{machine.prefix}/lib/systemd/system/gpuprof-watch.service")


def settings(machine, key):
    return re.findall(rf"^{key}=(.*)", unit_of(machine).read_text(), re.M)


@pytest.fixture
def ready(machine):
    for folder in ("sysusers.d", "tmpfiles.d", "profile.d"):
        machine.path(f"/etc/{folder}").mkdir(parents=True)
    return machine


def log_in(machine, uid, command, **options):
    profile = machine.rooted(machine.path("/etc/profile.d/gpuprof.sh").read_text())
    return machine.as_user(uid, ["sh", "-c", profile + 'exec "$@"', "sh", *command], **options)


def start_service(machine, trace):
    (name,), (command,) = settings(machine, "User"), settings(machine, "ExecStart")
    uid = re.search(rf"^{name}:x:(\d+)", machine.path("/etc/passwd").read_text(), re.M)[1]

    def capabilities(key):
        names = settings(machine, key)[0].lower().replace("cap_", "+").split()
        return ",".join(["-all", *names])

    ambient = capabilities("AmbientCapabilities")
    setpriv = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups", "--no-new-privs"]
    setpriv += [f"--inh-caps={ambient}", f"--ambient-caps={ambient}"]
    setpriv += [f"--bounding-set={capabilities('CapabilityBoundingSet')}"]
    command = [*setpriv, *shlex.split(machine.rooted(command)), "--every", "200ms"]
    umask = int(settings(machine, "UMask")[0], 8)
    strace = ["strace", "-D", "-f", "-y", "-o", trace]
    return machine.as_user(
        0, [*strace, *command], env={"SIMCUDA_LOG": None}, background=True, umask=umask
    )


def allowed_calls(machine):
    text = machine.run.bare(["systemd-analyze", "syscall-filter"]).stdout
    groups = {
        lines[0]: [line.strip() for line in lines[1:] if "#" not in line]
        for lines in map(str.splitlines, text.split("\n\n"))
        if lines
    }

    def expand(name):
        return set().union(*map(expand, groups[name])) if name.startswith("@") else {name}

    allowed = set()
    for line in settings(machine, "SystemCallFilter"):
        calls = set().union(*map(expand, line.lstrip("~").split()))
        allowed = allowed - calls if line.startswith("~") else allowed | calls
    return allowed


def assert_keeps_to_the_unit(machine, trace):
    text = trace.read_text()
    text = text[text.index(f'execve("{machine.gpuprof}"') :]
    assert set(re.findall(r"^\d+ +(\w+)\(", text, re.M)) - allowed_calls(machine) == set()
    assert set(re.findall(r"socket\((\w+)", text)) <= set(
        settings(machine, "RestrictAddressFamilies")[0].split()
    )
    written = set(re.findall(r"O_(?:WRONLY|RDWR).* = \d+<([^>]*)>", text))
    # The simulated NVML has a file in the place of a device.
    places = [*machine.rooted(settings(machine, "ReadWritePaths")[0]).split(), str(machine.home)]
    assert str(machine.folder / "usage.db") in written
    assert {path for path in written if not path.startswith(tuple(places))} == set()


def test_three_users_see_all_usage_and_no_record_but_their_own(ready):
    machine = ready
    follow(machine, BLOCKS[0])
    assert machine.path(
        "/etc/systemd/system/multi-user.target.wants/gpuprof-watch.service"
    ).is_symlink()
    trace = machine.run.path / "trace"
    service = start_service(machine, trace)

    jobs = {}
    for index, (uid, name) in enumerate(USERS.items()):
        script = f"device {index % 2}; alloc 1G; kernel k 10ms; launch k {10 * (index + 1)}; sync"
        command = machine.workload(f"{script}; print ready; pause", name)
        jobs[uid] = log_in(machine, uid, command, background=True)
    command = machine.workload("alloc 3G; print ready; pause", "plain")
    plain = machine.as_user(61004, command, background=True)
    for job in (*jobs.values(), plain):
        job.wait_for("ready")

    records = {path.stat().st_uid: path for path in machine.folder.glob("*.gpuprof")}
    assert records.keys() == USERS.keys()
    for command in (["cat"], ["rm", "-f"], ["truncate", "-s0"], ["chmod", "644"]):
        machine.as_user(61001, [*command, records[61002]], status=1)
    machine.as_user(61001, ["rm", "-f", machine.folder / "usage.db"], status=1)

    everybody = {(str(uid), name) for uid, name in USERS.items()} | {("61004", "plain")}

    def seen_by(uid):
        return {(row["user"], row["program"]): row for row in machine.usage(uid)}

    wait_until(lambda: service.stderr or seen_by(61001).keys() == everybody, "the living jobs")
    assert service.stderr == ""
    assert all(path.exists() for path in records.values())
    for job in (*jobs.values(), plain):
        job.resume()
        assert job.finish().stderr == ""
    wait_until(lambda: not list(machine.folder.glob("*.gpuprof")), "the records to be folded")
    assert service.kill(signal.SIGTERM).finish().stderr == ""

    for reader in USERS:
        rows = seen_by(reader)
        assert rows.keys() == everybody
        assert rows["61004", "plain"]["peak_bytes"] == 3 << 30
        for index, (uid, name) in enumerate(USERS.items()):
            truth = Truth.read(machine.log(uid))
            assert rows[str(uid), name]["launches"] == len(truth.select("launch"))
            busy_ns = truth.activity(index % 2).busy_ns
            assert rows[str(uid), name]["busy_ns"] == pytest.approx(busy_ns, rel=0.25)
    textfile = machine.as_user(
        65534, ["cat", machine.path("/var/lib/gpuprof-metrics/gpuprof.prom")]
    )
    assert set(re.findall(r'^gpuprof_launches_total.*user="uid (\d+)"', textfile.stdout, re.M)) == {
        str(uid) for uid in USERS
    }
    doctor = log_in(machine, 61001, [machine.gpuprof, "doctor"]).stdout
    assert "everybody's use" in " ".join(doctor.split())
    assert list(machine.folder.glob("*.gpuprof")) == []
    wait_until(lambda: f"{service.pid} +++ exited" in re.sub(" +", " ", trace.read_text()))
    assert_keeps_to_the_unit(machine, trace)

    follow(machine, BLOCKS[-1])
    assert list(machine.path("/etc").rglob("gpuprof*")) == []


def test_a_folder_that_the_library_made_first_is_not_used_until_it_is_mended(ready):
    machine = ready
    machine.as_user(0, machine.workload("launch k"), env=machine.recording())
    profile = machine.path(f"{machine.prefix}/share/gpuprof/shared-machine/profile.sh")
    show = ["sh", "-c", machine.rooted(profile.read_text()) * 2 + 'echo "$LD_PRELOAD"']
    assert machine.as_user(61001, show).stdout == "\n"
    follow(machine, BLOCKS[0])
    assert stat.S_IMODE(machine.folder.stat().st_mode) == 0o1777
    assert machine.folder.stat().st_uid != 0
    shown = machine.as_user(61001, show, env={"LD_PRELOAD": "libm.so.6"}).stdout
    assert shown == f"libm.so.6:{machine.library}\n"


def test_systemd_accepts_the_unit_and_finds_it_hardened(machine):
    unit = machine.run.path / "gpuprof-watch.service"
    unit.write_text(machine.rooted(unit_of(machine).read_text()))
    assert os.path.samefile(
        shlex.split(machine.rooted(settings(machine, "ExecStart")[0]))[0], machine.gpuprof
    )
    verified = machine.run.bare(["systemd-analyze", "verify", "--man=no", unit])
    assert "gpuprof" not in verified.stdout + verified.stderr
    machine.run.bare(["systemd-analyze", "security", "--offline=true", "--threshold=20", unit])
