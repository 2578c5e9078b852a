"""The table of hooks against NVIDIA's headers, the manual, and a driver that echoes each call."""

import re

import pytest

from harness import DEPS, LIBRARY, ROOT, SIM, missed, program

WORK = re.compile(
    r"cu(Graph)?Launch|cuMemcpy|cuMemset|cuMem(Host)?(Alloc|Free|Create|Release|Register|Unregister)"
    r"|cu\w*Array(3D)?(Create|Destroy)|cu\w+Synchronize|cu(Stream|Event)Query|cuStream\w+Capture(To|$)"
    r"|cuGraphInstantiate"
)
# With 32-bit sizes and addresses, from before CUDA 3.2. A 64-bit program cannot use them.
NARROW = re.compile(r"CUdeviceptr_v1|(MEMCPY[23]D|DESCRIPTOR)_v1|unsigned int (ByteCount|bytesize)")


def typedefs(major):
    """Each PFN_ typedef of a release of CUDA, with its parameters."""
    text = (DEPS / f"cuda{major}/include/cudaTypedefs.h").read_text()
    found = dict(re.findall(r"\*(PFN_cu\w+)\)\s*\(([^)]*)\)", text))
    assert len(found) > 400
    return found


def version_of(typedef):
    return int(re.search(r"_v(\d+)", typedef)[1])


@pytest.mark.parametrize("major", [12, 13])
def test_every_launch_copy_allocation_and_sync_of_the_header_is_hooked(hooks, major):
    wanted = {
        typedef
        for typedef, parameters in typedefs(major).items()
        if WORK.match(re.sub(r"^PFN_|_v\d+.*", "", typedef))
        and not (typedef.endswith(("_v2000", "_v3000")) and NARROW.search(parameters))
    }
    assert len(wanted) > 100
    assert wanted - {hook.typedef for hook in hooks} == set()


def test_every_signature_is_checked_by_a_typedef_that_exists(hooks):
    """A misspelt one would pass abi_check.c unchecked. Newer ones wait for a newer header."""
    own = re.findall(
        r"^OWN\(\w+, (\w+), \w*, (\d+)", (ROOT / "shim/cuda/driver/driver.def").read_text(), re.M
    )
    used = {f"PFN_{name}_v{version}" for name, version in own}
    used |= {hook.typedef for hook in hooks if hook.kind not in ("CALL_NVML", "CALL_PROFILER")}
    known = typedefs(12).keys() | typedefs(13).keys()
    newest = max(version_of(typedef) for typedef in known if "_v" in typedef)
    assert {typedef for typedef in used - known if version_of(typedef) <= newest} == set()


def test_the_manual_lists_the_hooks(hooks):
    section = (ROOT / "docs/cuda.md").read_text().partition("## Hooked functions")[2]
    rows = "".join(re.findall(r"^\|.*", section.partition("\n## ")[0], re.M))
    assert sorted(re.findall(r"`(\w+)`", rows)) == sorted({hook.name for hook in hooks})


def echoed(run, how, **env):
    command = [program("cuda/echo"), program("cuda/libcuda.so.echo"), how]
    result = run.preloaded(command, env=env)
    return result, [line.split() for line in result.stdout.splitlines()]


def expected(hooks, entry, library):
    symbols = [hook.symbol for hook in hooks if hook.kind != "CALL_NVML"]
    return [[symbol, entry, library, symbol, "intact"] for symbol in symbols] * 2


def test_each_hook_forwards_to_its_own_twin_even_after_the_driver_is_reloaded(run, hooks):
    result, lines = echoed(run, "handle")
    assert lines == expected(hooks, LIBRARY.name, "driver")
    counted = [
        hook for hook in hooks if hook.kind not in ("CALL_NVML", "CALL_RESOLVER", "CALL_PROFILER")
    ]
    totals = result.profile["totals"]
    assert totals["errors"] == 4 * len(counted)
    assert totals["launches"] == totals["copies"] == totals["allocs"] == totals["syncs"] == 0


@pytest.mark.parametrize(("how", "reached"), [("handle", "driver"), ("default", "interposer")])
@pytest.mark.parametrize("enable", [1, 0])
def test_an_interposer_behind_the_library_gets_only_its_own_calls(run, hooks, how, reached, enable):
    preload = f"{LIBRARY}:{program('cuda/libecho-interposer.so')}"
    _, lines = echoed(run, how, LD_PRELOAD=preload, GPUPROF_ENABLE=enable)
    entry = LIBRARY.name if enable or how == "default" else "libcuda.so.echo"
    assert lines == expected(hooks, entry, reached)


def test_a_second_driver_is_left_alone_and_listed_as_missed(run, hooks):
    result, lines = echoed(run, "handle", LD_PRELOAD=f"{LIBRARY}:{SIM / 'libcuda.so.1'}")
    assert lines == expected(hooks, "libcuda.so.echo", "driver")
    assert missed(result.profile, "lookups of cuLaunchKernel that") == 4
