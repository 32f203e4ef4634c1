//! k-means: Lloyd's iterations, from greedy k-means++ starts.

use itertools::izip;
use ndarray::{Array2, ArrayView2, Axis};

use crate::error::{Error, Result};
use crate::random::Stream;
use crate::tensor::dense::largest_magnitude;
use crate::tensor::kernel::{Combine, Strided, product};
use crate::tensor::lane::{Arithmetic, Lane, WIDTH, flat, flat_mut, vectorised};

const STARTS: usize = 20;
/// The starts are compared after so many iterations. Later ones move few samples, and cost most of the time.
const TRIAL_ITERATIONS: usize = 3;
/// So many of the best starts then run to the end.
const FINALISTS: usize = 4;
/// A run ends once its centres' squared moves sum to less than this share of a feature's mean variance. The
/// tolerance and the limit on iterations are scikit-learn's.
const TOLERANCE: f64 = 1e-4;
const MAX_ITERATIONS: usize = 300;
/// Samples whose distances to all centres are held at a time.
const BLOCK: usize = 4 * WIDTH;

/// A division of the samples into clusters.
#[derive(Debug, PartialEq)]
pub struct Clustering {
    /// Each sample's cluster.
    pub labels: Vec<usize>,
    /// The objective: Σ ‖x − the mean of its cluster‖².
    pub inertia: f64,
}

/// Clusters the rows of `features` (n×d). The most promising of 20 starts run to the end, and the best of them wins.
pub fn kmeans(features: ArrayView2<f64>, clusters: usize, seed: u64) -> Result<Clustering> {
    let (samples, width) = features.dim();
    if !(1..=samples).contains(&clusters) || width == 0 {
        return Err(Error::Failed(format!("{samples}×{width} features cannot make {clusters} clusters")));
    }
    if !features.iter().all(|value| value.is_finite()) {
        return Err(Error::Failed("the features hold a NaN or an infinity; check the model's settings".into()));
    }
    let points = Points::new(features);
    let starts = points.greedy_starts(clusters, &mut Stream::new(seed, &["kmeans"]));
    let mut runs = Vec::from_iter(starts.into_iter().map(|centres| points.iterate(centres, TRIAL_ITERATIONS)));
    runs.sort_by(|a, b| a.objective.total_cmp(&b.objective));
    let finals = runs.into_iter().take(FINALISTS).map(|trial| points.iterate(trial.centres, MAX_ITERATIONS));
    let labels = finals.min_by(|a, b| a.objective.total_cmp(&b.objective)).expect("there are starts").labels;
    Ok(Clustering { inertia: inertia(features, &labels, clusters), labels })
}

/// Where some iterations end.
struct Run {
    centres: Array2<f64>,
    labels: Vec<usize>,
    objective: f64,
}

/// The features, centred and scaled as a whole, so that no square overflows and no distance cancels.
struct Points {
    rows: Array2<f64>,
    /// The same, eight rows at a time, and filled up with zeros to whole blocks.
    tiles: Vec<Lane>,
    /// Each row's squared norm.
    norms: Vec<Lane>,
}

impl Points {
    fn new(features: ArrayView2<f64>) -> Self {
        let reach = |values: ArrayView2<f64>| largest_magnitude(values).max(f64::MIN_POSITIVE);
        let mut rows = features.as_standard_layout().into_owned() / reach(features);
        rows -= &rows.mean_axis(Axis(0)).expect("there are samples");
        rows /= reach(rows.view());
        let mut norms = vec![Lane::ZERO; rows.nrows().next_multiple_of(BLOCK) / WIDTH];
        let mut tiles = vec![Lane::ZERO; norms.len() * rows.ncols()];
        for (sample, row) in rows.outer_iter().enumerate() {
            flat_mut(&mut norms)[sample] = row.dot(&row);
            izip!(&mut tiles[sample / WIDTH * row.len()..], row).for_each(|(lane, x)| lane.0[sample % WIDTH] = *x);
        }
        Self { rows, tiles, norms }
    }

