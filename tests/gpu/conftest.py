"""What the tests of scripts/gpu-check share."""

import pytest

from harness import DEPS


@pytest.fixture
def wheels(tmp_path):
    """Makes a site-packages with NVIDIA's wheels of one CUDA version, in pip's own layout."""

    def install(major):
        if not (DEPS / f"cupti{major}").exists():
            pytest.skip("CUPTI's wheels are not installed; run 'scripts/setup cupti'")
        folder = tmp_path / f"site-packages-{major}"
        cupti, runtime = ("cuda_cupti", "cuda_runtime") if major == 12 else ("cu13", "cu13")
        for component, source in ((cupti, f"cupti{major}"), (runtime, f"cuda{major}")):
            for file in [*(DEPS / source).glob("include/*"), *(DEPS / source).glob("lib/*")]:
                # That folder comes with nvcc, which no framework needs.
                if file.name != "crt":
                    link = folder / "nvidia" / component / file.parent.name / file.name
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(file)
        return folder

    return install
