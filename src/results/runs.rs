//! `runs.csv`: one row for each run of a spec.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::answers::Answers;
use super::details::Fit;
use super::pictures::Scored;
use crate::csv_text;
use crate::error::Result;
use crate::score::Metric;

pub const FILE: &str = "runs.csv";
/// The order of the columns. A field of [`Run`] or a metric that is not named here comes last.
const COLUMNS: &str = "dataset,noise,model,classifier,seed,accuracy,rank,iterations,objective,status,train_error,\
    test_error,tuned,on_edge,updates,fallbacks,train_samples,pixels,train_l1_error,test_l1_error,radius,message,inputs,\
    converged,encoding_converged,train_rre,test_rre,train_psnr,test_psnr,train_ssim,test_ssim,nmi,purity,ari,\
    rank_estimated,test_samples,corrupted_samples,preparation,copies,unscored,psnr,ssim,rre,sam";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Failed,
    #[default]
    Pending,
}

/// Whether iterating ended by its own rule. `No` means that the cap on iterations stopped it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Converged {
    Yes,
    No,
}

/// Each field is a column. A file of an older format lacks the later ones, so these are an `Option` or have a default.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Run {
    pub dataset: String,
    pub noise: String,
    pub model: String,
    pub classifier: String,
    pub seed: u64,
    pub status: Status,
    /// By the metric's name. Every metric of every task is a column.
    #[serde(skip)]
    pub scores: BTreeMap<&'static str, f64>,
    #[serde(default)]
    pub rank: String,
    pub iterations: Option<usize>,
    pub objective: Option<f64>,
    #[serde(default)]
    pub tuned: String,
    pub on_edge: Option<bool>,
    pub updates: Option<usize>,
    pub fallbacks: Option<usize>,
    pub train_samples: Option<usize>,
    pub pixels: Option<usize>,
    pub train_l1_error: Option<f64>,
    pub test_l1_error: Option<f64>,
    pub radius: Option<f64>,
    #[serde(default)]
    pub message: String,
    /// A hash of all that the run depends on. It lets a result outlive the cache.
    #[serde(default)]
    pub inputs: String,
    /// Of the fit. `None` where that has no meaning, or is not known.
    pub converged: Option<Converged>,
    pub encoding_converged: Option<Converged>,
    pub rank_estimated: Option<bool>,
    pub test_samples: Option<usize>,
    /// The training images that the noise hit.
    pub corrupted_samples: Option<usize>,
    /// How the images were resized, and which value is white.
    #[serde(default)]
    pub preparation: String,
    /// The images of the dataset that equal an earlier one.
    pub copies: Option<usize>,
    /// The images that were left out of the test set, because they equal a training image.
    pub unscored: Option<usize>,
    /// No column: these have a file of their own. Formats 1 and 2 lack them.
    #[serde(skip)]
    pub answers: Option<Arc<Answers>>,
    /// Nor these, the scores of each picture in `restore`.
    #[serde(skip)]
    pub pictures: Vec<Scored>,
}

impl Run {
    /// Its dataset, noise, model and classifier.
    pub fn names(&self) -> [&str; 4] {
        [&self.dataset, &self.noise, &self.model, &self.classifier]
    }

    pub fn fit(&self) -> Fit {
        Fit { dataset: self.dataset.clone(), noise: self.noise.clone(), model: self.model.clone(), seed: self.seed }
    }

    pub fn is_done(&self) -> bool {
        self.status == Status::Ok
    }

    pub fn score(&self, metric: &Metric) -> Option<f64> {
        self.scores.get(metric.name).copied()
    }
}

fn metric_columns() -> Vec<&'static str> {
    Metric::all().map(|metric| metric.name).unique().collect()
}

/// The runs in `folder`, each of which may be damaged on its own.
pub fn read(folder: &Path) -> Result<Vec<Result<Run>>> {
    let metrics = metric_columns();
    csv_text::read(&folder.join(FILE), |header, record| {
        let mut run: Run = record.deserialize(Some(header))?;
        for (column, field) in header.iter().zip(record).filter(|(_, field)| !field.is_empty()) {
            if let Some(name) = metrics.iter().find(|name| **name == column) {
                let line = record.position().map_or(0, csv::Position::line);
                let refuse =
                    |_| std::io::Error::other(format!("line: {line}: `{field}` in column `{name}` is no number"));
                run.scores.insert(name, field.parse().map_err(refuse)?);
            }
        }
        Ok(run)
    })
}

/// Gives each of `runs` that is done its `answers`, which go by its inputs.
pub fn attach(runs: &mut [Run], answers: &HashMap<String, Arc<Answers>>) {
    for run in runs.iter_mut().filter(|run| run.is_done()) {
        run.answers = answers.get(&run.inputs).cloned();
    }
}

pub fn to_csv(runs: &[&Run]) -> String {
    let metrics = metric_columns();
    let (mut header, mut rows) = csv_text::fields(runs);
    header.extend(metrics.iter().map(|name| name.to_string()));
    for (row, run) in rows.iter_mut().zip(runs) {
        row.extend(metrics.iter().map(|name| run.scores.get(name).map_or(String::new(), |score| format!("{score:?}"))));
    }
    let place = |index: &usize| COLUMNS.split(',').position(|name| name == header[*index]).unwrap_or(usize::MAX);
    let order = (0..header.len()).sorted_by_key(place).collect_vec();
    let ordered = |fields: &Vec<String>| order.iter().map(|index| fields[*index].clone()).collect_vec();
    csv_text::table(ordered(&header), rows.iter().map(ordered))
}
