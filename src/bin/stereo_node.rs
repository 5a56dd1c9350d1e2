//! The stereo node.

fn main() -> std::process::ExitCode {
    parallax::ros::stereo_node()
}
