//! The structural similarity of Wang, Bovik, Sheikh and Simoncelli (2004), with scikit-image's defaults.

use ndarray::{ArrayView3, Axis};

/// The side of a window.
const WINDOW: usize = 7;
/// (K · the range of values)², for K₁ = 0.01 and K₂ = 0.03.
const C: [f64; 2] = [1e-4, 9e-4];

/// Sums of x, y, x² + y² and xy.
type Moments = [f64; 4];

/// The mean, over the channels and all windows that lie inside the images (height × width × channels), of
/// (2μₓμᵧ + C₁)(2σₓᵧ + C₂) / ((μₓ² + μᵧ² + C₁)(σₓ² + σᵧ² + C₂)), with sample variances.
pub fn mean(clean: ArrayView3<f64>, rebuilt: ArrayView3<f64>) -> f64 {
    let (height, width, channels) = clean.dim();
    // A small image gets the largest odd square, and one under three pixels as much of a window as fits.
    let [rows, columns] = match height.min(width) {
        side @ 3.. => [(side - 1 + side % 2).min(WINDOW); 2],
        _ => [height.min(WINDOW), width.min(WINDOW)],
    };
    let (mut total, mut strip) = (0.0, vec![[0.0; 4]; width]);
    for (clean, rebuilt) in clean.axis_iter(Axis(2)).zip(rebuilt.axis_iter(Axis(2))) {
        let pairs = clean.iter().zip(rebuilt).map(|(&x, &y)| (if x.is_nan() { y } else { x }, y));
        let moments: Vec<Moments> = pairs.map(|(x, y)| [x, y, x * x + y * y, x * y]).collect();
        for band in moments.windows(rows * width).step_by(width) {
            strip.fill([0.0; 4]);
            for row in band.chunks_exact(width) {
                strip.iter_mut().zip(row).for_each(|(sums, pixel)| *sums = plus(*sums, pixel));
            }
            for window in strip.windows(columns) {
                total += similarity(window.iter().fold([0.0; 4], plus), (rows * columns) as f64);
            }
        }
    }
    total / (channels * (height - rows + 1) * (width - columns + 1)) as f64
}

fn plus(left: Moments, right: &Moments) -> Moments {
    std::array::from_fn(|index| left[index] + right[index])
}

fn similarity(sums: Moments, pixels: f64) -> f64 {
    let (share, unbiased) = (pixels.recip(), pixels / (pixels - 1.0).max(1.0));
    let [x, y, squares, product] = sums.map(|sum| sum * share);
    let (variances, covariance) = (unbiased * (squares - x * x - y * y).max(0.0), unbiased * (product - x * y));
    (2.0 * x * y + C[0]) * (2.0 * covariance + C[1]) / ((x * x + y * y + C[0]) * (variances + C[1]))
}
