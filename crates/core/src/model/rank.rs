//! The settings by which a model estimates its rank. All models of one shape share them, and so get one rank.

use ndarray::{Array2, ArrayView2, ArrayViewD, s};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::holes::{has_holes, mean_filled};
use super::source::{Source, map_blocks};
use crate::error::Result;
use crate::settings::require;
use crate::tensor::dense::{largest_magnitude, lower_gram, rows};
use crate::tensor::rank::{ENERGY, MOST_ROWS, Spectrum, unfold};

/// The longest side whose Gram matrix is summed over blocks of samples, each of which holds one of its own.
const SUMMED_SIDE: usize = 128;
/// The default `energy` and `min_rank` for a side of a tensor. A short side has too little in common to judge it by.
const SIDE: (f64, usize) = (0.99, 10);
/// The same for flattened samples, whose fainter directions sink under heavy noise.
const FLAT: (f64, usize) = (0.98, 40);

/// Whose energy an estimated rank covers.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// That which is left without the brightness and without the noise of single entries.
    #[default]
    Signal,
    /// That which is left without the noise.
    Common,
    /// All of it, as in Algorithm 2 of Chen, Guan, Li and Zhou. Filled holes are noise, so with any it is `common`.
    Total,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    /// Whose energy an estimated rank covers: that without the brightness and the noise, that without the noise, or
    /// all.
    pub rank_rule: Rule,
    /// The share of the energy that an estimated rank covers. Unset, it is 0.99 for a side and 0.98 for flattened
    /// samples.
    pub energy: Option<f64>,
    /// The least estimated rank. Unset, it is 10 for a side and 40 for flattened samples, or 1 beside an `energy`.
    pub min_rank: Option<usize>,
}

impl Estimate {
    /// Its settings, which have no effect beside a given rank.
    pub const KEYS: [&str; 3] = ["rank_rule", "energy", "min_rank"];

    pub fn check(self) -> Result<()> {
        require(self.energy.is_none_or(|share| share > 0.0 && share <= 1.0), "energy", "above 0 and at most 1")
    }

    /// The rule, the share and the least rank, where `usual` holds the defaults of the last two.
    fn resolved(self, has_holes: bool, usual: (f64, usize)) -> (Rule, f64, usize) {
        let rule = if has_holes && self.rank_rule == Rule::Total { Rule::Common } else { self.rank_rule };
        let usual = if self.rank_rule == Rule::Total { (ENERGY, 1) } else { usual };
        let (energy, least) = self.energy.map_or(usual, |energy| (energy, 1));
        (rule, energy, self.min_rank.unwrap_or(least))
    }

    /// A rank for each side of the samples. None exceeds what the samples span.
    pub fn sides(self, source: &dyn Source) -> Result<Vec<usize>> {
        let blocks = map_blocks(source, |block| (has_holes(&block), largest_magnitude(&block), block.sum()))?;
        let holed = blocks.iter().any(|block| block.0);
        let ((rule, energy, least), shape) = (self.resolved(holed, SIDE), source.shape());
        let unit = largest_magnitude(blocks.iter().map(|block| &block.1)).max(f64::MIN_POSITIVE);
        let is_summed = !holed && shape[1..].iter().all(|&side| side <= SUMMED_SIDE);
        let whole = if is_summed { None } else { Some(mean_filled(source.whole()?.view()).into_owned()) };
        let values = shape.iter().product::<usize>();
        let sum = whole.as_ref().map_or_else(|| blocks.iter().map(|block| block.2).sum(), |whole| whole.sum());
        let brightness = if rule == Rule::Signal { sum / values as f64 } else { 0.0 };
        let rank = |axis: usize| {
            let unfolded = |samples: ArrayViewD<f64>| (unfold(samples, axis) - brightness) / unit;
            let spectrum = match &whole {
                Some(whole) => spectrum_for(rule, unfolded(whole.view()).view())?,
                None => {
                    let grams = map_blocks(source, |block| lower_gram(unfolded(block).view()))?;
                    let gram = grams.iter().fold(Array2::zeros([shape[axis]; 2]), |sum, gram| sum + gram);
                    Spectrum::of_gram(gram, values / shape[axis])?
                }
            };
            Ok(match rule {
                Rule::Total => spectrum.total_rank(energy).max(least).min(shape[axis]),
                Rule::Common => spectrum.common_rank(energy)?.max(least).min(shape[axis]),
                // A brightness may take a direction of its own.
                Rule::Signal => spectrum.common_rank(energy)?.max(least.min(spectrum.span() + 1)).min(shape[axis]),
            })
        };
        (1..shape.len()).map(rank).collect()
    }

