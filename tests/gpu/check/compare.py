"""Holds a profile against a witness's account, and against what the program says of itself."""

from .results import MEASURED, NOT_JUDGED, OK, WRONG, Row
from .statements import look_up

TOLERANCE = 0.05
# An event pair includes some microseconds of launch latency, which swamp a kernel shorter than
# this. Such a figure is never ok for that reason, and is wrong if latency cannot explain it.
SHORT_NS = 200_000
# How far off latency, and the events' resolution, can put one launch.
EXPLAINED_NS = (-5_000, 50_000)
# Shares of the span: the target for the idle share, and how far the truth may lie outside a stated
# interval, which is meant to miss it in one run of twenty.
IDLE_TOLERANCE, BEYOND_INTERVAL = 0.03, 0.01


def exact(what, truth, figure):
    return Row(what, truth, figure, OK if figure == truth else WRONG)


def timed(what, truth_ns, runs, total_ns, error_ns=None):
    """The error that the profile states is shown, and excuses nothing."""
    if not total_ns or not truth_ns:
        return Row(what, truth_ns, total_ns, WRONG, "no time")
    off_ns = total_ns - truth_ns
    note = f"{off_ns / truth_ns:+.1%}, {off_ns / runs / 1000:+.1f} us a launch"
    if error_ns is not None:
        note += f", stated error {error_ns / truth_ns:.1%}"
    if abs(off_ns) <= TOLERANCE * truth_ns:
        return Row(what, truth_ns, total_ns, OK, note)
    if truth_ns < SHORT_NS * runs and EXPLAINED_NS[0] <= off_ns / runs <= EXPLAINED_NS[1]:
        return Row(what, truth_ns, total_ns, NOT_JUDGED, note + "; too short")
    return Row(what, truth_ns, total_ns, WRONG, note)


def _kernel_rows(account, profile):
    kernels = {kernel["name"]: kernel for kernel in profile["kernels"]}
    for name in sorted({*kernels, *account.launched_ns, *account.replays}):
        kernel = kernels.get(name, {"launches": 0, "replayed_launches": 0})
        launches = len(account.launched_ns.get(name, []))
        yield exact(f"launches of {name}", launches, kernel["launches"])
        yield exact(f"replays of {name}", account.replays[name], kernel["replayed_launches"])


def _transfer_rows(sizes, figures, drivers_kernels):
    """`sizes` and `figures` are by name. Each of the driver's kernels may hide one transfer."""
    surplus = {name: figures[name]["count"] - len(sizes[name]) for name in figures}
    explained = sum(count for count in surplus.values() if count > 0) <= drivers_kernels
    for name, figure in figures.items():
        for unit, truth in (("count", len(sizes[name])), ("bytes", sum(sizes[name]))):
            row = exact(f"{name} {unit}", truth, figure[unit])
            if explained and surplus[name] > 0 and figure[unit] > truth:
                row = row._replace(verdict=NOT_JUDGED, note="done by the driver's kernels")
            yield row


def compare_counts(account, profile):
    totals, hidden = profile["totals"], account.drivers_kernels
    copies = {f"{way} copies:": figure for way, figure in profile["copies"].items()}
    copied = {f"{way} copies:": account.copied_bytes[way] for way in profile["copies"]}
    rows = [
        exact("launches", sum(map(len, account.launched_ns.values())), totals["launches"]),
        exact("replays", sum(account.replays.values()), totals["replayed_launches"]),
        exact("graph launches", account.calls["graph"], totals["graph_launches"]),
        exact("syncs", account.calls["sync"], totals["syncs"]),
        exact("peak bytes", account.peak_bytes, totals["peak_bytes"]),
        *_transfer_rows(copied, copies, hidden["memcpy"]),
        *_transfer_rows(
            {"memsets:": account.memset_bytes}, {"memsets:": profile["memsets"]}, hidden["memset"]
        ),
        *_kernel_rows(account, profile),
    ]
    # That both saw none of something shows nothing.
    return [row for row in rows if row.truth or row.figure or row.verdict == WRONG]


def compare_runs(account, profile):
    """A profile from another run of the program must at least have the same kernels."""
    differing = sum(row.verdict == WRONG for row in _kernel_rows(account, profile))
    return [Row("counts that differ with no witness", 0, differing, WRONG)] if differing else []


def compare_times(account, profile):
    for kernel in profile["kernels"]:
        times_ns, device = account.launched_ns.get(kernel["name"]), kernel["device"]
        if times_ns:
            what = f"device ns of {kernel['name']}"
            yield timed(what, sum(times_ns), len(times_ns), device["total_ns"], device["error_ns"])
    totals, graphs = profile["totals"], account.calls["graph"]
    if graphs:
        yield timed("graph ns", account.graph_ns, graphs, totals["graph_device_ns"])
    direct_ns = [ns for times_ns in account.launched_ns.values() for ns in times_ns]
    if direct_ns or graphs:
        truth = sum(direct_ns) + account.graph_ns, len(direct_ns) + graphs
        yield timed("total device ns", *truth, totals["device_ns"], totals["device_error_ns"])
    # Events around a copy from pageable memory also time its staging, which CUPTI leaves out.
    if account.transfer_ns:
        yield Row("ns of copies and memsets", account.transfer_ns, totals["transfer_ns"], MEASURED)


def _device_rows(device, truth, found):
    busy, idle = f"busy ns of device {device}", f"idle % of device {device}"
    if not found or not found["span_ns"]:
        yield Row(busy, truth.busy_ns, None, WRONG, "no activity")
        return
    stated = (found["error_ns"] or 0) / truth.span_ns
    off = (found["busy_ns"] - truth.busy_ns) / truth.span_ns
    verdict = OK if abs(off) <= stated + BEYOND_INTERVAL else WRONG
    note = f"{off:+.1%} of the span, stated error {stated:.1%}"
    yield Row(busy, truth.busy_ns, found["busy_ns"], verdict, note)

    shares = 1 - truth.busy_ns / truth.span_ns, found["idle_ns"] / found["span_ns"]
    off = abs(shares[1] - shares[0])
    admitted = NOT_JUDGED if off <= stated + BEYOND_INTERVAL else WRONG
    percents = (round(100 * share, 1) for share in shares)
    yield Row(idle, *percents, OK if off <= IDLE_TOLERANCE else admitted)
    if truth.idle_in_graphs_ns:
        yield Row(f"idle ns in graphs of device {device}", truth.idle_in_graphs_ns, None, MEASURED)


def compare_activity(account, profile):
    """Idle time follows the host's pace, so the two must be of the same run."""
    (process,) = profile["processes"]
    found = {each["device"]: each for each in (process["activity"] or {}).get("devices", [])}
    timelines = account.timelines()
    for device, truth in timelines.items():
        yield from _device_rows(device, truth, found.get(device))
    for device in sorted(found.keys() - timelines.keys()) if timelines else ():
        yield exact(f"busy ns of device {device}", 0, found[device]["busy_ns"])


def compare_statements(statements, profile):
    for key, truth in statements.items():
        if key.startswith("least/"):
            figure = look_up(profile, key[len("least/") :])
            holds = isinstance(figure, int) and isinstance(truth, int) and figure >= truth
            yield Row(f"said: {key}", truth, figure, OK if holds else WRONG)
        elif "/" in key:
            yield exact(f"said: {key}", truth, look_up(profile, key))


def losses(profile):
    lost = (entry for entry in profile["missed"] if entry["incomplete"])
    return [Row(f"missed {entry['what']}", 0, entry["count"], WRONG) for entry in lost]
