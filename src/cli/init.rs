//! `ntd init`: a commented spec for the user's own images.

use std::path::{Path, PathBuf};

use super::terminal::{Outcome, print, tell};
use super::{data, download};
use crate::data::picture::album::Album;
use crate::data::{Census, Load, Order, Pick, Source, Split, Store};
use crate::error::{Error, Result};
use crate::model::Params;
use crate::spec::schema;
use crate::{atomic, ownership};

/// A first study trains on about this many images at most, so that it ends in minutes.
const MOST_TRAINING_IMAGES: usize = 600;
/// It shrinks larger images to about so many pixels, unless a side is shorter than the other figure.
const MOST_PIXELS: usize = 32 * 32;
const LEAST_SIDE: usize = 8;
/// The folds of `knn` and `svm`, each of which needs a training image of every class.
const FOLDS: usize = 3;
/// The schema's file, beside the spec.
const SCHEMA: &str = "ntd.schema.json";
const LEVELS: [&str; 3] = ["10", "30", "50"];

/// Write a commented spec for your own images, ready for `ntd run`, and beside it the schema for editors
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ntd init my/faces                                       writes faces.toml
  ntd init umist.mat --shape 28,23 --out first.toml
  ntd init CroppedYale --exclude '*_Ambient.pgm' --exclude '*.bad'")]
pub struct Args {
    /// A folder of images, a table, a TIFF stack, or a MAT, HDF5, NumPy or IDX file; or a name from `ntd data list`
    #[arg(value_name = "PATH")]
    data: String,
    /// The spec to write [default: NAME.toml, after the data]
    #[arg(long, value_name = "SPEC.toml")]
    out: Option<PathBuf>,
    /// Replace the spec if it exists
    #[arg(long)]
    force: bool,
    /// Take each image, a TIFF stack or an array as a picture to restore [default: for one picture or cube]
    #[arg(long)]
    restore: bool,
    /// Take it as a set of samples, even if it looks like one picture or cube
    #[arg(long, conflicts_with = "restore")]
    samples: bool,
    /// Never download (also: NTD_OFFLINE=1)
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    load: Load,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let store = Store::from_env(args.offline);
    // Here a path wins over a card of the same name.
    let is_path = Path::new(&args.data).exists() && !args.data.contains(['/', '.']);
    let source = data::resolve(&if is_path { format!("./{}", args.data) } else { args.data }, &args.load)?;
    let out = args.out.unwrap_or_else(|| format!("{}.toml", source.name().trim_start_matches('.')).into());
    if out.exists() && !args.force {
        return Err(Error::Input(format!(
            "{} exists; name another with --out, or replace it with --force",
            out.display()
        )));
    }
    super::fit::input::check_place(&out, source.holds(&store, &out))?;
    // Nothing lies beside a pipe.
    let beside = (!atomic::is_stream(&out)).then(|| out.with_file_name(SCHEMA));
    let foreign = beside.clone().filter(|path| !ownership::has_mark(path, schema::MARK));
    ownership::refuse_taken(foreign, "write the spec into another folder with --out")?;
    download::fetch(&source, &store)?;
    let mention = source.own_path().map_or_else(|| Ok(source.name().to_owned()), |path| way(path, &out))?;
    let spec = if args.restore || !args.samples && source.looks_like_pictures() {
        let album = source.album(&store)?;
        tell(format_args!("{}: {album}", source.name()));
        let is_guessed = !args.restore && source.card().is_none();
        let guess =
            is_guessed.then_some("took it for one picture to restore; if it is a set of samples, add --samples");
        album.notes.iter().map(String::as_str).chain(guess).for_each(|note| tell(format_args!("note: {note}")));
        restoring_spec(&mention, &album, &args.load)
    } else {
        let (census, load) = read_samples(&source, &store, args.load, &out)?;
        spec(&source, &mention, &census, &load)?
    };

    let name = out.to_string_lossy();
    let command = format!("ntd run {}", crate::paths::shell_word(&name));
    let schema = beside.as_ref().zip(Some(schema::text()?));
    atomic::write_all(&Vec::from_iter(schema.into_iter().chain([(&out, spec)])))?;
    print(format_args!("Wrote {name}. Run it with:\n  {command}\n")).map(|()| Outcome::Done)
}

