//! Work over tiles, on several threads only where the caller asks for it. A study runs whole fits
//! in parallel instead, which scales better.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Mutex;

thread_local!(static ALLOWED: Cell<bool> = const { Cell::new(false) });

/// Runs `work`, letting the tensor kernels in it use rayon's current pool. Results do not change.
pub fn allow<T>(work: impl FnOnce() -> T) -> T {
    let before = ALLOWED.replace(true);
    let result = work();
    ALLOWED.set(before);
    result
}

/// `work` on each item, in order, with scratch memory that serves many items.
pub fn map<Item: Send, Scratch: Default, Out: Send>(
    items: impl Iterator<Item = Item>,
    work: impl Fn(&mut Scratch, Item) -> Out + Sync,
) -> Vec<Out> {
    const UNSHARED: &str = "a slot has one user, whose panic ends the work";
    let slots = Vec::from_iter(items.map(|item| Mutex::new((Some(item), None))));
    share_out(slots.len(), &|share| {
        let mut scratch = Scratch::default();
        for slot in &slots[share] {
            crate::interrupt::check();
            let (item, out) = &mut *slot.lock().expect(UNSHARED);
            *out = item.take().map(|item| work(&mut scratch, item));
        }
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().expect(UNSHARED).1).collect()
}

/// Calls `work` on ranges that cover `0..count`, one a thread. It is not generic, so rayon is compiled only once.
fn share_out(count: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    #[cfg(feature = "study")]
    if ALLOWED.get() {
        use rayon::prelude::*;
        let share = count.div_ceil(rayon::current_num_threads()).max(1);
        let firsts = (0..count).into_par_iter().step_by(share);
        return firsts.for_each(|first| work(first..count.min(first + share)));
    }
    work(0..count);
}
