"""Debian's ffmpeg loads the driver privately and finds each function by dlsym."""

import pytest

from harness import OLD_SIM, SIM, assert_matches_truth, losses

pytestmark = pytest.mark.native

FRAMES = 10
FRAME_BYTES = 320 * 240 * 3 // 2


def ffmpeg(filters):
    return [
        *[
            "ffmpeg",
            "-v",
            "error",
            "-nostdin",
            "-init_hw_device",
            "cuda",
            "-f",
            "lavfi",
            "-i",
            "testsrc=size=320x240",
        ],
        *("-frames:v", FRAMES, "-vf", filters, "-f", "framemd5", "-"),
    ]


SCALE = ffmpeg("format=nv12,hwupload_cuda,scale_cuda=160:120,hwdownload,format=nv12")


@pytest.mark.parametrize("driver", [SIM, OLD_SIM], ids=["current", "old"])
def test_scaling_equals_the_log(run, driver):
    result = run.preloaded(SCALE, env={"LD_LIBRARY_PATH": driver})
    assert_matches_truth(result.profile, result.truth)
    # Each frame has two planes.
    assert result.profile["totals"]["launches"] == 2 * FRAMES
    assert result.profile["copies"]["h2d"]["bytes"] == FRAMES * FRAME_BYTES
    assert result.profile["copies"]["d2h"]["count"] == 2 * FRAMES
    assert losses(result.profile) == []


def test_deinterlacing_under_gpuprof_run_equals_the_log(run):
    result = run.job(ffmpeg("format=nv12,hwupload_cuda,yadif_cuda,hwdownload,format=nv12"))
    assert_matches_truth(result.profile, result.truth)
    assert result.profile["totals"]["launches"] >= 2 * FRAMES


def test_the_profiler_adds_no_work(run):
    bare, profiled = run.bare(SCALE).truth, run.preloaded(SCALE).truth
    assert profiled.totals == bare.totals
    assert bare.totals["launches"] == 2 * FRAMES
    assert profiled.copies == bare.copies


def test_frames_come_back_unchanged(run):
    there_and_back = run.preloaded(ffmpeg("format=nv12,hwupload_cuda,hwdownload,format=nv12"))
    assert there_and_back.stdout == run.bare(ffmpeg("format=nv12")).stdout
    assert there_and_back.stdout.count(f" {FRAME_BYTES}, ") == FRAMES
    assert there_and_back.profile["copies"]["d2h"]["bytes"] == FRAMES * FRAME_BYTES
