"""Each job gives from Python what the command gives."""

import base64
import json
import typing
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import mien
from mien import _options


@pytest.fixture
def frames(rgb):
    return [np.roll(rgb, 2 * step, axis=1) for step in range(12)]


def test_comparing(command, engine, photos, stranger, blank):
    a, b = photos["Roy_Moore"][:2]
    same = engine.compare(a, b.read_bytes())
    assert same.similarity == pytest.approx(
        command("compare", a, b, "--json").lines[0]["similarity"], abs=1e-3
    )
    assert same
    assert not engine.compare(a, stranger)
    assert engine.compare(a, stranger, threshold=-1)
    with pytest.raises(mien.Error, match="no face was found"):
        engine.compare(a, blank)


def test_enrolling_and_naming(command, photos, portrait, stranger, blank):
    with pytest.raises(mien.Error, match="no such gallery"):
        mien.Gallery.open("a.db")
    gallery = mien.Gallery("a.db")
    assert [gallery.enroll("Zoë", portrait).added for _ in "ab"] == [True, False]
    assert [bool(each.error) for each in gallery.enroll("John", [blank, photos["John_Snow"][0]])] == [
        True,
        False,
    ]
    with pytest.raises(mien.Error, match="no face"):
        gallery.enroll("John", blank)
    other = photos["Roy_Moore"][1]
    (face,) = gallery.identify(other, top=2)
    assert [match.name for match in face.matches] == [face.name, "John"] == ["Zoë", "John"]
    assert command("identify", "a.db", other, "--json").lines[0]["faces"][0]["person"] == face.identity.person
    assert gallery.identify([stranger])[0][0].name is None
    assert gallery.identify(stranger, threshold=mien.NO_THRESHOLD)[0].name is not None

    mien.draw_faces(other, [face], "ours.png")
    command("identify", "a.db", Path(other), "--draw", "drawn")
    (theirs,) = Path("drawn").glob("*.jpg")
    assert np.abs(np.int16(Image.open("ours.png")) - np.array(Image.open(theirs))).mean() < 3
    assert np.array(Image.open("ours.png")).tolist() != np.array(Image.open(other)).tolist()


def test_enrolling_a_folder_and_an_address_book(album, photos, portrait):
    assert {each.face.name for each in mien.Gallery("a.db").enroll("album/")} == set(photos)
    photo = base64.b64encode(portrait.read_bytes()).decode()
    Path("a.vcf").write_text(
        f"BEGIN:VCARD\nVERSION:3.0\nFN:Roy\nUID:u1\nPHOTO;ENCODING=b:{photo}\nEND:VCARD\n"
    )
    gallery = mien.Gallery("b.db")
    gallery.enroll(mien.read_address_book("a.vcf").portraits)
    assert gallery.identify(portrait)[0].identity.uid == "u1"


def test_a_collection(command, album, place, portrait):
    place("album/bad.jpg", b"no picture")
    collection, steps = mien.Collection("a.db"), []
    summary = collection.index(album, progress=lambda *step: steps.append(step))
    assert (summary.added, [failure.file for failure in summary.failures]) == (9, [str(album / "bad.jpg")])
    assert steps[-1] == (10, 10)
    printed = command("faces", "a.db", "--json").lines
    assert [[face.id for face in photo] for photo in collection.faces()] == [
        [face["id"] for face in photo["faces"]] for photo in printed
    ]
    ((roy,),) = collection.faces(like=portrait, top=1)
    person = collection.name(roy.group, "12").person
    assert len(collection.faces(who="12")) == len(collection.faces(who=person)) == 3
    assert collection.rename(person, "Roy").name == collection.people()[0].name == "Roy"
    assert collection.write_xmp(who="Roy").written == 3
    collection.write_html("sheet.html")
    assert "Roy" in Path("sheet.html").read_text()
    (alone,) = collection.detach(roy.id)
    assert collection.merge([alone, "Roy"]).faces == collection.forget("Roy") == 3
    with pytest.raises(mien.Error, match="Roy"):
        collection.forget("Roy")
    with pytest.raises(TypeError, match="no option 'name'"):
        collection.faces(name="Roy")

    mien.train_embedder(album, "gabor.safetensors", method="gabor")
    faces = sum(map(len, collection.faces()))
    assert mien.Collection.open("a.db", embedder="gabor.safetensors").reembed() == faces


def test_training_an_embedder(command, album, blank):
    summary = mien.train_embedder([*mien.find_portraits(album), ("Nobody", blank)], "ours", components=5)
    assert (summary.people, summary.faces, summary.dimensions) == (3, 9, 5)
    assert [failure.file for failure in summary.failures] == [str(blank)]
    command("train", "eigenfaces", album, "--components", 5, "--output", "theirs")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()


