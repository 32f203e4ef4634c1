//! `ntd data`: list, download and inspect datasets.

use std::path::{Path, PathBuf};

use super::download::fetch;
use super::terminal::{Outcome, print};
use crate::atomic;
use crate::data::{Dataset, Load, Source, Store, class_sizes, sheet, whole};
use crate::error::{Error, Result, bad_input};
use crate::ownership::refuse_taken;
use crate::text::shape_text;

/// Cards in this folder, below the working one, win over the built-in ones.
const CARDS: &str = "datasets";
/// The most classes that `show` names.
const LISTED_CLASSES: usize = 200;

/// List, download and inspect datasets
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ntd data list                             the known datasets, and which are here
  ntd data fetch coil yale                  download these into NTD_DATA
  ntd data show my/faces                    how a folder, a MAT file or a .npz file is read
  ntd data show umist.mat --shape 28,23     the same, for images stored as vectors")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Never download (also: NTD_OFFLINE=1)
    #[arg(long, global = true)]
    offline: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the known datasets, and which of them are here
    List,
    /// Check datasets against their checksums, and download the missing ones
    #[command(after_help = "Examples:
  ntd data fetch coil yale          download these into NTD_DATA
  ntd data fetch --all --offline    only check, and list each missing file with its address and destination")]
    Fetch {
        /// Names from `ntd data list`
        #[arg(value_name = "NAME", value_delimiter = ',', required_unless_present = "all")]
        names: Vec<String>,
        /// Every known dataset
        #[arg(long, conflicts_with = "names")]
        all: bool,
    },
    /// Print a dataset's counts, skipped files and duplicates, and write a contact sheet
    #[command(after_help = "Examples:
  ntd data show coil
  ntd data show CroppedYale --exclude '*_Ambient.pgm' --exclude '*.bad'
  ntd data show photos --pattern '_([a-z]+)\\.' --size 48,64 --color")]
    Show {
        /// A dataset's name, a folder of images, a table, a TIFF stack, or a MAT, HDF5, NumPy or IDX file
        #[arg(value_name = "NAME_OR_PATH")]
        data: String,
        /// Where the contact sheet goes [default: NAME.sheet.png]
        #[arg(long, alias = "out", value_name = "FILE.png")]
        sheet: Option<PathBuf>,
        #[command(flatten)]
        load: Box<Load>,
    },
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let store = Store::from_env(args.offline);
    match args.action {
        Action::List => list(&store),
        Action::Fetch { all: true, .. } => fetch_each(&Source::all(Path::new(CARDS))?, &store),
        Action::Fetch { names, .. } => {
            let sources = names.iter().map(|name| Source::named(name, Path::new(CARDS)));
            fetch_each(&sources.collect::<Result<Vec<_>>>()?, &store)
        }
        Action::Show { data, sheet, load } => show(&resolve(&data, &load)?, sheet, &store),
    }?;
    Ok(Outcome::Done)
}

/// The dataset that a command-line argument names.
pub(super) fn resolve(name_or_path: &str, load: &Load) -> Result<Source> {
    Source::resolve_in(name_or_path, Path::new(""), Path::new(CARDS), load)
}

fn list(store: &Store) -> Result<()> {
    let sources = Source::all(Path::new(CARDS))?;
    let width = sources.iter().map(|source| source.name().chars().count()).max().unwrap_or(0);
    let mut text = format!("{:width$}  images  classes  state     description\n", "name");
    for (source, card) in sources.iter().filter_map(|source| source.card().map(|card| (source, card))) {
        let [images, classes] = [card.samples, card.classes].map(|count| count.map_or("?".into(), |n| n.to_string()));
        let state = match (source.path(store), source.missing(store)) {
            (None, _) => "built in",
            (_, None) => "present",
            (_, Some(_)) => "missing",
        };
        text += &format!("{:width$}  {images:>6}  {classes:>7}  {state:8}  {}\n", source.name(), card.description);
    }
    print(format_args!("{text}\nThe data folder is {}; NTD_DATA names another.\n", store.folder.display()))
}

