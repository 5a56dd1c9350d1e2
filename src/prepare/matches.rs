//! Sparse matches between two images, with no trust in their rows or in which is left.
//!
//! One corner in each cell of a grid is searched for at the top of a pyramid, by the signs of its
//! gradients, and then followed down to a fraction of a pixel by Lucas-Kanade steps.

use crate::image::{Image, Size};

/// The search runs on the first level of the pyramid that is at most this wide.
const SEARCH_WIDTH: usize = 256;
/// Rows of that level searched above and below. A wider search follows one that finds too little.
pub(super) const SEARCH_ROWS: [usize; 3] = [3, 12, 40];
/// Fewer matches than this prove nothing.
pub(super) const MIN_MATCHES: usize = 20;
/// About how many corners are tried.
const CORNERS: usize = 300;
/// The side of a descriptor's patch.
const PATCH: usize = 8;
/// The side of the window that is followed.
const WINDOW: usize = 11;

/// One point that both images show.
#[derive(Clone, Copy)]
pub(super) struct Match {
    /// Its place in the first image and in the second.
    pub(super) places: [[f64; 2]; 2],
    /// The inverse of the variance of the difference in y.
    pub(super) weight: f64,
}

/// What a search came to.
#[derive(Default)]
pub(super) struct Found {
    /// At least [`MIN_MATCHES`], or none.
    pub(super) matches: Vec<Match>,
    /// Whether the first image had corners enough.
    pub(super) is_textured: bool,
}

pub(super) fn percentile(percent: usize, values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() * percent / 100).copied()
}

/// The level of `image`'s pyramid that is searched, and how many pixels each of its own spans.
pub(super) fn thumbnail(mut image: Image<u8>) -> (Image<u8>, f64) {
    let mut scale = 1.0;
    while is_too_large(image.size()) {
        (image, scale) = (halved(&image), 2.0 * scale);
    }
    (image, scale)
}

fn is_too_large(size: Size) -> bool {
    size.width > SEARCH_WIDTH && size.height >= 4 * WINDOW
}

/// Searches within each of `reaches` in turn, in rows above and below.
pub(super) fn find(pair: &[Image<u8>; 2], reaches: &[usize]) -> Found {
    let mut smaller: Vec<[Image<u8>; 2]> = Vec::new();
    while let Some(level) =
        Some(smaller.last().unwrap_or(pair)).filter(|[left, _]| is_too_large(left.size()))
    {
        smaller.push(level.each_ref().map(halved));
    }
    let top = smaller.last().unwrap_or(pair);
    if top[0].size().width.min(top[0].size().height) < 2 * WINDOW {
        return Found::default();
    }
    let corners = corners(&top[0]);
    if corners.len() < MIN_MATCHES {
        return Found::default();
    }
    let [left, right] = top.each_ref().map(descriptors);
    let follow = |corner: (usize, usize), rows: usize| {
        let mut shift = search(left[corner], &right, corner, rows)?;
        let mut centre = [corner.0, corner.1].map(|at| at + PATCH / 2);
        for level in smaller.iter().rev() {
            shift = refine(level, centre, shift)?.0.map(|value| 2.0 * value);
            centre = centre.map(|at| 2 * at);
        }
        let ([dx, dy], weight) = refine(pair, centre, shift)?;
        let [x, y] = centre.map(|at| at as f64);
        Some(Match {
            places: [[x, y], [x + f64::from(dx), y + f64::from(dy)]],
            weight: weight.into(),
        })
    };
    let mut matches = Vec::new();
    for &rows in reaches {
        // A narrow search is seldom misled, but may find only the part whose rows happen to agree.
        let wider = Vec::from_iter(corners.iter().filter_map(|&at| follow(at, rows)));
        let has_gained = 4 * wider.len() > 5 * matches.len();
        if has_gained {
            matches = wider;
        }
        if matches.len() >= MIN_MATCHES && (!has_gained || 3 * matches.len() >= corners.len()) {
            break;
        }
    }
    if matches.len() < MIN_MATCHES {
        matches.clear();
    }
    Found {
        matches,
        is_textured: true,
    }
}

fn halved(image: &Image<u8>) -> Image<u8> {
    let mut half = Image::filled(image.size().downsampled(2), 0);
    let width = half.size().width;
    for (y, row) in half.pixels_mut().chunks_exact_mut(width).enumerate() {
        let [upper, lower] = [0, 1].map(|dy| image.row(2 * y + dy).as_chunks::<2>().0);
        for (pixel, (&[a, b], &[c, d])) in row.iter_mut().zip(upper.iter().zip(lower)) {
            *pixel = ((u16::from(a) + u16::from(b) + u16::from(c) + u16::from(d) + 2) / 4) as u8;
        }
    }
    half
}

