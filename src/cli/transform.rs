//! `ntd transform`: the features of new samples under a saved model.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::Deserialize;

use super::fit::input::{Input, announce};
use super::terminal::Outcome;
use super::terminal::warn;
use crate::arrays::npy;
use crate::atomic;
use crate::data::prepare::Preparation;
use crate::error::{Result, refusal};
use crate::model::source::{Source, peak};
use crate::model::{Model, Wanted};
use crate::ownership;
use crate::solve::stop::Ending;
use crate::text::shape_text;

/// Images are divided by their largest value, so samples whose own is outside this range are on another scale.
const USUAL_WHITE: RangeInclusive<f64> = 0.02..=2.0;

/// Turn samples into features with a model from `ntd fit`
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ntd transform model.npz X.npy --out features.npy
  ntd transform model.npz new/faces --out features.npy        images are prepared as in fitting
  ntd transform model.npz X.npy --reconstruct --out clean.npy
  ntd transform mixture.npz X.npy --outliers --out chances.npy")]
pub struct Args {
    /// The model's file
    #[arg(value_name = "MODEL.npz")]
    model: PathBuf,
    /// The file to write: a row of features for each sample, in the order of DATA
    #[arg(long, value_name = "FEATURES.npy")]
    out: PathBuf,
    /// Write the model's approximation of each sample instead, in the shape of the samples
    #[arg(long)]
    reconstruct: bool,
    /// Write each entry's chance of being an outlier instead, in the shape of the samples; for `mixture` and `patch-mixture`
    #[arg(long, conflicts_with = "reconstruct")]
    outliers: bool,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let Args { input, out, .. } = &args;
    input.check_out(out, Some(&args.model), ownership::is_own_array)?;
    let model = Model::load(&args.model)?;
    let prepared = model.preparation().map(Preparation::deserialize).transpose().map_err(|error| {
        refusal(&args.model, format!("its `preparation` is damaged ({error}); restore it from a copy, or fit it again"))
    })?;
    let (wanted, what) = match (args.outliers, args.reconstruct) {
        (true, _) => (Wanted::Outliers, "chances"),
        (false, true) => (Wanted::Reconstruction, "values"),
        (false, false) => (Wanted::Features, "features"),
    };
    model.check_gives(wanted)?;
    let apply = |samples: &dyn Source, preparation: Option<Preparation>| {
        let white = if prepared.is_some() { peak(samples)? } else { 0.0 };
        match (&prepared, preparation) {
            (Some(fitted), given) if white > 0.0 && !USUAL_WHITE.contains(&white) => warn(format_args!(
                "the model was fitted to images divided by {}, with values up to 1, but those of {} reach {}; {}",
                fitted.divisor,
                input.data,
                white as f32,
                if given.is_some() {
                    "pass the value of their white as --divisor"
                } else {
                    "an array is used as it is, so divide it alike"
                },
            )),
            (None, Some(given)) => warn(format_args!(
                "the model was fitted to an array as it was, but these images are divided by {}; check the scales",
                given.divisor
            )),
            _ => {}
        }
        model.apply(samples, wanted).map_err(|error| input.blame(error))
    };
    let (result, ending) = input.with_threads(|| match input.on_disk() {
        Some(file) => apply(&file, None),
        None => input.read(prepared.as_ref()).and_then(|(samples, preparation)| apply(&samples.view(), preparation)),
    })?;
    if ending == Ending::Capped {
        warn("encoding reached its last iteration before it converged; fit with a higher `encoding_iterations`");
    }
    atomic::write(out, &ownership::marked_array(npy::to_bytes(result.view())))?;
    let (count, each) = (result.shape()[0], shape_text(&result.shape()[1..]));
    announce(out, format_args!("{count} samples of {each} {what}"))
}
