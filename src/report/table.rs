//! A spec's runs as a table of means over seeds.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::cautions::cautions;
use super::differences::Origin;
use super::grid::Grid;
pub use super::group::grouped;
use super::sample::{Sample, Term};
use super::stats::{TIE, as_printed, decimals_for, deviation, mean};
pub use crate::data::NO_NOISE;
use crate::report::terms;
use crate::results::Run;
use crate::score::Metric;
use crate::score::task::SECONDS;
use crate::spec::{Outline, Rows};
use crate::text::listed;

pub const OPTIMISTIC: &str = "optimistic: the best of a sweep, picked by its test score";

pub struct Table {
    /// The heading of the rows' names.
    pub corner: &'static str,
    pub rows: Vec<String>,
    /// The same for a reader.
    pub row_titles: Vec<String>,
    pub columns: Vec<Column>,
    /// By row, then column.
    pub cells: Vec<Vec<Cell>>,
    /// Whether the spec asks for ± beside each mean.
    pub shows_spread: bool,
    pub metrics: Vec<&'static Metric>,
    pub seeds: usize,
    /// What a reader must know before trusting its numbers, a sentence each.
    pub cautions: Vec<String>,
    /// What was chosen for the user, a sentence each.
    pub notes: Vec<String>,
}

/// A column's name in parts: the measure, then the axes that are not in the rows.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Column {
    parts: Vec<String>,
    /// The same for a reader.
    titles: Vec<String>,
}

#[derive(Clone)]
pub struct Cell {
    pub spec: String,
    pub dataset: String,
    /// What the dataset is a variant of, and its checksum. Only the cells of a folder that has been read have them.
    pub source: String,
    pub checksum: Arc<str>,
    pub noise: String,
    pub model: String,
    pub classifier: String,
    pub metric: &'static Metric,
    /// The metric's heading, or else the classifier.
    pub measure: String,
    /// The result of each seed that has one.
    pub by_seed: Vec<(u64, f64)>,
    /// What each seed's result is the mean of, where that is known.
    pub samples: Vec<(u64, Sample)>,
    /// To four decimals, once every seed has a result.
    pub mean: Option<f64>,
    pub published: Option<f64>,
    /// Whether it has rivals, the other models on the same data and measure, and none is better.
    pub best: bool,
    /// Whether it stands out as one model of a sweep.
    pub optimistic: bool,
    /// How many runs the spec has for it.
    pub runs: usize,
    /// The decimals that the spec asks for.
    pub digits: Option<usize>,
}

impl Column {
    pub fn name(&self) -> String {
        self.parts.join("_")
    }

    /// The last part, which stands under the heading that the other parts make.
    pub fn leaf(&self) -> &str {
        self.parts.last().expect("a column has a measure")
    }

    fn heading(&self) -> String {
        self.parts[..self.parts.len() - 1].join(" ")
    }

    pub fn leaf_title(&self) -> &str {
        self.titles.last().expect("a column has a measure")
    }

    /// Its whole name for a reader.
    pub fn title(&self) -> String {
        self.titles.join(", ")
    }

    fn heading_title(&self) -> String {
        self.titles[..self.titles.len() - 1].join(", ")
    }
}

impl Cell {
    /// The cell of `run`, before any run is counted.
    fn new(spec: &Outline, run: &Run, metric: &'static Metric) -> Self {
        let digits = spec.table.digits;
        let [spec, dataset, noise, model, classifier] =
            [&spec.name, &run.dataset, &run.noise, &run.model, &run.classifier].map(String::clone);
        let measure = measure(run, metric).to_owned();
        let (source, checksum, by_seed, samples, mean, published, best, optimistic, runs) = Default::default();
        Self {
            spec,
            dataset,
            source,
            checksum,
            noise,
            model,
            classifier,
            metric,
            measure,
            by_seed,
            samples,
            mean,
            published,
            best,
            optimistic,
            runs,
            digits,
        }
    }

