//! The time-of-flight node.

fn main() -> std::process::ExitCode {
    parallax::ros::tof_node()
}
