"""scripts/layers passes on a copy of the tree, and names each kind of fault planted there."""

import os
import shutil
import subprocess

import pytest

from harness import DEPS, ROOT
from harness.installing import REUSING_CC

pytestmark = pytest.mark.xdist_group("layers")


def layers(tree):
    env = os.environ | {"BUILD_DIR": str(tree / "build"), "DEPS_DIR": str(DEPS), "CC": REUSING_CC}
    result = subprocess.run([tree / "scripts/layers"], env=env, text=True, capture_output=True)
    return result.returncode, (result.stdout + result.stderr).splitlines()


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """A copy that has been built, and that passes."""
    copy = tmp_path_factory.mktemp("tree")
    for name in ("include", "collector", "shim", "scripts", "docs"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("meson.build", "meson_options.txt"):
        shutil.copy(ROOT / name, copy)
    assert layers(copy) == (0, ["layers: no findings"])
    return copy


def include(header):
    return f'#include "{header}"\n'


def call(name, caller):
    """With a declaration of its own, so that no include gives it away."""
    return (
        f'void *borrowed(void) __asm__("{name}");\nvoid *{caller}(void) {{ return borrowed(); }}\n'
    )


# For each fault: the text that is added to files, and the finding.
FAULTS = {
    "an include up a block's order": (
        {"shim/stacks/cfi.c": include("regions/fold.h")},
        "shim/stacks/cfi.c: includes shim/regions/fold.h, which it may not use",
    ),
    "an include of the command's, in the library": (
        {"collector/report/finish.c": "#include <command/os/clock.h>\n"},
        "collector/report/finish.c: includes collector/command/os/clock.h, which it may not use",
    ),
    "an include by a relative path": (
        {"collector/command/os/say.c": include("../../../shim/core/hot.h")},
        "collector/command/os/say.c: includes shim/core/hot.h, which it may not use",
    ),
    "an include of the report, outside process/": (
        {"shim/trace/ring.c": include("report/self_report.h")},
        "shim/trace/ring.c: includes collector/report/self_report.h, which it may not use",
    ),
    "a call": (
        {"shim/cuda/driver/pass.c": call("kernels_epoch", "planted_call")},
        "shim/cuda/driver/pass.c: refers to kernels_epoch in shim/cuda/launch/kernels.c, "
        "which it may not use",
    ),
    "a file in no listed folder": (
        {"shim/cuda/extra/more.h": "\n"},
        "shim/cuda/extra/more.h: is in no folder that scripts/layers.txt lists",
    ),
    "a file that is not built": (
        {"shim/core/forgotten.c": "\n"},
        "shim/core/forgotten.c: is not built, so its calls cannot be checked",
    ),
    "a folder that has gone": (
        {"scripts/layers.txt": "[more]\nshim/gone/\n"},
        "scripts/layers.txt: lists shim/gone/, which has no source file",
    ),
    "a name in both the library and the command": (
        {"shim/core/line.c": "int twice;\n", "collector/command/os/clock.c": "int twice;\n"},
        "collector/command/os/clock.c: defines twice, as does shim/core/line.c",
    ),
    "a type in two headers": (
        {"shim/regions/memory.h": "#if 0\nstruct side {\n#endif\n"},
        "collector/command/gate/side.h: defines the type side, as does shim/regions/memory.h",
    ),
    "a new import": (
        {"collector/base/path.c": call("malloc", "planted_import")},
        "collector/base/path.c: imports malloc from libc, "
        "which scripts/layers.txt does not allow it",
    ),
    "an import that only other files may make": (
        {"shim/sharing/infer/trial.c": call("pthread_mutex_lock", "planted_lock")},
        "shim/sharing/infer/trial.c: imports pthread_mutex_lock from libc, "
        "which scripts/layers.txt does not allow it",
    ),
    "a libc function that the library wraps": (
        {"collector/report/json/json.c": call("fopen", "planted_stdio")},
        "collector/report/json/json.c: imports fopen from libc, "
        "which scripts/layers.txt does not allow it",
    ),
}


@pytest.fixture(scope="module")
def findings(tree):
    for additions, _ in FAULTS.values():
        for name, text in additions.items():
            (tree / name).parent.mkdir(exist_ok=True)
            with open(tree / name, "a") as file:
                file.write(text)
    status, lines = layers(tree)
    assert status == 1, lines
    return lines


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_named(findings, fault):
    assert FAULTS[fault][1] in findings


def test_nothing_else_is(findings):
    assert findings[len(FAULTS) :] == [f"layers: {len(FAULTS)} findings"]
