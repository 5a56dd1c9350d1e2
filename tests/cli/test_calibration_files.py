"""One rig in every form of calibration file."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rigs import Camera, Rig, assert_the_wall, chain, fisheye_rig, save, storage

RIG, FISHEYE = Rig(), fisheye_rig()
COLOUR = Camera(520, (203, 111), (0.1, -0.1, 0, 0, 0), (-0.05, 0.01, 0), (0, 0.01, 0), (400, 224))
WIDE = Camera(250, (160, 120), place=(0.05, 0, 0))


def intrinsics(rig):
    return {"M1": rig.left.k, "D1": rig.left.d, "M2": rig.right.k, "D2": rig.right.d}


def extrinsics(rig, rectified=False):
    (r1, p1), (r2, p2) = rig.rectification
    made = {"R1": r1, "R2": r2, "P1": p1, "P2": p2} if rectified else {}
    return dict(zip("RT", rig.motion, strict=True)) | made


def matrix(name, values):
    """As ORB-SLAM's samples have it, without a space after `data:`."""
    rows, columns = np.atleast_2d(values).shape
    data = np.ravel(values).tolist()
    return f"{name}: !!opencv-matrix\n  rows: {rows}\n  cols: {columns}\n  dt: d\n  data:{data}\n"


def orb_slam(rig, left="Camera1", pose="Stereo.T_c1_c2", rows=4):
    kind, names = (
        ("KannalaBrandt8", "k1 k2 k3 k4") if rig.left.fisheye else ("PinHole", "k1 k2 p1 p2 k3")
    )
    text = f'%YAML:1.0\nCamera.type: "{kind}"\nCamera.bf: 7.\nViewer.PointSize:2\n'
    for prefix, camera in zip((left, "Camera2"), rig, strict=True):
        values = camera.focal, camera.focal, *camera.centre, *camera.d
        for name, value in zip(f"fx fy cx cy {names}".split(), values, strict=True):
            text += f"{prefix}.{name}: {value}\n"
    return text + matrix(pose, rig.right.pose[:rows])


def orb_slam2(rig, raw):
    (_, p), (_, right) = rig.rectification
    values = {"fx": p[0, 0], "fy": p[1, 1], "cx": p[0, 2], "cy": p[1, 2], "bf": -right[0, 3]}
    text = "%YAML:1.0\n" + "".join(f"Camera.{name}: {value}\n" for name, value in values.items())
    for side, camera, (r, p) in zip(
        ("LEFT", "RIGHT")[: 2 * raw], rig, rig.rectification, strict=False
    ):
        for name, values in zip("KDRP", (camera.k, camera.d, r, p), strict=True):
            text += matrix(f"{side}.{name}", values)
    return text


def kitti(rig):
    """The colour pair is another rig, which must not be taken for grey images."""
    text = "calib_time: 09-Jan-2012 13:57:47\n"
    infos = rig.infos() + rig.both(focal=300).infos()
    for number, info in enumerate(infos):
        sizes = {"S": [320, 240], "S_rect": [300, 200]}
        matrices = {"K": info["k"], "D": info["d"], "R_rect": info["r"], "P_rect": info["p"]}
        for name, values in (sizes | matrices).items():
            text += f"{name}_0{number}: {' '.join(f'{value:e}' for value in values)}\n"
    return text


VGA = Rig(replace(RIG.left, centre=(330, 182)), replace(RIG.right, centre=(345, 190))).both(
    size=(672, 376)
)


def zed(rig):
    text = ""
    for resolution, scale in ("HD", 2), ("VGA", 1):
        for side, camera in zip(("LEFT", "RIGHT"), rig, strict=True):
            values = *(scale * np.r_[camera.focal, camera.focal, camera.centre]), *camera.d
            lines = zip(["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3"], values, strict=True)
            text += f"[{side}_CAM_{resolution}]\n" + "".join(f"{n}={v}\n" for n, v in lines)
    (rx, cv, rz), (x, y, z) = cv2.Rodrigues(rig.motion[0])[0].ravel(), 1000 * rig.motion[1].ravel()
    turns = "".join(f"RX_{name}={rx}\nCV_{name}={cv}\nRZ_{name}={rz}\n" for name in ("HD", "VGA"))
    return f"{text}[STEREO]\nBaseline = {-x}\nTY={y}\nTZ={z}\n{turns}"


