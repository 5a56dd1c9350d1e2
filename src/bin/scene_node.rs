//! The node that publishes the rendered scene.

fn main() -> std::process::ExitCode {
    parallax::ros::scene_node()
}
