//! Timing on a shared machine. Its speed drifts, so the two sides take turns, and each is given its best time.

use cpu_time::ProcessTime;

/// Within a turn, work is repeated until it has taken this many seconds. `scripts/bench/peer.py` does the same.
const TURN: f64 = 0.2;
/// Each side gets this many turns at least, and more until both together have taken the seconds of the second.
const LEAST_TURNS: usize = 3;
const BUDGET: f64 = 5.0;

/// One turn: the least processor seconds that `work` takes, and its last result.
pub fn turn<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (mut best, first) = (f64::INFINITY, ProcessTime::now());
    loop {
        let start = ProcessTime::now();
        let result = std::hint::black_box(work());
        best = best.min(start.elapsed().as_secs_f64());
        if first.elapsed().as_secs_f64() >= TURN {
            return (best, result);
        }
    }
}

/// The best seconds of `ours` and of a rival, and our last result. The rival's `first` turn is over, and `next` takes
/// another.
pub fn race<T, E>(
    mut ours: impl FnMut() -> T,
    first: f64,
    mut next: impl FnMut() -> Result<f64, E>,
) -> Result<([f64; 2], T), E> {
    let (mut best, mut turns) = ([f64::INFINITY, first], 1);
    loop {
        let (seconds, result) = turn(&mut ours);
        best[0] = best[0].min(seconds);
        if turns >= LEAST_TURNS && turns as f64 * (best[0].max(TURN) + best[1].max(TURN)) >= BUDGET {
            return Ok((best, result));
        }
        (best[1], turns) = (best[1].min(next()?), turns + 1);
    }
}