/// Goes on past a dataset that cannot be had, so that the error lists them all.
fn fetch_each(sources: &[Source], store: &Store) -> Result<()> {
    let mut faults = Vec::new();
    for source in sources {
        match fetch(source, store).and_then(|()| source.digest(store)) {
            Ok(_) => {
                let checked = source.card().is_some_and(|card| card.sha256.is_some());
                let verdict = if checked { ", checksum correct" } else { "" };
                print(format_args!("{}: {}{verdict}\n", source.name(), whereabouts(source, store)))?;
            }
            Err(error) => faults.push(error.to_string()),
        }
    }
    match &faults[..] {
        [] => Ok(()),
        [only] => Err(Error::Input(only.clone())),
        _ => Err(bad_input!("{} datasets cannot be used:\n  {}", faults.len(), faults.join("\n  "))),
    }
}

fn whereabouts(source: &Source, store: &Store) -> String {
    source.path(store).map_or("built in".to_owned(), |path| path.display().to_string())
}

fn show(source: &Source, sheet_path: Option<PathBuf>, store: &Store) -> Result<()> {
    if let Some(path) =
        sheet_path.as_ref().filter(|path| !path.extension().is_some_and(|e| e.eq_ignore_ascii_case("png")))
    {
        return Err(bad_input!("--sheet {}: a contact sheet's name must end in .png", path.display()));
    }
    let path = sheet_path.unwrap_or_else(|| format!("{}{}", source.name(), sheet::SUFFIX).into());
    refuse_taken((!sheet::is_at(&path)).then(|| path.clone()), "give the contact sheet another place with --sheet")?;
    fetch(source, store)?;
    let mut lines = vec![("source", whereabouts(source, store))];
    if let Some(card) = source.card() {
        lines.extend([("about", card.description.clone()), ("credit", card.credit.clone())]);
    }
    lines.extend(source.digest(store)?.map(|digest| ("sha256", digest)));
    let tell = |about: &dyn std::fmt::Display, contents: Vec<(&str, String)>| {
        let lines = lines.iter().chain(&contents).filter(|(_, text)| !text.is_empty());
        let lines = lines.map(|(key, text)| format!("{key:10} {text}\n"));
        print(format_args!("{}: {about}\n{}", source.name(), lines.collect::<String>()))
    };
    if source.card().is_some_and(|card| card.pictures) || source.own_path().is_some_and(whole::is_image) {
        let album = source.album(store)?;
        let notes = album.notes.iter().map(|note| ("note", note.clone()));
        return tell(&album, [("pixels", album.chosen.clone())].into_iter().chain(notes).collect());
    }
    let dataset = source.load(store)?;
    tell(&dataset.census(), contents(&dataset))?;

    atomic::write(&path, &sheet::png(&dataset))
        .map_err(|error| bad_input!("{error}; give the contact sheet another place with --sheet"))?;
    let cut =
        if dataset.class_names.len() > sheet::ROWS { format!(", the first {}", sheet::ROWS) } else { String::new() };
    print(format_args!("{:10} {} (a row a class{cut})\n", "sheet", path.display()))
}

/// What `show` says of the images, as keys and texts.
fn contents(dataset: &Dataset) -> Vec<(&'static str, String)> {
    let sizes = class_sizes(&dataset.labels);
    let mut classes: Vec<_> = dataset
        .class_names
        .iter()
        .zip(&sizes)
        .take(LISTED_CLASSES)
        .map(|(name, size)| format!("{name} ({size})"))
        .collect();
    if sizes.len() > LISTED_CLASSES {
        classes.push(format!("and {} more", sizes.len() - LISTED_CLASSES));
    }
    let scale =
        format!("{}, divided by {}", shape_text(&dataset.images.shape()[1..]), dataset.preparation.divisor as f32);
    let mut lines = vec![("pixels", scale)];
    lines.extend(classes.chunks(6).enumerate().map(|(i, row)| (if i == 0 { "classes" } else { "" }, row.join(", "))));
    lines.extend(dataset.notes.iter().map(|note| ("note", note.clone())));
    for (copy, original) in dataset.duplicates().into_iter().take(LISTED_CLASSES) {
        let clash = if dataset.labels[copy] == dataset.labels[original] { "" } else { ", in another class" };
        lines.push(("duplicate", format!("{} = {}{clash}", dataset.image_names[copy], dataset.image_names[original])));
    }
    lines
}
