"""What the phases cannot account for is listed under `missed`, and nothing else is."""

import pytest

from .phases import python

pytestmark = pytest.mark.native

LOCKED = """
import threading
fd = os.open("gpu.lock", os.O_RDWR | os.O_CREAT)
fcntl.flock(fd, fcntl.LOCK_EX)
def in_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
"""


def noticed(run, command):
    for name in ("gpu.json", "gpu-other.json"):
        (run.path / name).write_text("{}")
    profile = run.job(command).profile
    assert not any(row["incomplete"] for row in profile["missed"])
    return [(row["what"].split(",")[0], row["count"]) for row in profile["missed"]]


@pytest.mark.parametrize(
    ("code", "what"),
    [
        (
            "in_thread(lambda: open('gpu.json').read())",
            "ledger accesses under another thread's lock",
        ),
        ("in_thread(lambda: open('gpu-other.json').read())", None),
        ("open('gpu.json').read(); os.close(fd); open('gpu.json').read()", None),
    ],
)
def test_a_lock_that_reaches_beyond_its_thread(run, code, what):
    assert noticed(run, python(LOCKED + code)) == ([(what, 1)] if what else [])


@pytest.mark.parametrize(
    ("script", "count"),
    [
        ("flock gpu.lock cat gpu.json", 1),
        ("flock gpu.lock sh -c 'cat gpu.json; cat gpu.json; true'", 2),
        ("exec 200>gpu.lock; flock 200; cat gpu.json; true", 1),
        ("flock gpu.lock cat gpu-other.json", 0),
        ("flock gpu.lock true; cat gpu.json", 0),
    ],
)
def test_a_child_uses_the_ledger(run, script, count):
    what = "children that used a ledger under an inherited lock"
    assert noticed(run, ["bash", "-c", script]) == ([(what, count)] if count else [])
