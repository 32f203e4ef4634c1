//! The reported machine: linfa-svm trains each pair of classes at the chosen C and γ.

use linfa::prelude::{Dataset, Fit};
use ndarray::{Array1, Axis};

use super::machine::{Groups, Machines, gaussians};
use super::vote;
use crate::error::{Error, Result};
use crate::score::classify::classifier::{Predictor, first_largest};
use crate::score::classify::features::{Queries, Training};
use crate::solve::cholesky::pivoted_root;
use crate::tensor::elementary::exp_neg;

pub struct OneVsOne {
    groups: Groups,
    machines: Machines,
    gamma: f64,
}

impl OneVsOne {
    pub fn fit(training: &Training, members: Vec<usize>, c: f64, gamma: f64, tolerance: f64) -> Result<Self> {
        let (groups, gamma) = (Groups::new(members, training.labels), training.scaled_gamma(gamma));
        let mut machines = Machines::new(&groups);
        for (a, b) in (0..groups.count()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let samples = [a, b].map(|group| &groups.samples[groups.ranges[group].clone()]).concat();
            let parameters =
                linfa_svm::Svm::<f64, bool>::params().pos_neg_weights(c, c).eps(tolerance).shrinking(false);
            // linfa-svm takes no ready kernel, and builds its own from whatever rows it is given. Rows of a square
            // root of the kernel yield the same matrix, and are far shorter than the features of a small pair.
            let (rows, parameters) = if samples.len() < training.points().ncols() {
                let distances = training.distances();
                let root = pivoted_root(samples.len(), |i, j| exp_neg(gamma * distances[(samples[i], samples[j])]));
                (root, parameters.linear_kernel())
            } else {
                (training.points().select(Axis(0), &samples), parameters.gaussian_kernel(gamma.recip()))
            };
            let targets = Array1::from_shape_fn(samples.len(), |index| index < groups.ranges[a].len());
            let solution = parameters.fit(&Dataset::new(rows, targets)).map_err(|cause| {
                Error::Failed(format!("the SVM could not be trained ({cause}); try a narrower `log2_c`"))
            })?;
            machines.store(&groups, (a, b), solution.alpha.split_at(groups.ranges[a].len()).into(), solution.rho);
        }
        Ok(Self { groups, machines, gamma })
    }
}

impl Predictor for OneVsOne {
    fn predict(&self, queries: &Queries) -> Result<Vec<usize>> {
        let (groups, mut kernel) = (&self.groups, vec![0.0; self.groups.samples.len()]);
        let classes = queries.distances()?.outer_iter().map(|distances| {
            let distances = distances.to_slice().expect("distances are row-major");
            kernel.iter_mut().zip(&groups.samples).for_each(|(value, &sample)| *value = distances[sample]);
            gaussians(&mut kernel, self.gamma);
            let nearest = first_largest(&kernel);
            let favourite = groups.ranges.partition_point(|range| range.end <= nearest);
            let decide = |a, decisions: &mut [f64]| {
                for (b, decision) in decisions.iter_mut().enumerate() {
                    *decision = self.machines.decision(groups, (a, b), &kernel);
                }
            };
            groups.labels[vote::winner(groups.count(), favourite, decide)]
        });
        Ok(classes.collect())
    }
}
