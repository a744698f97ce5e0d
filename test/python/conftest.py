import os

import pytest
import torch

import hipkiln.torch


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    for name in (
        "BAD_INDEX",
        "CACHE_PATH",
        "CHOICES",
        "ENABLE",
        "LOG",
        "RECORD",
        "TUNING",
        "VERIFY",
    ):
        os.environ.pop(f"HIPKILN_{name}", None)
    os.environ["HIPKILN_JIT"] = "generic"  # Specializing would be most of the time.
    kept = os.environ.get("HIPKILN_TEST_CACHE")
    os.environ["HIPKILN_CACHE_DIR"] = kept or str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        if "gpu" in os.environ.get("HIPKILN_TEST_REQUIRE", "").split(","):
            pytest.fail("HIPKILN_TEST_REQUIRE names gpu, but PyTorch finds none")
        pytest.skip("there is no GPU")
    torch.manual_seed(0)
    return request.param


@pytest.fixture
def enabled(device):
    hipkiln.torch.enable(device)
    yield
    hipkiln.torch.disable()
