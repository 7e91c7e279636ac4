"""A job large enough for the GPU to decode its JPEGs gives what the CPU's decoder gives."""

import numpy as np
import pytest
from PIL import Image


def test_the_gpu_decodes_the_same_faces_and_errors(mien, device, shared, tmp_path, report):
    if device != "cuda" or "JPEGs" in mien("devices").stdout:
        pytest.skip("this device leaves JPEGs to the CPU")
    photos = sorted((shared / "data/wider-val/images").rglob("*.jpg"))
    portrait = Image.open(shared / "data/lfw/images/Roy_Moore/Roy_Moore_0001.jpg")
    few, many = tmp_path / "few", tmp_path / "many"
    few.mkdir()
    many.mkdir()
    for photo in photos:
        (few / photo.name).symlink_to(photo)
    sideways = Image.Exif()
    sideways[0x0112] = 6
    portrait.resize((333, 301)).rotate(90, expand=True).save(
        few / "sideways.jpg", exif=sideways, subsampling=1
    )
    portrait.save(few / "full-colour.jpg", subsampling=0)
    portrait.save(few / "restarts.jpg", restart_marker_rows=1)
    portrait.save(few / "progressive.jpg", progressive=True)
    portrait.convert("L").save(few / "grey.jpg")
    portrait.convert("CMYK").save(few / "inks.jpg")
    (few / "cut-off.jpg").write_bytes(photos[0].read_bytes()[:20_000])
    (few / "holed.jpg").write_bytes(photos[0].read_bytes()[:20_000] + photos[0].read_bytes()[30_000:])
    (few / "empty.jpg").touch()
    copies = 12
    for copy in range(copies):
        for path in few.iterdir():
            (many / f"{copy:02}-{path.name}").symlink_to(path)

    options = ["--json", "--device", device, "--threads", 1]
    expected = mien("embed", few, *options, status=1).lines * copies
    cosines, unmatched = [], 0
    for line, truth in zip(mien("embed", many, *options, status=1).lines, expected, strict=True):
        assert [line.get(key) for key in ("error", "width", "height")] == [
            truth.get(key) for key in ("error", "width", "height")
        ]
        for face in truth.get("faces", []):
            near = [other for other in line["faces"] if np.allclose(other["box"], face["box"], atol=2)]
            unmatched += not near
            cosines += [np.dot(face["embedding"], other["embedding"]) for other in near]
    report(
        f"cosine {np.median(cosines):.5f}, at least {min(cosines):.5f}; {unmatched} of {len(cosines)} moved"
    )
    assert len(cosines) > 250 * copies
    assert unmatched <= 0.01 * len(cosines)
    assert np.median(cosines) >= 0.9999
    # For a few faces, rounding decides between two anchors whose landmarks differ.
    assert np.mean(np.greater(cosines, 0.99)) >= 0.98
