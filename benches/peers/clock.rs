//! Processor time, which other programs on the machine disturb far less than they do the wall clock.

/// Work is repeated until it has taken this many seconds in all. `scripts/bench/peer.py` does the same.
const BUDGET: f64 = 2.0;

/// The median seconds that `work` takes, and its last result.
pub fn time<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (mut times, first) = (Vec::new(), now());
    loop {
        let start = now();
        let result = std::hint::black_box(work());
        let end = now();
        times.push(end - start);
        if end - first >= BUDGET {
            times.sort_by(f64::total_cmp);
            return (times[(times.len() - 1) / 2], result);
        }
    }
}

/// Seconds used so far by all threads of this process.
fn now() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`, which the call only writes.
    #[allow(unsafe_code, reason = "the standard library has no such clock")]
    let status = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    assert_eq!(status, 0, "this system has no clock for processor time");
    time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
}
