//! Timing on a shared machine, whose speed changes from one millisecond to the next. Two sides that took turns would
//! meet different loads, and the shorter work would find the quieter moments. So both run at once on one core, where
//! the system interleaves them, and each counts its own processor time.

use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

/// In a round, the rival repeats its work until that has taken so many seconds. `scripts/bench/peer.py` does the same.
const ROUND: f64 = 2.0;
/// Meanwhile ours works for at least the first at a time, and rests for the second. That shortens the round, and
/// favours the rival, which then has the core's cache to itself.
const SPELL: f64 = 0.025;
const REST: Duration = Duration::from_millis(50);
/// There are at least so many rounds, and more until the time is up.
const LEAST_ROUNDS: usize = 2;
const BUDGET: Duration = Duration::from_secs(6);

/// Holds this thread to one core. Under Linux, so are the threads and programs that it starts.
pub fn pin() {
    let last = core_affinity::get_core_ids().and_then(|mut cores| cores.pop());
    if !(cfg!(target_os = "linux") && last.is_some_and(core_affinity::set_for_current)) {
        eprintln!("Both sides cannot be held to one core here, so the ratios will vary more.");
    }
}

/// Repeats `work` for so many processor `seconds`. Returns the seconds taken, the repeats, and the last result.
fn repeat<T>(seconds: f64, mut work: impl FnMut() -> T) -> (f64, f64, T) {
    let (start, mut count) = (ThreadTime::now(), 0.0);
    loop {
        let (result, taken) = (std::hint::black_box(work()), start.elapsed().as_secs_f64());
        count += 1.0;
        if taken >= seconds {
            return (taken, count, result);
        }
    }
}

/// The round of a rival in this program: the mean seconds of its `work`, and its last result.
pub fn round<T>(work: impl FnMut() -> T) -> (f64, T) {
    let (seconds, count, result) = repeat(ROUND, work);
    (seconds / count, result)
}

/// The mean seconds of `ours` and of a `rival` in their best round, and their last results. The rival takes a whole
/// [`round`] at a call.
pub fn race<A, B: Send>(mut ours: impl FnMut() -> A, mut rival: impl FnMut() -> (f64, B) + Send) -> ([f64; 2], A, B) {
    let (start, mut rounds) = (Instant::now(), Vec::new());
    loop {
        let (seconds, own, other) = std::thread::scope(|scope| {
            let (rival, mut seconds, mut count) = (scope.spawn(&mut rival), 0.0, 0.0);
            loop {
                let (taken, repeats, own) = repeat(SPELL, &mut ours);
                (seconds, count) = (seconds + taken, count + repeats);
                std::thread::sleep(REST);
                if rival.is_finished() {
                    let (theirs, other) = rival.join().expect("the rival has not panicked");
                    return ([seconds / count, theirs], own, other);
                }
            }
        });
        rounds.push(seconds);
        if rounds.len() >= LEAST_ROUNDS && start.elapsed() >= BUDGET {
            let best = rounds.into_iter().min_by(|[a, b], [c, d]| (a * b).total_cmp(&(c * d)));
            return (best.expect("there are rounds"), own, other);
        }
    }
}