/// Reads a set of samples and says what it holds. Gives its census, and the `[load]` of the spec at `out`.
fn read_samples(source: &Source, store: &Store, load: Load, out: &Path) -> Result<(Census, Load)> {
    let dataset = source.load(store)?;
    let mut census = dataset.census();
    tell(format_args!("{}: {census}", source.name()));
    dataset.notes.iter().for_each(|note| tell(format_args!("note: {note}")));
    let mut load = if source.card().is_some() { load } else { dataset.load };
    for note in suit(&mut load, &mut census) {
        tell(format_args!("note: {note}"));
    }
    // The spec may lie elsewhere than the working folder, from which the flag has named a file.
    if let Some((data, file)) = source.own_path().and_then(|data| Some((data, load.label_file(data)?)))
        && Pick::name(&load.labels).is_some_and(|name| ![data.join(name), data.with_file_name(name)].contains(&file))
    {
        load.labels = Some(Pick(Some(way(&file, out)?)));
    }
    Ok((census, load))
}

/// Adds the keys that a first study needs, and says which: a `size` for large images, a `range` for negative values.
fn suit(load: &mut Load, census: &mut Census) -> Vec<String> {
    let mut notes = Vec::new();
    if let [height, width, ..] = census.image_shape[..]
        && load.size.is_empty()
        && height.min(width) >= LEAST_SIDE
        && height * width > MOST_PIXELS
    {
        let factor = (MOST_PIXELS as f64 / (height * width) as f64).sqrt();
        load.size = [height, width].map(|side| ((side as f64 * factor).round() as usize).max(1)).to_vec();
        census.image_shape[..2].copy_from_slice(&load.size);
        notes.push(format!(
            "the spec shrinks the images by size = {:?}; remove that to keep {height}x{width}",
            load.size
        ));
    }
    if let Some([low, high]) = census.signed {
        (load.range, load.divisor) = (vec![low, high], None);
        notes.push(format!("the spec shifts the values by range = [{low}, {high}], for its nonnegative models"));
    }
    notes
}

/// How the spec at `out` names `path`: from its own folder if it lies below that, so that both can move.
fn way(path: &Path, out: &Path) -> Result<String> {
    let absolute = |path: &Path| std::path::absolute(path).map_err(Error::io(path));
    let (path, out) = (absolute(path)?, absolute(out)?);
    let below = out.parent().and_then(|folder| path.strip_prefix(folder).ok());
    Ok(crate::paths::hide_home(&below.map_or(path.clone(), |below| Path::new(".").join(below)).to_string_lossy()))
}

/// A card's own split; else the data's training side or half of each class, or less of a large dataset.
fn split(source: &Source, census: &Census) -> Split {
    let mut split = source.split();
    if source.card().is_some() {
        return split;
    }
    let (order, class_sizes, halves) = match &census.sides {
        Some((training_side, _)) => (Order::Given, training_side, 1),
        None => (Order::Random, &census.class_sizes, 2),
    };
    split.order = Some(order);
    let total: usize = class_sizes.iter().sum();
    let per_class = (MOST_TRAINING_IMAGES / class_sizes.len()).max(FOLDS);
    if total > halves * per_class * class_sizes.len() {
        if class_sizes.iter().all(|&size| size > per_class) {
            split.train_per_class = Some(per_class);
        } else {
            let fraction = (per_class * class_sizes.len()) as f64 / total as f64;
            split.train_fraction = Some(((1000.0 * fraction).ceil() / 1000.0).min(0.999));
        }
    }
    split
}

