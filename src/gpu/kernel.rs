//! Kernels, their arguments and their launches.

use bytemuck::Pod;
use opencl3::event::Event;
use opencl3::kernel as cl;

use super::{Buffer, DeviceError, During, Gpu, Grid, Result};
use crate::image::Size;

pub(super) struct Kernel {
    kernel: cl::Kernel,
    parameters: u32,
    /// The most work-items that a group may have.
    pub(super) max_group: usize,
}

impl Kernel {
    pub(super) fn new(gpu: &Gpu, kernel: cl::Kernel) -> Result<Self> {
        let limit = kernel.get_work_group_size(gpu.info().handle.id());
        let limit = limit.during("clGetKernelWorkGroupInfo")?;
        Ok(Self {
            max_group: limit.min(gpu.info().max_work_group),
            parameters: kernel.num_args().during("clGetKernelInfo")?,
            kernel,
        })
    }

    /// `None` if the grid is empty.
    pub(super) fn enqueue(
        &self,
        gpu: &Gpu,
        name: &'static str,
        grid: Grid,
        arguments: &[&dyn Arg],
    ) -> Result<Option<Event>> {
        let [items, group] = grid.sizes(self.max_group);
        let what = format_args!("kernel {name} (work-items in a group)");
        DeviceError::unless_within(what, group[0] * group[1], self.max_group)?;
        if items.contains(&0) {
            return Ok(None);
        }
        let mut parameters = Parameters(&self.kernel, 0);
        arguments.bind(&mut parameters)?;
        assert_eq!(parameters.1, self.parameters, "arguments of {name}");
        let (queue, kernel, origin) = (&gpu.0.queue, self.kernel.get(), std::ptr::null());
        let (items, group) = (items.as_ptr(), group.as_ptr());
        // SAFETY: every argument is set, and both arrays have the two dimensions stated.
        let event = unsafe { queue.enqueue_nd_range_kernel(kernel, 2, origin, items, group, &[]) };
        event.map(Some).during(name)
    }
}

/// A kernel, and how many of its parameters are set.
pub(crate) struct Parameters<'a>(&'a cl::Kernel, u32);

impl Parameters<'_> {
    pub(crate) fn push(&mut self, value: impl Pod) -> Result<()> {
        self.1 += 1;
        // SAFETY: plain data, whose size the driver checks. Only a `Buffer` passes a handle.
        unsafe { self.0.set_arg(self.1 - 1, &value) }.during("clSetKernelArg")
    }
}

/// What a kernel can be passed. Whole numbers and `bool` stand for an `int`, a [`Size`] for an
/// `int2`, `None` for a null pointer, and a list for as many arguments as it holds.
pub(crate) trait Arg {
    fn bind(&self, parameters: &mut Parameters<'_>) -> Result<()>;
}

/// Borrows a kernel's arguments.
macro_rules! args {
    ($($argument:expr),+ $(,)?) => { [$(&$argument as &dyn $crate::gpu::Arg),+] };
}
pub(crate) use args;

/// Declares a struct that kernels take by value, or from a buffer.
macro_rules! kernel_struct {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident { $($fields:tt)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        $visibility struct $name { $($fields)* }

        impl $crate::gpu::Arg for $name {
            fn bind(&self, to: &mut $crate::gpu::Parameters<'_>) -> $crate::gpu::Result<()> {
                to.push(*self)
            }
        }
    };
}
pub(crate) use kernel_struct;

macro_rules! arguments {
    ($([$($generics:tt)*] $type:ty: |$value:ident, $to:ident| $bind:expr;)+) => {$(
        impl<$($generics)*> Arg for $type {
            fn bind(&self, $to: &mut Parameters<'_>) -> Result<()> {
                let $value = self;
                $bind
            }
        }
    )+};
}

arguments! {
    [] f32: |value, to| to.push(*value);
    [] i32: |value, to| to.push(*value);
    [] usize: |value, to| to.push(*value as i32);
    [] bool: |value, to| to.push(i32::from(*value));
    [] Size: |size, to| to.push([size.width as i32, size.height as i32]);
    [T] Buffer<T>: |buffer, to| to.push(buffer.memory.handle().expose_provenance());
    [T] Option<Buffer<T>>: |buffer, to| buffer.as_ref().bind(to);
    [T] Option<&Buffer<T>>: |buffer, to| match buffer {
        Some(buffer) => buffer.bind(to),
        None => to.push(0_usize),
    };
    [A: Arg + ?Sized] &A: |argument, to| A::bind(argument, to);
    [A: Arg] [A]: |list, to| list.iter().try_for_each(|argument| argument.bind(to));
    [A: Arg, const N: usize] [A; N]: |list, to| list[..].bind(to);
}