/// For the patch whose upper left pixel is (x, y), the signs of its differences across and down.
/// They do not change with exposure.
fn descriptors(image: &Image<u8>) -> Image<[u64; 2]> {
    let Size { width, height } = image.size();
    let size = Size::new(width - PATCH, height - PATCH);
    let mut columns = vec![[0_u64; 2]; size.width];
    let mut descriptors = Vec::with_capacity(size.area());
    for y in 0..height - 1 {
        let (row, below) = (image.row(y), image.row(y + 1));
        let (mut across, mut down) = (0_u8, 0_u8);
        for x in 0..width - 1 {
            across = across << 1 | u8::from(row[x + 1] > row[x]);
            down = down << 1 | u8::from(below[x] > row[x]);
            if let Some(patch) = x.checked_sub(PATCH - 1).map(|start| &mut columns[start]) {
                *patch = [
                    patch[0] << 8 | u64::from(across),
                    patch[1] << 8 | u64::from(down),
                ];
            }
        }
        if y >= PATCH - 1 {
            descriptors.extend_from_slice(&columns);
        }
    }
    Image::copied(size, &descriptors)
}

/// In each cell of a grid, the patch whose weaker direction has the most contrast.
fn corners(image: &Image<u8>) -> Vec<(usize, usize)> {
    const MARGIN: usize = 3;
    const MIN_CONTRAST: f32 = 2.0;
    let Size { width, height } = image.size();
    let (columns, rows) = (width - PATCH - 2 * MARGIN, height - PATCH - 2 * MARGIN);
    let cell = (columns * rows / CORNERS).isqrt().max(PATCH / 2);
    let contrast = |(x, y): (usize, usize)| {
        let (mut xx, mut xy, mut yy) = (0, 0, 0);
        for y in y + 1..y + PATCH - 1 {
            let row = &image.row(y)[x + 1..][..PATCH - 1];
            let below = &image.row(y + 1)[x + 1..];
            for (pair, &under) in row.windows(2).zip(below) {
                let [gx, gy] = [pair[1], under].map(|next| i32::from(next) - i32::from(pair[0]));
                (xx, xy, yy) = (xx + gx * gx, xy + gx * gy, yy + gy * gy);
            }
        }
        let [xx, xy, yy] = [xx, xy, yy].map(|sum| sum as f32 / (PATCH - 2).pow(2) as f32);
        (xx * yy - xy * xy) / (xx + yy + 1.0)
    };
    let places = |from: usize, end: usize| (from..end.min(from + cell)).step_by(cell.div_ceil(3));
    let cells = |extent: usize| (MARGIN..MARGIN + extent).step_by(cell);
    cells(rows)
        .flat_map(|top| cells(columns).map(move |left| (left, top)))
        .filter_map(|(left, top)| {
            places(top, MARGIN + rows)
                .flat_map(|y| places(left, MARGIN + columns).map(move |x| (x, y)))
                .map(|corner| (contrast(corner), corner))
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .and_then(|(contrast, corner)| (contrast >= MIN_CONTRAST).then_some(corner))
        })
        .collect()
}

/// The shift to the one patch of `right` that is clearly most like `wanted`, within a third of the
/// width to either side and `rows` above and below.
fn search(
    wanted: [u64; 2],
    right: &Image<[u64; 2]>,
    (x, y): (usize, usize),
    rows: usize,
) -> Option<[f32; 2]> {
    const MAX_DISTANCE: u32 = 36;
    const MIN_LEAD: u32 = 4;
    let Size { width, height } = right.size();
    let columns = x.saturating_sub(width / 3)..width.min(x + width / 3 + 1);
    // For each column, the least distance with its row in the low bits.
    let mut best = vec![u32::MAX; columns.len()];
    for row in y.saturating_sub(rows)..height.min(y + rows + 1) {
        for (best, patch) in best.iter_mut().zip(&right.row(row)[columns.clone()]) {
            let distance =
                (patch[0] ^ wanted[0]).count_ones() + (patch[1] ^ wanted[1]).count_ones();
            *best = (*best).min(distance << 16 | row as u32);
        }
    }
    let (column, &winner) = best.iter().enumerate().min_by_key(|&(_, best)| best)?;
    let others = best
        .iter()
        .enumerate()
        .filter(|(other, _)| other.abs_diff(column) > 2);
    let runner_up = others.map(|(_, best)| best >> 16).min()?;
    let (distance, row) = (winner >> 16, winner & 0xffff);
    (distance <= MAX_DISTANCE && distance + MIN_LEAD <= runner_up).then(|| {
        [
            (columns.start + column) as f32 - x as f32,
            row as f32 - y as f32,
        ]
    })
}

