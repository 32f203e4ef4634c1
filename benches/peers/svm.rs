//! The SVM's two grids against scikit-learn's `GridSearchCV(SVC())`, on the same folds.

use ndarray::{Array2, Axis, arr1};
use robust_ntd::internals::score::classify::svm::{Choice, Svm};
use robust_ntd::internals::score::classify::{Classifier, Queries, Training};

use robust_ntd::internals::tensor::distance::squared_distances;

use crate::python::{call, doubles};
use crate::scenario::{NOISE, SEED, Scenario};
use crate::{Case, Result, Row};

pub const CASES: &[Case] = &[
    ("svm-coil", |_| Ok(vec![grid("coil", "linf", true)?, grid("coil", "raw", true)?])),
    ("svm-coil100", |full| Ok(vec![grid("coil100", "linf", full)?])),
    ("svm-yaleb", |full| Ok(vec![grid("yaleb", "linf", full)?])),
];

/// The quick mode takes every so many candidates. This shares no factor with a side of either grid, so the sample
/// is spread over both C and γ.
const STRIDE: usize = 13;
/// The share of predictions that may differ: both sides stop their solvers at a tolerance.
const SLACK: f64 = 1e-3;

fn grid(dataset: &str, model: &str, full: bool) -> Result<Row> {
    let scenario = Scenario::load(dataset, NOISE)?;
    let ([train, test], svm) = (scenario.features(model)?, Svm::default());
    let fresh = || Training::new(train.view(), &scenario.train_labels, SEED);
    let [coarse, fine] = svm.tune(&fresh());

    let points = |[log2_c, log2_gamma]: [Vec<f64>; 2]| -> Vec<[f64; 2]> {
        log2_c.iter().flat_map(|&c| log2_gamma.iter().map(move |&gamma| [c, gamma])).collect()
    };
    let grids = [points(svm.first_grid()), points(svm.second_grid(coarse))];
    let (all, training) = (grids.concat(), fresh());
    let timed: Vec<_> = all.iter().copied().step_by(if full { 1 } else { STRIDE }).collect();
    let mut answer = call(
        "svm",
        "grid",
        &[
            ("train", train.view().into_dyn()),
            ("labels", doubles(&scenario.train_labels).view()),
            ("folds", doubles(&svm.folds(&training).of_sample).view()),
            ("candidates", Array2::from(timed.clone()).view().into_dyn()),
            ("chosen", arr1(&[fine.log2_c, fine.log2_gamma]).view().into_dyn()),
            ("test", test.view().into_dyn()),
        ],
    )?;

    let mistakes = answer.whole_numbers("mistakes")?;
    // Where most samples' kernel values, even with their nearest neighbour, are under the solvers' rounding, their
    // duels are ties, and accuracy is near chance.
    let mut distances = squared_distances(train.view(), train.view());
    distances.diag_mut().fill(f64::INFINITY);
    let mut nearest = distances.fold_axis(Axis(1), f64::INFINITY, |least, distance| least.min(*distance)).to_vec();
    let nearest = *nearest.select_nth_unstable_by(train.nrows() / 2, f64::total_cmp).1;
    let (tied, sound): (Vec<_>, Vec<_>) = timed
        .iter()
        .zip(&mistakes)
        .partition(|([_, gamma], _)| (-gamma.exp2() * nearest).exp() < f64::from(f32::EPSILON));
    let [gap, tied_gap] = [&sound, &tied].map(|candidates| -> usize {
        candidates
            .iter()
            .map(|&(&[c, gamma], &theirs)| svm.search(&training, &[c], &[gamma]).cost.abs_diff(theirs))
            .sum()
    });
    let predicted = svm.train(&training)?.predictor.predict(&Queries::new(&training, test.view()))?;
    let differing = predicted.iter().zip(answer.whole_numbers("predicted")?).filter(|(ours, theirs)| *ours != theirs);
    let (differing, held_out) = (differing.count(), sound.len() * train.nrows());
    let mut agrees = gap as f64 <= SLACK * held_out as f64 && differing as f64 <= SLACK * test.nrows() as f64;
    let mut check = format!(
        "the counts of mistakes differ by {gap} over {held_out} held-out predictions; \
         {differing} of {} test predictions differ",
        test.nrows()
    );
    if !tied.is_empty() {
        check +=
            &format!("; {tied_gap} more on {} candidates whose kernel vanishes, so that rounding decides", tied.len());
    }
    let mut work = format!("both grids on {dataset}, {model} features, {}×{}", train.nrows(), train.ncols());
    if full {
        let wins = |choice: Choice, grid: &[[f64; 2]], mistakes: &[usize]| {
            let best = grid.iter().zip(mistakes).min_by_key(|(_, mistakes)| **mistakes);
            best.is_some_and(|(point, _)| *point == [choice.log2_c, choice.log2_gamma])
        };
        let same = wins(coarse, &grids[0], &mistakes) && wins(fine, &grids[1], &mistakes[grids[0].len()..]);
        agrees &= same;
        check += if same { "; the same C and γ win" } else { "; another C or γ wins" };
    } else {
        work += &format!(
            "; ESTIMATE: the peer ran {} of the {} candidates and its time is scaled up (--full runs all)",
            timed.len(),
            all.len()
        );
    }
    let ([ours, theirs], _) = answer.race(|| svm.tune(&fresh()))?;
    let theirs = theirs * all.len() as f64 / timed.len() as f64;
    Ok(Row { work, peer: "scikit-learn".into(), ours, theirs, at_least: Some(30.0), check, agrees })
}