    /// The mean of the seeds that it has, with all its digits.
    pub fn exact_mean(&self) -> f64 {
        mean(self.by_seed.iter().map(|(_, value)| *value)).unwrap_or(f64::NAN)
    }

    /// The standard deviation over seeds, of a complete cell.
    pub fn spread(&self) -> Option<f64> {
        self.mean.and(deviation(&Vec::from_iter(self.by_seed.iter().map(|(_, value)| *value))))
    }

    /// Unless the spec says, two for decibels, and else four, or as many as show two digits of a small error.
    fn decimals(&self) -> usize {
        self.digits.unwrap_or_else(|| match self.metric.range {
            _ if *self.metric == SECONDS => 2,
            (f64::NEG_INFINITY, _) => 2,
            (_, f64::INFINITY) => decimals_for(self.exact_mean() / 10.0).min(8),
            _ => 4,
        })
    }

    /// `value` with the digits of this cell.
    pub fn text_of(&self, value: f64) -> String {
        format!("{value:.0$}", self.decimals())
    }

    /// Empty until it is complete.
    pub fn mean_text(&self) -> String {
        self.mean.map(|_| self.text_of(self.exact_mean())).unwrap_or_default()
    }

    /// With further digits where those of the mean would show none, unless the spec has chosen them.
    pub fn spread_text(&self) -> Option<String> {
        self.spread().map(|spread| match self.text_of(spread) {
            _ if spread <= TIE => "0".to_owned(),
            text if text.parse() == Ok(0.0) && self.digits.is_none() => format!("{spread:.0$}", decimals_for(spread)),
            text => text,
        })
    }

    /// Its mean with its mark. The spread follows `plus_minus`, if that is given.
    pub fn text(&self, plus_minus: Option<&str>) -> String {
        let spread = plus_minus.zip(self.spread_text()).map(|(sign, spread)| format!("{sign}{spread}"));
        format!("{}{}{}", self.mean_text(), spread.unwrap_or_default(), if self.optimistic { "†" } else { "" })
    }

    /// Ours less the published value.
    pub fn gap(&self) -> Option<f64> {
        Some(self.mean? - self.published?)
    }

    pub fn origin(&self) -> Origin {
        Origin { dataset: self.dataset.clone(), source: self.source.clone() }
    }

    /// The result of `seed` times `weight`, if its test images are known.
    pub fn term(&self, seed: u64, weight: f64) -> Option<Term> {
        let (_, sample) = self.samples.iter().find(|(own, _)| *own == seed)?;
        Some(Term { weight, checksum: self.checksum.clone(), sample: sample.clone() })
    }

    /// What the cell shares with its rivals.
    pub fn contest(&self) -> [&str; 4] {
        [&self.spec, &self.dataset, &self.noise, &self.measure]
    }
}

/// The headings above `columns`, each with the number of columns that it spans. None if the names have one part.
pub fn headings<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Vec<(String, usize)> {
    let all: Vec<String> = columns.into_iter().map(Column::heading).filter(|heading| !heading.is_empty()).collect();
    all.chunk_by(|left, right| left == right).map(|same| (same[0].clone(), same.len())).collect()
}

impl Table {
    pub fn new(spec: &Outline, metrics: Vec<&'static Metric>, runs: &[Run], published: Option<&Grid>) -> Self {
        Self::of_some(spec, metrics, runs, published, &|_| true)
    }

