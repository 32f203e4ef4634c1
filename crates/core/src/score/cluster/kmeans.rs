//! k-means: linfa-clustering's iterations, from greedy k-means++ starts.

use linfa::prelude::{DatasetBase, Fit, Predict};
use linfa_clustering::{KMeans, KMeansInit};
use linfa_nn::distance::Distance;
use ndarray::{Array2, ArrayView, ArrayView2, Axis, Dimension, s};

use crate::error::{Error, Result};
use crate::random::Stream;
use crate::tensor::distance::squared_distance;
use crate::tensor::lane::vectorised;

const STARTS: usize = 20;
/// The starts are compared after so many iterations. Later ones move few samples, and cost most of the time.
const TRIAL_ITERATIONS: u64 = 3;
/// So many of the best starts then run to the end.
const FINALISTS: usize = 4;
/// A run ends once its centres' squared moves sum to less than this share of a feature's mean variance. The
/// tolerance and the limit on iterations are scikit-learn's.
const TOLERANCE: f64 = 1e-4;
const MAX_ITERATIONS: u64 = 300;
/// Rows are padded with zeros to whole vectors of the widest instruction set.
const PADDING: usize = 16;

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
    let points = standardise(features);
    let variance = points.fold(0.0, |sum, &value| sum + f64::from(value).powi(2)) / features.len() as f64;
    let tolerance = ((TOLERANCE * variance).sqrt() as f32).max(f32::MIN_POSITIVE);
    let (dataset, mut stream) = (DatasetBase::from(points.view()), Stream::new(seed, &["kmeans"]));
    let fit = |start, iterations| {
        KMeans::params_with(clusters, rand::rngs::mock::StepRng::new(0, 0), Euclidean)
            .init_method(KMeansInit::Precomputed(start))
            .n_runs(1)
            .tolerance(tolerance)
            .max_n_iterations(iterations)
            .fit(&dataset)
            .map_err(failure)
    };
    // linfa-clustering would spread over every thread of the global pool.
    let labels = rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(failure)?.install(|| {
        let trial = |_| fit(greedy_start(points.view(), clusters, &mut stream), TRIAL_ITERATIONS);
        let by_objective = |a: &KMeans<f32, _>, b: &KMeans<f32, _>| a.inertia().total_cmp(&b.inertia());
        let mut trials = (0..STARTS).map(trial).collect::<Result<Vec<_>>>()?;
        trials.sort_by(by_objective);
        let finals = trials[..FINALISTS].iter().map(|trial| fit(trial.centroids().clone(), MAX_ITERATIONS));
        let best = finals.collect::<Result<Vec<_>>>()?.into_iter().min_by(by_objective).expect("there are starts");
        Result::<_>::Ok(best.predict(&points).to_vec())
    })?;
    Ok(Clustering { inertia: inertia(features, &labels, clusters), labels })
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!("k-means failed: {cause}"))
}

/// Centres the features and scales them as a whole, so that single precision holds them at any scale and offset.
fn standardise(features: ArrayView2<f64>) -> Array2<f32> {
    let reach = |values: ArrayView2<f64>| values.fold(f64::MIN_POSITIVE, |reach, value| value.abs().max(reach));
    let mut centred = &features / reach(features);
    centred -= &centred.mean_axis(Axis(0)).expect("there are samples");
    let unit = reach(centred.view());
    let mut points = Array2::zeros((features.nrows(), features.ncols().next_multiple_of(PADDING)));
    points.slice_mut(s![.., ..features.ncols()]).zip_mut_with(&centred, |point, value| *point = (value / unit) as f32);
    points
}

/// Greedy k-means++ (Arthur and Vassilvitskii, 2007): for each further centre, 2 + ln k samples are drawn in proportion
/// to their squared distance from the nearest centre, and the one that lowers the objective most is kept.
/// linfa-clustering's own start draws only one, and ends at a higher objective.
fn greedy_start(points: ArrayView2<f32>, clusters: usize, stream: &mut Stream) -> Array2<f32> {
    let rows: Vec<&[f32]> = points.to_slice().expect("points are row-major").chunks(points.ncols()).collect();
    let with = |centre: usize, nearest: &[f32]| -> Vec<f32> {
        let mut nearest = nearest.to_vec();
        vectorised!(|_simd| for (nearest, point) in nearest.iter_mut().zip(&rows) {
            *nearest = squared_distance(point, rows[centre]).min(*nearest);
        });
        nearest
    };
    let total = |distances: &[f32]| distances.iter().map(|&distance| f64::from(distance)).sum::<f64>();
    let mut centres = vec![stream.below(points.nrows())];
    let mut nearest = with(centres[0], &vec![f32::INFINITY; points.nrows()]);
    while centres.len() < clusters {
        let objective = total(&nearest);
        let trials = (0..2 + (clusters as f64).ln() as usize).map(|_| {
            let mut left = stream.uniform() * objective;
            let drawn = nearest.iter().position(|&distance| {
                left -= f64::from(distance);
                left < 0.0
            });
            let centre = drawn.unwrap_or(0);
            let nearest = with(centre, &nearest);
            (total(&nearest), centre, nearest)
        });
        let best = trials.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are trials");
        centres.push(best.1);
        nearest = best.2;
    }
    points.select(Axis(0), &centres).as_standard_layout().into_owned()
}

fn inertia(features: ArrayView2<f64>, labels: &[usize], clusters: usize) -> f64 {
    let mut members = vec![Vec::new(); clusters];
    labels.iter().enumerate().for_each(|(sample, &cluster)| members[cluster].push(sample));
    let groups = members.iter().map(|samples| features.select(Axis(0), samples));
    groups.filter_map(|group| Some((&group - &group.mean_axis(Axis(0))?).pow2().sum())).sum()
}

/// The Euclidean distance between padded rows, on vector instructions. linfa's own takes one number at a time.
#[derive(Clone)]
struct Euclidean;

impl Distance<f32> for Euclidean {
    fn distance<D: Dimension>(&self, a: ArrayView<f32, D>, b: ArrayView<f32, D>) -> f32 {
        self.rdistance(a, b).sqrt()
    }

    #[inline(always)]
    fn rdistance<D: Dimension>(&self, a: ArrayView<f32, D>, b: ArrayView<f32, D>) -> f32 {
        let (a, b) = a.as_slice().zip(b.as_slice()).expect("points and centres are row-major");
        vectorised!(|_simd| squared_distance(a, b))
    }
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
