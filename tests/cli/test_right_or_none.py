"""Images that contradict their calibration give the right depth or none, and advice that works."""

import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rigs import DISTANCE, Camera, Rig, assert_the_wall, chain, fisheye_rig

RIG = Rig()
IDEAL = Rig(Camera(400, (160, 120)), Camera(400, (160, 120), place=(0.1, 0, 0)))
# All that a user may try, on advice or in despair.
ATTEMPTS = [
    (),
    ("-prectify:=true",),
    ("-prectify:=false",),
    ("-pauto_align:=true", "-pbaseline:=0.1"),
    ("-pswap_cameras:=true",),
]


def assert_sound(depth, log):
    assert depth is not None and "WARN" not in log, log
    assert_the_wall(depth)


def assert_refused(result, *words):
    depth, log = result
    assert depth is None and all(word in log for word in words), log
    return log


def changed(infos, **changes):
    return [info | changes for info in infos]


def knocked(image, rows):
    return cv2.warpAffine(
        image,
        np.array([[1, 0, 0], [0, 1, rows]], float),
        image.shape[::-1],
        borderMode=cv2.BORDER_REFLECT,
    )


@pytest.mark.parametrize("rig", [RIG, fisheye_rig()], ids=["pinhole", "fisheye"])
@pytest.mark.parametrize("kind", ["raw", "rectified"])
def test_the_rows_tell_raw_images_from_rectified_ones(stereo, rig, kind):
    images, is_raw = getattr(rig, kind)(), kind == "raw"
    depth, log = stereo(images, rig.infos())
    assert_sound(depth, log)
    assert f"taking the images for {kind}" in log

    wrong = stereo(images, rig.infos(), f"-prectify:={not is_raw}", "-pauto_align:=true")
    assert_refused(wrong, f"the images are {kind}", f"set it to {is_raw}".lower())
    assert_sound(*stereo(images, rig.infos(), f"-prectify:={is_raw}"))


def test_where_the_rows_cannot_tell_the_user_is_asked(stereo):
    rig = Rig(IDEAL.left, replace(IDEAL.right, centre=(166, 120)))
    assert "set `rectify` to true if they are raw" in stereo(rig.raw(), rig.infos())[1]
    assert_sound(*stereo(rig.raw(), rig.infos(), "-prectify:=true"))
    assert_sound(*stereo(rig.rectified(), rig.infos(), "-prectify:=false"))


@pytest.mark.parametrize("kind", ["raw", "rectified"])
def test_a_knock_is_corrected_and_more_than_a_knock_is_refused(stereo, kind):
    left, right = getattr(RIG, kind)()
    assert_sound(*stereo([left, knocked(right, 2.5)], RIG.infos()))
    assert (
        "set `auto_align`"
        in stereo([left, knocked(right, 1.5)], RIG.infos(), "-pauto_align:=false")[1]
    )

    moved = replace(RIG, right=replace(RIG.right, turn=(0.025, 0.02, 0.005)))
    for flags in ATTEMPTS:
        assert_refused(stereo(moved.raw(), RIG.infos(), *flags))
    assert_refused(stereo(moved.raw(), RIG.infos()), "no knock", "Calibrate the pair again")
    assert_sound(*stereo(moved.raw(), moved.infos()))


