//! The grid search. It finds the candidate that scoring every one in full would find, but drops a candidate as soon
//! as its mistakes rule it out, and looks first at the samples that are likeliest to be mistakes.

use super::machine::Groups;
use super::pairs::Pairs;
use super::vote;
use crate::score::classify::features::Training;
use crate::score::classify::folds::Validation;

/// In a range of log2 C narrower than this, the first candidate sets as good a standard as any.
const WIDE: f64 = 4.0;

/// The best point of a grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    /// log2 C.
    pub log2_c: f64,
    /// log2 γ.
    pub log2_gamma: f64,
    /// Its mistakes in cross-validation, weighted as `scoring` says.
    pub cost: usize,
}

/// What the candidates so far have made of one held-out sample. It steers the work, never the answer.
struct Record {
    sample: usize,
    times_right: usize,
    /// The group that won it last.
    favourite: usize,
}

/// The candidate with the lowest cost; of several, the preferred one in the order of C, then γ. Only a cost
/// under `limit` counts: without one, the choice has the cost `usize::MAX`.
pub fn best(
    training: &Training,
    validation: &Validation,
    tolerance: f64,
    log2_c: &[f64],
    log2_gamma: &[f64],
    limit: usize,
) -> Choice {
    let folds = training.folds(validation);
    let (labels, distances) = (training.labels, training.distances());
    let farthest = distances.fold(0.0, |most, &distance| distance.max(most));
    let groups: Vec<_> = (0..folds.count).map(|fold| Groups::new(folds.outside(fold), labels)).collect();
    let record = |sample: usize| {
        let own = groups[folds.of_sample[sample]].labels.binary_search(&labels[sample]);
        Record { sample, times_right: 0, favourite: own.unwrap_or(0) }
    };
    let mut records: Vec<Record> = (0..labels.len()).map(record).collect();

    // A good candidate early rules the others out sooner: try the largest C at the γ that suits the distances.
    let typical = training.scaled_gamma(1.0) * distances.mean().unwrap_or(0.0);
    let misfit = |column: usize| (log2_gamma[column] + typical.log2().clamp(-1e3, 1e3)).abs();
    let mut columns: Vec<usize> = (0..log2_gamma.len()).collect();
    columns.sort_by(|&a, &b| misfit(a).total_cmp(&misfit(b)));
    let last = log2_c.len() - 1;
    let probe = (log2_c[last] - log2_c[0] > WIDE).then_some((columns[0], last));

    let mut best = (limit, 0);
    let mut choice = Choice { log2_c: log2_c[0], log2_gamma: log2_gamma[0], cost: usize::MAX };
    for (column, first_row) in probe.into_iter().chain(columns.into_iter().map(|column| (column, 0))) {
        let gamma = training.scaled_gamma(log2_gamma[column].exp2());
        let mut pairs = Pairs::of(&groups, distances, farthest, gamma, tolerance);
        let mut cost = 0;
        for (row, &exponent) in log2_c.iter().enumerate().skip(first_row) {
            let place = validation.prefer.place(row * log2_gamma.len() + column, log2_c.len() * log2_gamma.len());
            let c = exponent.exp2();
            // While the duels go as they did for the last C, its mistakes are made again.
            if (cost, place) >= best && pairs.iter().all(|pairs| c <= pairs.settled_up_to) {
                continue;
            }
            cost = 0;
            pairs.iter_mut().for_each(|pairs| pairs.settled_up_to = f64::INFINITY);
            records.sort_by_key(|record| record.times_right);
            for record in &mut records {
                if (cost, place) >= best {
                    break;
                }
                let (sample, fold) = (record.sample, folds.of_sample[record.sample]);
                let decide = |group, decisions: &mut [f64]| pairs[fold].decide(group, c, sample, decisions);
                record.favourite = vote::winner(groups[fold].count(), record.favourite, decide);
                if groups[fold].labels[record.favourite] == labels[sample] {
                    record.times_right += 1;
                } else {
                    cost += folds.costs[sample];
                }
            }
            if (cost, place) < best {
                best = (cost, place);
                choice = Choice { log2_c: exponent, log2_gamma: log2_gamma[column], cost };
            }
        }
    }
    choice
}
