//! The image filter node.

fn main() -> std::process::ExitCode {
    parallax::ros::filter_node()
}
