//! `ntd export`: a spec's exact splits and corruptions, as `.npy` files.

use std::path::{Path, PathBuf};

use itertools::iproduct;
use ndarray::Array1;

use super::run::Selection;
use super::terminal::{Outcome, print, tell, warn};
use crate::arrays::npy;
use crate::data::Dataset;
use crate::data::picture::album::Album;
use crate::error::{Result, bad_input};
use crate::ownership::{is_own_array, marked_array, refuse_taken, starts_with};
use crate::results::pictures::folder_name;
use crate::spec::{Data, Noise, Spec};
use crate::study::{Picks, Scenario, corrupted};
use crate::text::shape_text;
use crate::{atomic, csv_text};

/// Rises when the names or the meaning of the exported files change.
const FORMAT: i64 = 1;
/// The file that says so, and that marks a folder as an export.
const RECORD: &str = "export.toml";

/// Write the training and test images exactly as a spec's models see them, as .npy files
#[derive(clap::Args)]
#[command(
    after_help = "For each dataset and seed, DIR/SPEC/DATASET/seed-N/ gets train_NOISE.npy for each noise pattern,
train_clean.npy, test.npy, and the labels and indices of both sets. In `restore`, it gets a folder for each
picture, with clean.npy and NOISE.npy.

Examples:
  ntd export demo --out splits
  ntd export table2-coil --noise sp-10-30-50 --seed 1 --out splits"
)]
pub struct Args {
    /// A TOML file, or the name of a spec in configs/ or built in
    #[arg(value_name = "SPEC")]
    spec: String,
    /// The folder to write into; the spec gets a folder of its name in it
    #[arg(long, value_name = "DIR", default_value = "results/latest/export")]
    out: PathBuf,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let (picks, store) = (args.selection.picks(), args.selection.store());
    let spec = Spec::load(&args.spec, &args.selection.edits)?;
    picks.check(std::slice::from_ref(&spec))?;
    tell(format_args!("Read {}", spec.document.origin));
    spec.warnings.iter().for_each(warn);
    for data in spec.data.iter().filter(|data| picks.has_data(data)) {
        super::download::fetch(&data.source, &store)?;
        // A name from the spec stays one folder inside DIR, whatever it holds.
        let name = data.name.replace(std::path::is_separator, "_").replace("..", "__");
        if data.source.is_album() {
            write_album(&spec, data, &picks, &data.source.album(&store)?, &args.out.join(&spec.name).join(&name))?;
            continue;
        }
        let dataset = data.source.load(&store)?;
        dataset.notes.iter().for_each(|note| tell(format_args!("{}: {note}", data.name)));
        for &seed in spec.seeds.iter().filter(|seed| picks.has_seed(**seed)) {
            let folder = args.out.join(&spec.name).join(&name).join(format!("seed-{seed}"));
            if !starts_with(&folder.join(RECORD), "format = ") {
                let noisy = iproduct!(["train", "test"], &data.noise);
                refuse_taken(
                    noisy.map(|(set, noise)| noisy_path(&folder, set, noise)),
                    "name another folder with --out",
                )?;
            }
            for (index, noise) in data.noise.iter().filter(|noise| picks.has_noise(noise)).enumerate() {
                let scenario = Scenario::new(&dataset, data, noise, seed, false)?;
                if index == 0 {
                    write_split(&dataset, &scenario, &folder)?;
                }
                let test = data.noisy_test.then(|| scenario.test(0..scenario.partition.test.len()));
                for (set, images) in
                    [("train", &scenario.train)].into_iter().chain(test.iter().map(|test| ("test", test)))
                {
                    let path = noisy_path(&folder, set, noise);
                    atomic::write(&path, &npy::to_bytes(images.view()))?;
                    print(format_args!("{}: {}\n", path.display(), shape_text(images.shape())))?;
                }
            }
        }
    }
    Ok(Outcome::Done)
}

/// For each seed and picture, `seed-N/PICTURE/` gets `clean.npy`, and `NOISE.npy` for each pattern.
fn write_album(spec: &Spec, data: &Data, picks: &Picks, album: &Album, folder: &Path) -> Result<()> {
    for (&seed, (index, picture)) in iproduct!(&spec.seeds, album.pictures.iter().enumerate()) {
        let own = folder.join(format!("seed-{seed}")).join(folder_name(&picture.name));
        let patterns = data.noise.iter().filter(|noise| picks.has_noise(noise)).map(Some);
        for noise in [None].into_iter().chain(patterns).filter(|_| picks.has_seed(seed)) {
            let path = own.join(format!("{}.npy", noise.map_or("clean", |noise| &noise.name)));
            refuse_taken((!is_own_array(&path)).then(|| path.clone()), "name another folder with --out")?;
            let values = noise
                .map_or_else(|| picture.values.clone(), |noise| corrupted(picture, index, data, noise, seed, false));
            atomic::write(&path, &marked_array(npy::to_bytes(values.view().into_dyn())))?;
            print(format_args!("{}: {}\n", path.display(), shape_text(values.shape())))?;
        }
    }
    Ok(())
}

fn noisy_path(folder: &Path, set: &str, noise: &Noise) -> PathBuf {
    folder.join(format!("{set}_{}.npy", noise.name))
}

/// Writes what all the noise patterns of one seed share.
fn write_split(dataset: &Dataset, scenario: &Scenario, folder: &Path) -> Result<()> {
    let (train, test) = (&scenario.partition.train, &scenario.partition.test);
    let files = [
        ("train_clean.npy", npy::to_bytes(scenario.clean_train().view())),
        ("train_labels.npy", integers(&scenario.train_labels)),
        ("train_indices.npy", integers(train)),
        ("test.npy", npy::to_bytes(scenario.clean_test(0..test.len()).view())),
        ("test_labels.npy", integers(&scenario.test_labels())),
        ("test_indices.npy", integers(test)),
        ("images.csv", image_table(dataset)),
        (RECORD, format!("format = {FORMAT}\nseed = {}\n", scenario.seed).into_bytes()),
    ]
    .map(|(name, bytes)| (folder.join(name), bytes));
    // An earlier export's corrupted images would not match the labels of another split.
    if files.iter().any(|(path, bytes)| std::fs::read(path).is_ok_and(|earlier| earlier != *bytes)) {
        let folder = folder.display();
        return Err(bad_input!("{folder} holds another split or other images; remove it, or change --out"));
    }
    atomic::write_all(&files)
}

/// A `.npy` vector of `int64`.
fn integers(values: &[usize]) -> Vec<u8> {
    npy::to_bytes(Array1::from_iter(values.iter().map(|&value| value as i64)).into_dyn().view())
}

/// What each index and label stands for, as CSV.
fn image_table(dataset: &Dataset) -> Vec<u8> {
    let rows = dataset.labels.iter().zip(&dataset.image_names).enumerate().map(|(index, (&label, image))| {
        vec![index.to_string(), label.to_string(), dataset.class_names[label].clone(), image.clone()]
    });
    csv_text::table(["index", "label", "class", "image"], rows).into_bytes()
}