    /// For each block of samples, `visit` gets its first tile and, centre by centre, ‖x‖² − 2⟨x, c⟩ + ‖c‖².
    fn distances(&self, centres: &Array2<f64>, mut visit: impl FnMut(usize, &[[Lane; BLOCK / WIDTH]])) {
        let ((count, width), tiles) = (centres.dim(), BLOCK / WIDTH);
        let lengths = Vec::from_iter(centres.outer_iter().map(|centre| centre.dot(&centre)));
        let left = Strided(centres.as_slice().expect("centres are row-major"), [width, 1]);
        let mut block = vec![[Lane::ZERO; BLOCK / WIDTH]; count];
        for (first, norms) in (0..).step_by(tiles).zip(self.norms.chunks(tiles)) {
            let (out, right) = (Strided(block.as_flattened_mut(), [tiles, 1]), &self.tiles[first * width..]);
            product(out, Combine::Replace, left, Strided(right, [1, width]), [count, tiles, width]);
            vectorised!(|simd| for (lanes, &length) in block.iter_mut().zip(&lengths) {
                for (lane, &norm) in lanes.iter_mut().zip(norms) {
                    *lane =
                        simd.larger(simd.fused(simd.all(-2.0), *lane, simd.plus(norm, simd.all(length))), Lane::ZERO);
                }
            });
            visit(first, &block);
        }
    }

    /// Each sample's nearest centre, and the sum of the squared distances to them.
    fn assign(&self, centres: &Array2<f64>) -> (Vec<usize>, f64) {
        let (mut labels, mut gaps) = (Vec::new(), Vec::new());
        self.distances(centres, |_, block| {
            let (mut nearest, mut least) = ([0; BLOCK], [f64::INFINITY; BLOCK]);
            vectorised!(|_simd| for (centre, lanes) in block.iter().enumerate() {
                for (nearest, least, &distance) in izip!(&mut nearest, &mut least, flat(lanes)) {
                    (*nearest, *least) = if distance < *least { (centre, distance) } else { (*nearest, *least) };
                }
            });
            labels.extend(nearest);
            gaps.extend(least);
        });
        labels.truncate(self.rows.nrows());
        (labels, gaps[..self.rows.nrows()].iter().sum())
    }

    /// At most so many `iterations`. A centre that loses all its samples stays where it is.
    fn iterate(&self, mut centres: Array2<f64>, iterations: usize) -> Run {
        let settled = TOLERANCE * flat(&self.norms).iter().sum::<f64>() / self.rows.len() as f64;
        let (mut sums, mut sizes) = (Array2::<f64>::zeros(centres.dim()), vec![0.0; centres.nrows()]);
        let ((mut labels, mut objective), mut before) = (self.assign(&centres), Vec::new());
        for _ in 0..iterations {
            for (sample, &label) in labels.iter().enumerate().filter(|&(at, label)| before.get(at) != Some(label)) {
                for (cluster, sign) in before.get(sample).map(|&old| (old, -1.0)).into_iter().chain([(label, 1.0)]) {
                    sums.row_mut(cluster).scaled_add(sign, &self.rows.row(sample));
                    sizes[cluster] += sign;
                }
            }
            let mut moved = 0.0;
            for (mut centre, sum, &size) in izip!(centres.outer_iter_mut(), sums.outer_iter(), &sizes) {
                centre.zip_mut_with(&sum, |entry, sum| {
                    let mean = if size > 0.0 { sum / size } else { *entry };
                    (moved, *entry) = (moved + (mean - *entry).powi(2), mean);
                });
            }
            before = labels;
            (labels, objective) = self.assign(&centres);
            if moved <= settled || labels == before {
                break;
            }
        }
        Run { centres, labels, objective }
    }