def test_training_a_classifier(command, album, portrait):
    steps = []
    summary = mien.train_attribute(
        album,
        "who.safetensors",
        tests=[album],
        hidden=8,
        epochs=30,
        progress=lambda *step: steps.append(step),
    )
    assert (summary.settings.hidden, steps[-1]) == ([8], (30, 30))
    assert summary.tests[0].confusion == (3 * np.eye(3)).tolist()
    command("train", "attribute", album, "--hidden", 8, "--epochs", 30, "--output", "theirs")
    assert Path("who.safetensors").read_bytes() == Path("theirs").read_bytes()
    assert (
        mien.Engine(attributes="who.safetensors").detect(portrait)[0].attributes["who"].label == "Roy_Moore"
    )


def test_tracking_several_videos(frames):
    alone, seen = [], {0: [], 2: []}
    summary = mien.track_video(frames, alone.append)

    def keep(index, frame):
        seen[index].append(frame)
        return index == 0 or frame.index < 4

    results = mien.track_videos([frames, "gone.mp4", frames], keep)
    assert seen == {0: alone, 2: alone[:5]}
    assert results[0] == mien.TrackedVideo("the frames", summary, None, None)
    assert (results[1].name, results[1].error) == ("gone.mp4", "there is no such file")
    with pytest.raises(ZeroDivisionError):
        mien.track_videos([frames, frames], lambda *_: 1 / 0)
    with pytest.raises(mien.Error, match="NVENC cannot write"):
        mien.blur_video(frames, "out.y4m", nvenc=True)


def test_tracking(frames, gallery):
    seen = []
    summary = mien.track_video(frames, seen.append, gallery=gallery)
    assert [(each.identity.name, each.moment.last_frame) for each in summary.appearances] == [
        ("Roy_Moore", 11)
    ]
    assert seen[-1].faces[0].box.x - seen[0].faces[0].box.x == pytest.approx(22, abs=5)
    tracker = mien.Tracker(gallery=gallery)
    assert [tracker.step(frame, index / 25) for index, frame in enumerate(frames)] == [
        each.faces for each in seen
    ]
    assert mien.track_video(frames, lambda frame: frame.index < 3).frames == 4
    with pytest.raises(ZeroDivisionError):
        mien.track_video(frames, lambda frame: 1 / (frame.index - 3), output="out.y4m")
    assert not Path("out.y4m").exists()


def test_blurring(engine, frames, gallery, portrait, stranger):
    covered = mien.blur_pictures(
        [portrait, stranger], ["a.png", "b.png"], gallery=gallery, except_="Roy_Moore", style="fill"
    )
    assert [len(photo) for photo in covered] == [0, 1]
    assert [len(photo) for photo in engine.detect(["a.png", "b.png"])] == [1, 0]
    summary = mien.blur_video(frames, "safe.y4m", style="fill")
    assert summary.frames == 12
    assert mien.track_video(Path("safe.y4m")).appearances == []


def test_blurring_by_a_plan(frames, portrait):
    look = {"shape": "ellipse", "soft_edge": True, "margin": 0.1}
    first = mien.blur_video(frames, "first.y4m", save_plan="plan.json", **look)
    assert mien.blur_video(frames, "again.y4m", plan="plan.json").doubts == first.doubts
    assert "visible" not in [doubt.kind for doubt in first.doubts]
    assert Path("again.y4m").read_bytes() == Path("first.y4m").read_bytes()
    summary = mien.blur_video(frames, "clear.y4m", plan="plan.json", except_tracks=1, check_interval=0)
    assert [stretch.track for stretch in summary.left_clear] == [1]
    Path("plan.json").write_text(json.dumps(json.loads(Path("plan.json").read_text()) | {"tracks": []}))
    doubt = mien.blur_video(frames, "bare.y4m", plan="plan.json").doubts[0]
    assert (doubt.kind, doubt.risk > 0.8, doubt.frame % 5, doubt.box.width > 50) == ("visible", True, 0, True)
    assert len(mien.blur_pictures(portrait, "a.png", except_photos=portrait).left_clear) == 1


def test_a_network_agrees_with_onnx_runtime(shared):
    path = shared / "models/MobileFaceNet.onnx"
    values = np.random.default_rng(0).normal(size=(2, 112, 112, 3)).transpose(0, 3, 1, 2)
    oracle = onnxruntime.InferenceSession(path)
    ((name, ours),) = mien.Network(path, device="cpu", precision="float32").run(values).items()
    theirs = [oracle.run([name], {oracle.get_inputs()[0].name: np.float32([one])})[0] for one in values]
    assert np.allclose(ours, np.concatenate(theirs), atol=1e-4)


def test_devices_and_models(command, shared):
    assert [device.name for device in mien.list_devices()] == [
        line["name"] for line in command("devices", "--json").lines
    ]
    assert {model.status for model in mien.list_models()} == {"ready"}
    assert mien.__version__ in command("--version").stdout
    with pytest.raises(mien.Error, match="download"):
        mien.download_models("empty")