fn spec(source: &Source, mention: &str, census: &Census, load: &Load) -> Result<String> {
    let split = split(source, census);
    let (training, _) = split.counts(census)?;
    let fewest = training.iter().copied().min().unwrap_or(0);
    let levels = LEVELS[LEVELS.len() - fewest.clamp(1, LEVELS.len())..].join("-");
    let task = if training.len() == 1 {
        "# There is one class, so the table holds the error of reconstruction against the clean images.\n\
         task = \"reconstruct\""
    } else if fewest < FOLDS {
        "# What is trained on the features. A class has under three training images, too few to tune \"knn\" or \"svm\".\n\
         classifiers = [\"mlp\"]"
    } else {
        "# What is trained on the features: \"knn\", \"svm\", \"mlp\", \"logistic\" or \"forest\".\n\
         classifiers = [\"knn\", \"svm\"]"
    };
    let train = training.iter().sum::<usize>();
    // A model is left out if it refuses so few samples.
    let shape = [&[train], &census.image_shape[..]].concat();
    let fits = |kind: &&str| Params::new(kind).estimator().is_ok_and(|model| model.check(&shape).is_ok());
    let list = |kinds: &[&'static str]| {
        let raw = (training.len() > 1).then_some("raw");
        toml::Value::from(Vec::from_iter(raw.into_iter().chain(kinds.iter().copied().filter(fits))))
    };
    let (models, example) = if census.image_shape.len() == 1 {
        let about = "# What turns a vector into features. `raw` is its values. `nmf` minimises the squared errors, and\n\
                     # `manhattan-nmf` the absolute ones. The Tucker models need a `shape` of two sides under [load].";
        (format!("{about}\nmodels = {}", list(&["pca", "nmf", "manhattan-nmf"])), "nmf")
    } else {
        let about = "# What turns an image into features. `raw` is the pixels. The Tucker models minimise the squared\n\
            # errors (l2), the sum of the images' errors (l1), the worst image's error (linf), or the pixels' absolute\n\
            # errors (manhattan); `mixture` learns the noise. `l1` is not the entrywise loss: that is `manhattan`.";
        (format!("{about}\nmodels = {}", list(&["l2", "l1", "linf", "manhattan", "mixture"])), "linf")
    };
    let dataset = toml::Value::from(mention);
    let split = table(&split, &[("train_per_class", "8", "or train_fraction, or train_total")]);
    let load = table(
        load,
        &[
            ("size", "[32, 32]", "height and width after resizing"),
            ("color", "true", "keep red, green and blue as a third mode"),
            ("exclude", r#"["*.bad"]"#, "files to leave out"),
            ("pattern", "'^([a-z]+)_'", "its first group finds the class in a file's name"),
            ("drop_duplicates", "true", "keep only the first of identical images"),
        ],
    );
    Ok(format!(
        r#"#:schema ./{SCHEMA}
# A study of {census}.
# `ntd run` takes this file; with --dry-run it only lists the work.

# A path is relative to this file.
dataset = {dataset}

# How training images are corrupted; test images stay clean. One row of the table each.
# `sp` turns a percentage of the pixels black or white, and `ms` turns them black. One level, as in "sp-20",
# hits every training image. Of several, each goes to other images; the output says how many.
# There are also `block`, `dead`, `gaussian`, `impulse`, `laplace`, `masked`, `poisson` and `stripe`.
noise = ["original", "ms-{levels}", "sp-{levels}"]

{models}

# The rank of every model. Without one, it is estimated from the training images, and printed under the table.
# rank = 8

{task}

# Each seed draws the split, the noise and the models' start anew. The table holds the means.
seeds = [1, 2, 3]

# Which images train: here {train}. With no amount, about half of each class, or all of a given side.
# The order is "first", "even" or "random", or "given" for the data's own training and test sides.
[split]
{split}
# How the files are read. `ntd data show` takes the same keys as flags.
[load]
{load}
# Settings for one model. `ntd models {example}` lists them.
# [model.{example}]
# max_iterations = 100

# Your own method, in any language, as one more model (see docs/own-method.md): add "mine" to `models`.
# [model.mine]
# kind = "command"
# command = ["python3", "mine.py", "{{train}}", "{{test}}", "{{train_features}}", "{{test_features}}"]
"#
    ))
}

fn restoring_spec(mention: &str, album: &Album, load: &Load) -> String {
    // A first study crops a larger picture, so that it ends in minutes.
    const LONGEST: usize = 512;
    let sides = || album.pictures.iter().flat_map(|picture| picture.values.shape()[..2].to_vec());
    let (shortest, values) =
        (sides().min().unwrap_or(1), album.pictures.iter().map(|one| one.values.len()).sum::<usize>());
    let mut load = load.clone();
    if load.crop.is_empty() && values > 3 * LONGEST * LONGEST && sides().any(|side| side > LONGEST / 2) {
        load.crop = vec![shortest.min(LONGEST / 2)];
    }
    let body =
        include_str!("../../templates/restore.toml").replacen("DATASET", &toml::Value::from(mention).to_string(), 1);
    let load = table(&load, &[("crop", "256", "the central square, or [height, width]")]);
    format!(
        "#:schema ./{SCHEMA}\n# A study of {album}.\n# `ntd run` takes this file; with --dry-run it only lists the work.\n\n{body}{load}"
    )
}

/// The keys that are set, and then as comments those `examples` (key, value, meaning) that are not.
fn table(values: &impl serde::Serialize, examples: &[(&str, &str, &str)]) -> String {
    let set = toml::Table::try_from(values).expect("plain values are TOML");
    let unset = examples.iter().filter(|(key, ..)| !set.contains_key(*key));
    let comments = unset.map(|(key, value, meaning)| format!("# {:26}# {meaning}\n", format!("{key} = {value}")));
    set.to_string() + &comments.collect::<String>()
}