def test_a_calibration_that_is_a_little_off_is_warned_of(stereo):
    left, right = IDEAL.raw()
    y, x = np.indices(right.shape, np.float32)
    wavy = cv2.remap(right, x, y + np.sin(x / 20), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    depth, log = stereo([left, wavy], IDEAL.infos())
    assert "no simple pattern; calibrate again" in log
    assert np.nanmedian(depth) == pytest.approx(DISTANCE, rel=0.02)


@pytest.mark.parametrize("binning", [2, 4])
def test_intrinsics_that_are_binned_already_are_not_binned_again(stereo, binning):
    sensor = {
        "width": 320 * binning,
        "height": 240 * binning,
        "binning_x": binning,
        "binning_y": binning,
    }
    assert_sound(*stereo(RIG.raw(), changed(RIG.infos(), **sensor)))


def test_intrinsics_of_another_resolution(stereo):
    large = IDEAL.both(size=(640, 480), focal=554.25, centre=(320, 240))

    def stating(focal, centre):
        return changed(IDEAL.both(focal=focal, centre=centre).infos(), width=640, height=480)

    assert_refused(stereo(large.raw(), stating(277, (160, 120))), "Gazebo", "width / 2 / tan")
    assert "for another resolution" in stereo(large.raw(), stating(400, (200, 150)))[1]
    assert_sound(*stereo(large.raw(), large.infos()))


@pytest.mark.parametrize("rig", [fisheye_rig(), RIG], ids=["fisheye", "pinhole"])
def test_a_lens_of_the_wrong_model_is_refused_with_the_right_one(stereo, rig):
    wrong = "plumb_bob" if rig.left.fisheye else "equidistant"
    infos = [info | {"distortion_model": wrong, "d": info["d"][:4]} for info in rig.infos()]
    if not rig.left.fisheye:
        rig = rig.both(d=(0.15, 0.0, 0.0, 0.0))
        infos = changed(rig.infos(), distortion_model=wrong)
    for flags in ATTEMPTS:
        assert_refused(stereo(rig.raw(), infos, *flags))
    model = re.search(r"distortion_model to (\w+)", stereo(rig.raw(), infos)[1])[1]
    assert_sound(*stereo(rig.raw(), changed(infos, distortion_model=model)))


@pytest.mark.parametrize("unit", [1000, 100])
def test_a_baseline_in_another_unit_is_refused_with_the_right_one(stereo, unit):
    left, right = RIG.infos()
    right["p"][3] *= unit
    log = assert_refused(stereo(RIG.raw(), [left, right]), "implausible")
    baseline = re.search(r"`baseline` to ([\d.]+\d)", log)[1]
    assert_sound(*stereo(RIG.raw(), [left, right], f"-pbaseline:={baseline}"))
    assert "set it to 0.1" in stereo(RIG.raw(), [left, right], "-pbaseline:=100")[1]


def test_an_upside_down_rig_gets_no_wrong_depth_whatever_is_tried(stereo):
    turned = [image[::-1, ::-1] for image in RIG.raw()]
    for images in turned, turned[::-1]:
        for infos in RIG.infos(), RIG.infos()[::-1]:
            for flags in ATTEMPTS:
                assert_refused(stereo(images, infos, *flags))
    assert_refused(stereo(turned, RIG.infos()), "upside down", "unturned")
    assert_sound(*stereo(RIG.raw(), RIG.infos()))


@pytest.mark.parametrize("kind", ["raw", "rectified"])
@pytest.mark.parametrize("crossed", ["images", "calibrations", "both"])
def test_swap_cameras_mends_whatever_is_the_wrong_way_round(stereo, kind, crossed):
    images = getattr(RIG, kind)()[:: 1 if crossed == "calibrations" else -1]
    infos = RIG.infos() if crossed == "images" else Rig(RIG.right, RIG.left).infos()
    assert_refused(stereo(images, infos), "set `swap_cameras`")
    assert_sound(*stereo(images, infos, "-pswap_cameras:=true"))
    if crossed != "images":
        depth, log = stereo(images, infos, "-pbaseline:=0.1")
        assert "set `swap_cameras`" in log if depth is None else assert_the_wall(depth) is None


def test_swap_cameras_on_a_driver_with_the_opposite_sign_leads_on_to_baseline(stereo):
    left, right = RIG.infos()
    right["p"][3] *= -1
    assert_refused(
        stereo(RIG.raw(), [left, right], "-pswap_cameras:=true"), "unset it", "`baseline`"
    )
    assert_sound(*stereo(RIG.raw(), [left, right], "-pbaseline:=0.1"))


def test_one_camera_on_both_sides_gives_no_depth(stereo):
    assert_refused(stereo([IDEAL.raw()[0]] * 2, IDEAL.infos()), "identical")


def test_images_rectified_elsewhere_cannot_take_a_calibration_of_poses(stereo):
    assert_refused(stereo(RIG.rectified(), [chain(list(RIG))]), "rectified already", "raw images")
    assert_sound(*stereo(RIG.raw(), [chain(list(RIG))]))


@pytest.mark.parametrize("quality", [None, 85])
@pytest.mark.parametrize("k1", [-0.3, 0.3])
def test_black_borders_give_no_obstacle(stereo, k1, quality):
    right = replace(RIG.right, centre=(190, 124))
    rig = Rig(RIG.left, right, alpha=1.0).both(d=(k1, 0.1, 0, 0, 0))
    images = rig.rectified()
    assert np.mean(images[0] == 0) > 0.08
    if quality:
        jpegs = (
            cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1] for image in images
        )
        images = [cv2.imdecode(jpeg, 0) for jpeg in jpegs]
    depth, log = stereo(images, rig.infos())
    assert_sound(depth, log)
    assert np.nanmin(depth) > 0.9 * DISTANCE and np.nanmax(depth) < 1.1 * DISTANCE
    assert np.isnan(depth[images[0] == 0]).all()


