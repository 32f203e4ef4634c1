//! Means, spreads and confidence intervals.

/// The mean, if there is a value.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / count as f64)
}

/// The sample standard deviation, √(Σ(x − x̄)²/(n − 1)), if there are two values.
pub fn deviation(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied()).filter(|_| values.len() > 1)?;
    Some((values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64).sqrt())
}

/// `value` as a table prints it, so that what looks like a tie is one.
pub fn as_printed(value: f64) -> f64 {
    format!("{value:.4}").parse().expect("a printed number reads back")
}
