//! `ntd fit`: fit one model, and write it to a file.

pub(super) mod input;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::input::{Input, announce, edited};
use super::terminal::Outcome;
use super::terminal::warn;
use crate::error::{Error, Result, bad_input};
use crate::model::rank::Estimate;
use crate::model::{Estimator, Model, Params, read_start};
use crate::text::shape_text;

/// Fit one model to an array or to images, and save it as a .npz file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ntd fit X.npy --model linf --rank 10,10 --out model.npz
  ntd fit my/faces --model manhattan-nmf --rank 40 --out model.npz
  ntd fit digits --model l1 --set tolerance=1e-5 --out model.npz
  ntd fit X.npy --model linf --init model.npz --max-iterations 1 --solver clarabel --out next.npz")]
pub struct Args {
    /// The kind of model, such as linf, l1, l2, manhattan, nmf, kl-nmf, manhattan-nmf or umap
    #[arg(long, value_name = "M")]
    model: String,
    /// The file to write; numpy.load opens it
    #[arg(long, value_name = "MODEL.npz")]
    out: PathBuf,
    /// One rank for each mode of a sample (Tucker), or the number of features [default: estimated from the data]
    #[arg(long, value_name = "R,R", value_delimiter = ',')]
    rank: Vec<usize>,
    /// Seeds the random start
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Stop after this many iterations at the latest
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
    /// Start from the arrays factor_0, factor_1, … and core of this file
    #[arg(long, value_name = "START.npz")]
    init: Option<PathBuf>,
    /// `clarabel` solves the paper's cone programs as printed; `hals` takes l2 to convergence
    #[arg(long, value_name = "NAME")]
    solver: Option<String>,
    /// Any setting of the model, as under [model.M] in a spec; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    edits: Vec<String>,
    #[command(flatten)]
    input: Input,
}

impl Args {
    fn estimator(&self) -> Result<Estimator> {
        let mut params = Params::new(&self.model);
        let rank = match self.rank[..] {
            [] => None,
            [rank] => Some(Value::from(rank)),
            _ => Some(Value::from(self.rank.clone())),
        };
        let flags = [
            ("rank", rank),
            ("max_iterations", self.max_iterations.map(Value::from)),
            ("solver", self.solver.as_ref().map(|solver| solver.to_lowercase().into())),
        ];
        let flags = flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        let settings = edited(flags.collect(), &self.edits, "tolerance=1e-5")?;
        let is_given = |key: &str| settings.contains_key(key);
        for key in Estimate::KEYS.into_iter().filter(|key| is_given("rank") && is_given(key)) {
            warn(format!("`{key}` has no effect: the rank is given, so none is estimated; remove it"));
        }
        for (key, value) in settings {
            params = params.set(&key, value);
        }
        params.estimator()
    }
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let estimator = args.estimator()?;
    args.input.check_out(&args.out, None, is_model)?;
    let start = args.init.as_deref().map(read_start).transpose()?;
    let model = args.input.with_threads(|| {
        if let Some(file) = args.input.on_disk().filter(|_| start.is_none()) {
            return Ok(estimator.fit(file, args.seed, None).map_err(|error| args.input.blame(error))?.0);
        }
        let (samples, preparation) = args.input.read(None)?;
        let (mut model, _) =
            estimator.fit(samples.view(), args.seed, start).map_err(|error| match (error, &args.init) {
                (Error::Input(cause), Some(init)) => bad_input!("--init {}: {cause}", init.display()),
                (error, _) => args.input.blame(error),
            })?;
        model.set_preparation(preparation.map(|preparation| serde_json::json!(preparation)));
        Ok(model)
    })?;
    model.save(&args.out)?;
    model.warnings().iter().for_each(warn);
    if model.converged() == Some(false) {
        warn("the fit reached its last iteration before it converged; raise --max-iterations");
    }
    announce(&args.out, describe(&model))
}

/// Whether the file at `path` is a model's, of any format or kind.
fn is_model(path: &Path) -> bool {
    let archive = path.is_file().then(|| zip::ZipArchive::new(std::fs::File::open(path).ok()?).ok()).flatten();
    archive
        .is_some_and(|archive| ["metadata.npy", "core.npy"].iter().all(|name| archive.index_for_name(name).is_some()))
}

fn describe(model: &Model) -> String {
    let (count, rank, objective) = (model.core().shape()[0], shape_text(&model.rank()), model.objective());
    let text = format!("{} of rank {rank} on {count} samples of {}", model.kind(), shape_text(model.sample_shape()));
    match objective.last() {
        Some(last) => format!("{text}; objective {last:.6e} after iteration {}", objective.len()),
        None => text,
    }
}
