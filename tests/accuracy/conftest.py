import os

import pytest


@pytest.fixture(scope="session", params=["cpu", "cuda", "gles"])
def device(request, mien):
    found = next(line for line in mien("devices", "--json").lines if line["name"].startswith(request.param))
    lacking = pytest.fail if os.environ.get("MIEN_TEST_NEEDS_GPU") else pytest.skip
    if not found["available"]:
        lacking(found["description"])
    if "software renderer" in found["description"] and not os.environ.get("MIEN_TEST_SLOW"):
        lacking("a software renderer takes minutes over whole data sets; set MIEN_TEST_SLOW=1")
    return request.param


@pytest.fixture
def report(request):
    """Shows a measured figure under `pytest -s`; the manual quotes these."""
    return lambda text: print(f"\n{request.node.name}: {text}")
