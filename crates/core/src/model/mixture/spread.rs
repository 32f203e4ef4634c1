//! How the inliers' variance differs within a sample.
//!
//! At entry i, whose prediction lies at level l, it is the sample's s² times a_l·b_i. The factor a follows noise that
//! grows with brightness, and b a border that is flat in every sample. Without them, the outliers' histogram would
//! explain a flat region, or a bright pixel's noise, better than the inliers' law does.

use ndarray::Array1;

/// How many inliers' worth the factor 1 counts, at a level and at an entry.
const PRIOR: [f64; 2] = [20.0, 10.0];
/// No factor is further from 1 than this.
pub const WIDEST: f64 = 20.0;

pub struct Spread {
    /// a.
    pub levels: Array1<f64>,
    /// b.
    pub entries: Array1<f64>,
}

/// Over some inliers: their number, and their squared residuals as Student's law weighs them, each over its variance.
pub type Moments = [f64; 2];

impl Spread {
    /// The same variance at all `levels` and `entries`.
    pub fn even(levels: usize, entries: usize) -> Self {
        Self { levels: Array1::ones(levels), entries: Array1::ones(entries) }
    }

    /// The M step. Either factor could explain the same residuals, so each moves only half of its way.
    pub fn learn(&mut self, levels: &[Moments], entries: &[Moments]) {
        for (factors, moments, prior) in [(&mut self.levels, levels, PRIOR[0]), (&mut self.entries, entries, PRIOR[1])]
        {
            let [count, squares] = [0, 1].map(|part| moments.iter().map(|sums| sums[part]).sum::<f64>());
            let mean = (squares + 1.0) / (count + 1.0);
            for (factor, [count, squares]) in factors.iter_mut().zip(moments) {
                let best = (*factor * squares / mean + prior) / (count + prior);
                *factor = (*factor * best).sqrt().clamp(1.0 / WIDEST, WIDEST);
            }
        }
    }
}
