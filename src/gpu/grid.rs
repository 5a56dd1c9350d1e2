//! How a launch's work-items are laid out.

use super::Profile;
use crate::image::Size;

/// About what a stage spends on each byte that it moves, unless it says more.
const INSTRUCTIONS_PER_BYTE: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    items: [usize; 2],
    group: [usize; 2],
    /// Whether the kernel depends on the group's shape.
    is_exact: bool,
    pub(super) traffic: usize,
    instructions: usize,
}

/// A rectangle of a launch's work-groups.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slice {
    pub(super) first: [usize; 2],
    pub(super) groups: [usize; 2],
    /// The work-items of each.
    pub(super) group: [usize; 2],
    is_exact: bool,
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
            instructions: 0,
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
    pub(crate) fn by_columns(profile: Profile, size: Size) -> Self {
        match profile {
            Profile::Cpu => Self::cover([1, size.height], [1, 1]),
            _ => Self::per_pixel(size),
        }
    }

    /// `groups` work-groups of exactly `group` work-items. The kernel finds its place by `group_id`.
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

    /// States the instructions of all work-items together, where the traffic is no guide to them.
    pub(crate) fn computing(self, instructions: usize) -> Self {
        Self {
            instructions,
            ..self
        }
    }

    pub(super) fn instructions(self) -> u64 {
        self.instructions.max(INSTRUCTIONS_PER_BYTE * self.traffic) as u64
    }

    /// All groups, for a kernel that allows `limit` work-items in one.
    pub(super) fn whole(self, limit: usize) -> Slice {
        let mut group = self.group;
        while !self.is_exact && group[0] * group[1] > limit {
            group[usize::from(group[1] > 1)] /= 2;
        }
        Slice {
            first: [0, 0],
            groups: [0, 1].map(|axis| self.items[axis].div_ceil(group[axis])),
            group,
            is_exact: self.is_exact,
        }
    }
}

impl Slice {
    /// OpenCL's global offset. A kernel that goes by `group_id` gets it in groups, which saves each
    /// work-item a division.
    pub(super) fn offset(self) -> [usize; 2] {
        [0, 1].map(|axis| self.first[axis] * if self.is_exact { 1 } else { self.group[axis] })
    }

    pub(super) fn count(self) -> usize {
        self.groups[0] * self.groups[1]
    }

    /// Slices of at most `most` groups, and at least one: whole rows of them, if a row fits.
    pub(super) fn cut(self, most: usize) -> impl Iterator<Item = Self> {
        let [across, down] = self.groups;
        let (columns, rows) = (most.min(across).max(1), (most / across.max(1)).max(1));
        (0..down).step_by(rows).flat_map(move |y| {
            (0..across).step_by(columns).map(move |x| Self {
                first: [x, y],
                groups: [columns.min(across - x), rows.min(down - y)],
                ..self
            })
        })
    }
}
