//! Work over tiles, on several threads only where the caller asks for it. A study runs whole fits
//! in parallel instead, which scales better.

use std::cell::Cell;
use std::collections::BTreeMap;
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
        for index in share {
            crate::interrupt::check();
            let (item, out) = &mut *slots[index].lock().expect(UNSHARED);
            *out = item.take().map(|item| work(&mut scratch, item));
        }
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().expect(UNSHARED).1).collect()
}

/// `work` on each item. A result goes to `take` as soon as all earlier ones have, so few are held at a time.
pub fn in_order<Item: Send, Out: Send>(
    items: impl Iterator<Item = Item>,
    work: impl Fn(Item) -> Out + Sync,
    take: impl FnMut(Out) + Send,
) {
    let queue = Mutex::new((0, BTreeMap::new(), take));
    map(items.enumerate(), |(): &mut (), (index, item)| {
        let out = work(item);
        let (next, early, take) = &mut *queue.lock().expect("a panic ends the work");
        early.insert(index, out);
        while let Some(out) = early.remove(next) {
            take(out);
            *next += 1;
        }
    });
}

/// Calls `work` once on each thread, which draws from `0..count` as it gets free. A thread that finds nothing left
/// helps with the maps inside the others' work. It is not generic, so rayon is compiled only once.
fn share_out(count: usize, work: &(dyn Fn(&mut dyn Iterator<Item = usize>) + Sync)) {
    #[cfg(feature = "study")]
    if ALLOWED.get() && count > 1 {
        use std::sync::atomic::{AtomicUsize, Ordering};

        use rayon::prelude::*;
        let next = AtomicUsize::new(0);
        let draws =
            || std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < count);
        return (0..rayon::current_num_threads().min(count)).into_par_iter().for_each(|_| allow(|| work(&mut draws())));
    }
    work(&mut (0..count));
}

#[cfg(all(test, feature = "study"))]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn results_are_taken_in_order_though_the_first_is_ready_after_the_second() {
        let (pool, mut taken) = (rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap(), Vec::new());
        // The thread with item 0 waits until the other has handed in 1, and begun 2.
        let meeting = Barrier::new(2);
        let work = |item: usize| {
            if item == 0 || item == 2 {
                meeting.wait();
            }
            item
        };
        pool.install(|| allow(|| in_order(0..6, work, |item| taken.push(item))));
        assert_eq!(taken, [0, 1, 2, 3, 4, 5]);
    }
}