@pytest.mark.parametrize(
    ("options", "call"),
    [
        (_options.TrainingOptions, lambda **given: mien.train_embedder([], "a", **given)),
        (_options.AttributeOptions, lambda **given: mien.train_attribute([], "a", **given)),
        (_options.PlaybackOptions, lambda **given: mien.track_video("absent", **given)),
        (_options.BlurOptions, lambda **given: mien.blur_video("absent", "a.y4m", **given)),
    ],
)
def test_every_declared_option_is_known(options, call):
    with pytest.raises(mien.Error):
        call(**dict.fromkeys(typing.get_type_hints(options)))


def test_no_picture_is_written_over(place, portrait, stranger):
    place("a.jpg", portrait), place("b.jpg", stranger)
    Path("link").symlink_to(".")
    with pytest.raises(mien.Error, match=r"b\.jpg is an input"):
        mien.blur_pictures(["a.jpg", "b.jpg"], ["link/b.jpg", "c.jpg"])
    with pytest.raises(mien.Error, match="output of two pictures"):
        mien.blur_pictures(["a.jpg", "b.jpg"], ["c.jpg", "./c.jpg"])
    with pytest.raises(mien.Error, match="is an input"):
        mien.draw_faces("b.jpg", [], Path("b.jpg").absolute())
    assert Path("b.jpg").read_bytes() == stranger.read_bytes()
    assert not Path("c.jpg").exists()


@pytest.mark.parametrize("buffering", [-1, 0])
@pytest.mark.parametrize(
    "write",
    [
        mien.blur_pictures,
        lambda file, output: mien.blur_pictures([file], iter([output])),
        lambda file, output: mien.draw_faces(file, [], output),
    ],
)
def test_no_open_file_is_written_over(place, portrait, write, buffering):
    original = place("a.jpg", portrait)
    with original.open("rb", buffering) as file:
        with pytest.raises(mien.Error, match=r"a\.jpg is an input"):
            write(file, "a.jpg")
        file.seek(0)
        write(file, "b.jpg")
    assert original.read_bytes() == portrait.read_bytes()
    assert Path("b.jpg").exists()


def test_training_replaces_no_input_and_no_gallery(album, gallery, place):
    photo, known = album / "Roy_Moore/0.jpg", place("known.db", gallery)
    before = photo.read_bytes(), known.read_bytes()
    for train in (mien.train_embedder, mien.train_attribute):
        for model, picture, cause in (
            (photo, None, "is an input"),
            ("a", photo, "is an input"),
            (known, None, "gallery"),
        ):
            with pytest.raises(mien.Error, match=cause):
                train(album, model, picture=picture)
    assert (photo.read_bytes(), known.read_bytes()) == before


def test_faces_that_stay_clear_are_listed(gallery, photos):
    roy, options = photos["Roy_Moore"][2], {"gallery": gallery, "except_": "Roy_Moore"}
    assert [face.name for face in mien.blur_pictures(roy, "a.jpg", **options).left_clear] == ["Roy_Moore"]
    assert mien.blur_pictures(roy, "a.jpg", threshold=0.99, **options).left_clear == []
    (clear,) = mien.blur_video([roy] * 5, "a.y4m", **options).left_clear
    assert (clear.identity.name, clear.moment.first_frame, clear.moment.last_frame) == ("Roy_Moore", 0, 4)


def test_an_iterator_may_fill_one_array_again(engine, portrait, stranger, rgb):
    def pictures():
        for file in (portrait, stranger):
            rgb[:] = Image.open(file)
            yield rgb

    expected = engine.detect([portrait, stranger])
    assert engine.detect(pictures()) == expected
    for arguments in (["Ada", pictures()], [zip("AB", pictures(), strict=True)]):
        enrolled = mien.Gallery(f"{len(arguments)}.db", device="cpu").enroll(*arguments)
        assert [each.face.box for each in enrolled] == [photo[0].box for photo in expected]
    with pytest.raises(TypeError, match=r"Tracker\.step"):
        mien.track_video(pictures())


def test_slips_are_refused(engine, album, portrait, frames):
    collection = mien.Collection("a.db")
    collection.index(album)
    first, second, *_ = (someone.groups[0] for someone in collection.people())
    collection.name(first, f"#{second}")
    with pytest.raises(mien.Error, match="also the name of person"):
        collection.forget(f"#{second}")
    with pytest.raises(ValueError, match="who must be"):
        collection.write_xmp(who="")
    with pytest.raises(mien.Error, match="at most 1"):
        engine.compare(portrait, portrait, threshold=60)
    with pytest.raises(TypeError, match="list of"):
        mien.Gallery("a.db").enroll({"Ada": portrait})
    assert mien.track_video(frames, lambda frame: np.False_).frames == 1
