import os

import pytest


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request, mien):
    if request.param == "cuda":
        gpus = [line for line in mien("devices", "--json").lines if line["name"].startswith("cuda")]
        if not gpus[0]["available"]:
            (pytest.fail if os.environ.get("MIEN_TEST_NEEDS_GPU") else pytest.skip)(gpus[0]["description"])
    return request.param


@pytest.fixture
def report(request):
    """Shows a measured figure under `pytest -s`; the manual quotes these."""
    return lambda text: print(f"\n{request.node.name}: {text}")
