"""Work that cannot be counted makes the profile incomplete."""

import pytest

from harness import kernel, losses, program


@pytest.mark.parametrize(
    ("scene", "words", "count"),
    [
        ("device-launch", "for device code to launch", 2),
        ("fabric", "over a fabric", 3),
        ("graphics", "graphics command buffer", 1),
        ("narrow", "before CUDA 3.2", 1),
    ],
)
def test_it_is_listed_as_a_loss(checked, scene, words, count):
    (loss,) = losses(checked([program("cuda/uncounted"), scene]).profile)
    assert words in loss["what"]
    assert loss["count"] == count


def test_no_event_goes_into_a_graphics_capture(checked):
    result = checked([program("cuda/uncounted"), "graphics"], GPUPROF_DEVICE_TIME="all")
    assert result.truth.calls["cuEventRecord"] == 3  # a thread's first mark is doubled
    assert kernel(result.profile, "after")["device"]["samples"] == 1