    /// The table of the picked runs, with the names that its rows and columns have among all.
    pub fn of_some(
        spec: &Outline,
        metrics: Vec<&'static Metric>,
        runs: &[Run],
        published: Option<&Grid>,
        is_picked: &dyn Fn(&Run) -> bool,
    ) -> Self {
        let label = |name: &String| spec.label(name).to_owned();
        let varies = |axis: fn(&Run) -> &String| runs.iter().any(|run| axis(run) != axis(&runs[0]));
        let (datasets_vary, noises_vary) = (varies(|run| &run.dataset), varies(|run| &run.noise));
        // A spec cut down to one dataset keeps the names that its published table has.
        let keeps_dataset = published.zip(runs.first()).is_some_and(|(grid, run)| match spec.table.rows {
            Rows::Noise => grid.has_row(&format!("{}/{}", run.dataset, label(&run.noise))),
            Rows::Model => {
                metrics.iter().any(|metric| grid.has_column(&format!("{}_{}", measure(run, metric), run.dataset)))
            }
        });
        let place = |run: &Run, metric: &Metric| {
            let named = |name: &String| (label(name), spec.proper_name(name));
            let dataset =
                (datasets_vary || keeps_dataset).then(|| (run.dataset.clone(), spec.proper_name(&run.dataset)));
            let noise = (label(&run.noise), spec.noise_title(&run.noise));
            let (row, rest) = match spec.table.rows {
                Rows::Noise => ([dataset, Some(noise)], [Some(named(&run.model)), None]),
                Rows::Model => ([None, Some(named(&run.model))], [dataset, noises_vary.then_some(noise)]),
            };
            let first = (measure(run, metric).to_owned(), spec.measure_title(&run.classifier, metric));
            let (parts, titles) = std::iter::once(first).chain(rest.into_iter().flatten()).unzip();
            let (row, row_title): (Vec<_>, Vec<_>) = row.into_iter().flatten().unzip();
            ((row.join("/"), row_title.join(", ")), Column { parts, titles })
        };

        let mut places = Vec::new();
        let mut found = HashMap::<((String, String), Column), Cell>::new();
        let picked = runs.iter().filter(|run| is_picked(run));
        for (run, metric) in picked.clone().cartesian_product(&metrics) {
            let cell = found.entry(place(run, metric)).or_insert_with_key(|place| {
                places.push(place.clone());
                Cell::new(spec, run, metric)
            });
            // A fit's time counts once, whatever its classifiers.
            if *metric == &SECONDS && cell.classifier != run.classifier {
                continue;
            }
            cell.runs += 1;
            let score = run.score(metric).filter(|score| run.is_done() && score.is_finite());
            let pictures = Vec::from_iter(run.pictures.iter().filter_map(|picture| picture.score(metric.name)));
            let pictures = (!pictures.is_empty()).then(|| Sample::Pictures(pictures.into()));
            let sample = run.answers.clone().map(|answers| Sample::Tested(answers, None)).or(pictures);
            cell.samples.extend(sample.map(|sample| (run.seed, sample)));
            cell.by_seed.extend(score.map(|score| (run.seed, score)));
        }

        let rows = places.iter().map(|(row, _)| row.clone()).unique().collect_vec();
        let mut columns = places.iter().map(|(_, column)| column.clone()).unique().collect_vec();
        let order = places.iter().map(|(_, column)| &column.parts[0]).unique().collect_vec();
        columns.sort_by_key(|column| order.iter().position(|measure| **measure == column.parts[0]));
        let mut finish = |row: &(String, String), column: &Column| {
            let mut cell = found
                .remove(&(row.clone(), column.clone()))
                .unwrap_or_else(|| Cell::new(spec, &Run::default(), metrics[0]));
            // Summed in the order of the seeds, so that reordering a spec cannot move the last digit.
            cell.by_seed.sort_by_key(|(seed, _)| *seed);
            let complete = cell.by_seed.len() == cell.runs;
            cell.mean = mean(cell.by_seed.iter().map(|(_, value)| *value)).filter(|_| complete).map(as_printed);
            cell.published = published.and_then(|grid| grid.value(&row.0, &column.name()));
            cell
        };
        let mut cells: Vec<Vec<Cell>> =
            rows.iter().map(|row| columns.iter().map(|column| finish(row, column)).collect()).collect();
        mark_best(spec, &mut cells);
        let (rows, row_titles) = rows.into_iter().unzip();
        let corner = if spec.table.rows == Rows::Noise { "noise" } else { "model" };
        let cautions = cautions(spec, picked.clone().map(|run| run.model.as_str()).unique());
        Self {
            corner,
            rows,
            row_titles,
            columns,
            cells,
            shows_spread: spec.table.spread,
            metrics,
            cautions: cautions.into_iter().map(|caution| caution.sentence).collect(),
            notes: super::chosen::notes(spec, picked.clone()),
            seeds: picked.map(|run| run.seed).unique().count(),
        }
    }

