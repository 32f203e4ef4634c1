//! A CSV file beside a folder's images that gives each one's class, and maybe its side.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use csv::StringRecord;
use itertools::Itertools;

use super::{spelling, table};
use crate::classes::without_image_extension;
use crate::error::{Result, bad_input, refusal};
use crate::load::{Load, Pick};
use crate::sides::{self, Side};

/// The most columns, and the most rows for each image, that a list may have.
const COLUMNS: usize = 100;
const REPEATS: usize = 8;

/// The lists in the folder `root`: the one that `labels` names, or those with `label` in their names. `pattern` wins.
pub fn files(root: &Path, load: &Load) -> Vec<PathBuf> {
    let named = load.label_file(root);
    if named.is_some() || Pick::is_off(&load.labels) {
        return Vec::from_iter(named);
    }
    let is_list = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.contains("label")
            && !name.starts_with('.')
            && table::is_table(path)
            && path.is_file()
            && load.pattern.is_none()
    };
    root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_list).sorted().collect()
}

/// What the lists say of each image.
pub struct Listed {
    pub classes: Vec<String>,
    pub sides: Option<Vec<Side>>,
    pub notes: Vec<String>,
}

/// The images by each way to name them, in lower case: path, name, and both without the extension. A name that several
/// share finds none.
struct Index(HashMap<String, Option<usize>>);

impl Index {
    fn new(paths: &[&str]) -> Self {
        let mut index = HashMap::new();
        for (image, path) in paths.iter().map(|path| path.to_lowercase()).enumerate() {
            let name = path.rsplit('/').next().unwrap_or_default();
            for key in [&path, name, without_image_extension(&path), without_image_extension(name)] {
                let found = index.entry(key.to_owned()).or_insert(Some(image));
                found.take_if(|other| *other != image);
            }
        }
        Self(index)
    }

    /// `cell` may also have more folders in front.
    fn find(&self, cell: &str) -> Option<usize> {
        let path = cell.to_lowercase().replace('\\', "/");
        let mut endings = std::iter::successors(Some(&*path), |path| Some(path.split_once('/')?.1));
        endings.find_map(|ending| self.0.get(ending)).copied().flatten()
    }
}

/// One image's row.
struct Labelling {
    image: usize,
    line: usize,
    class: String,
    side: Option<Side>,
}

/// The entries of one file and a note on them, or `None` if it names no image.
fn entries(
    path: &Path,
    index: &Index,
    images: usize,
    heading: Option<&str>,
) -> Result<Option<(Vec<Labelling>, String)>> {
    let (mut header, mut rows, mut others, mut bytes) = (None, Vec::<(usize, StringRecord)>::new(), 0, 0);
    table::Text::read(path)?.rows().try_for_each(|found| {
        let (line, row) = found?;
        match row.iter().take(COLUMNS).any(|cell| index.find(cell).is_some()) {
            true => {
                bytes += row.as_slice().len();
                rows.push((line, row.iter().take(COLUMNS).collect()));
            }
            false if row.iter().any(|cell| table::heads_classes(cell, heading)) && rows.is_empty() => {
                header = Some(row.clone())
            }
            false => others += usize::from(!rows.is_empty()),
        }
        match rows.len() > REPEATS * images + 1000 || bytes > 2000 * images + (1 << 20) {
            true => Err(bad_input!("it is far too long a list for {images} images; give each one short row")),
            false => Ok(()),
        }
    })?;
    let width = rows.iter().map(|(_, row)| row.len()).max().unwrap_or(0);
    let cells = |column: usize| rows.iter().map(move |(_, row)| row.get(column).unwrap_or_default());
    let headed = |column: &usize| {
        header.as_ref().and_then(|row| row.get(*column)).is_some_and(|cell| table::heads_classes(cell, heading))
    };
    // Row numbers can pass for names such as `7.png`, so the column with the longer text wins a tie.
    let reach = |column: &usize| {
        (
            cells(*column).filter_map(|cell| index.find(cell)).unique().count(),
            cells(*column).map(str::len).sum::<usize>(),
        )
    };
    let Some(names) = (0..width)
        .rev()
        .filter(|column| !headed(column))
        .max_by_key(reach)
        .filter(|column| 2 * reach(column).0 > images.min(rows.len()))
    else {
        return Ok(None);
    };
    let side_column = (0..width).find(|&column| {
        !headed(&column) && cells(column).all(|cell| Side::named(cell).is_some()) && !cells(column).all_equal()
    });
    let filled = (0..width)
        .filter(|&column| column != names && Some(column) != side_column && cells(column).any(|cell| !cell.is_empty()));
    let mut candidates: Vec<usize> = filled.collect();
    if candidates.iter().any(headed) {
        candidates.retain(headed);
    } else if let Some(heading) = heading {
        candidates.retain(|column| heading.parse() == Ok(column + 1));
        if candidates.is_empty() {
            return Err(bad_input!(
                "no column of classes is headed or numbered `{heading}`; correct `labels`, or leave it out"
            ));
        }
    } else if candidates.len() > 1 {
        candidates.retain(|&column| !cells(column).all_unique());
    }
    // Such as `class_id` and `class_name`.
    let agree = |a: usize, b: usize| {
        [cells(a).unique().count(), cells(b).unique().count()] == [cells(a).zip(cells(b)).unique().count(); 2]
    };
    let classes = match candidates[..] {
        [] => return Ok(None),
        [first, ..] if candidates.iter().all(|&other| agree(first, other)) => first,
        _ => {
            let choices = candidates.iter().map(|column| column + 1).join(" or ");
            return Err(bad_input!(
                "the classes may be in column {choices}; head one `label`, or give `labels` its heading or number"
            ));
        }
    };
    let entry = |(line, row): &(usize, StringRecord)| {
        let side = side_column.and_then(|column| Side::named(&row[column]));
        let class = row.get(classes).unwrap_or_default().split_whitespace().join(" ");
        Some(Labelling { image: index.find(row.get(names)?)?, line: *line, class, side })
    };
    let entries: Vec<Labelling> = rows.iter().filter_map(entry).collect();
    let name = path.file_name().unwrap_or_default().display();
    let idle = match others + rows.len() - entries.len() {
        0 => String::new(),
        count => format!("; rows that name no image: {count}"),
    };
    Ok(Some((entries, format!("took the classes from column {} of {name}{idle}", classes + 1))))
}

