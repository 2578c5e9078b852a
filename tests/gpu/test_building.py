"""How scripts/gpu-check finds NVIDIA's parts and builds its own, on machines that lack some."""

import os
import shutil

import pytest
from gpu.check import toolkit
from gpu.check.account import Account, BadAccount
from gpu.check.build import WITNESS, Builder
from gpu.check.process import Launcher
from gpu.check.results import Stop
from gpu.command import GPU_CHECK, REAL_MACHINE

from harness import DEPS, program

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")


def builder_in(folder, python_path, notes=None, **variables):
    """One that sees these wheels and no toolkit."""
    roots = toolkit.find_roots(python_path, {"PATH": ""})
    launcher = Launcher(folder / "output.txt", 280)
    env, say = os.environ | variables, (notes if notes is not None else []).append
    return Builder(folder / "built", folder, launcher, env, roots, say, [])


def from_another_machine(built):
    for receipt in built.glob("*.receipt"):
        receipt.write_text(receipt.read_text().splitlines()[0] + "\nelsewhere\n")


def inject(run, witness):
    """Starts the witness as the driver does. With no GPU, all that CUPTI can say is no."""
    start = f"import ctypes; ctypes.CDLL('{witness}').InitializeInjection()"
    env = {"WITNESS_FOLDER": run.path, "LD_LIBRARY_PATH": None, "CUDA_VISIBLE_DEVICES": ""}
    pid = run.bare(["python3", "-c", start], env=env).pid
    return (run.path / f"witness.{pid}.txt").read_text()


@pytest.mark.parametrize("major", [12, 13])
def test_the_witness_builds_and_loads_on_wheels_alone(run, wheels, major):
    witness = builder_in(run.path, [wheels(major)]).witness(13)
    assert f"[libcupti.so.{major}]" in run.bare(["readelf", "-d", witness]).stdout
    assert inject(run, witness).startswith("error CUPTI_ERROR_")


def test_the_newest_cupti_that_the_driver_can_run_is_chosen(run, wheels):
    builder = builder_in(run.path, [wheels(12), wheels(13)])
    assert [builder.witness(major).name for major in (12, 14)] == ["witness-12.so", "witness-13.so"]
    with pytest.raises(Stop, match="no CUPTI that suits the driver"):
        builder.witness(11)


def test_cupti_is_found_among_a_toolkits_extras(tmp_path):
    extras = tmp_path / "extras/CUPTI"
    for file in ("lib64/libcupti.so.12", "lib64/libcupti.so.2024.3.2", "include/cupti_activity.h"):
        (extras / file).parent.mkdir(parents=True, exist_ok=True)
        (extras / file).touch()
    roots = toolkit.find_roots([], {"PATH": "", "CUDA_HOME": tmp_path})
    expected = (12, extras / "lib64/libcupti.so.12", extras / "include")
    assert toolkit.find_cuptis(roots, 13) == [expected]


def test_the_witness_writes_what_cupti_tells_it(run, wheels):
    witness = builder_in(run.path, [wheels(13)]).witness(13)
    headers = [f"-isystem{DEPS}/{name}/include" for name in ("cupti13", "cuda13")]
    run.bare(["c++", "-rdynamic", *headers, WITNESS / "stand_in.cpp", "-o", "stand-in", "-ldl"])

    def account(**env):
        env |= {"CUDA_INJECTION64_PATH": witness, "WITNESS_FOLDER": run.path}
        pid = run.bare("./stand-in", env=env).pid
        return Account((run.path / f"witness.{pid}.txt").read_text())

    told = account()
    assert told.launched_ns == {"void gemm<float, 2>()": [250]}
    assert (told.replays, told.graph_ns) == ({"node": 2}, 300)
    assert (told.copied_bytes, told.memset_bytes) == ({"d2h": [4096]}, [64])
    assert (told.calls["sync"], told.calls["graph"], told.peak_bytes) == (3, 2, 3521)
    assert told.timelines() == {0: (5000, 550, 50), 1: (10, 10, 0)}
    with pytest.raises(BadAccount, match="1 records were dropped"):
        account(DROP=1)


def test_a_missing_tool_costs_only_what_needs_it(run, wheels):
    site_packages = wheels(13)
    builder = builder_in(run.path, [site_packages], CUDACXX="no-nvcc", MESON="no-meson")
    with pytest.raises(Stop, match="runtime was not built: no-nvcc was not found"):
        builder.program("runtime.cu")
    with pytest.raises(Stop, match="libgpuprof.so was not built: no-meson was not found"):
        builder.library()
    assert builder.program("calibrate.c").exists()
    (site_packages / "nvidia/cu13/include/dlfcn.h").write_text("#error a faulty header\n")
    with pytest.raises(Stop, match="driver was not built: cc exited .* a faulty header"):
        builder.program("driver.c")


def test_what_was_built_elsewhere_serves_unless_the_sources_differ(run, wheels):
    there, here, site_packages = run.path / "there", run.path / "here", wheels(13)
    builder = builder_in(there, [site_packages])
    builder.program("driver.c")
    builder.witness(13)
    there.rename(here)
    site_packages = site_packages.rename(run.path / "moved")
    from_another_machine(here / "built")
    (here / "built/driver").chmod(0o644)

    notes = []
    builder = builder_in(here, [site_packages], notes, CC="no-cc", CXX="no-c++")
    assert "says loop_ns" in run.bare([builder.program("driver.c"), "work"]).stdout
    assert inject(run, builder.witness(13)).startswith("error CUPTI_ERROR_")
    assert "driver that was built beforehand: no-cc was not found" in notes[0]

    (here / "built/driver.receipt").write_text("other sources\nelsewhere\n")
    with pytest.raises(Stop, match="of other sources"):
        builder_in(here, [site_packages], CC="no-cc").program("driver.c")


@needs_nvcc
def test_compile_only_builds_everything_without_jansson_or_criterion(run):
    env = REAL_MACHINE | {"BUILD_DIR": run.path, "PKG_CONFIG_LIBDIR": run.path, "CFLAGS": "-O0"}
    run.bare([GPU_CHECK, "--compile-only"], env=env, timeout=280)
    built = run.path / "gpu-check/built"
    names = {path.name.partition("-")[0] for path in built.iterdir()}
    assert {"libgpuprof.so", "witness", "calibrate", "driver", "waiting", "nvtx", "cublas"} < names
    assert "usage" in run.bare(built / "runtime", env=env, status=2).stderr

    from_another_machine(built)
    env |= dict.fromkeys(("CC", "CXX", "CUDACXX", "MESON"), "no-tool")
    assert run.bare([GPU_CHECK, "--compile-only"], env=env).stderr.count("built beforehand") == 10
    (built / "cublas").unlink()
    assert (
        "cublas was not built" in run.bare([GPU_CHECK, "--compile-only"], env=env, status=2).stderr
    )


@needs_nvcc
@pytest.mark.parametrize("name", ["gpu/nvtx", "gpu/waiting"])
def test_nvidias_assembler_accepts_the_ptx(run, name):
    truth = run.bare(program(name), env={"SIMCUDA_LOG_PTX": 1}).truth
    assert truth.select("ptx")
    for module in truth.select("ptx"):
        (run.path / "kernel.ptx").write_bytes(bytes.fromhex(module.hex))
        run.bare(["ptxas", "--warning-as-error", "--gpu-name=sm_90", "kernel.ptx"])
