//! Kernels, their arguments and their launches.

use bytemuck::Pod;
use opencl3::kernel as cl;

use super::timing::Launch;
use super::{Buffer, Defines, DeviceError, During, Gpu, Profile};
use crate::image::Size;

/// A kernel, with the work-group limit that it has on its device.
pub(crate) struct Kernel {
    pub(super) name: &'static str,
    kernel: cl::Kernel,
    parameters: usize,
    max_group: usize,
    gpu: Gpu,
}

/// How a launch's work-items are laid out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    groups: [usize; 2],
    group: [usize; 2],
    traffic: usize,
}

impl Grid {
    /// `groups` work-groups of exactly `group` work-items.
    pub(crate) fn of_groups(groups: [usize; 2], group: [usize; 2]) -> Self {
        Self {
            groups,
            group,
            traffic: 0,
        }
    }

    /// States the bytes that the launch loads from and stores to global memory, counting a
    /// tile's reuse once.
    pub(crate) fn moving(self, traffic: usize) -> Self {
        Self { traffic, ..self }
    }
}

impl Gpu {
    /// Adds what a program needs for [`Kernel::by_columns`].
    pub(crate) fn with_column_split(&self, defines: Defines) -> Defines {
        defines.flag("WHOLE_ROWS", self.splits_by_rows())
    }

    fn splits_by_rows(&self) -> bool {
        self.profile() == Profile::Cpu
    }
}

impl Kernel {
    pub(super) fn new(
        gpu: &Gpu,
        program: &opencl3::program::Program,
        name: &'static str,
    ) -> Result<Self, DeviceError> {
        let kernel = cl::Kernel::create(program, name).during("clCreateKernel")?;
        let own_limit = kernel.get_work_group_size(gpu.info().handle.id());
        Ok(Self {
            name,
            max_group: own_limit
                .during("clGetKernelWorkGroupInfo")?
                .min(gpu.info().max_work_group),
            parameters: kernel.num_args().during("clGetKernelInfo")? as usize,
            kernel,
            gpu: gpu.clone(),
        })
    }

    /// The most work-items that a group of this kernel may have.
    pub(crate) fn max_group(&self) -> usize {
        self.max_group
    }

    /// At least `items` work-items, in groups of `preferred` halved until they fit. The kernel
    /// must ignore the surplus, and must not depend on the group's shape.
    pub(crate) fn cover(&self, items: [usize; 2], preferred: [usize; 2]) -> Grid {
        let mut group = preferred;
        while group[0] * group[1] > self.max_group {
            group[usize::from(group[1] > 1)] /= 2;
        }
        Grid::of_groups([0, 1].map(|axis| items[axis].div_ceil(group[axis])), group)
    }

    /// [`Kernel::cover`] with one work-item a pixel.
    pub(crate) fn per_pixel(&self, size: Size) -> Grid {
        self.cover([size.width, size.height], [64, 4])
    }

    /// The split of `FOR_COLUMNS` in `kernels/common.cl`: whole rows on a CPU, else pixels.
    pub(crate) fn by_columns(&self, size: Size) -> Grid {
        match self.gpu.splits_by_rows() {
            true => self.cover([1, size.height], [1, 1]),
            false => self.per_pixel(size),
        }
    }

    /// `None` if the grid is empty.
    pub(super) fn enqueue(
        &self,
        grid: Grid,
        arguments: &[&dyn Arg],
    ) -> Result<Option<Launch>, DeviceError> {
        assert_eq!(
            arguments.len(),
            self.parameters,
            "arguments of {}",
            self.name
        );
        let Grid {
            groups,
            group,
            traffic,
        } = grid;
        if group[0] * group[1] > self.max_group {
            return Err(DeviceError::Limit {
                what: format!("kernel {} (work-items in a group)", self.name),
                needed: group[0] * group[1],
                limit: self.max_group,
            });
        }
        if groups.contains(&0) {
            return Ok(None);
        }
        for (index, argument) in (0..).zip(arguments) {
            argument.bind(Parameter {
                kernel: &self.kernel,
                index,
            })?;
        }
        let items = [groups[0] * group[0], groups[1] * group[1]];
        // SAFETY: every argument is set, and both arrays have the two dimensions stated.
        let event = unsafe {
            self.gpu.0.queue.enqueue_nd_range_kernel(
                self.kernel.get(),
                2,
                std::ptr::null(),
                items.as_ptr(),
                group.as_ptr(),
                &[],
            )
        };
        let (name, event) = (self.name, event.during(self.name)?);
        Ok(Some(Launch {
            name,
            traffic,
            event,
        }))
    }
}

/// One parameter of a kernel.
pub(crate) struct Parameter<'a> {
    kernel: &'a cl::Kernel,
    index: u32,
}

impl Parameter<'_> {
    fn set<T: Copy>(self, value: T) -> Result<(), DeviceError> {
        // SAFETY: `T` is plain data or a live or null `cl_mem`; the driver checks its size.
        unsafe { self.kernel.set_arg(self.index, &value) }.during("clSetKernelArg")
    }
}

/// What a kernel can be passed. A [`Size`] stands for an `int2`, and `None` for a null pointer.
pub(crate) trait Arg {
    fn bind(&self, parameter: Parameter<'_>) -> Result<(), DeviceError>;
}

/// A number, or a struct that the kernel declares with the same fields.
pub(crate) trait ByValue: Pod {}

impl ByValue for i32 {}
impl ByValue for f32 {}

/// Declares a struct that kernels take by value, or from a buffer.
macro_rules! kernel_struct {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident { $($fields:tt)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        $visibility struct $name { $($fields)* }

        impl $crate::gpu::ByValue for $name {}
    };
}
pub(crate) use kernel_struct;

impl<T: ByValue> Arg for T {
    fn bind(&self, parameter: Parameter<'_>) -> Result<(), DeviceError> {
        parameter.set(*self)
    }
}

impl Arg for Size {
    fn bind(&self, parameter: Parameter<'_>) -> Result<(), DeviceError> {
        parameter.set([self.width as i32, self.height as i32])
    }
}

impl<T> Arg for Buffer<T> {
    fn bind(&self, parameter: Parameter<'_>) -> Result<(), DeviceError> {
        Some(self).bind(parameter)
    }
}

impl<T> Arg for Option<Buffer<T>> {
    fn bind(&self, parameter: Parameter<'_>) -> Result<(), DeviceError> {
        self.as_ref().bind(parameter)
    }
}

impl<T> Arg for Option<&Buffer<T>> {
    fn bind(&self, parameter: Parameter<'_>) -> Result<(), DeviceError> {
        parameter.set(self.map_or(std::ptr::null_mut(), |buffer| buffer.memory.handle()))
    }
}
