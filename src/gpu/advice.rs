//! Why there is no GPU, and what to do about it.

use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use rustix::io::Errno;

use super::{cuda, opencl};

const DRIVER_PACKAGES: &str = "intel-opencl-icd for Intel, mesa-opencl-icd for AMD and Mali, the \
                               vendor's driver for NVIDIA, or pocl-opencl-icd to run on the CPU";

/// Says which of loader, ICD file, permission or driver keeps a GPU out of the list.
pub(crate) fn missing_gpu_advice() -> String {
    if let Some(advice) = cuda::obstacle() {
        return advice;
    }
    if !opencl::has_loader() {
        return format!(
            "the loader libOpenCL.so.1 is missing; install ocl-icd-libopencl1 and a driver \
             ({DRIVER_PACKAGES})"
        );
    }
    let vendors =
        std::env::var_os("OCL_ICD_VENDORS").map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let in_vendors = |what: &str| {
        format!(
            "{what} {}; install a driver ({DRIVER_PACKAGES})",
            vendors.display()
        )
    };
    let is_render_node = |path: &PathBuf| path.to_string_lossy().contains("renderD");
    // Arm's own driver has a device file of another name.
    let mali = Some(PathBuf::from("/dev/mali0")).filter(|path| path.exists());
    let render_nodes = entries("/dev/dri".as_ref()).filter(is_render_node);
    let render_nodes: Vec<_> = render_nodes.chain(mali).collect();
    let denied =
        |node: &&PathBuf| access(*node, Access::READ_OK | Access::WRITE_OK) == Err(Errno::ACCESS);
    if vendors.is_absolute() && !vendors.is_file() && entries(&vendors).next().is_none() {
        in_vendors("no ICD file registers a driver in")
    } else if let Some(node) = render_nodes.iter().find(denied) {
        format!(
            "permission to open {} is missing; add the user to its group, `render` or `video`, and \
             log in again",
            node.display()
        )
    } else if render_nodes.is_empty() {
        in_vendors(
            "/dev/dri has no render device (a container needs `--device /dev/dri`), and no GPU driver works in",
        )
    } else if vendors.join("rusticl.icd").exists() && std::env::var_os("RUSTICL_ENABLE").is_none() {
        "Mesa shows a GPU only when RUSTICL_ENABLE names its driver: set it to radeonsi for AMD, \
         panfrost for Mali, freedreno for Adreno, v3d for a Raspberry Pi or iris for Intel"
            .to_owned()
    } else {
        in_vendors("no driver for this machine's GPU is among those in")
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}