    /// The rank of the flattened samples, for a model that is `centred` or else needs a direction for their mean.
    pub fn flat(self, samples: ArrayViewD<f64>, centred: bool) -> Result<usize> {
        let (rule, energy, least) = self.resolved(has_holes(&samples), FLAT);
        let filled = mean_filled(samples.view());
        let mut matrix = &rows(filled.view()) / largest_magnitude(&samples).max(f64::MIN_POSITIVE);
        let most = (matrix.nrows() - usize::from(centred)).min(matrix.ncols());
        let are_rows_samples = matrix.nrows() <= matrix.ncols();
        if !are_rows_samples {
            matrix = matrix.reversed_axes();
        }
        let rank = match rule {
            Rule::Total => Spectrum::of(matrix.view())?.total_rank(energy).max(least),
            Rule::Common => spectrum_for(rule, matrix.view())?.common_rank(energy)?.max(least),
            Rule::Signal => {
                // A robust model needs several samples for each component, to tell which of them is off.
                let least = self.min_rank.unwrap_or(least.min(matrix.nrows().div_ceil(3)));
                let (rank, span) = Spectrum::centred_rank(matrix, are_rows_samples, energy)?;
                rank.max(least).min(span + usize::from(!centred))
            }
        };
        Ok(rank.min(most).max(1))
    }
}

/// Where noise is discounted, a `matrix` that is large both ways is judged by evenly spaced rows.
fn spectrum_for(rule: Rule, matrix: ArrayView2<f64>) -> Result<Spectrum> {
    let is_thinned = rule != Rule::Total && matrix.ncols() > MOST_ROWS;
    Spectrum::of(matrix.slice(s![..;if is_thinned { matrix.nrows().div_ceil(MOST_ROWS) } else { 1 }, ..]))
}

#[cfg(test)]
mod tests {
    use ndarray::{Array3, ArrayD, array};

    use super::*;
    use crate::random::Stream;
    use crate::tensor::dense::product;

    fn rule(rank_rule: Rule, energy: f64) -> Estimate {
        Estimate { rank_rule, energy: Some(energy), min_rank: None }
    }

    /// Blocks of equal pixels, three down and four across, and the same under salt and pepper.
    fn blocks() -> [ArrayD<f64>; 2] {
        let mut stream = Stream::new(1, &[]);
        let blocks = Array3::from_shape_simple_fn((200, 3, 4), || stream.uniform());
        let clean = Array3::from_shape_fn((200, 24, 24), |(i, a, b)| blocks[[i, a / 8, b / 6]]).into_dyn();
        let noisy = clean.mapv(|value| if stream.uniform() < 0.2 { stream.uniform().round() } else { value });
        [clean, noisy]
    }

    #[test]
    fn the_papers_rank_is_the_first_to_cover_the_energy() {
        // The eigenvalues are 81, 16, 2.25 and 0.75, out of 100.
        let matrix = Array2::from_diag(&array![4.0, 9.0, 0.75f64.sqrt(), 1.5]).into_dyn();
        let ranks = [0.8, 0.9, ENERGY, 1.0].map(|energy| rule(Rule::Total, energy).flat(matrix.view(), false).unwrap());
        assert_eq!(ranks, [1, 2, 3, 4]);
        assert_eq!(Estimate::default().flat(Array2::zeros((3, 5)).into_dyn().view(), false).unwrap(), 1);
    }

    #[test]
    fn a_long_side_needs_no_gram_matrix_of_its_own_size() {
        let mut stream = Stream::new(1, &[]);
        let mut draw = |rows| Array2::from_shape_simple_fn((rows, 4), || stream.uniform());
        let samples = product(draw(50_000).view(), draw(12).t()).insert_axis(ndarray::Axis(0)).into_dyn();
        assert_eq!(rule(Rule::Common, 0.999_999).sides(&samples.view()).unwrap(), [4, 4]);
    }

    #[test]
    fn noise_and_brightness_move_the_papers_ranks_but_not_those_of_the_signal() {
        let [clean, noisy] = blocks();
        let (total, signal) = (rule(Rule::Total, ENERGY), rule(Rule::Signal, 0.97));
        assert!(total.sides(&noisy.view()).unwrap().iter().all(|&rank| rank > 15));
        assert_eq!(total.sides(&(&clean + 2.0).view()).unwrap(), [1, 1]);
        assert_eq!(rule(Rule::Common, 0.99).sides(&noisy.view()).unwrap(), [3, 4]);
        for samples in [&clean + 2.0, 0.01 * &noisy + 100.0, clean, noisy] {
            assert_eq!(signal.sides(&samples.view()).unwrap(), [3, 4]);
            // Noise spreads the twelve equal eigenvalues, so that eleven may do.
            assert!((11..=12).contains(&signal.flat(samples.view(), true).unwrap()));
        }
    }

    #[test]
    fn the_floor_stops_at_what_the_samples_span() {
        let [clean, noisy] = blocks();
        let estimate = Estimate::default();
        assert_eq!(estimate.sides(&clean.view()).unwrap(), [4, 5]);
        assert_eq!(estimate.sides(&noisy.view()).unwrap(), [10, 10]);
        assert_eq!([true, false].map(|centred| estimate.flat(clean.view(), centred).unwrap()), [12, 13]);
        assert_eq!(estimate.flat(noisy.view(), true).unwrap(), 40);
    }
}