/// A window with a border for its gradients.
type Samples = [[f32; WINDOW + 2]; WINDOW + 2];

/// Improves the `shift` of the window about `centre`, and gives the weight of its y. `None` if the
/// window leaves an image, or the two do not look alike.
fn refine(
    [left, right]: &[Image<u8>; 2],
    centre: [usize; 2],
    mut shift: [f32; 2],
) -> Option<([f32; 2], f32)> {
    const STEPS: usize = 5;
    const SETTLED: f32 = 0.03;
    /// The mean squared difference of windows that correlate by 0.8.
    const MAX_DIFFERENCE: f32 = 0.4;
    /// Interpolation leaves this variance, in square pixels, however good the match.
    const VARIANCE_FLOOR: f32 = 0.005;
    let centre = centre.map(|at| at as f32);
    let a = normalised_window(left, centre)?;
    for step in 1..=STEPS {
        let b = normalised_window(right, [centre[0] + shift[0], centre[1] + shift[1]])?;
        let [mut xx, mut xy, mut yy, mut xe, mut ye, mut ee] = [0.0; 6];
        for y in 1..=WINDOW {
            for x in 1..=WINDOW {
                let gx = (a[y][x + 1] - a[y][x - 1] + b[y][x + 1] - b[y][x - 1]) / 4.0;
                let gy = (a[y + 1][x] - a[y - 1][x] + b[y + 1][x] - b[y - 1][x]) / 4.0;
                let error = a[y][x] - b[y][x];
                (xx, xy, yy) = (xx + gx * gx, xy + gx * gy, yy + gy * gy);
                (xe, ye, ee) = (xe + gx * error, ye + gy * error, ee + error * error);
            }
        }
        let determinant = Some(xx * yy - xy * xy).filter(|&value| value > 1e-3)?;
        let change = [yy * xe - xy * ye, xx * ye - xy * xe].map(|value| value / determinant);
        shift = [0, 1].map(|axis| shift[axis] + change[axis].clamp(-1.0, 1.0));
        let moved = change[0].abs().max(change[1].abs());
        if moved < SETTLED || (step == STEPS && moved < 0.3) {
            let difference = ee / (WINDOW * WINDOW) as f32;
            let weight = 1.0 / (difference * xx / determinant + VARIANCE_FLOOR);
            return (difference <= MAX_DIFFERENCE).then_some((shift, weight));
        }
    }
    None
}

/// The window about `centre`, with mean 0 and variance 1.
fn normalised_window(image: &Image<u8>, centre: [f32; 2]) -> Option<Samples> {
    const SIDE: usize = WINDOW + 2;
    let [x, y] = centre.map(|at| at - (SIDE / 2) as f32);
    let (left, top, size) = (x as usize, y as usize, image.size());
    if x < 0.0 || y < 0.0 || left + SIDE >= size.width || top + SIDE >= size.height {
        return None;
    }
    let (across, down) = (x - left as f32, y - top as f32);
    let blend = |a: f32, b: f32, weight: f32| a + (b - a) * weight;
    let row = |y: usize| -> [f32; SIDE] {
        let pixels = &image.row(top + y)[left..=left + SIDE];
        std::array::from_fn(|x| blend(pixels[x].into(), pixels[x + 1].into(), across))
    };
    let rows: [_; SIDE + 1] = std::array::from_fn(row);
    let mut window: Samples =
        std::array::from_fn(|y| std::array::from_fn(|x| blend(rows[y][x], rows[y + 1][x], down)));
    let (values, count) = (window.as_flattened_mut(), (SIDE * SIDE) as f32);
    let mean = values.iter().sum::<f32>() / count;
    let variance = values.iter().map(|v| (v - mean) * (v - mean)).sum::<f32>() / count;
    let gain = 1.0 / Some(variance).filter(|&variance| variance > 1.0)?.sqrt();
    values
        .iter_mut()
        .for_each(|value| *value = (*value - mean) * gain);
    Some(window)
}
