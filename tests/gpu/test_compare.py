"""The comparison of scripts/gpu-check, on a true profile and an account spoilt in each way."""

import pytest
from gpu.check import compare
from gpu.check.account import Account, BadAccount
from gpu.check.agreement import judge
from gpu.check.rehearsal import account_of
from gpu.check.statements import read_statements

from harness import kernel, workload

SCRIPT = """
    kernel long 1ms; kernel short 2us; launch long 300; launch short 20; h2d 1M; d2h 4K; memset 64
    alloc 127M; free; capture { launch long 2 }; push step; replay 5; pop; sync
"""


@pytest.fixture
def accounts(run):
    result = run.preloaded(workload(SCRIPT), env={"SIMCUDA_CLOCK": "instant"})
    return account_of(result.truth), result.profile


def rows_of(text, profile):
    account = Account(text)
    return [*compare.compare_counts(account, profile), *compare.compare_times(account, profile)]


def marked(verdict, rows):
    return [row.what for row in rows if row.verdict == verdict]


def wrong(text, profile):
    return marked("WRONG", rows_of(text, profile))


def test_equal_accounts_agree_on_every_figure(accounts):
    rows = rows_of(*accounts)
    assert {row.verdict for row in rows} == {"ok"}
    assert {row.what: row.truth for row in rows}.items() >= {
        "launches": 320,
        "replays of long": 10,
        "graph launches": 5,
        "syncs": 1,
        "peak bytes": 128 << 20,
        "memsets: bytes": 64,
        "device ns of long": 300_000_000,
        "graph ns": 10_000_000,
        "total device ns": 310_040_000,
    }.items()
    assert compare.compare_runs(Account(accounts[0]), accounts[1]) == []


def test_work_that_only_the_witness_saw_is_wrong(accounts):
    text, profile = accounts
    for line, rows in {
        "kernel 1 2 0 0 unseen": ["launches", "launches of unseen"],
        "kernel 1 2 9999 0 short": ["replays", "replays of short"],
        "copy 1 2 0 1 h2d": ["h2d copies: count", "h2d copies: bytes"],
        "memset 1 2 0 1 -": ["memsets: count", "memsets: bytes"],
        "sync": ["syncs"],
        "graph": ["graph launches"],
        f"alloc 7 {1 << 30}": ["peak bytes"],
    }.items():
        assert wrong(f"{line}\n{text}", profile) == rows
    assert compare.compare_runs(Account(f"kernel 1 2 0 0 long\n{text}"), profile)[0].figure == 1


def test_work_that_only_gpuprof_saw_is_wrong(accounts):
    assert marked("ok", rows_of("end", accounts[1])) == []
    assert {"launches", "replays", "syncs", "d2h copies: bytes"} < set(wrong("end", accounts[1]))


@pytest.mark.parametrize("total_ns", [0, None, 270_000_000, 330_000_000])
def test_no_stated_error_excuses_a_wrong_time(accounts, total_ns):
    text, profile = accounts
    kernel(profile, "long")["device"].update(total_ns=total_ns, error_ns=10**12, covered_launches=1)
    assert wrong(text, profile) == ["device ns of long"]


def test_a_wrong_time_of_graphs(accounts):
    text, profile = accounts
    profile["totals"]["graph_device_ns"] *= 1.1
    assert wrong(text, profile) == ["graph ns"]


def test_a_wrong_total(accounts):
    text, profile = accounts
    profile["totals"]["device_ns"] *= 1.1
    assert wrong(text, profile) == ["total device ns"]


# On device 2, two streams overlap and a graph has a gap: 400 ns of 1,000 count as busy.
BUSY = "busy 1000 1200 0 2\nbusy 1100 1300 0 2\nbusy 1900 1920 7 2\nbusy 1950 2000 7 2\nend"


def activity_rows(*devices):
    keys = ("device", "span_ns", "busy_ns", "error_ns")
    found = [dict(zip(keys, each, strict=True), idle_ns=each[1] - each[2]) for each in devices]
    profile = {"processes": [{"activity": {"devices": found} if found else None}]}
    return list(compare.compare_activity(Account(BUSY), profile))