    /// Greedy k-means++ (Arthur and Vassilvitskii, 2007): for each further centre, 2 + ln k samples are drawn in
    /// proportion to their squared distance from the nearest centre, and the one that lowers the objective most is kept.
    /// All starts grow together, so that a step is one matrix product.
    fn greedy_starts(&self, clusters: usize, stream: &mut Stream) -> Vec<Array2<f64>> {
        let (samples, tiles) = (self.rows.nrows(), self.norms.len());
        let mut nearest = vec![Lane::ZERO; STARTS * tiles];
        nearest.chunks_mut(tiles).for_each(|start| flat_mut(start)[..samples].fill(f64::INFINITY));
        let (mut chosen, mut drawn) =
            (vec![Vec::new(); STARTS], Vec::from_iter((0..STARTS).map(|_| stream.below(samples))));
        let mut tried = Vec::new();
        for _ in 0..clusters {
            let (each, mut totals) = (drawn.len() / STARTS, vec![Lane::ZERO; drawn.len()]);
            tried.resize(drawn.len() * tiles, Lane::ZERO);
            self.distances(&self.select(&drawn), |first, block| {
                vectorised!(|simd| for (trial, (lanes, total)) in block.iter().zip(&mut totals).enumerate() {
                    let known = &nearest[trial / each * tiles + first..];
                    for (&lane, &known, out) in izip!(lanes, known, &mut tried[trial * tiles + first..]) {
                        *out = simd.smaller(lane, known);
                        *total = simd.plus(*total, *out);
                    }
                })
            });
            let candidates = std::mem::take(&mut drawn);
            for (start, (chosen, nearest)) in chosen.iter_mut().zip(nearest.chunks_mut(tiles)).enumerate() {
                let trials = (start * each..).take(each).map(|trial| (totals[trial].sum(), trial));
                let (_, best) = trials.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are trials");
                chosen.push(candidates[best]);
                nearest.copy_from_slice(&tried[best * tiles..][..tiles]);
                let mut total = 0.0;
                let shares = Vec::from_iter(flat(nearest)[..samples].iter().map(|distance| {
                    total += distance;
                    total
                }));
                for _ in 0..2 + (clusters as f64).ln() as usize {
                    let wanted = stream.uniform() * total;
                    drawn.push(shares.partition_point(|&share| share <= wanted) % samples);
                }
            }
        }
        chosen.iter().map(|samples| self.select(samples)).collect()
    }

    fn select(&self, samples: &[usize]) -> Array2<f64> {
        Array2::from_shape_fn((samples.len(), self.rows.ncols()), |(at, column)| self.rows[[samples[at], column]])
    }
}

fn inertia(features: ArrayView2<f64>, labels: &[usize], clusters: usize) -> f64 {
    let mut members = vec![Vec::new(); clusters];
    labels.iter().enumerate().for_each(|(sample, &cluster)| members[cluster].push(sample));
    let groups = members.iter().map(|samples| features.select(Axis(0), samples));
    groups.filter_map(|group| Some((&group - &group.mean_axis(Axis(0))?).pow2().sum())).sum()
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::score::cluster::Agreement;

    #[test]
    fn the_objective_on_digits_is_that_of_scikit_learn() {
        let digits = smartcore::dataset::digits::load_dataset();
        let images = Array2::from_shape_fn((400, 64), |(image, pixel)| f64::from(digits.data[64 * image + pixel]));
        let clustering = kmeans(images.view(), 10, 1).unwrap();
        // KMeans(10, n_init=20, random_state=0).fit(load_digits().data[:400]).inertia_
        assert!((clustering.inertia / 221_097.1 - 1.0).abs() < 0.01, "{}", clustering.inertia);
        assert_eq!(kmeans(images.t().as_standard_layout().t(), 10, 1).unwrap().labels, clustering.labels);
    }

    #[test]
    fn separate_groups_are_found_at_any_scale_and_offset() {
        let points = array![[0.0, 0.0], [9.0, 0.0], [0.0, 1.0], [9.0, 1.0], [0.0, 20.0]];
        assert_eq!(kmeans(points.view(), 3, 1).unwrap().inertia, 1.0);
        for moved in [&points * 1e-300, &points * 1e300, &points + 1e12] {
            assert_eq!(Agreement::new(&kmeans(moved.view(), 3, 1).unwrap().labels, &[0, 1, 0, 1, 2]).accuracy, 1.0);
        }
    }

    #[test]
    fn equal_features_make_one_cluster_and_unusable_ones_are_refused() {
        assert_eq!(
            kmeans(Array2::zeros((4, 2)).view(), 3, 1).unwrap(),
            Clustering { labels: vec![0; 4], inertia: 0.0 }
        );
        assert!(kmeans(array![[0.0], [f64::NAN]].view(), 2, 1).unwrap_err().to_string().contains("NaN"));
        assert!(kmeans(array![[0.0]].view(), 2, 1).unwrap_err().to_string().contains("2 clusters"));
    }
}
