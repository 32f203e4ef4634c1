//! The iteration that learns the model, and the one that applies it to new samples.

use std::time::Instant;

use ndarray::{Array1, Array2, ArrayD, ArrayViewD, Axis, arr1};

use super::group::Group;
use super::noise::{LAW, LEVELS, Noise, Range, Tally, middle};
use super::smoother::Smoother;
use super::spread::{Spread, WIDEST};
use super::start::{Start, white};
use super::subspace::{Subspace, Targets, first_scores};
use super::weigh::{Judge, Scratch, Stage, rounded};
use crate::error::{Error, Result};
use crate::model::kind::{Arrays, Summary, take_matrix};
use crate::solve::stop::{Ending, StopRule};
use crate::tensor::batch::Chain;
use crate::tensor::dense::{largest, median_above, rows};
use crate::tensor::lane::{Lane, Lanes, Single};
use crate::tensor::parallel;
use crate::tensor::precision::{Precision, Real};

/// In so many first iterations, [`Start::genuine`] judges the ends of the range.
const ROUGH: usize = 2;
/// After so many, the E step is [`Stage::Strict`].
const LENIENT: usize = 6;
/// After so many, the spread is learned. Earlier, it would grow around the blocks that are not yet found.
const EVEN: usize = 8;
/// The subspace is learned anew in one of so many iterations.
const RELEARN: usize = 2;
/// New samples are in another unit if their median is over the first multiple of white, or their largest value under
/// the second.
const BRIGHTEST: f64 = 1.5;
const DIMMEST: f64 = 0.01;
/// The least variance of inliers, as a share of the first: an exact fit.
const EXACT: f64 = 1e-12;
/// Inliers of a smaller first variance are too close for single precision.
const SINGLE_VARIANCE: f64 = 1e-8;

/// All that a fit learns, for values divided by `unit`.
pub struct Learned {
    unit: f64,
    start: Start,
    noise: Noise,
    pub subspace: Subspace,
    /// Whether it comes from a file without a spread. Such a model keeps the rules that it was fitted by: it is never
    /// [`Stage::Strict`], and its repair also takes out dense noise.
    has_one_scale: bool,
}

/// A row for each sample, in the data's own unit.
pub struct Estimates {
    pub repaired: Array2<f64>,
    pub cores: Array2<f64>,
    /// Each entry's chance of being an outlier.
    pub outliers: Array2<f64>,
}

impl Estimates {
    /// From the repaired values, the core and the chances of each of the `samples`.
    fn new(samples: Vec<[Vec<f64>; 3]>, unit: f64) -> Self {
        let matrix = |part: usize, unit: f64| {
            let values = samples.iter().flat_map(|parts| &parts[part]).map(|value| value * unit).collect();
            Array2::from_shape_vec((samples.len(), samples[0][part].len()), values).expect("samples are alike")
        };
        Self { repaired: matrix(0, unit), cores: matrix(1, unit), outliers: matrix(2, 1.0) }
    }
}

fn estimate<L: Lanes>(group: &Group<L>, sample: usize, denoises: bool) -> [Vec<f64>; 3] {
    [group.repaired(sample, denoises), group.core(sample), group.outliers(sample)]
}

/// The E step's tables after `done` iterations.
fn judge<'a, L: Lanes>(noise: &Noise, start: &'a Start, done: usize) -> Judge<'a, L> {
    let stage = match done {
        ..ROUGH if !start.is_two_valued => Stage::Rough(start.genuine.view()),
        ..LENIENT => Stage::Lenient,
        _ => Stage::Strict,
    };
    Judge::new(noise, EXACT * start.variance, stage)
}

fn is_single(precision: Precision, start: &Start) -> bool {
    precision == Precision::Single && start.variance >= SINGLE_VARIANCE
}

/// The objective of the summary is the mean scale of the samples' inliers.
pub fn fit(
    samples: ArrayViewD<f64>,
    ranks: Option<&[usize]>,
    stop: StopRule,
    seed: u64,
    precision: Precision,
) -> Result<(Learned, Estimates, Summary)> {
    let single = (precision == Precision::Single).then(|| Problem::new::<f32>(&samples));
    match single.filter(|problem| is_single(precision, &problem.start)) {
        Some(problem) => iterate::<Single>(problem, ranks, stop, seed),
        None => iterate::<Lane>(Problem::new::<f64>(&samples), ranks, stop, seed),
    }
}

/// The training samples, divided by `unit`, a row for each.
struct Problem<'a> {
    values: Array2<f64>,
    shape: &'a [usize],
    unit: f64,
    range: Range,
    start: Start,
    clock: Instant,
}

impl<'a> Problem<'a> {
    /// The values are rounded to `T` first, so that all steps agree on which lie at an end of the range.
    fn new<T: Real>(samples: &'a ArrayViewD<f64>) -> Self {
        let (clock, unit) = (Instant::now(), white(samples));
        let values = rows(samples.view()).mapv(|value| rounded::<T>(value / unit));
        let range = Range { low: values.fold(f64::INFINITY, |least, &value| least.min(value)) };
        Self { start: Start::new(values.view(), range), values, shape: &samples.shape()[1..], unit, range, clock }
    }
}

