//! The filters' parameters.

use crate::params::{ParameterError, Rules, choice, parameters};

/// The most weights in a row or column of a kernel.
pub(super) const MAX_SIDE: usize = 31;

choice! {
    /// Which filter to apply.
    pub enum FilterMode {
        /// `passes` box blurs of `radius`.
        Box = "box",
        /// The blur at `outer_radius` less the blur at `radius`.
        Dog = "dog",
        /// One such difference for each two neighbours among `radii`.
        DogStack = "dog_stack",
        /// The weights of `kernel_file`, or else of `kernel`.
        Convolve = "convolve",
    }
}

choice! {
    /// Convolution kernels that need no file.
    pub enum NamedKernel {
        /// A Gaussian of `sigma`, out to `radius`.
        Gaussian = "gaussian",
        /// The 3x3 Sobel operator: positive where the image brightens to the right.
        Sobel = "sobel",
        /// The same, where it brightens downwards.
        SobelY = "sobel_y",
        /// The image less its four-neighbour Laplacian.
        Sharpen = "sharpen",
    }
}

choice! {
    /// How a result v is written.
    pub enum FilterOutput {
        /// `offset` for a difference of Gaussians, otherwise `clamped`.
        Auto = "auto",
        /// v itself.
        Float = "float",
        /// 8 bits: v, rounded and held to 0..255.
        Clamped = "clamped",
        /// 8 bits: 128 + v, rounded and held to 0..255.
        Offset = "offset",
        /// 8 bits: floor(257 + v) at or below -1, 0 up to 0, then floor(v); at most 255.
        Wrapped = "wrapped",
    }
}

parameters! {
    /// The size and weights of a filter.
    pub struct FilterShape {
        /// How far one box pass, or the `gaussian` kernel, reaches from the centre, in pixels.
        radius: usize = 2, 0..=500;
        /// The radius of the blur from which `dog` takes the other.
        outer_radius: usize = 5, 0..=500;
        /// Box passes in a blur. Three or more come close to a Gaussian.
        passes: usize = 5, 1..=20;
        /// The kernel of `convolve` when there is no file: `gaussian`, `sobel`, `sobel_y` or
        /// `sharpen`.
        kernel: NamedKernel = NamedKernel::Gaussian;
        /// The `gaussian` kernel's standard deviation in pixels; 0 takes 0.3 x radius + 0.5.
        sigma: f64 = 0.0, 0.0..=1000.0;
        /// A text file of weights for `convolve`, one row a line, odd and at most 31 each way.
        kernel_file: String = String::new();
    }
}

impl Rules for FilterShape {}

parameters! {
    /// A filter, and how its result is written.
    pub struct FilterSettings {
        /// `box`, `dog` (a difference of two such blurs), `dog_stack` or `convolve`.
        mode: FilterMode = FilterMode::Box;
        /// The radii of `dog_stack`: two to nine, rising, with commas between them.
        radii: String = "2,3,5,8".to_owned();
        /// `float`, or 8 bits: `clamped`, `offset` (around 128) or `wrapped`. `auto` is `offset`
        /// for a difference of Gaussians, and otherwise `clamped`.
        output: FilterOutput = FilterOutput::Auto;
    }
    nested {
        /// The size and weights.
        shape: FilterShape = "";
    }
}

impl Rules for FilterSettings {
    fn check(&self) -> Result<(), ParameterError> {
        self.stack_radii()?;
        self.shape.check_for(self.mode, "")
    }
}

impl FilterSettings {
    pub(super) fn stack_radii(&self) -> Result<Vec<usize>, ParameterError> {
        let words = self
            .radii
            .split([',', ' ', '[', ']'])
            .filter(|word| !word.is_empty());
        let radii: Option<Vec<usize>> = words.map(|word| word.parse().ok()).collect();
        radii
            .filter(|radii| (2..=9).contains(&radii.len()))
            .filter(|radii| radii.is_sorted_by(|a, b| a < b) && radii.iter().all(|&r| r <= 500))
            .ok_or_else(|| {
                let expected = "expected two to nine rising whole numbers up to 500, as in 2,3,5,8";
                ParameterError::invalid("radii", format!("got `{}`, {expected}", self.radii))
            })
    }
}

impl FilterShape {
    /// What `mode` asks of a shape whose names start with `prefix`.
    pub(crate) fn check_for(&self, mode: FilterMode, prefix: &str) -> Result<(), ParameterError> {
        let (radius, widest) = (self.radius, MAX_SIDE / 2);
        let is_gaussian = self.kernel == NamedKernel::Gaussian && self.kernel_file.is_empty();
        let reason = match mode {
            FilterMode::Dog if radius == self.outer_radius => {
                format!("{radius} equals `{prefix}outer_radius`, so the difference would be zero")
            }
            FilterMode::Convolve if is_gaussian && radius > widest => {
                format!("a `gaussian` reaches at most {widest}, not {radius}; `box` blurs wider")
            }
            _ => return Ok(()),
        };
        Err(ParameterError::invalid(&format!("{prefix}radius"), reason))
    }
}
