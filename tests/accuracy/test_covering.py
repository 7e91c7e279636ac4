"""Who `blur --except` and `--only` leave clear, on LFW photos and on clips made of them."""

import cv2
import numpy as np
import pytest

import transitions


@pytest.fixture(scope="module")
def people(lfw):
    """The photos of everyone who has several."""
    everyone = {folder.name: sorted(folder.iterdir()) for folder in sorted(lfw.iterdir())}
    return {name: photos for name, photos in everyone.items() if len(photos) >= 2}


def is_central(face):
    x, y, width, height = face["box"]
    return x < 125 < x + width and y < 125 < y + height


def test_one_enrolled_photo_clears_its_person_and_hardly_any_stranger(
    mien, device, lfw, people, tmp_path, report
):
    """Each stranger meets all the exceptions at once, and a mistake about any of them counts."""
    chosen = list(people)[::3]
    for name in chosen:
        mien("enroll", tmp_path / "a.db", "--name", name, people[name][0])
    exceptions = [word for name in chosen for word in ("--except", name)]
    lines = mien(
        "blur",
        lfw,
        tmp_path / "out",
        "--gallery",
        tmp_path / "a.db",
        *exceptions,
        "--json",
        "--device",
        device,
    ).lines
    own, wrong, trials = [], 0, 0
    for line in lines:
        name = line["file"].split("/")[-2]
        clear = [face["name"] for face in line["left_clear"] if is_central(face)]
        if name not in chosen:
            wrong, trials = wrong + len(clear), trials + len(chosen)
        elif line["file"] != str(people[name][0]):
            own.append(clear == [name])
    report(f"{sum(own)} of {len(own)} photos of the person and {wrong} of {trials} strangers are clear")
    assert np.mean(own) >= 0.85
    assert wrong <= trials / 3000


def blurred(mien, device, folder, *options):
    result = mien(
        "blur",
        folder / "clip.y4m",
        folder / "out.y4m",
        "--style",
        "fill",
        "--json",
        "--device",
        device,
        *options,
    )
    return transitions.uncovered(folder / "out.y4m"), result.lines


@pytest.mark.parametrize("kind", transitions.KINDS)
def test_no_stranger_shows_around_a_transition(mien, device, people, tmp_path, report, kind):
    rng = np.random.default_rng(transitions.KINDS.index(kind))
    most, hers = 0, []
    for clip in range(20):
        name, other = rng.choice(list(people), 2, replace=False)
        gallery = tmp_path / f"{clip}.db"
        mien("enroll", gallery, "--name", "Ada", people[name][0])
        order = 1 if clip % 2 else -1
        photos = [cv2.imread(str(people[who][1])) for who in (name, other)][::order]
        shares = transitions.write_clip(tmp_path / "clip.y4m", transitions.transition(kind, *photos, rng))
        frames, lines = blurred(mien, device, tmp_path, "--gallery", gallery, "--except", "Ada")
        for index, (share, shown) in enumerate(zip(shares, frames, strict=True)):
            ada, stranger = (transitions.showing(each, shown) for each in share[::order])
            is_whole = transitions.showing(share[::order][0], np.s_[:]) > 0.99
            most = max(most, stranger)
            hers += [ada > 0.9] if is_whole else []
            if is_whole and ada > 0.9:
                assert any(
                    line["doubt"] == "clear" and line["first_frame"] <= index <= line["last_frame"]
                    for line in lines
                )
            # Early in a dissolve, a face can still be as like its person as it ever was.
            assert stranger < (0.4 if kind == "dissolve" else 0.01), (clip, index)
    report(f"at most {most:.0%} of a stranger shows; the person is clear in {np.mean(hers):.1%}")
    assert np.mean(hers) > 0.5


def test_a_stranger_who_dissolves_into_the_exception_is_covered(mien, cases, tmp_path):
    folder = cases / "except-dissolve"
    mien("enroll", tmp_path / "a.db", "--name", "Ada", folder / "ada1.jpg", folder / "ada2.jpg")
    lines = mien(
        "blur",
        folder / "clip.mp4",
        tmp_path / "out.mp4",
        "--gallery",
        tmp_path / "a.db",
        "--except",
        "Ada",
        "--json",
    ).lines
    (clear,) = (line for line in lines if line["doubt"] == "clear")
    assert (clear["name"], clear["last_frame"]) == ("Ada", 74)
    assert 38 <= clear["first_frame"] <= 50  # The dissolve ends at 38.


def test_only_covers_its_person_wherever_plain_blur_does(mien, device, people, tmp_path):
    rng = np.random.default_rng(0)
    for name in rng.choice(list(people), 16, replace=False):
        mien("enroll", tmp_path / f"{name}.db", "--name", name, people[name][0])
        shares = transitions.write_clip(
            tmp_path / "clip.y4m", transitions.entrance(cv2.imread(str(people[name][1])), rng)
        )
        plain, _ = blurred(mien, device, tmp_path)
        only, lines = blurred(mien, device, tmp_path, "--gallery", tmp_path / f"{name}.db", "--only", name)
        assert [line for line in lines if line["doubt"] == "clear"] == [], name
        for index, (share,) in enumerate(shares):
            assert (
                transitions.showing(share, only[index]) <= transitions.showing(share, plain[index]) + 0.02
            ), (name, index)


def test_only_covers_its_person_at_any_angle(mien, device, people, tmp_path):
    for name in list(people)[:12]:
        mien("enroll", tmp_path / "a.db", "--name", name, people[name][0])
        photo = cv2.imread(str(people[name][1]))
        turned = [
            cv2.warpAffine(photo, cv2.getRotationMatrix2D((125, 125), angle, 1), (250, 250))
            for angle in range(45, 360, 45)
        ]
        (tmp_path / name).mkdir()
        for number, picture in enumerate(turned):
            cv2.imwrite(str(tmp_path / f"{name}/{number}.png"), picture)
        options = ["--gallery", tmp_path / "a.db", "--only", name, "--json", "--device", device]
        lines = mien("blur", tmp_path / name, tmp_path / "out", *options).lines
        assert not any(is_central(face) for line in lines for face in line["left_clear"]), name
