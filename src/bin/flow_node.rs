//! The optical flow node.

fn main() -> std::process::ExitCode {
    parallax::ros::flow_node()
}
