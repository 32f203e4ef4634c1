//! A step that meets the strong Wolfe conditions, by the method of Moré and Thuente (1994), "Line search algorithms
//! with guaranteed sufficient decrease". The constants are L-BFGS-B's.

/// The share of the first slope's promise that a step must deliver.
const DECREASE: f64 = 1e-3;
/// The share of the first slope that may remain.
const CURVATURE: f64 = 0.9;
/// A bracket this narrow, relative to its far end, ends the search.
const NARROW: f64 = 0.1;
/// How far into a bracket a step may go, and how much two steps must shrink it.
const SHRINK: f64 = 0.66;
const LONGEST: f64 = 1e10;
const TRIALS: usize = 20;

/// A step along the search direction, with the function's value and slope there.
#[derive(Clone, Copy)]
pub struct Trial {
    pub step: f64,
    pub value: f64,
    pub slope: f64,
}

impl Trial {
    /// The same point on the function less a line of slope `tilt`.
    fn tilted(self, tilt: f64) -> Self {
        Self { step: self.step, value: self.value - tilt * self.step, slope: self.slope - tilt }
    }
}

/// Searches from `origin`, trying the step `first` first. The answer is the last point given to `evaluate`.
pub fn search(origin: Trial, first: f64, mut evaluate: impl FnMut(f64) -> Trial) -> Option<Trial> {
    if !(origin.slope < 0.0 && origin.slope.is_finite()) {
        return None;
    }
    let wanted = DECREASE * origin.slope;
    let mut interval = Interval { best: origin, other: origin, bracketed: false, nearest: 0.0 };
    let mut step = first.min(LONGEST);
    let (mut low, mut high) = (0.0, 5.0 * step);
    let mut widths = [2.0 * LONGEST, LONGEST];
    let mut turned = false;
    let mut exhausted = false;
    for _ in 0..TRIALS {
        let trial = evaluate(step);
        if !(trial.value.is_finite() && trial.slope.is_finite()) {
            step = (interval.best.step + step) / 2.0;
            continue;
        }
        let sufficient = trial.value <= origin.value + step * wanted;
        let level = trial.slope.abs() <= CURVATURE * -origin.slope;
        if exhausted || (sufficient && (level || (step == LONGEST && trial.slope <= wanted))) {
            return Some(trial);
        }
        // Until a step has both decreased enough and passed a minimum, too small a decrease counts as a rise.
        turned |= sufficient && trial.slope >= 0.0;
        let tilt = if !turned && !sufficient && trial.value <= interval.best.value { wanted } else { 0.0 };
        step = interval.advance(trial, tilt, if trial.step > interval.best.step { high } else { low });

        let (best, other) = (interval.best.step, interval.other.step);
        if interval.bracketed {
            (low, high) = (best.min(other), best.max(other));
            if high - low >= SHRINK * widths[0] || step.is_nan() {
                step = (low + high) / 2.0;
            }
            widths = [widths[1], high - low];
            exhausted = step <= low || step >= high || high - low <= NARROW * high;
        } else {
            (low, high) = (step + 1.1 * (step - best), step + 4.0 * (step - best));
        }
        step = if exhausted { best } else { step.clamp(0.0, LONGEST) };
        interval.nearest = low;
    }
    None
}

/// The lowest point so far, and the other end of the interval in which the search goes on.
struct Interval {
    best: Trial,
    other: Trial,
    /// Whether a minimum is known to lie between the two.
    bracketed: bool,
    /// Without a bracket, the shortest step that counts as progress.
    nearest: f64,
}

impl Interval {
    /// Takes in `point` and proposes the next step, no further out than `limit`: the paper's four cases.
    fn advance(&mut self, point: Trial, tilt: f64, limit: f64) -> f64 {
        let [best, other, trial] = [self.best, self.other, point].map(|point| point.tilted(tilt));
        let span = trial.step - best.step;
        let secant = trial.step - span * trial.slope / (trial.slope - best.slope);
        let reach = |step: f64| (step - trial.step).abs();
        if trial.value > best.value {
            let cubic = cubic_minimum(best, trial).unwrap_or(f64::NAN);
            let quadratic = best.step + span * best.slope / (best.slope - (trial.value - best.value) / span) / 2.0;
            (self.other, self.bracketed) = (point, true);
            let cautious = (cubic - best.step).abs() < (quadratic - best.step).abs();
            return if cautious { cubic } else { (cubic + quadratic) / 2.0 };
        }
        let previous = std::mem::replace(&mut self.best, point);
        if trial.slope * best.slope.signum() < 0.0 {
            (self.other, self.bracketed) = (previous, true);
            cubic_minimum(trial, best).filter(|&cubic| reach(cubic) > reach(secant)).unwrap_or(secant)
        } else if trial.slope.abs() < best.slope.abs() {
            let cubic = cubic_minimum(trial, best).filter(|cubic| (cubic - trial.step) * span > 0.0).unwrap_or(limit);
            if self.bracketed {
                let step = if reach(cubic) < reach(secant) { cubic } else { secant };
                let farthest = trial.step + SHRINK * (other.step - trial.step);
                if span > 0.0 { step.min(farthest) } else { step.max(farthest) }
            } else {
                (if reach(cubic) > reach(secant) { cubic } else { secant }).min(limit).max(self.nearest)
            }
        } else if self.bracketed {
            cubic_minimum(trial, other).unwrap_or(f64::NAN)
        } else {
            limit
        }
    }
}

/// The local minimum of the cubic with the values and slopes of `from` and `to`, if it has one.
fn cubic_minimum(from: Trial, to: Trial) -> Option<f64> {
    let span = to.step - from.step;
    let bend = from.slope + to.slope - 3.0 * (to.value - from.value) / span;
    let scale = bend.abs().max(from.slope.abs()).max(to.slope.abs());
    let discriminant = (bend / scale).powi(2) - (from.slope / scale) * (to.slope / scale);
    let root = (scale * discriminant.sqrt()).copysign(span);
    (discriminant > 0.0).then(|| from.step + span * (root - from.slope + bend) / (2.0 * root - from.slope + to.slope))
}