/// The classes of the images at `paths` in the folder `root`, unless no list names them.
pub fn read(root: &Path, paths: &[&str], load: &Load) -> Result<Option<Listed>> {
    let files = files(root, load);
    if files.is_empty() {
        return Ok(None);
    }
    let is_named = load.label_file(root).is_some();
    let is_array =
        |ending: &std::ffi::OsStr| ["npy", "npz", "mat", "h5"].iter().any(|own| ending.eq_ignore_ascii_case(own));
    if files[0].extension().is_some_and(is_array) {
        return Err(refusal(
            &files[0],
            "an array names no image files; write a CSV file with a row for each, and its class",
        ));
    }
    let (index, heading) = (Index::new(paths), Pick::name(&load.labels).filter(|_| !is_named));
    let (mut found, mut notes): (Vec<Option<Labelling>>, _) = (paths.iter().map(|_| None).collect(), Vec::new());
    for file in &files {
        let listed = entries(file, &index, paths.len(), heading).map_err(|cause| refusal(file, cause))?;
        let Some((entries, note)) = listed else { continue };
        let own_side = Side::in_name(&file.file_name().unwrap_or_default().to_string_lossy());
        for entry in entries {
            let (line, image) = (entry.line, paths[entry.image]);
            let fault = match &found[entry.image] {
                _ if entry.class.is_empty() => "has no class".to_owned(),
                Some(earlier) if earlier.class != entry.class => format!("has another class on line {}", earlier.line),
                _ => {
                    let slot = &mut found[entry.image];
                    *slot = Some(Labelling { side: entry.side.or(own_side), ..entry });
                    continue;
                }
            };
            return Err(refusal(file, format!("line {line}: `{image}` {fault}; give each image one class")));
        }
        notes.push(note);
    }
    match found.iter().position(Option::is_none) {
        Some(_) if notes.is_empty() && !is_named => Ok(None),
        Some(image) => Err(refusal(
            &files[0],
            format!("no row names `{}`; add a row with its name and its class, or `exclude` the image", paths[image]),
        )),
        None => {
            let (mut classes, sides): (Vec<_>, Vec<_>) =
                found.into_iter().flatten().map(|entry| (entry.class, entry.side)).unzip();
            notes.extend(spelling::unify(&mut classes));
            Ok(Some(Listed { classes, sides: sides::complete(sides), notes }))
        }
    }
}
