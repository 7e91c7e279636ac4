"""The command on OpenGL ES, with inputs small enough for a software renderer."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

GLES = ("--device", "gles", "--json")
LBP = ("--detector", "lbp")

# Stands in for libEGL, and passes all on to the real one but glGetError, which soon says GL_CONTEXT_LOST.
LOSING_EGL = """
#include <dlfcn.h>
#include <string.h>
static unsigned lose(void) { static int calls; return ++calls > 8 ? 0x0507 : 0; }
void* eglGetProcAddress(const char* name) {
  void* (*real)(const char*) = dlsym(RTLD_NEXT, "eglGetProcAddress");
  return strcmp(name, "glGetError") == 0 ? lose : real(name);
}
"""


@pytest.fixture(scope="module", autouse=True)
def description(mien):
    found = next(line for line in mien("devices", "--json").lines if line["name"] == "gles")
    if not found["available"]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(found["description"])
    return found["description"]


def test_the_stages_that_it_leaves_to_the_cpu_are_listed(description):
    assert "OpenGL ES 3." in description
    assert "training runs on the CPU" in description
    assert "particles are tracked on the CPU" in description


@pytest.mark.parametrize("limits", ["", "minimum"])
def test_photos_are_named_as_on_the_cpu(mien, gallery, photos, stranger, limits):
    command = ["identify", gallery, photos["Roy_Moore"][2], stranger]
    result = mien(*command, *GLES, env={"MIEN_GLES_LIMITS": limits})
    ours, theirs = ([line["faces"][0] for line in each.lines] for each in (result, mien(*command, "--json")))
    assert result.stderr == ""
    assert [face["name"] for face in ours] == ["Roy_Moore", None]
    for face, truth in zip(ours, theirs, strict=True):
        assert face["box"] == pytest.approx(truth["box"], abs=0.5)
        assert face["similarity"] == pytest.approx(truth["similarity"], abs=0.01)


def test_a_near_tie_between_anchors_goes_as_on_the_cpu(mien, shared):
    names = ("Trent_Lott/Trent_Lott_0006.jpg", "Chang_Dae-whan/Chang_Dae-whan_0001.jpg")
    command = ["detect", *(shared / "data/lfw/images" / name for name in names)]
    ours, theirs = (
        np.array([line["faces"][0]["landmarks"] for line in mien(*command, *how).lines])
        for how in (GLES, ["--json", "--device", "cpu", "--precision", "float32"])
    )
    assert np.abs(ours - theirs).max() < 0.1


def test_cascades_and_gabor_give_the_cpus_faces(mien, album, portrait):
    mien("train", "gabor", "album", "--detector", "haar", "--output", "gabor.safetensors")
    command = ["embed", portrait, "--embedder", "gabor.safetensors", "--detector", "haar"]
    (ours,), (theirs,) = (mien(*command, *how).lines[0]["faces"] for how in (GLES, ["--json"]))
    assert (ours["box"], ours["landmarks"]) == (theirs["box"], theirs["landmarks"])
    assert np.dot(ours["embedding"], theirs["embedding"]) > 0.9999


def test_training_and_particles_go_to_the_cpu_with_a_word(mien, album, gallery, portrait, place):
    trained = mien("train", "eigenfaces", "album", "--detector", "none", "--output", "m.safetensors", *GLES)
    assert "training runs on the CPU" in trained.stderr
    for frame in range(9):
        place(f"clip/{frame}.jpg", portrait)
    tracked = mien("track", "clip", "--gallery", gallery, *GLES)
    assert "particles are tracked on the CPU" in tracked.stderr
    assert [face["name"] for face in tracked.lines[-1]["faces"]] == ["Roy_Moore"]


def test_shaders_are_cached_and_a_bad_cache_does_no_harm(mien, portrait, tmp_path):
    def detect(cache):
        mesa = Path(mien.environment["XDG_CACHE_HOME"]) / "mesa"  # It makes no binaries without one.
        env = {"XDG_CACHE_HOME": cache, "MESA_SHADER_CACHE_DIR": mesa}
        return mien("detect", portrait, *LBP, *GLES, env=env).lines

    def files():
        return {path: path.stat().st_ino for path in (tmp_path / "cache/mien/shaders").iterdir()}

    first = detect(tmp_path / "cache")
    written = files()
    assert len(written) > 3
    damaged = min(written)
    damaged.write_bytes(damaged.read_bytes()[:-9] + bytes(8))
    assert detect(tmp_path / "cache") == first
    assert [path for path, inode in files().items() if inode != written[path]] == [damaged]
    assert detect(damaged / "not a folder") == first


def test_auto_never_takes_it(mien, album):
    """A job long enough to start a GPU would show the bad setting."""
    result = mien("embed", *["album"] * 20, "--threads", 1, "--json", env={"MIEN_GLES_LIMITS": "bad"})
    assert result.stderr == ""
    assert not any("error" in line for line in result.lines)


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"LD_LIBRARY_PATH": "broken"}, "libEGL.so.1 cannot be loaded. Install it"),
        ({"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}, "EGL finds no driver"),
        ({"MESA_GLES_VERSION_OVERRIDE": "3.0"}, "lacks OpenGL ES 3.1"),
        ({"MIEN_GLES_LIMITS": "least"}, "MIEN_GLES_LIMITS is 'least'"),
    ],
)
def test_what_is_missing_is_named(mien, description, blank, place, env, cause):
    if "MESA_GLES_VERSION_OVERRIDE" in env and "Mesa" not in description:
        pytest.skip("only Mesa can pose as an older driver")
    place("broken/libEGL.so.1", b"")
    message = mien("detect", blank, *LBP, *GLES, env=env, status=2).stderr
    assert message.startswith("mien: gles cannot be used: ")
    assert cause in message
    assert cause in mien("devices", env=env).stdout


def test_a_lost_context_is_an_error(mien, portrait, tmp_path):
    compile_ = ["gcc", "-xc", "-", "-shared", "-fPIC", "-D_GNU_SOURCE", "-olibEGL.so.1"]
    real = subprocess.check_output(["gcc", "-print-file-name=libEGL.so.1"], text=True).strip()
    # The loader knows a library by the name inside it, so the real one is copied under another.
    Path("libEGM.so.1").write_bytes(Path(real).read_bytes().replace(b"libEGL.so.1\0", b"libEGM.so.1\0"))
    subprocess.run([*compile_, "-Wl,--no-as-needed,libEGM.so.1"], input=LOSING_EGL.encode(), check=True)
    result = mien("detect", portrait, *LBP, *GLES, env={"LD_LIBRARY_PATH": tmp_path}, status=None)
    assert result.status in (1, 2)
    assert "the OpenGL ES context was lost" in result.stdout + result.stderr
