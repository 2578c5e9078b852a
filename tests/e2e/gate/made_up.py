"""Profiles with chosen numbers, so that no verdict in a test depends on the machine."""

import json

PASS, REGRESSION, BAD_INPUT, INCONCLUSIVE = 0, 1, 2, 3
MS = 1_000_000


def one_run(kernels=None, wall=100 * MS, lock_wait=0, regions=(), totals=None, **keys):
    """`kernels` maps a name to its launches and its device time."""
    kernels = {"gemm": (100, 50 * MS)} if kernels is None else kernels
    timed = [ns for _, ns in kernels.values() if ns is not None]
    sums = {
        "launches": sum(launches for launches, _ in kernels.values()),
        "replayed_launches": 0,
        "syncs": 10,
        "peak_bytes": 1 << 20,
        "device_ns": sum(timed) if timed else None,
    }
    return {
        "exit_code": 0,
        "measured": True,
        "wall_ns": wall,
        "totals": sums | (totals or {}),
        "kernels": [
            {"name": name, "launches": launches, "device": {"total_ns": ns}}
            for name, (launches, ns) in kernels.items()
        ],
        "sharing": {"phases": {"lock_acq": {"count": 1 + lock_wait // MS, "total_ns": lock_wait}}},
        "regions": list(regions),
    } | keys


def region(path, calls=1, **keys):
    names = path.split("/")
    others = {"launches": 0, "syncs": 0}
    return (
        {
            "name": names[-1],
            "path": names,
            "kind": "region",
            "calls": calls,
            "other_threads": others,
        }
        | others
        | keys
    )


def save(run, name, runs, **keys):
    runs = [runs] if isinstance(runs, dict) else runs
    profile = {"format": "gpuprof-profile", "version": 1} | runs[0] | {"runs": runs} | keys
    (run.path / name).write_text(json.dumps(profile, indent=1))
    return name


class Verdict(dict):
    def named(self, status):
        return [each["metric"] for each in self["findings"] if each["status"] == status]

    def __call__(self, metric):
        return next(each for each in self["findings"] if each["metric"] == metric)


def check(run, *arguments, status):
    result = run.gpuprof("check", "--format", "json", *arguments, status=None)
    verdict = Verdict(json.loads(result.stdout))
    assert result.returncode == verdict["exit_code"], result.stdout
    assert status in (None, result.returncode), [each["text"] for each in verdict["findings"]]
    return verdict


def against(run, old, new, *flags, status):
    old, new = save(run, "old.json", old), save(run, "new.json", new)
    return check(run, "--baseline", old, new, *flags, status=status)