@pytest.mark.parametrize(
    ("folder", "images", "calibrations", "flags"),
    [
        ("raw-taken-for-rectified", "*.png", "*.yaml", []),
        ("opencv-files", "*.png", "*.yml", []),
        ("zed-conf", "*.png", "*.conf", []),
        ("third-camera", "*.png", "three*.yaml", []),
        ("reversed-ost", "*.png", "ost.txt", ["-pswap_cameras:=true"]),
        ("calibrated-while-binned", "../third-camera/*.png", "*.yaml", []),
        ("kitti-calib", "../third-camera/*.png", "*.txt", []),
    ],
)
def test_the_reported_rigs_see_their_wall(stereo, data, folder, images, calibrations, flags):
    files = [sorted(data(f"calibrations/{folder}").glob(name)) for name in (images, calibrations)]
    assert_sound(*stereo(*files, *flags))


@pytest.mark.parametrize(
    ("folder", "images", "calibrations"),
    [
        ("euroc-v101", "mav0/cam?/data/1403715273762142976.png", "*.yaml"),
        ("euroc-v101", "mav0/cam?/data/1403715273762142976.png", "mav0/cam?/sensor.yaml"),
        ("mynteye-fisheye", "*.png", "*.yaml"),
        ("t265", "*.png", "*.yaml"),
        ("realsense-ir", "[lr]*.png", "*.yaml"),
        ("kitti-unrectified", "*.png", "*.yaml"),
        ("kitti-unrectified", "*.png", "*.txt"),
        ("stereopi-side-by-side", "*.png", "*.yml"),
        ("stereopi-side-by-side", "*.png", "*.xml"),
    ],
)
@pytest.mark.parametrize("preset", ["fast", "balanced", "accurate"])
def test_real_rigs_need_no_parameter(stereo, data, folder, images, calibrations, preset):
    files = [sorted(data(f"raw/{folder}").glob(name)) for name in (images, calibrations)]
    layout = "side_by_side" if len(files[0]) == 1 else "separate"
    depth, log = stereo(*files, f"-pstereo_layout:={layout}", f"-ppreset:={preset}")
    assert depth is not None and "WARN" not in log, log
    if folder == "realsense-ir":
        own = cv2.imread(data(f"raw/{folder}/camera-depth.png"), cv2.IMREAD_UNCHANGED) / 1000
        assert np.nanmedian(np.abs(depth / own.clip(1e-3) - 1)[own > 0]) < 0.02
    elif folder == "kitti-unrectified":
        # Its lidar's nearest point is at 5.6 m.
        assert np.nanpercentile(depth, 2) == pytest.approx(5.6, rel=0.1)
    assert np.isfinite(depth).mean() > 0.3
