//! Kernels' arguments.

use bytemuck::Pod;

use super::Buffer;
use crate::image::Size;

/// The bytes of a launch's arguments, each at the start of a word.
#[derive(Default)]
pub(crate) struct Parameters {
    words: Vec<usize>,
    sizes: Vec<usize>,
}

impl Parameters {
    pub(crate) fn push(&mut self, value: impl Pod) {
        let (start, bytes) = (self.words.len(), bytemuck::bytes_of(&value));
        self.words
            .resize(start + bytes.len().div_ceil(size_of::<usize>()), 0);
        bytemuck::cast_slice_mut(&mut self.words[start..])[..bytes.len()].copy_from_slice(bytes);
        self.sizes.push(bytes.len());
    }

    pub(super) fn values(&self) -> Vec<&[u8]> {
        let mut rest: &[u8] = bytemuck::cast_slice(&self.words);
        let next = |&size: &usize| {
            let value;
            (value, rest) = rest.split_at(size.next_multiple_of(size_of::<usize>()));
            &value[..size]
        };
        self.sizes.iter().map(next).collect()
    }
}

/// What a kernel can be passed. Whole numbers and `bool` stand for an `int`, a [`Size`] for an
/// `int2`, `None` for a null pointer, and a list for as many arguments as it holds.
pub(crate) trait Arg {
    fn bind(&self, parameters: &mut Parameters);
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
            fn bind(&self, to: &mut $crate::gpu::Parameters) {
                to.push(*self)
            }
        }
    };
}
pub(crate) use kernel_struct;

macro_rules! arguments {
    ($([$($generics:tt)*] $type:ty: |$value:ident, $to:ident| $bind:expr;)+) => {$(
        impl<$($generics)*> Arg for $type {
            fn bind(&self, $to: &mut Parameters) {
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
    [T] Buffer<T>: |buffer, to| to.push(buffer.memory.handle());
    [T] Option<Buffer<T>>: |buffer, to| buffer.as_ref().bind(to);
    [T] Option<&Buffer<T>>: |buffer, to| match buffer {
        Some(buffer) => buffer.bind(to),
        None => to.push(0_usize),
    };
    [A: Arg + ?Sized] &A: |argument, to| A::bind(argument, to);
    [A: Arg] [A]: |list, to| list.iter().for_each(|argument| argument.bind(to));
    [A: Arg, const N: usize] [A; N]: |list, to| list[..].bind(to);
}
