//! Filling the folder of PNG files that `restore` keeps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::atomic;
use crate::data::picture::write::is_own;
use crate::error::Result;
use crate::ownership::refuse_taken;
use crate::results::details;
use crate::results::pictures::{FOLDER, SHOWN, Scored, Version};
use crate::study::cache::Cache;
use crate::study::plan::{Plan, Product};
use crate::study::run::restore::png_key;

use super::runs::Row;

/// Writes the PNG files of the pictures that `pictures.csv` lists. Where the cache has lost one, the earlier file stays if
/// its run is unchanged. Those of other runs are removed, as they would pass for current.
pub fn write(plan: &Plan, cache: &Cache, rows: &[Row], folder: &Path) -> Result<()> {
    let (scored, mut wanted) = (details::read::<Scored>(folder)?, BTreeMap::new());
    for unit in
        plan.units.iter().filter(|unit| plan.extras(unit).iter().any(|extra| matches!(extra, Product::Pictures)))
    {
        let fit = unit.fit();
        let is_its = |row: &&Row| fit == row.fit();
        let unchanged = rows.iter().find(is_its).is_some_and(|row| row.unchanged);
        let pictures = scored.iter().filter(|(own, _)| *own == fit).flat_map(|(_, pictures)| pictures);
        for ((index, scored), version) in itertools::iproduct!(pictures.take(SHOWN).enumerate(), Version::ALL) {
            let path = version.path(folder, &fit, &scored.picture);
            if wanted.get(&path) == Some(&true) {
                continue;
            }
            let png = unit.key.and_then(|key| cache.read(png_key(key, index, version)));
            if let Some(png) = png.as_ref().filter(|png| std::fs::read(&path).ok().as_ref() != Some(png)) {
                refuse_taken((!is_own(&path)).then(|| path.clone()), "name another folder with --out")?;
                atomic::write(&path, png)?;
            }
            if png.is_some() || unchanged {
                wanted.insert(path, png.is_some());
            }
        }
    }
    remove_others(&folder.join(FOLDER), &wanted, 0);
    Ok(())
}

/// Removes the program's own PNG files that are not `wanted`, and the folders that this empties.
fn remove_others(folder: &Path, wanted: &BTreeMap<PathBuf, bool>, depth: usize) -> bool {
    /// Those of the dataset, the noise and the picture.
    const LEVELS: usize = 3;
    let mut has_removed = false;
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name());
        let is_version = Version::ALL.iter().any(|version| name.to_string_lossy().starts_with(version.name()));
        has_removed |= match depth {
            LEVELS => is_version && !wanted.contains_key(&path) && is_own(&path) && std::fs::remove_file(path).is_ok(),
            _ => entry.file_type().is_ok_and(|kind| kind.is_dir()) && remove_others(&path, wanted, depth + 1),
        };
    }
    has_removed && std::fs::remove_dir(folder).is_ok()
}
