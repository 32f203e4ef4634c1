//! Grouping that keeps the order.

use std::collections::HashMap;
use std::hash::Hash;

/// `items` by their `key`, in order of first appearance.
pub fn grouped<T, K: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut positions) = (Vec::<(K, Vec<T>)>::new(), HashMap::new());
    for item in items {
        let position = *positions.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups
}