def test_busy_time_is_the_union_of_a_devices_work():
    assert [(row.what, row.truth, row.verdict) for row in activity_rows((2, 1000, 400, 0))] == [
        ("busy ns of device 2", 400, "ok"),
        ("idle % of device 2", 60, "ok"),
        ("idle ns in graphs of device 2", 30, "measured"),
    ]


@pytest.mark.parametrize(
    ("span_ns", "busy_ns", "error_ns", "verdicts"),
    [
        (1000, 425, 20, ["ok", "ok"]),
        (1000, 425, 5, ["WRONG", "ok"]),
        (1000, 375, None, ["WRONG", "ok"]),
        (1000, 300, 50, ["WRONG", "WRONG"]),
        (1000, 500, 200, ["ok", "not judged"]),
        (500, 400, 0, ["ok", "WRONG"]),
    ],
)
def test_busy_time_answers_to_its_stated_error_which_makes_no_idle_share_ok(
    span_ns, busy_ns, error_ns, verdicts
):
    assert [row.verdict for row in activity_rows((2, span_ns, busy_ns, error_ns))[:2]] == verdicts


def test_a_device_that_only_one_side_saw_is_wrong():
    assert marked("WRONG", activity_rows()) == ["busy ns of device 2"]
    assert marked("WRONG", activity_rows((0, 1000, 400, 0))) == [
        "busy ns of device 2",
        "busy ns of device 0",
    ]


@pytest.mark.parametrize(
    ("truth_us", "figure_us", "verdict"),
    [
        (2, 2.05, "ok"),
        (2, 8, "not judged"),
        (2, 200, "WRONG"),
        (150, 100, "WRONG"),
        (200, 215, "WRONG"),
    ],
)
def test_latency_may_explain_a_short_kernels_time_but_never_makes_it_ok(
    truth_us, figure_us, verdict
):
    assert compare.timed("", truth_us * 10_000, 10, figure_us * 10_000, 10**9).verdict == verdict


def test_each_kernel_of_the_drivers_excuses_one_transfer_of_its_kind(accounts):
    text, profile = accounts
    hidden = text.replace("copy 1 1 0 4096 d2h", "kernel 1 1 9999 0 memcpy32_post")
    assert wrong(hidden, profile) == []
    assert marked("not judged", rows_of(hidden, profile)) == [
        "d2h copies: count",
        "d2h copies: bytes",
    ]
    assert len(wrong(hidden.replace("copy 1 1 0 1048576 h2d\n", ""), profile)) == 4
    assert len(wrong(hidden.replace("memcpy32_post", "memset32"), profile)) == 2
    assert wrong(hidden.replace("1048576 h2d", "1 h2d"), profile) == ["h2d copies: bytes"]


def test_an_incomplete_profile_is_wrong(accounts):
    profile = accounts[1]
    assert compare.losses(profile) == []
    profile["missed"] = [{"what": "calls", "count": 1, "incomplete": True}]
    assert marked("WRONG", compare.losses(profile)) == ["missed calls"]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("sync\n", "breaks off"),
        ("error 3 records were dropped\nend", "3 records were dropped"),
        ("kernel 0 0 0 0 gemm\nend", "no time for a kernel"),
        ("kernel 1 2\nend", "has the line"),
        ("\x00\x7f nonsense\nend", "has the line"),
    ],
)
def test_nothing_is_concluded_from_a_faulty_account(text, fault):
    with pytest.raises(BadAccount, match=fault):
        Account(text)


def test_what_a_program_says_is_held_against_the_profile(accounts):
    true = ["totals/syncs 1", "regions/step/graph_launches 5", "least/kernels/long/launches 300"]
    false = ["totals/launches 321", "regions/lost/calls 1", "least/memsets/bytes 65", "no/key 0"]
    statements = read_statements("noise\n" + "".join(f"says {line}\n" for line in true + false))
    rows = compare.compare_statements(statements, accounts[1])
    assert [row.verdict for row in rows] == ["ok"] * 3 + ["WRONG"] * 4


def test_a_check_that_did_not_compare_what_it_is_for_is_not_ok(accounts):
    rows = rows_of(*accounts)
    assert judge(rows, ("launches", "device ns")).verdict == "ok"
    assert judge(rows, ("launches", "d2d copies")).verdict == "incomplete"
    assert judge([compare.timed("device ns", 2000, 1, 8000)], ("device",)).verdict == "incomplete"
    assert judge([], ()).verdict == "incomplete"