fn iterate<L: Lanes>(
    Problem { values, shape, unit, range, start, clock }: Problem,
    ranks: Option<&[usize]>,
    stop: StopRule,
    seed: u64,
) -> Result<(Learned, Estimates, Summary)> {
    let mut noise = Noise::new(range, start.variance, values.ncols());
    if start.is_two_valued {
        noise.fix_places();
    }
    let mut groups: Vec<Group<L>> =
        values.axis_chunks_iter(Axis(0), L::WIDTH).map(|values| Group::new(values, range, &start)).collect();
    let (mut scores, mut known, mut summary) = (first_scores(values.nrows(), seed), None, Summary::default());

    let subspace = loop {
        let done = summary.objective.len();
        let judge = judge(&noise, &start, done);
        let tallies = parallel::map(groups.iter_mut(), |scratch, group| {
            let mut tally = Tally::default();
            judge.weigh(&mut group.observed, &group.predicted, scratch, Some(&mut tally));
            group.aim();
            tally
        });
        let tally = tallies.into_iter().fold(Tally::default(), Tally::add);
        noise.learn(&tally, start.fill);
        if done + 1 >= ROUGH && !start.is_two_valued {
            noise.learn_places(&tally);
        }
        if done >= EVEN {
            noise.spread.learn(&tally.levels, &tally.entries);
        }
        let subspace = match known.take() {
            Some(subspace) if done % RELEARN != 0 => subspace,
            _ => {
                let noise = groups.iter().flat_map(|group| group.noise.values()).take(values.nrows()).collect();
                let tiles = groups.iter().map(|group| &group.targets[..]).collect();
                Subspace::learn(&Targets { shape, tiles, noise }, ranks, &mut scores)?
            }
        };
        let smoother = Smoother::new(&subspace);
        parallel::map(groups.iter_mut(), |chain, group| group.predict(&smoother, chain));
        summary.objective.push(unit * groups.iter().flat_map(Group::scales).sum::<f64>() / values.nrows() as f64);
        summary.elapsed.push(clock.elapsed().as_secs_f64());
        if stop.reached(&summary.objective) {
            break subspace;
        }
        known = Some(subspace);
    };
    summary.ending = stop.ending(&summary.objective);
    let estimates = groups.iter().flat_map(|group| (0..group.count).map(|sample| estimate(group, sample, false)));
    Ok((
        Learned { unit, start, noise, subspace, has_one_scale: false },
        Estimates::new(estimates.collect(), unit),
        summary,
    ))
}

/// The same iteration with all that the samples share held still. Each stops once its own scale has settled.
pub fn encode(
    samples: ArrayViewD<f64>,
    learned: &Learned,
    stop: StopRule,
    precision: Precision,
) -> (Estimates, Ending) {
    let settle = if is_single(precision, &learned.start) { settle::<Single> } else { settle::<Lane> };
    settle(samples, learned, stop)
}

fn settle<L: Lanes>(samples: ArrayViewD<f64>, learned: &Learned, stop: StopRule) -> (Estimates, Ending) {
    let Learned { unit, start, noise, subspace, has_one_scale } = learned;
    let stages = [0, ROUGH, if *has_one_scale { ROUGH } else { LENIENT }];
    let (samples, judges) = (rows(samples), stages.map(|done| judge(noise, start, done)));
    let (tiles, smoother) = (samples.axis_chunks_iter(Axis(0), L::WIDTH), Smoother::new(subspace));
    let results = parallel::map(tiles, |(scratch, chain): &mut (Scratch<L>, Chain<L>), values| {
        let mut group = Group::new((&values / *unit).view(), noise.range, start);
        let (mut scales, mut results) = (vec![Vec::new(); values.nrows()], vec![Default::default(); values.nrows()]);
        let mut going: Vec<usize> = (0..values.nrows()).collect();
        while !going.is_empty() {
            let done = scales[0].len();
            let judge = &judges[usize::from(done >= ROUGH) + usize::from(done >= LENIENT)];
            judge.weigh(&mut group.observed, &group.predicted, scratch, None);
            group.aim();
            group.predict(&smoother, chain);
            scales.iter_mut().zip(group.scales()).for_each(|(scales, now)| scales.push(now));
            for sample in going.extract_if(.., |&mut sample| stop.reached(&scales[sample])) {
                results[sample] = (estimate(&group, sample, *has_one_scale), stop.ending(&scales[sample]));
            }
        }
        results
    });
    let (estimates, endings): (Vec<_>, Vec<Ending>) = results.into_iter().flatten().unzip();
    (Estimates::new(estimates, *unit), endings.into_iter().max().unwrap_or_default())
}

impl Learned {
    /// Refuses new `samples` in another unit than those of the fit. Nearly all their entries would pass for outliers.
    pub fn check_unit(&self, samples: &ArrayViewD<f64>) -> Result<()> {
        let Some(typical) = median_above(samples, 0.0) else { return Ok(()) };
        let (highest, unit) = (largest(samples), self.unit);
        let found = if typical > BRIGHTEST * unit {
            format!("half of their positive values are {} or more", typical as f32)
        } else if highest < DIMMEST * unit {
            format!("they reach only {}", highest as f32)
        } else {
            return Ok(());
        };
        Err(Error::Input(format!(
            "these samples seem to be in another unit: {found}, and the model's white is {}; scale them as the \
             training samples were, or fit a model to them",
            unit as f32
        )))
    }

