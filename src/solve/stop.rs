//! When an alternating method stops.

/// Stop after more than `min_iterations`, once the objective changes by under `tolerance` of
/// itself, and after `max_iterations` at the latest.
#[derive(Clone, Copy, Debug)]
pub struct StopRule {
    pub min_iterations: usize,
    pub max_iterations: usize,
    pub tolerance: f64,
}

impl StopRule {
    /// The iterations that are run whatever the objective does.
    pub fn certain(&self) -> usize {
        self.min_iterations.saturating_add(1).min(self.max_iterations)
    }

    /// Whether to stop, given the objective after each iteration so far.
    pub fn reached(&self, objective: &[f64]) -> bool {
        let settled = match objective {
            [.., before, now] => (before - now).abs() <= self.tolerance * before.abs(),
            _ => false,
        };
        objective.len() >= self.max_iterations || (objective.len() > self.min_iterations && settled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_waits_for_the_minimum_then_for_a_small_change_or_the_maximum() {
        let rule = StopRule { min_iterations: 2, max_iterations: 4, tolerance: 1e-3 };
        assert!(!rule.reached(&[1.0, 1.0]));
        assert!(rule.reached(&[1.0, 1.0, 0.9995]));
        assert!(rule.reached(&[0.0, 0.0, 0.0]));
        assert!(!rule.reached(&[1.0, 1.0, 0.9]));
        assert!(rule.reached(&[4.0, 3.0, 2.0, 1.0]));
    }
}
