//! Scores of a clustering against the true classes, all from their contingency table.

use ndarray::{Array1, Array2, Axis};
use pathfinding::prelude::{Matrix, kuhn_munkres};

/// Each score is 1 if the clusters are the classes, under whatever names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Agreement {
    /// The share of samples that are right under the best one-to-one matching of clusters to classes.
    pub accuracy: f64,
    /// The mutual information over the larger of the two entropies, as in Cai et al. (2011).
    pub nmi: f64,
    /// The share of samples that are of their cluster's commonest class.
    pub purity: f64,
    /// The adjusted Rand index of Hubert and Arabie (1985): 0 by chance, and negative below that.
    pub ari: f64,
}

impl Agreement {
    /// `clusters` and `classes` give each sample's number. They have one length, which is not zero.
    pub fn new(clusters: &[usize], classes: &[usize]) -> Self {
        let side = clusters.iter().chain(classes).max().map_or(0, |last| last + 1);
        let mut counts = Array2::<i64>::zeros((side, side));
        clusters.iter().zip(classes).for_each(|(&cluster, &class)| counts[(cluster, class)] += 1);
        let matched = kuhn_munkres(&Matrix::from_fn(side, side, |cell| counts[cell])).0;
        let commonest: i64 = counts.outer_iter().filter_map(|row| row.into_iter().max()).sum();

        let samples = classes.len() as f64;
        let tables = [counts.sum_axis(Axis(1)), counts.sum_axis(Axis(0)), counts.into_flat()];
        Self {
            accuracy: matched as f64 / samples,
            nmi: nmi(&tables, samples),
            purity: commonest as f64 / samples,
            ari: ari(&tables, samples),
        }
    }
}

/// (H(U) + H(V) − H(U, V)) / max(H(U), H(V)), from the counts of the clusters U, the classes V and both together.
fn nmi(tables: &[Array1<i64>; 3], samples: f64) -> f64 {
    let [clusters, classes, joint] = tables.each_ref().map(|counts| {
        let shares = counts.iter().filter(|&&count| count > 0).map(|&count| count as f64 / samples);
        shares.map(|share| -share * share.ln()).sum::<f64>()
    });
    let larger = clusters.max(classes);
    if larger > 0.0 { ((clusters + classes - joint) / larger).clamp(0.0, 1.0) } else { 1.0 }
}

/// (c − E) / ((a + b) / 2 − E), where a, b and c count the pairs of samples that share a cluster, a class and both,
/// and E = a · b / all pairs.
fn ari(tables: &[Array1<i64>; 3], samples: f64) -> f64 {
    let [a, b, c] = tables.each_ref().map(|counts| counts.fold(0, |pairs, n| pairs + n * (n - 1) / 2) as f64);
    if a == c && b == c {
        return 1.0;
    }
    let expected = a * b / (samples * (samples - 1.0) / 2.0);
    (c - expected) / ((a + b) / 2.0 - expected)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    /// `scripts/bench/score_figures.py` computes the figures.
    #[test]
    fn the_scores_are_those_of_scikit_learn_and_scipy() {
        let cases: Vec<(String, String, [f64; 4])> = serde_json::from_str(include_str!("scikit-learn.json")).unwrap();
        for (clusters, classes, expected) in cases {
            let numbers = |text: &str| Vec::from_iter(text.bytes().map(|digit| usize::from(digit - b'0')));
            let Agreement { accuracy, nmi, purity, ari } = Agreement::new(&numbers(&clusters), &numbers(&classes));
            for (ours, theirs) in [accuracy, nmi, purity, ari].into_iter().zip(expected) {
                assert!((ours - theirs).abs() < 1e-12, "{clusters}, {classes}: {ours} for {theirs}");
            }
        }
    }

    #[test]
    fn the_names_of_the_clusters_do_not_matter() {
        let mut stream = Stream::new(1, &[]);
        for _ in 0..100 {
            let (classes, mut names) = (Vec::from_iter((0..30).map(|_| stream.below(5))), [0, 1, 2, 3, 4, 5, 6]);
            stream.shuffle(&mut names);
            let scores = Agreement::new(&Vec::from_iter(classes.iter().map(|&class| names[class])), &classes);
            assert!([scores.accuracy, scores.nmi, scores.purity, scores.ari].iter().all(|score| *score > 1.0 - 1e-12));
        }
    }
}
