//! Ending a long computation from another thread, as the Python package does on Ctrl-C.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local!(static WATCHED: OnceCell<Interrupt> = const { OnceCell::new() });

/// A flag that its clones share.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Makes [`check`] on this thread follow this flag.
    pub fn watch(&self) {
        WATCHED.with(|watched| drop(watched.set(self.clone())));
    }

    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Unwinds this thread without a message if the flag is raised.
    pub fn check(&self) {
        if self.0.load(Ordering::Relaxed) {
            std::panic::resume_unwind(Box::new("interrupted"));
        }
    }
}

/// [`Interrupt::check`] for the flag that this thread watches, if any. Long loops pass through here.
pub fn check() {
    WATCHED.with(|watched| watched.get().map(Interrupt::check));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_raised_flag_ends_only_the_thread_that_watches_it() {
        let flag = Interrupt::default();
        flag.raise();
        check();
        let watcher = std::thread::spawn(move || {
            flag.watch();
            check();
        });
        assert!(watcher.join().is_err());
    }
}