    /// The cells that the spec has runs for, row by row.
    pub fn planned(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().flatten().filter(|cell| cell.runs > 0)
    }

    pub fn has_spreads(&self) -> bool {
        self.planned().any(|cell| cell.spread().is_some())
    }

    pub fn has_published(&self) -> bool {
        self.planned().any(|cell| cell.published.is_some())
    }

    /// The cell's mean as text, with `plus_minus` and its spread if the spec asks for that.
    pub fn text(&self, cell: &Cell, plus_minus: &str) -> String {
        cell.text(self.shows_spread.then_some(plus_minus))
    }

    /// The headings above the columns with these `indices`, as a reader sees them, and how many each spans.
    pub fn heading_titles(&self, indices: &[usize]) -> Vec<(String, usize)> {
        let titles = indices.iter().map(|index| self.columns[*index].heading_title()).filter(|title| !title.is_empty());
        titles.dedup_with_count().map(|(span, title)| (title, span)).collect()
    }

    /// The columns' indices in blocks that each `fit`. Columns under one heading stay together if they can.
    pub fn blocks(&self, fits: impl Fn(&[usize]) -> bool) -> Vec<Vec<usize>> {
        let mut blocks = Vec::<Vec<usize>>::new();
        for (_, group) in grouped(0..self.columns.len(), |index| self.columns[*index].heading()) {
            let mut sizes = (1..=group.len()).map(|parts| group.len().div_ceil(parts));
            for part in group.chunks(sizes.find(|size| group.chunks(*size).all(&fits)).unwrap_or(1)) {
                match blocks.last_mut() {
                    Some(block) if fits(&[block, part].concat()) => block.extend(part),
                    _ => blocks.push(part.to_vec()),
                }
            }
        }
        blocks
    }

    /// What the numbers are, such as "accuracy".
    pub fn quantity(&self) -> String {
        listed(self.metrics.iter().map(|metric| terms::quantity(metric)).unique())
    }

    /// What its marks mean. This ends the sentence of the caption.
    pub fn marks(&self) -> String {
        let bold = if self.planned().any(|cell| cell.best) { "; the best model in bold" } else { "" };
        let optimistic = self.planned().any(|cell| cell.optimistic);
        format!("{bold}.{}", if optimistic { format!(" † is {OPTIMISTIC}.") } else { String::new() })
    }

    /// Such as "Mean accuracy over 3 seeds".
    pub fn caption(&self) -> String {
        match self.seeds {
            1 => format!("The {} of one seed", self.quantity()),
            seeds => format!("Mean {} over {seeds} seeds", self.quantity()),
        }
    }
}

fn measure<'a>(run: &'a Run, metric: &Metric) -> &'a str {
    metric.heading.unwrap_or(&run.classifier)
}

fn mark_best(spec: &Outline, cells: &mut [Vec<Cell>]) {
    let complete = cells.iter_mut().flatten().filter(|cell| cell.mean.is_some());
    let contests = grouped(complete, |cell| cell.contest().map(str::to_owned));
    for (_, rivals) in contests.into_iter().filter(|(_, rivals)| rivals.len() > 1) {
        let merit = |cell: &Cell| cell.mean_text().parse().ok().map(|mean| cell.metric.merit(mean));
        let top = rivals.iter().filter_map(|cell| merit(cell)).reduce(f64::max);
        for cell in rivals {
            cell.best = merit(cell) == top;
            cell.optimistic = cell.best && spec.sweep_of(&cell.model).is_some();
        }
    }
}
