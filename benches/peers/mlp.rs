//! An MLP fit against scikit-learn's `MLPClassifier(solver="lbfgs")`, from the same start.

use ndarray::{Array2, arr0};
use robust_ntd::internals::score::classify::mlp::{Mlp, Network};
use robust_ntd::internals::score::classify::{Predictor, Queries, Training, accuracy};
use robust_ntd::internals::settings::{self, Settings};

use crate::python::{Answer, call, doubles};
use crate::scenario::{NOISE, SEED, Scenario};
use crate::{Case, Result, Row};

pub const CASES: &[Case] = &[
    ("mlp-coil", |_| Ok(vec![fit("coil", "linf")?, fit("coil", "raw")?])),
    ("mlp-coil100", |_| Ok(vec![fit("coil100", "linf")?])),
    ("mlp-yaleb", |_| Ok(vec![fit("yaleb", "linf")?])),
];

/// Rounding grows from step to step, so the losses are compared after this many, and the accuracies at the end.
const EARLY: usize = 5;
/// Rounding alone moves one fit's accuracy by about 0.03, so the means over this many starts are compared.
const STARTS: u64 = 4;

fn fit(dataset: &str, model: &str) -> Result<Row> {
    let scenario = Scenario::load(dataset, NOISE)?;
    let ([train, test], mlp) = (scenario.features(model)?, Mlp::default());
    let brief: Mlp = settings::parse(&Settings::from_iter([("max_iterations".to_owned(), EARLY.into())]))?;
    let [mut ours, mut theirs, mut our_accuracy, mut their_accuracy, mut gap] = [0.0; 5];
    for seed in SEED..SEED + STARTS {
        let training = Training::new(train.view(), &scenario.train_labels, seed);
        let start = mlp.start(&training);
        let mut answer = peer(&scenario, [&train, &test], &start)?;
        let (seconds, (network, _)) = answer.race(|| mlp.fit(&training, &start))?;
        gap = (brief.fit(&training, &start).1.value / answer.number("early_loss")? - 1.0).abs().max(gap);
        ours += seconds[0] / STARTS as f64;
        theirs += seconds[1] / STARTS as f64;
        let share = |predicted: Vec<usize>| accuracy(&predicted, &scenario.test_labels) / STARTS as f64;
        our_accuracy += share(network.predict(&Queries::new(&training, test.view()))?);
        their_accuracy += share(answer.whole_numbers("predicted")?);
    }
    Ok(Row {
        work: format!("a fit on {dataset}, {model} features, {}×{}", train.nrows(), train.ncols()),
        peer: "scikit-learn".into(),
        ours,
        theirs,
        at_least: Some(1.5),
        check: format!(
            "from {STARTS} starts, the losses after {EARLY} steps differ by up to {gap:.1e}, relative; mean test \
             accuracy {our_accuracy:.3}, and the peer's {their_accuracy:.3}"
        ),
        agrees: gap <= 1e-4 && (our_accuracy - their_accuracy).abs() <= 0.05,
    })
}

fn peer(scenario: &Scenario, [train, test]: [&Array2<f64>; 2], Network([hidden, output]): &Network) -> Result<Answer> {
    call(
        "mlp",
        "fit",
        &[
            ("train", train.view().into_dyn()),
            ("labels", doubles(&scenario.train_labels).view()),
            ("test", test.view().into_dyn()),
            ("hidden_weights", hidden.weights.view().into_dyn()),
            ("hidden_biases", hidden.biases.view().into_dyn()),
            ("output_weights", output.weights.view().into_dyn()),
            ("output_biases", output.biases.view().into_dyn()),
            ("early", arr0(EARLY as f64).view().into_dyn()),
        ],
    )
}
