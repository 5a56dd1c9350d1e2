//! How a launch's work-items are laid out.

use super::{Defines, Gpu, Profile};
use crate::image::Size;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    items: [usize; 2],
    group: [usize; 2],
    /// Whether the kernel depends on the group's shape.
    is_exact: bool,
    pub(super) traffic: usize,
}

impl Grid {
    /// At least `items` work-items, in groups of `group` halved until they fit. The kernel must
    /// ignore the surplus.
    pub(crate) fn cover(items: [usize; 2], group: [usize; 2]) -> Self {
        Self {
            items,
            group,
            is_exact: false,
            traffic: 0,
        }
    }

    /// One work-item for each of `count` values.
    pub(crate) fn linear(count: usize) -> Self {
        Self::cover([count, 1], [256, 1])
    }

    pub(crate) fn per_pixel(size: Size) -> Self {
        Self::cover([size.width, size.height], [64, 4])
    }

    /// The split of `FOR_COLUMNS` in `kernels/common.cl`: whole rows on a CPU, else pixels.
    pub(crate) fn by_columns(gpu: &Gpu, size: Size) -> Self {
        match gpu.profile() {
            Profile::Cpu => Self::cover([1, size.height], [1, 1]),
            _ => Self::per_pixel(size),
        }
    }

    /// What a program needs for [`by_columns`](Self::by_columns).
    pub(crate) fn column_split(gpu: &Gpu, defines: Defines) -> Defines {
        defines.flag("WHOLE_ROWS", gpu.profile() == Profile::Cpu)
    }

    /// `groups` work-groups of exactly `group` work-items.
    pub(crate) fn of_groups(groups: [usize; 2], group: [usize; 2]) -> Self {
        let mut grid = Self::cover([groups[0] * group[0], groups[1] * group[1]], group);
        grid.is_exact = true;
        grid
    }

    /// States the bytes that the launch loads from and stores to global memory, counting a
    /// tile's reuse once.
    pub(crate) fn moving(self, traffic: usize) -> Self {
        Self { traffic, ..self }
    }

    /// The global and the local size, for a kernel that allows groups of `limit`.
    pub(super) fn sizes(self, limit: usize) -> [[usize; 2]; 2] {
        let mut group = self.group;
        while !self.is_exact && group[0] * group[1] > limit {
            group[usize::from(group[1] > 1)] /= 2;
        }
        let items = [0, 1].map(|axis| self.items[axis].next_multiple_of(group[axis]));
        [items, group]
    }
}
