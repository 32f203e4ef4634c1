use super::*;
use crate::score::classify::tests::{clusters, configured};
use crate::solve::lbfgs::Objective;

/// The loss as its definition reads.
fn defined(Network([hidden, output]): &Network, training: &Training, penalty: f64) -> f64 {
    let scores = output.apply(hidden.apply(training.features.view()).mapv(|value| value.max(0.0)).view());
    let entropy: f64 =
        scores.outer_iter().zip(training.labels).map(|(row, &label)| row.exp().sum().ln() - row[label]).sum();
    entropy / scores.nrows() as f64 + penalty / 2.0 * (hidden.weights.pow2().sum() + output.weights.pow2().sum())
}

#[test]
fn the_gradient_matches_finite_differences_of_the_defined_loss() {
    // More samples than features; fewer; and fewer, but enough for several panels.
    for (size, width) in [(5, 4), (3, 20), (35, 110)] {
        let (features, labels) = clusters(&mut Stream::new(1, &[]), &[size; 3], width, 1.0);
        let (training, penalty) = (Training::new(features.view(), &labels, 1), 0.1);
        let start = configured::<Mlp>(serde_json::json!({"hidden": 4})).start(&training);
        let (span, inputs) = Span::new(features, start.0[0].weights.view());
        let mut loss = Loss::<f64>::new(&span, inputs.view(), &labels, &start, penalty);
        let point = loss.pack(&start);
        let mut gradient = vec![0.0; point.len()];
        assert!((loss.evaluate(&point, &mut gradient) - defined(&start, &training, penalty)).abs() < 1e-12);
        for (index, slope) in gradient.iter().enumerate() {
            let [above, below] = [1e-6, -1e-6].map(|step| {
                let mut moved = point.clone();
                moved[index] += step;
                defined(&loss.unpack(&moved), &training, penalty)
            });
            assert!(((above - below) / 2e-6 - slope).abs() < 1e-7, "{width} features, parameter {index}");
        }
    }
}
