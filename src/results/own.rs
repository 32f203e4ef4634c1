//! Which files of a spec's folder are the program's own.

use std::path::{Path, PathBuf};

use super::details::{Bin, Detail, Elapsed, Embedded, Picture, Step, Timing};
use super::pictures::Scored;
use super::{FULL_TABLE, FULL_TABLE_LATEX, RANKING, TABLE, TABLE_LATEX, TABLE_MARKDOWN, answers, manifest, runs};
use crate::ownership::{has_mark, starts_with};
use crate::spec::Published;

const RUNS_HEADER: &str = "dataset,noise,model,classifier,seed,";
/// The first line of `table-full.tex`.
pub const FULL_LATEX_MARK: &str = "% Written by ntd: a table with its spread and its published values.\n";
/// The files that a report writes as well as a run, with their headers.
const DERIVED: [(&str, &str); 3] = [
    (RANKING, "row,metric,model,rival,"),
    (FULL_TABLE, "row,column,dataset,noise,model,classifier,metric,"),
    (FULL_TABLE_LATEX, FULL_LATEX_MARK),
];
/// The other files that have a header of their own, with as much of it as every format has.
const HEADERS: &[(&str, &str)] = &[
    (answers::FILE, "inputs,answers,"),
    (Timing::FILE, "dataset,noise,model,classifier,seed,stage,"),
    (Step::FILE, "dataset,noise,model,seed,iteration,objective"),
    (Elapsed::FILE, "dataset,noise,model,seed,iteration,seconds"),
    (Embedded::FILE, "dataset,noise,model,seed,class,"),
    (Picture::FILE, "dataset,noise,view,model,"),
    (Scored::FILE, "dataset,noise,model,seed,picture,"),
    (Bin::FILE, "dataset,noise,model,seed,value,"),
];
/// These are the program's in a folder that it has written, even if they are damaged.
const ALWAYS_WRITTEN: [&str; 5] = [manifest::FILE, runs::FILE, TABLE, TABLE_MARKDOWN, TABLE_LATEX];

/// Whether a report writes the file of that `name` anew.
pub fn is_derived(name: &str) -> bool {
    DERIVED.iter().any(|(derived, _)| *derived == name)
}

/// The places in `folder` that a report writes, and that hold no file of the program's.
pub fn foreign_derived(folder: &Path) -> Vec<PathBuf> {
    let headed = DERIVED.iter().map(|(name, header)| (folder.join(name), header));
    headed.filter(|(path, header)| !starts_with(path, header.trim_end())).map(|(path, _)| path).collect()
}

/// The places in `folder` that a run may write or clear, and that hold no file of the program's. `published` is the
/// user's table, if the run would copy one.
pub fn foreign(folder: &Path, published: Option<&[u8]>) -> Vec<PathBuf> {
    let manifest = super::migrate::read_manifest(folder).ok();
    let has_results = manifest.is_some()
        || has_mark(&folder.join(manifest::FILE), "\nprogram = \"ntd ")
        || starts_with(&folder.join(runs::FILE), RUNS_HEADER) && has_mark(&folder.join(runs::FILE), ",inputs");
    let always = ALWAYS_WRITTEN.into_iter().filter(|_| !has_results);
    let headed = HEADERS.iter().copied().filter(|(name, header)| !starts_with(&folder.join(name), header));

    // The user's own table may lie here, under the very name of the copy.
    let is_copy = manifest.is_some_and(|manifest| {
        let is_original = manifest.repeat.is_some_and(|repeat| repeat.data.iter().any(|way| way == Published::COPY));
        manifest.spec.published.as_deref() == Some(Published::COPY) && !is_original
    });
    let differs = |bytes| std::fs::read(folder.join(Published::COPY)).is_ok_and(|earlier| earlier != bytes);
    let copy = published.is_some_and(|bytes| !is_copy && differs(bytes)).then_some(Published::COPY);
    let names = always.chain(headed.map(|(name, _)| name)).chain(copy);
    names.map(|name| folder.join(name)).chain(foreign_derived(folder)).collect()
}
