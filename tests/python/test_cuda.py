"""PyTorch's CUDA tensors, through DLPack."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import mien


@pytest.fixture(scope="module")
def torch():
    device = next(each for each in mien.list_devices() if each.name.startswith("cuda"))
    if not device.available:
        (pytest.fail if os.environ.get("MIEN_TEST_NEEDS_GPU") else pytest.skip)(device.description)
    return pytest.importorskip("torch")


def layouts(torch, rgb):
    tensor = torch.from_numpy(rgb).cuda()
    odd = torch.zeros(rgb.size + 1, dtype=torch.uint8, device="cuda")[1:].view(rgb.shape).copy_(tensor)
    roomy = torch.zeros((600, 800, 4), dtype=torch.uint8, device="cuda")[1:501:2, 3:753:3].copy_(
        torch.cat([tensor, tensor[..., :1]], 2)
    )
    return [tensor, odd, roomy, tensor.permute(2, 0, 1).contiguous().permute(1, 2, 0)]


@pytest.mark.parametrize("device", ["cuda", "cpu"])
@pytest.mark.parametrize("detector", ["yunet", "haar", "none"])
def test_a_tensor_gives_the_arrays_faces(torch, rgb, device, detector):
    engine = mien.Engine(device=device, detector=detector)
    tensors = layouts(torch, rgb)
    expected = engine.embed(rgb)
    assert len(expected) == 1
    assert [engine.embed(tensor) for tensor in tensors] == [expected] * len(tensors)
    assert engine.embed([*tensors, rgb]) == engine.embed([rgb] * 5)
    assert engine.embed(torch.stack(tensors[:2])) == engine.embed([rgb] * 2)
    assert engine.embed(torch.from_numpy(rgb)) == engine.embed(torch.from_numpy(rgb).pin_memory()) == expected


def test_a_tensor_is_not_copied(torch, rgb):
    engine = mien.Engine()
    tensors = [torch.from_numpy(np.tile(rgb, (4, 4, 1))).cuda()] * 4
    assert len(engine.embed(tensors)[0]) == 16
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        engine.embed(tensors)
    profile.export_chrome_trace("trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    copied = sum(event["args"]["bytes"] for event in events if event.get("cat") == "gpu_memcpy")
    kernels = [event["name"] for event in events if event.get("cat") == "kernel"]
    assert 0 < copied < tensors[0].numel() / 10
    assert kernels
    assert not any("Packing" in name for name in kernels)


def test_work_on_the_tensors_stream_is_waited_for(torch, rgb):
    engine, source = mien.Engine(device="cuda"), torch.from_numpy(rgb).cuda()
    expected = engine.embed(rgb)
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        late = torch.zeros_like(source)
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(200_000_000)
            assert engine.embed(late.copy_(source)) == expected


def test_the_other_jobs_take_tensors(torch, rgb):
    tensor = layouts(torch, rgb)[2]
    gallery = mien.Gallery("a.db", device="cuda")
    assert [gallery.enroll("Roy", picture).added for picture in (tensor, rgb)] == [True, False]
    assert gallery.identify(tensor)[0].name == "Roy"
    assert mien.Tracker(device="cuda").step(tensor, 0) == mien.Tracker(device="cuda").step(rgb, 0) != []
    assert mien.Engine().compare(tensor, rgb).similarity > 0.999
    with pytest.raises(TypeError, match="uint8"):
        gallery.identify(tensor.float())


def test_a_forked_child_gets_an_error_on_cuda(torch, script, portrait):
    source = """
        import multiprocessing, sys, mien
        engine = mien.Engine(device="cuda")
        engine.embed(sys.argv[1])
        def work(device):
            try:
                return len((mien.Engine(device=device) if device else engine).embed(sys.argv[1]))
            except mien.Error as error:
                return error
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(*pool.map(work, [None, "cuda", "cpu"]), len(engine.embed(sys.argv[1])), sep="\\n")
    """
    *errors, on_cpu, in_parent = script(source, portrait).splitlines()
    assert ["CUDA cannot be used after fork" in error for error in errors] == [True, True]
    assert on_cpu == in_parent == "1"
