//! Which earlier results of outside methods still hold.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Plan, Trust};
use crate::study::cache::loaded::Lookup;
use crate::study::cache::{Cache, Key};

/// Gives each unit of an outside method the key that its files have now. Returns a warning for each picked method that
/// runs again only because its inputs cannot be known.
pub fn follow_files(plans: &mut [Plan], cache: &Cache) -> Vec<String> {
    let (mut lookup, mut doubted) = (Lookup::default(), Vec::new());
    for unit in plans.iter_mut().flat_map(|plan| &mut plan.units) {
        let Some((outside, planned)) = unit.model.outside().zip(unit.planned_key) else { continue };
        let found = lookup.find(cache, planned, outside.folder());
        unit.key = Some(found.key);
        if !outside.lists_files() && found.is_known != Some(true) {
            unit.trust = Trust::Doubted;
            doubted.extend((unit.picked && unit.ready && found.is_known.is_some()).then_some(&unit.model.family));
        }
    }
    let warning = |name| {
        format!(
            "`{name}` runs again, as ntd cannot know which files its program reads; to keep its results, \
             list them as `files` under `[model.{name}]`, or write `files = []`"
        )
    };
    doubted.into_iter().unique().map(warning).collect()
}

/// Takes in the work that was done. `fits` has the key of each job, and that under which its results lie.
pub fn settle(plans: &mut [Plan], fits: &HashMap<Key, Key>) {
    for plan in plans {
        let mut renewed = Vec::new();
        for unit in &mut plan.units {
            let Some(&key) = unit.key.and_then(|key| fits.get(&key)) else { continue };
            unit.key = Some(key);
            if unit.trust == Trust::Doubted {
                unit.trust = Trust::Renewed;
                renewed.push(&unit.model.name);
            }
        }
        renewed.dedup();
        for unit in plan.units.iter_mut().filter(|unit| unit.trust == Trust::Doubted) {
            if renewed.contains(&&unit.model.name) {
                unit.trust = Trust::Outdated;
            }
        }
    }
}
