"""`--report`, and the pictures that are for the eye."""

import base64
import re
from dataclasses import replace
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest

from bags import FRAMES, image, on, payloads, pixels, read, stamp, write
from rigs import WALL

FRAME = ["Image", "Depth", "Pixel status", "Confidence", "The floor from above", "The rectified"]
MARKUP = "<script>alert(1)</script>\"'<img src=x onerror=alert(1)>&amp;"


class Page(HTMLParser):
    """A page's text and pictures. It must refer to no other file, and run nothing."""

    def __init__(self, path):
        super().__init__()
        self.text, self.pictures = "", {}
        self.feed(path.read_text())
        assert "url(" not in self.text and "@import" not in self.text

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag not in ("script", "link", "iframe") and "href" not in attributes
        assert not [name for name in attributes if name.startswith("on")]
        assert not re.search("NaN|inf", attributes.get("d") or "")
        if tag == "img":
            kind, data = attributes["src"].split(",")
            assert kind.startswith("data:image/")
            picture = cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), 1)
            self.pictures.setdefault(attributes["alt"].split(".")[0], []).append(picture)

    def handle_data(self, data):
        self.text += data + " "

    def section(self, title):
        return self.text.split(title)[1]


def is_lit(picture):
    return picture.any(axis=2)


def test_a_replays_page_shows_the_run_and_changes_nothing(replay, scene_bag, tmp_path):
    plain, bits = replay(scene_bag), payloads(tmp_path / "out")
    flags = "--report", tmp_path / "r.html", "--truth", "truth/depth", "--strict"
    summary = replay(scene_bag, *flags)
    assert payloads(tmp_path / "out") == bits and summary["density"] == plain["density"]

    page = Page(tmp_path / "r.html")
    for words in "Verdict: Passed", "Density, %", "Time for a frame", "Skew", summary["device"]:
        assert words in page.text
    frame = page.section("A typical frame")
    assert all(caption in frame for caption in [*FRAME, "Error against the truth", "occluded"])
    assert "seen to be free" in frame and len(re.findall(r"\d\.\d\d m ", frame)) >= 5

    seconds = frame.split("stamp ")[1].split(";")[0]
    depths = on(read(tmp_path / "out"), "/depth/image")
    (depth,) = (one for one in depths if stamp(one) == int(seconds.replace(".", "")))
    np.testing.assert_array_equal(is_lit(page.pictures["Depth"][0]), ~np.isnan(pixels(depth)))
    assert page.pictures["The rectified pair"][0].shape == (240, 640, 3)


def test_the_worst_frame_is_found_with_its_diagnosis_and_fix(replay, scene_bag, tmp_path):
    entries = read(scene_bag)
    for place, entry in enumerate(entries):
        if entry.topic == "/right/image_rect" and stamp(entry.message) % 10**9 == 3 * 10**8:
            dark = image(stamp(entry.message), np.full((240, 320, 3), 9, np.uint8), "rgb8")
            entries[place] = entry._replace(message=dark)
    summary = replay(write(tmp_path / "in", entries), "--report", tmp_path / "r.html")

    page = Page(tmp_path / "r.html")
    assert "Verdict: Look into this" in page.text
    (diagnosis,) = (one for one in summary["diagnoses"] if one["code"] == "no_depth")
    shown = "".join(page.section("Diagnoses").split())
    assert "".join(diagnosis["message"].replace("`", "").split()) in shown
    assert page.section("The worst frame").split()[:2] == ["at", "0.30"]
    typical, worst = (np.mean(np.ptp(depth, axis=2) > 0) for depth in page.pictures["Depth"])
    assert typical > 0.8 and worst < 0.05


def test_a_replay_without_depth_still_has_its_page(replay, scene_bag, tmp_path):
    sides = "--left", "/right/image_rect", "--right", "/left/image_rect"
    infos = "--left-info", "/left/camera_info", "--right-info", "/right/camera_info"
    replay(scene_bag, *sides, *infos, "--report", tmp_path / "r.html", status=1)
    page = Page(tmp_path / "r.html")
    assert "Verdict: Failed" in page.text and "swap_cameras" in page.section("Diagnoses")
    assert "The rectified pair" in page.pictures and "Depth" not in page.pictures
    replay(scene_bag, *sides, *infos, "-pswap_cameras:=true", "--report", tmp_path / "r.html")
    assert "Verdict: Passed" in Page(tmp_path / "r.html").text


