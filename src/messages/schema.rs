//! Message definitions, which let other programs read a bag without having the types installed.

/// Each type that we write, and each that those nest: its name, and its `.msg` text.
const DEFINITIONS: &[(&str, &str)] = &[
    ("builtin_interfaces/Time", "int32 sec\nuint32 nanosec\n"),
    (
        "std_msgs/Header",
        "builtin_interfaces/Time stamp\nstring frame_id\n",
    ),
    ("geometry_msgs/Vector3", "float64 x\nfloat64 y\nfloat64 z\n"),
    (
        "geometry_msgs/Quaternion",
        "float64 x 0\nfloat64 y 0\nfloat64 z 0\nfloat64 w 1\n",
    ),
    (
        "geometry_msgs/Transform",
        "geometry_msgs/Vector3 translation\ngeometry_msgs/Quaternion rotation\n",
    ),
    (
        "geometry_msgs/TransformStamped",
        "std_msgs/Header header\nstring child_frame_id\ngeometry_msgs/Transform transform\n",
    ),
    (
        "tf2_msgs/TFMessage",
        "geometry_msgs/TransformStamped[] transforms\n",
    ),
    (
        "sensor_msgs/Image",
        "std_msgs/Header header\nuint32 height\nuint32 width\nstring encoding\n\
         uint8 is_bigendian\nuint32 step\nuint8[] data\n",
    ),
    (
        "sensor_msgs/CompressedImage",
        "std_msgs/Header header\nstring format\nuint8[] data\n",
    ),
    (
        "sensor_msgs/RegionOfInterest",
        "uint32 x_offset\nuint32 y_offset\nuint32 height\nuint32 width\nbool do_rectify\n",
    ),
    (
        "sensor_msgs/CameraInfo",
        "std_msgs/Header header\nuint32 height\nuint32 width\nstring distortion_model\n\
         float64[] d\nfloat64[9] k\nfloat64[9] r\nfloat64[12] p\nuint32 binning_x\n\
         uint32 binning_y\nsensor_msgs/RegionOfInterest roi\n",
    ),
    (
        "sensor_msgs/PointField",
        "uint8 INT8=1\nuint8 UINT8=2\nuint8 INT16=3\nuint8 UINT16=4\nuint8 INT32=5\n\
         uint8 UINT32=6\nuint8 FLOAT32=7\nuint8 FLOAT64=8\n\
         string name\nuint32 offset\nuint8 datatype\nuint32 count\n",
    ),
    (
        "sensor_msgs/PointCloud2",
        "std_msgs/Header header\nuint32 height\nuint32 width\nsensor_msgs/PointField[] fields\n\
         bool is_bigendian\nuint32 point_step\nuint32 row_step\nuint8[] data\nbool is_dense\n",
    ),
    (
        "sensor_msgs/LaserScan",
        "std_msgs/Header header\nfloat32 angle_min\nfloat32 angle_max\nfloat32 angle_increment\n\
         float32 time_increment\nfloat32 scan_time\nfloat32 range_min\nfloat32 range_max\n\
         float32[] ranges\nfloat32[] intensities\n",
    ),
    (
        "stereo_msgs/DisparityImage",
        "std_msgs/Header header\nsensor_msgs/Image image\nfloat32 f\nfloat32 t\n\
         sensor_msgs/RegionOfInterest valid_window\nfloat32 min_disparity\n\
         float32 max_disparity\nfloat32 delta_d\n",
    ),
    (
        "parallax/FrameStats",
        include_str!("../../msg/FrameStats.msg"),
    ),
    (
        "parallax/TofPacket",
        include_str!("../../msg/TofPacket.msg"),
    ),
    (
        "parallax/TofCalibration",
        include_str!("../../msg/TofCalibration.msg"),
    ),
];

/// The `ros2msg` schema of a type such as `sensor_msgs/msg/Image`: its definition, then that of
/// each type nested in it. `None` for a type that we do not write.
pub(crate) fn schema(type_name: &str) -> Option<String> {
    let mut parts = vec![definition(&type_name.replace("/msg/", "/"))?];
    let mut schema = String::new();
    let mut done = 0;
    while let Some(&(name, text)) = parts.get(done) {
        if done > 0 {
            schema += &format!("{}\nMSG: {name}\n", "=".repeat(80));
        }
        schema += text;
        let field_types = text
            .lines()
            .filter_map(|line| line.split([' ', '[']).next());
        for nested in field_types.filter_map(definition) {
            if !parts.contains(&nested) {
                parts.push(nested);
            }
        }
        done += 1;
    }
    Some(schema)
}

fn definition(name: &str) -> Option<(&'static str, &'static str)> {
    DEFINITIONS.iter().copied().find(|entry| entry.0 == name)
}
