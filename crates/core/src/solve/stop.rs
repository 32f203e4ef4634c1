//! When an alternating method stops.

/// How an iteration ended. Of several, the greatest speaks for them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// The method is in closed form, or runs for a fixed length by design.
    #[default]
    Fixed,
    /// Its stop rule was met.
    Converged,
    /// The cap on iterations stopped it first.
    Capped,
}

/// Stop after more than `min_iterations`, once the objective changes by under `tolerance` of
/// itself, and after `max_iterations` at the latest.
#[derive(Clone, Copy, Debug)]
pub struct StopRule {
    pub min_iterations: usize,
    pub max_iterations: usize,
    pub tolerance: f64,
}

impl StopRule {
    /// How many more iterations are likely to come after `objective`, on the low side: those up to `min_iterations`, or
    /// else half of those that it takes if the relative change goes on shrinking by its latest ratio.
    pub fn likely(&self, objective: &[f64]) -> usize {
        let certain = self.min_iterations.saturating_add(1).saturating_sub(objective.len());
        let guess = match objective {
            [.., first, second, third] => {
                let (before, now) = ((first - second) / first, (second - third) / second);
                0.5 * (now / self.tolerance).ln() / (before / now).ln()
            }
            _ => 0.0,
        };
        let guess = (guess as usize).min(objective.len() / 4);
        certain.max(guess).min(self.max_iterations.saturating_sub(objective.len())).max(1)
    }

    /// Whether to stop, given the objective after each iteration so far.
    pub fn reached(&self, objective: &[f64]) -> bool {
        crate::interrupt::check();
        objective.len() >= self.max_iterations || (objective.len() > self.min_iterations && self.is_settled(objective))
    }

    /// How an iteration ended that this rule stopped after `objective`.
    pub fn ending(&self, objective: &[f64]) -> Ending {
        if self.is_settled(objective) { Ending::Converged } else { Ending::Capped }
    }

    /// As [`Self::ending`]. An objective under `negligible` is an exact fit, whose changes are rounding errors.
    pub fn ending_above(&self, objective: &[f64], negligible: f64) -> Ending {
        if objective.last().is_some_and(|last| *last <= negligible) {
            Ending::Converged
        } else {
            self.ending(objective)
        }
    }

    /// Whether the lowest of the `losses` has stopped falling, from ten iterations to the next ten. Under momentum one
    /// iteration says little, and in single precision a converged loss may go round in a cycle.
    pub fn has_levelled(&self, losses: &[f64]) -> bool {
        const WINDOW: usize = 10;
        let lowest = |window: &[f64]| window.iter().copied().fold(f64::INFINITY, f64::min);
        let mut least = losses.rchunks_exact(WINDOW).map(lowest);
        let (Some(now), Some(before)) = (least.next(), least.next()) else { return false };
        losses.len() > self.min_iterations.saturating_add(WINDOW) && before - now <= self.tolerance * before.abs()
    }

    fn is_settled(&self, objective: &[f64]) -> bool {
        matches!(objective, [.., before, now] if (before - now).abs() <= self.tolerance * before.abs())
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