def ost(rig, model):
    names = {"k": "camera matrix", "d": "distortion", "r": "rectification", "p": "projection"}
    return "".join(
        f"[image]\nwidth\n320\nheight\n240\n[camera]\n{model}"
        + "".join(f"{name}\n{' '.join(map(str, info[key]))}\n" for key, name in names.items())
        for info in rig.infos()
    )


PRISM = RIG.both(d=(-0.2, 0.05, 0.001, 0, 0, 0.02, 0, 0, 0.03, -0.01, -0.04, 0.01))
TILTED = Rig(
    replace(PRISM.left, d=(*PRISM.left.d, 0.05, -0.08)),
    replace(PRISM.right, d=(*PRISM.right.d, -0.06, 0.04)),
)
FOUR = RIG.both(d=(0.15, 0.0, 0.001, 0.001))
FILES = {
    "OpenCV's two files": (
        RIG,
        [storage(".yml", **intrinsics(RIG)), storage(".yml", **extrinsics(RIG, True))],
    ),
    "OpenCV's XML": (RIG, [storage(".xml", **extrinsics(RIG)), storage(".xml", **intrinsics(RIG))]),
    "OpenCV's arguments": (
        RIG,
        [
            storage(
                ".yml",
                cameraMatrix1=RIG.left.k,
                distCoeffs1=RIG.left.d,
                cameraMatrix2=RIG.right.k,
                distCoeffs2=RIG.right.d,
                **extrinsics(RIG),
            )
        ],
    ),
    "12 coefficients": (PRISM, [storage(".yml", **intrinsics(PRISM), **extrinsics(PRISM))]),
    "14 coefficients": (TILTED, [storage(".xml", **intrinsics(TILTED), **extrinsics(TILTED))]),
    "four of a fisheye": (FISHEYE, [storage(".yml", **intrinsics(FISHEYE), **extrinsics(FISHEYE))]),
    "four of a pinhole": (FOUR, [storage(".yml", **intrinsics(FOUR), **extrinsics(FOUR))]),
    "four in ost.txt": (FOUR, [ost(FOUR, "distortion model\nplumb_bob\n")]),
    "fisheye by that name": (
        FISHEYE,
        [info | {"distortion_model": "fisheye"} for info in FISHEYE.infos()],
    ),
    "Kalibr to an IMU": (RIG, [chain(list(RIG), to_imu="T_cam_imu")]),
    "OpenVINS": (RIG, [chain(list(RIG), to_imu="T_imu_cam")]),
    "a chain by size": (RIG, [chain([COLOUR, *RIG])]),
    "a chain by topic": (
        RIG,
        [chain([RIG.right, WIDE, RIG.left], ["/r/right", "/r/wide", "/r/left"])],
    ),
    "ORB-SLAM3": (RIG, [orb_slam(RIG)]),
    "ORB-SLAM3's fisheye": (FISHEYE, [orb_slam(FISHEYE)]),
    "its older fisheye": (FISHEYE, [orb_slam(FISHEYE, "Camera", "Tlr", 3)]),
    "ORB-SLAM2": (RIG, [orb_slam2(RIG, raw=True)]),
    "KITTI": (RIG, [kitti(RIG)]),
    "ZED": (VGA, [zed(VGA)]),
}


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file_gives_the_wall(stereo, name):
    rig, files = FILES[name]
    depth, log = stereo(rig.raw(), files)
    assert depth is not None and "WARN" not in log and "correcting" not in log, log
    assert_the_wall(depth)


@pytest.mark.parametrize("name", ["ORB-SLAM2", "KITTI"])
def test_files_that_also_describe_rectified_images(stereo, name):
    images, text = RIG.rectified(), orb_slam2(RIG, raw=False)
    if name == "KITTI":
        images, text = [image[:200, :300] for image in images], kitti(RIG)
    assert_the_wall(stereo(images, [text])[0])


def test_a_model_that_is_named_is_not_guessed_against(stereo):
    named = storage(".yml", distortion_model="fisheye", **intrinsics(FOUR), **extrinsics(FOUR))
    depth, log = stereo(FOUR.raw(), [named])
    assert depth is None and "distortion_model to plumb_bob" in log
    assert_the_wall(stereo(FOUR.raw(), [named.replace("fisheye", "plumb_bob")])[0])