def test_a_page_for_time_of_flight_has_the_infrared_and_the_floor(parallax, replay, tmp_path):
    parallax("scene", "--out", tmp_path / "in", "--frames", 1, "-psensor:=tof")
    replay(tmp_path / "in", "--report", tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert page.pictures["Image"][0].mean() > 50 and "seen to be free" in page.text


def test_the_users_names_stay_text(parallax, replay, scene_bag, tmp_path):
    def renamed(entry):
        if entry.topic == "/right/image_rect" and stamp(entry.message) % 10**9 == 0:
            entry = entry._replace(message=replace(entry.message, encoding=MARKUP))
        return entry._replace(topic=f"/{MARKUP}{entry.topic}")

    bag = write(tmp_path / "<b onclick=x>", map(renamed, read(scene_bag)))
    summary = replay(bag, "--report", tmp_path / "r.html", f"-pframe_id:={MARKUP}")
    assert summary["processed"] == FRAMES - 1
    assert Page(tmp_path / "r.html").text.count(MARKUP) >= 6
    parallax("compare", bag, tmp_path / "out", "--report", tmp_path / "c.html", status=1)
    assert MARKUP in Page(tmp_path / "c.html").text


def test_a_page_replaces_only_a_page(parallax, scene_bag, tmp_path):
    (own := tmp_path / "index.html").write_text("mine")
    for command in ["replay", scene_bag, "--out", tmp_path / "out"], ["compare", *[scene_bag] * 2]:
        assert "not replaced" in parallax(*command, "--report", own, status=1).stderr
        parallax(*command, "--report", scene_bag / "r.html", status=2)
    assert own.read_text() == "mine" and list(tmp_path.iterdir()) == [own]


def test_a_comparisons_page_shows_both_depths_and_why_they_differ(parallax, scene_bag, tmp_path):
    a, b, file = (tmp_path / name for name in ("a", "b", "c.html"))
    parallax("replay", scene_bag, "--out", a)
    parallax("replay", scene_bag, "--out", b, "-pmin_confidence:=0.99")
    parallax("compare", a, b, "--topic", "depth/image", "--report", file, status=1)
    page = Page(file)
    assert "Verdict: Failed" in page.text
    assert page.section("in the making").split()[:5] == ["A", "B", "min_confidence", "0.78", "0.99"]
    first, second, difference = (page.pictures[name][0] for name in ("A", "B", "Difference"))
    is_cyan = (difference == [255, 255, 0]).all(axis=2)
    assert is_cyan.any() and (is_cyan == (is_lit(first) != is_lit(second))).all()
    parallax("compare", a, a, "--report", file)
    assert "Verdict: Passed" in Page(file).text


@pytest.fixture
def pair(tmp_path):
    """A wall at 2.5 m above one at 1.25 m. Returns the arguments of `parallax stereo`."""
    cv2.imwrite(tmp_path / "left.png", WALL[:240, :320])
    cv2.imwrite(tmp_path / "right.png", np.vstack([WALL[:120, 16:336], WALL[120:240, 32:352]]))
    k = "[400 0 159.5; 0 400 119.5; 0 0 1]"
    (tmp_path / "calib.txt").write_text(
        f"cam0={k}\ncam1={k}\ndoffs=0\nbaseline=100\nwidth=320\nheight=240\n"
    )
    images = tmp_path / "left.png", tmp_path / "right.png"
    return [*images, "--calib", tmp_path / "calib.txt", "--out", tmp_path / "out"]


def test_a_pairs_pictures_can_be_read_by_their_legends(parallax, pair, tmp_path):
    for _ in range(2):
        parallax("stereo", *pair, "--report", tmp_path / "out/report.html")
    page = Page(tmp_path / "out/report.html")
    assert "Verdict: Passed" in page.text and all(caption in page.text for caption in FRAME)
    near, *_, far = map(float, re.findall(r"([\d.]+) m ", page.section("Depth"))[:5])
    assert (near, far) == pytest.approx((1.25, 2.5), rel=0.05)

    for name, caption in ("depth", "Depth"), ("pixel_status", "Pixel status"), ("confidence", None):
        saved = cv2.imread(tmp_path / f"out/{name}_color.png")
        np.testing.assert_array_equal(saved[:240], page.pictures[caption or "Confidence"][0])
        assert saved[:240].mean() > 40 and (saved[240:] == 255).all(axis=2).any()
    depth = cv2.imread(tmp_path / "out/depth_color.png").astype(int)
    bar = depth[250, 8:-8]
    places = [np.abs(bar - depth[row, 160]).sum(axis=1).argmin() / len(bar) for row in (180, 60)]
    assert near * (far / near) ** np.array(places) == pytest.approx([1.25, 2.5], rel=0.03)


def test_a_pair_that_is_refused_has_a_page_that_says_why(parallax, pair, tmp_path):
    parallax("stereo", pair[1], pair[0], *pair[2:], "--report", tmp_path / "r.html", status=1)
    page = Page(tmp_path / "r.html")
    assert "Verdict: Failed" in page.text and "swap_cameras" in page.section("Diagnoses")
    assert "Depth" not in page.pictures
