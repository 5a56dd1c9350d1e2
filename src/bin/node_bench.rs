//! The benchmark of the stereo node through DDS.

fn main() -> std::process::ExitCode {
    parallax::ros::node_bench()
}