def test_three_cameras_alike_are_asked_about(stereo):
    file = chain([WIDE, *RIG])
    depth, log = stereo(RIG.raw(), [file])
    assert (
        depth is None
        and "cam0 320x240, cam1 320x240, cam2" in log
        and "`calibration_cameras`" in log
    )
    assert "must name two" in stereo(RIG.raw(), [file], "-pcalibration_cameras:=cam1,cam7")[1]
    assert_the_wall(stereo(RIG.raw(), [file], "-pcalibration_cameras:=Cam1, cam2")[0])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([storage(".yml", **intrinsics(RIG))], "give the extrinsics too"),
        ([storage(".xml", **extrinsics(RIG))], "give the intrinsics too"),
        ([storage(".xml", **intrinsics(RIG))[:-30]], "as XML"),
        ([zed(VGA)], "the images are 320x240, but it holds 672x376, 1280x720"),
        ([zed(VGA).replace("Baseline", "Base")], "`[stereo] baseline` is missing"),
        ([zed(VGA).replace("CV_VGA", "CV")], "`[stereo] cv_vga` is missing"),
        ([orb_slam2(RIG, raw=False).replace(".bf", ".fps")], "for one camera"),
        ([chain([WIDE, *RIG], to_imu="T_other")], "it has no pose"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_will_not_do_says_why(stereo, files, cause):
    depth, log = stereo(RIG.raw(), files)
    assert depth is None and cause in log, log


@pytest.mark.parametrize("degrees", [0, 50, 100])
def test_a_fisheyes_view_keeps_the_centres_resolution_unless_it_is_set(stereo, tmp_path, degrees):
    depth, _ = stereo(
        FISHEYE.raw(), [chain(list(FISHEYE))], f"-prectified_fov:={degrees}", "-pmin_depth:=1"
    )
    assert_the_wall(depth)
    disparity = cv2.imread(tmp_path / "out/disparity.pfm", cv2.IMREAD_UNCHANGED)[100:140, 140:180]
    focal = 160 / np.tan(np.radians(degrees / 2)) if degrees else 220.5
    assert np.median(disparity) * 2.5 / 0.2 == pytest.approx(focal, rel=0.01)


@pytest.mark.parametrize(
    ("layout", "join"), [("side_by_side", np.hstack), ("top_bottom", np.vstack)]
)
def test_one_file_holds_both_views(stereo, parallax, tmp_path, layout, join):
    flag = f"-pstereo_layout:={layout}"
    assert_the_wall(stereo([join(RIG.raw())], RIG.infos(), flag)[0])
    assert_the_wall(stereo([join(RIG.raw()[::-1])], RIG.infos(), flag, "-pswap_cameras:=true")[0])
    assert "two equal views" in stereo([join(RIG.raw())[1:, 1:]], RIG.infos(), flag)[1]

    (image,), files = save(tmp_path, [join(RIG.raw())]), save(tmp_path, RIG.infos())
    assert "stereo_layout" in parallax("stereo", image, "--out", tmp_path / "a", status=2).stderr
    parallax(
        "stereo",
        image,
        "--out",
        tmp_path / "a",
        flag,
        f"-pcalibration_files:={files[0]}, file://{files[1]}",
    )
    assert_the_wall(cv2.imread(tmp_path / "a/depth.pfm", cv2.IMREAD_UNCHANGED))


def test_a_chains_third_camera_gets_the_depth_and_gives_its_colours(stereo, tmp_path):
    grey = COLOUR.see(RIG.wall)
    (colour,) = save(tmp_path, [np.dstack([grey * 0, grey * 0, grey])])
    stereo(RIG.raw(), [chain([COLOUR, *RIG])], "--color", colour)
    aligned = cv2.imread(tmp_path / "out/aligned_depth.png", cv2.IMREAD_UNCHANGED)
    assert aligned.shape == (224, 400)
    assert np.abs(aligned[4:-4, 60:-20] / 2500 - 1).max() < 0.04

    body = (tmp_path / "out/cloud.ply").read_bytes().split(b"end_header\n")[1]
    points = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3)])
    red = points[points["rgb"][:, 1] == 0]
    to_colour = np.linalg.inv(RIG.wall @ COLOUR.pose)
    rays = red["xyz"] @ to_colour[:3, :3].T + to_colour[:3, 3]
    pixels = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), COLOUR.k, np.array(COLOUR.d))[0]
    x, y = np.clip(pixels.reshape(-1, 2).round(), 0, [399, 223]).astype(int).T
    assert len(red) > 40_000 and np.abs(red["rgb"][:, 0] - grey[y, x].astype(int)).mean() < 4
