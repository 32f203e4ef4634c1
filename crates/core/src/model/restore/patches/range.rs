//! The range of the values, which makes the model the same in any unit.

/// Quantiles are taken from about so many values at most.
const SAMPLED: usize = 20_000;
/// The most units that the range may span.
pub const WIDEST: f64 = 1e4;

#[derive(Clone, Copy)]
pub struct Range {
    /// The ends, where salt, pepper and values that were cut off lie.
    pub low: f64,
    pub high: f64,
    /// What counts as the distance from black to white. It is `high − low`, unless a few stray values widen that.
    pub unit: f64,
}

impl Range {
    /// Of `values`, some of which are not NaN.
    pub fn of(values: &[f64]) -> Self {
        let widen = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
        let (low, high) = values.iter().fold((f64::MAX, f64::MIN), widen);
        let high = if high > low { high } else { low + low.abs().max(1.0) };
        // A step with no small factor meets all channels and columns.
        let step = (values.len() / SAMPLED..).find(|step| [2, 3, 5].iter().all(|prime| step % prime != 0)).unwrap_or(1);
        let mut inside = Vec::from_iter(values.iter().step_by(step).copied().filter(|value| !value.is_nan()));
        let observed = inside.len();
        inside.retain(|value| *value > low && *value < high);
        inside.sort_unstable_by(f64::total_cmp);
        // Where most values lie at the ends, as in a drawing, those are no strays.
        let bulk =
            if 4 * inside.len() > observed { inside[inside.len() * 49 / 50] - inside[inside.len() / 50] } else { 0.0 };
        let span = high - low;
        Self { low, high, unit: if bulk > 0.0 { (4.0 * bulk).clamp(span / WIDEST, span) } else { span } }
    }

    /// `value` in units above the lowest. A new sample's value far outside the range is brought nearer.
    pub fn scaled(self, value: f64) -> f32 {
        ((value - self.low) / self.unit).clamp(-2.0 * WIDEST, 2.0 * WIDEST) as f32
    }

    pub fn top(self) -> f32 {
        self.scaled(self.high)
    }
}