    /// The middle of each of the histogram's bins in the data's own unit, and its chance.
    pub fn outlier_law(&self) -> Vec<(f64, f64)> {
        let Noise { range, law, .. } = &self.noise;
        law.indexed_iter()
            .map(|(bin, &chance)| (self.unit * (range.low + range.span() * middle(bin)), chance))
            .collect()
    }

    pub fn arrays(&self) -> Arrays {
        let Self { unit, start, noise, subspace, has_one_scale } = self;
        let named = [
            ("unit", arr1(&[*unit]).into_dyn()),
            ("lowest", arr1(&[noise.range.low]).into_dyn()),
            ("typical", start.typical.clone().into_dyn()),
            ("genuine", start.genuine.clone().into_dyn()),
            ("inlier_variances", arr1(&[start.variance, noise.variance]).into_dyn()),
            ("inlier_places", noise.places.clone().into_dyn()),
            ("outlier_law", noise.law.clone().into_dyn()),
            ("components", subspace.components().clone().into_dyn()),
            ("prior_variances", subspace.variances.clone().into_dyn()),
            ("leverage", subspace.leverage.clone().into_dyn()),
        ];
        let spread = [
            ("level_spreads", noise.spread.levels.clone().into_dyn()),
            ("entry_spreads", noise.spread.entries.clone().into_dyn()),
            ("two_valued", arr1(&[f64::from(start.is_two_valued)]).into_dyn()),
        ];
        let named = named.into_iter().chain(spread.into_iter().filter(|_| !has_one_scale));
        let factors = subspace.factors().iter().enumerate();
        let factors = factors.map(|(mode, factor)| (format!("factor_{mode}"), factor.clone().into_dyn()));
        named.map(|(name, array)| (name.to_owned(), array)).chain(factors).collect()
    }

    /// From [`Self::arrays`], which may be damaged, for samples of `shape`.
    pub fn take(mut arrays: Arrays, shape: &[usize]) -> Result<Self> {
        let misfit = |name: &str| Error::Input(format!("`{name}` does not suit samples of shape {shape:?}"));
        let mut columns = |name: &str, rows: usize| {
            let matrix = take_matrix(&mut arrays, name)?;
            let suits = matrix.nrows() == rows && (1..=rows).contains(&matrix.ncols());
            if suits && matrix.iter().all(|value| value.abs() < 2.0) { Ok(matrix) } else { Err(misfit(name)) }
        };
        let factors = shape.iter().enumerate().map(|(mode, &side)| columns(&format!("factor_{mode}"), side));
        let factors = factors.collect::<Result<Vec<_>>>()?;
        let components = columns("components", factors.iter().map(Array2::ncols).product())?;

        let has_one_scale = !arrays.contains_key("entry_spreads");
        let mut take = |name: &str, shape: &[usize], allowed: std::ops::RangeInclusive<f64>| {
            let suits =
                |array: &ArrayD<f64>| array.shape() == shape && array.iter().all(|value| allowed.contains(value));
            arrays.remove(name).filter(suits).map(Array1::from_iter).ok_or_else(|| misfit(name))
        };
        let (size, positive) = (shape.iter().product(), f64::from_bits(1)..=f64::MAX);
        let matrix = |values: Array1<f64>, shape| values.into_shape_with_order(shape).expect("the shape was checked");
        let variances = take("inlier_variances", &[2], 0.0..=f64::MAX)?;
        let start = Start {
            typical: take("typical", &[size], 0.0..=1.0)?,
            genuine: matrix(take("genuine", &[2, size], 0.0..=1.0)?, (2, size)),
            variance: variances[0],
            fill: None,
            is_two_valued: !has_one_scale && take("two_valued", &[1], 0.0..=1.0)?[0] > 0.0,
        };
        let noise = Noise {
            range: Range { low: take("lowest", &[1], 0.0..=1.0)?[0] },
            law: take("outlier_law", &[LAW], positive.clone())?,
            places: matrix(take("inlier_places", &[LEVELS, 3], 0.0..=1.0)?, (LEVELS, 3)),
            variance: variances[1],
            spread: match has_one_scale {
                true => Spread::even(LEVELS, size),
                false => Spread {
                    levels: take("level_spreads", &[LEVELS], 1.0 / WIDEST..=WIDEST)?,
                    entries: take("entry_spreads", &[size], 1.0 / WIDEST..=WIDEST)?,
                },
            },
        };
        let variances = take("prior_variances", &[components.ncols() + components.nrows()], 0.0..=f64::MAX)?;
        let subspace = Subspace::new(factors, components, variances, take("leverage", &[size], 0.0..=f64::MAX)?);
        Ok(Self { unit: take("unit", &[1], positive)?[0], start, noise, subspace, has_one_scale })
    }
}
