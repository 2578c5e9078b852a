"""Usage: probe.py driver|python

Says what the machine has. It is a program of its own, since a driver may hang whoever starts it.
"""

import ctypes
import importlib.util
import json
import sys


def about_driver():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return {"no_gpu": "NVIDIA's driver (libcuda.so.1) is not installed"}
    name, version = ctypes.create_string_buffer(256), ctypes.c_int()
    error = (
        driver.cuInit(0)
        or driver.cuDeviceGetName(name, len(name), 0)
        or driver.cuDriverGetVersion(ctypes.byref(version))
    )
    if error:
        return {"no_gpu": f"the driver finds no device (CUDA error {error})"}
    # The CUDA runtime needs this function, which is undocumented and so is not simulated.
    is_real = hasattr(driver, "cuGetExportTable") and b"simulated" not in name.value.lower()
    return {"device": name.value.decode(), "version": version.value, "simulated": not is_real}


def about_python():
    found = [name for name in ("torch", "triton", "jax", "cupy") if importlib.util.find_spec(name)]
    return {"path": sys.path[1:], "frameworks": found}


if __name__ == "__main__":
    print("says answer", json.dumps(about_driver() if sys.argv[1] == "driver" else about_python()))
