//! Work over tiles, on several threads only where the caller asks for it. A study runs whole fits
//! in parallel instead, which scales better.

use std::cell::Cell;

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
    mut items: impl Iterator<Item = Item>,
    work: impl Fn(&mut Scratch, Item) -> Out + Sync,
) -> Vec<Out> {
    let in_turn = |items: &mut dyn Iterator<Item = Item>| -> Vec<Out> {
        let mut scratch = Scratch::default();
        items.inspect(|_| crate::interrupt::check()).map(|item| work(&mut scratch, item)).collect()
    };
    #[cfg(feature = "study")]
    if ALLOWED.get() {
        use itertools::Itertools;
        use rayon::prelude::*;
        let share = items.size_hint().0.div_ceil(rayon::current_num_threads()).max(1);
        let shares: Vec<Vec<_>> = items.chunks(share).into_iter().map(Iterator::collect).collect();
        return shares.into_par_iter().flat_map_iter(|share| in_turn(&mut share.into_iter())).collect();
    }
    in_turn(&mut items)
}
