"""Finds NVIDIA's headers and CUPTI, in a toolkit or in the wheels that come with a framework."""

import os
import re
import shutil
from collections import namedtuple
from pathlib import Path

Cupti = namedtuple("Cupti", "major library include")


def find_roots(python_path, env):
    """The folders that may hold an include and a lib, the most likely to be meant first."""
    nvcc = shutil.which("nvcc", path=env["PATH"])
    toolkits = [
        env.get("CUDA_HOME"),
        env.get("CUDA_PATH"),
        nvcc and Path(nvcc).resolve().parents[1],
    ]
    roots = []
    for toolkit in map(Path, filter(None, toolkits)):
        roots += [toolkit, toolkit / "extras/CUPTI", *sorted(toolkit.glob("targets/*"))]
    # CUDA 12's wheels have a folder each, such as nvidia/cuda_cupti. CUDA 13's share nvidia/cu13.
    for folder in python_path:
        roots += sorted(Path(folder).glob("nvidia/*"))
    return [root for root in roots if root.is_dir()]


def usual_roots(env):
    """Where a toolkit is that nothing points to, and where scripts/setup puts its parts."""
    deps = Path(env["DEPS_DIR"])
    places = ["/usr/local/cuda", "/usr/local/cuda/extras/CUPTI", "/opt/cuda", "/usr"]
    return [*map(Path, places), deps / "cuda13", deps / "cuda12", deps / "nvtx"]


def find_include(roots, header):
    return next((root / "include" for root in roots if (root / "include" / header).is_file()), None)


def find_libraries(roots, glob):
    folders = (root / folder for root in roots for folder in ("lib64", "lib"))
    return [folder for folder in folders if any(folder.glob(glob))]


def find_cuda_include(roots):
    """The folder with a cuda.h that gpuprof can be built on."""
    for root in roots:
        if find_include([root], "cuda.h") and find_include([root], "cudaTypedefs.h"):
            text = (root / "include/cuda.h").read_text(errors="replace")
            version = re.search(r"^#define CUDA_VERSION (\d+)", text, re.MULTILINE)
            if version and int(version.group(1)) >= 12000:
                return root / "include"
    return None


def find_cuptis(roots, newest_major):
    """Each CUPTI of CUDA 12 or later, newest first. It refuses a driver of an older major version.

    A wheel has no plain libcupti.so, so the search is for the soname.
    """
    found = {}
    for root in roots:
        for folder in ("lib64", "lib", f"lib/{os.uname().machine}-linux-gnu"):
            for library in sorted(root.glob(f"{folder}/libcupti.so.[0-9][0-9]")):
                major = int(library.suffix[1:])
                if 12 <= major <= newest_major and library.exists():
                    include = find_include([root], "cupti_activity.h")
                    found.setdefault(library.resolve(), Cupti(major, library, include))
    return sorted(found.values(), key=lambda cupti: -cupti.major)
