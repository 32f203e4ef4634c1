//! `ntd repair`: restore one damaged picture or cube.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::fit::input::{check_place, edited, with_threads};
use super::terminal::{Outcome, print, progress_bar, tell, warn};
use crate::atomic;
use crate::data::picture::scale::Scale;
use crate::data::picture::truth::Truth;
use crate::data::picture::write::{Format, is_own};
use crate::data::picture::{chances, mask};
use crate::data::{Load, whole};
use crate::error::{Error, Result, bad_input, refusal};
use crate::model::restore::DEFAULT;
use crate::ownership::{is_own_array, refuse_taken};
use crate::score::reconstruct::Likeness;
use crate::settings::Settings;
use crate::study::Repairer;
use crate::text::{counted, shape_text};

/// Without a terminal, the time between two lines of progress.
const PAUSE: Duration = Duration::from_secs(15);

/// Restore one damaged picture or cube from itself alone: fill its holes, and remove its outliers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ntd repair speckled.png --out clean.png
  ntd repair scratched.png --mask scratches.png --out clean.png
  ntd repair cube.npy --model tnn --truth original.npy --out restored.npy     NaN is a hole
  ntd repair photo.png --model raw --set filter=median --out median.png")]
pub struct Args {
    /// An image file, a TIFF stack, or an array of height x width (x channels) in a NumPy, MAT or HDF5 file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, in the size, range and depth of IN: .png, .tif, .jpg, .bmp, .pgm, .ppm or .npy
    #[arg(long, value_name = "OUT")]
    out: PathBuf,
    /// The kind of model; `ntd models KIND` lists its settings
    #[arg(long, value_name = "KIND", default_value = DEFAULT)]
    model: String,
    /// An image that is not black, or an array that is not zero, where IN has a hole
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// The clean picture, against which PSNR and SSIM are printed
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// Also write each entry's chance of being an outlier; in an image, white is a sure one
    #[arg(long, value_name = "FILE")]
    outliers: Option<PathBuf>,
    /// Any setting of the model, as under [model.KIND] in a spec; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    edits: Vec<String>,
    /// The variable of IN that holds the picture [default: its only one]
    #[arg(long, value_name = "NAME")]
    images: Option<String>,
    /// The values of black and white [default: by the depth of IN, or else by its values]
    #[arg(long, value_name = "BLACK,WHITE", value_delimiter = ',', allow_hyphen_values = true)]
    range: Vec<f64>,
    /// Seeds whatever the model draws
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Threads to use; the result does not depend on it [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Replace OUT and the file of --outliers whatever they hold, even IN
    #[arg(long)]
    force: bool,
}

impl Args {
    /// The format of the file that `flag` names, unless writing it would lose something.
    fn check_output(&self, flag: &str, path: &Path) -> Result<Format> {
        let mut inputs = [Some(&self.input), self.mask.as_ref(), self.truth.as_ref()].into_iter().flatten();
        if !self.force && inputs.any(|input| place(input) == place(path)) {
            return Err(bad_input!(
                "{flag} {}: this would overwrite an input; name another file, or add --force",
                path.display()
            ));
        }
        let format = Format::of(path).map_err(|cause| bad_input!("{flag} {}: {cause}", path.display()))?;
        check_place(path, false).map_err(|error| Error::Input(error.to_string().replacen("--out", flag, 1)))?;
        let is_free = self.force || is_own(path) || is_own_array(path);
        refuse_taken((!is_free).then(|| path.to_owned()), "name another file, or add --force").map(|()| format)
    }
}

/// Equal for two names of one file, which need not exist yet.
fn place(path: &Path) -> PathBuf {
    let path = atomic::destination(path).unwrap_or_else(|_| path.to_owned());
    let beside = || Some(atomic::folder_of(&path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(beside).unwrap_or_else(|| path.clone())
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let repairer = Repairer::new(&args.model, &edited(Settings::new(), &args.edits, "sparsity=2")?)?;
    let load = Load { images: args.images.clone().map(Into::into), range: args.range.clone(), ..Load::default() };
    load.check()?;
    let format = args.check_output("--out", &args.out)?;
    let map = args
        .outliers
        .as_ref()
        .map(|path| args.check_output("--outliers", path).map(|format| (path, format)))
        .transpose()?;
    if map.is_some_and(|(path, _)| place(path) == place(&args.out)) {
        return Err(bad_input!("--outliers and --out name the same file; give each its own"));
    }
    let blame = |cause| refusal(&args.input, cause);
    repairer.check(whole::shape(&args.input, &load)?).map_err(blame)?;
    let mut picture = whole::read(&args.input, &load)?;
    if let Some(path) = &args.mask {
        picture.mask(mask::read(path)?.view()).map_err(|cause| refusal(path, cause))?;
    }
    let scale = Scale::of(&picture, &load).map_err(blame)?;
    let truth = args.truth.as_ref().map(|path| Truth::read(path, &picture, scale, &load)).transpose()?;
    for (flag, path, format) in
        [("--out", &args.out, format)].into_iter().chain(map.map(|(path, format)| ("--outliers", path, format)))
    {
        format.depth(&picture, scale).map_err(|cause| bad_input!("{flag} {}: {cause}", path.display()))?;
    }

    let about = [
        Some(shape_text(&picture.shape())),
        picture.axes.note().map(Into::into),
        Some(scale.to_string()),
        Some(counted(picture.holes(), "hole", "holes")),
    ];
    tell(format_args!("{}: {}", args.input.display(), Vec::from_iter(about.into_iter().flatten()).join("; ")));
    let before = truth.as_ref().map(|truth| truth.compare(&picture));
    let meter = Meter::new(&args.model);
    let findings =
        with_threads(args.jobs, || repairer.repair(&mut picture, scale, args.seed, &|share| meter.show(share)));
    drop(meter);
    let findings = findings?;
    findings.warnings.iter().for_each(|warning| warn(format_args!("{}: {warning}", args.model)));

    let mut files = vec![(&args.out, format.encode(&picture, scale)?)];
    let found = findings.outliers.as_ref().map(chances::count);
    if let Some((path, format)) = map {
        let chances = findings.outliers.unwrap_or_else(|| {
            warn(format_args!("{} looked for no outliers here, so {} marks none", args.model, path.display()));
            ndarray::Array3::zeros(picture.values.dim())
        });
        files.push((path, chances::file(chances, &picture, format)?));
    }
    atomic::write_all(&files)?;
    let found =
        found.map(|count| format!(", which found {}", counted(count, "outlier", "outliers"))).unwrap_or_default();
    print(format_args!("{}: restored by {}{found}\n", args.out.display(), args.model))?;
    if let Some((truth, before)) = truth.zip(before) {
        picture.round();
        let Likeness { psnr, ssim, .. } = truth.compare(&picture);
        print(format_args!("PSNR {psnr:.2} dB, SSIM {ssim:.4} (before: {:.2} dB, {:.4})\n", before.psnr, before.ssim))?;
    }
    Ok(Outcome::Done)
}

/// Progress on standard error: a bar on a terminal, and a line now and then elsewhere.
pub(crate) struct Meter {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Meter {
    const STEPS: u64 = 1000;

    pub fn new(model: &str) -> Self {
        Self { bar: progress_bar(Self::STEPS, model), last_line: Instant::now().into() }
    }

    pub fn show(&self, share: f64) {
        self.bar.set_position((share * Self::STEPS as f64) as u64);
        let mut last_line = self.last_line.lock().expect("a clock cannot panic");
        if self.bar.is_hidden() && last_line.elapsed() > PAUSE {
            tell(format_args!(
                "{}: {:.0}% after {} s",
                self.bar.message(),
                100.0 * share,
                self.bar.elapsed().as_secs()
            ));
            *last_line = Instant::now();
        }
    }
}
