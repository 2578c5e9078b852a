"""In a sticky folder that all can write to, another user's names neither mislead nor harm."""

import os
import stat

import pytest

from harness import losses, program, workload

pytestmark = [
    pytest.mark.native,
    pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's files"),
]

OTHER = 54321
SMI = "nvidia-smi --query-gpu=memory.free --format=csv,noheader,nounits"
KINDS = ["file", "link", "pipe", "folder"]


@pytest.fixture
def folder(run):
    folder = run.path / "records"
    folder.mkdir()
    folder.chmod(0o1777)
    run.variables["GPUPROF_DIR"] = folder
    (run.path / "precious").write_text("precious")
    yield folder
    assert (run.path / "precious").read_text() == "precious"


def plant(path, kind, contents=b""):
    if kind == "file":
        path.write_bytes(contents)
        path.chmod(0o666)
    elif kind == "link":
        path.symlink_to("../precious")
    elif kind == "pipe":
        os.mkfifo(path, 0o666)
    else:
        path.mkdir()
    os.lchown(path, OTHER, OTHER)


def own_files(folder):
    files = [path for path in folder.iterdir() if path.lstat().st_uid != OTHER]
    assert {stat.filemode(path.lstat().st_mode) for path in files} == {"-rw-------"}
    return files


@pytest.mark.parametrize("kind", KINDS)
def test_a_script_is_followed_though_its_names_are_taken(run, folder, kind):
    poll = f"for i in 1 2 3; do free=$({SMI}); [ $i = 3 ] || sleep 0.02; done"
    script = f"nvidia-smi; echo stop; read line; {poll}; echo stop; read line; exec true"
    process = run.preloaded(["sh", "-c", script], json=False, background=True).wait_for("stop")
    (notes,) = own_files(folder)
    contents = notes.read_bytes()
    notes.unlink()
    planted = [notes, notes.with_name(f"{notes.name}.waiter")]
    for path in planted:
        plant(path, kind, contents * 5)
    process.resume()
    process.wait_for("stop", 2)
    assert len(own_files(folder)) == 3
    assert process.finish(input="\n").stderr == ""
    phases = run.report(folder)["sharing"]["phases"]
    assert (phases["vram_qry"]["count"], phases["wait_poll"]["count"]) == (4, 2)
    assert all(os.path.lexists(path) for path in planted) and len(own_files(folder)) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_remark_is_made_though_its_name_is_taken(run, folder, kind):
    run.preloaded(["env", program("process/static-gpu")], json=False)
    (remark,) = own_files(folder)
    contents = remark.read_bytes()
    remark.unlink()
    plant(remark, kind, contents)
    for _ in range(2):
        run.preloaded(["env", program("process/static-gpu")], json=False)
    assert len(losses(run.report(*own_files(folder)))) == len(own_files(folder)) == 1


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_record_grows_and_is_rewritten_beside_a_false_draft(run, folder, is_removed):
    script = "launch first; print stop; pause; repeat 400 { launch kernel%i }; sync"
    process = run.preloaded(workload(script), json=False, background=True).wait_for("stop")
    (record,) = own_files(folder)
    plant(record.with_name(f"{record.name}.new"), "file")
    if is_removed:
        record.unlink()
    assert process.finish(input="\n").stderr == ""
    profile = run.report(*own_files(folder))
    assert (profile["totals"]["launches"], losses(profile)) == (401, [])
