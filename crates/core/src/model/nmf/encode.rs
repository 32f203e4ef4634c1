//! The codes of new samples on a fixed basis.
//!
//! The problem is convex, at least at the first width of a weighted loss, so it needs no random start and can take
//! Nesterov's momentum. Each sample has its own scale, momentum and stop, so its code does not depend on the others
//! that come with it.

use ndarray::{Array2, ArrayView2, Axis};

use super::loss::{EXACT, Loss, Solver, scaled};
use super::tile::{FLOOR, Fixed, Row, Step, Tile, WIDTH, extrapolated};
use crate::model::holes::observed_mean;
use crate::model::kind::{Encoded, Encoding};
use crate::solve::stop::Ending;
use crate::tensor::dense::largest;
use crate::tensor::lane::Lane;
use crate::tensor::parallel;

/// For each row x of `samples` (n×m), the h ≥ 0 with the least loss of `basis`·h against x.
/// The columns of `basis` (m×r) sum to 1.
pub fn encode(samples: ArrayView2<f64>, basis: ArrayView2<f64>, solver: Solver, encoding: Encoding) -> Encoded {
    let factor = basis.t().as_standard_layout().mapv(|value| (value as f32).max(FLOOR));
    let fixed = Fixed::new(factor, solver.loss.step(0));
    let mut codes = Array2::zeros((samples.nrows(), basis.ncols()));
    let groups = samples.axis_chunks_iter(Axis(0), WIDTH).zip(codes.axis_chunks_iter_mut(Axis(0), WIDTH));
    let endings = parallel::map(groups, |scratch, (samples, mut codes)| {
        let units: Vec<f64> = samples.axis_chunks_iter(Axis(0), 1).map(|sample| solver.loss.unit(sample)).collect();
        let data = Array2::from_shape_fn(samples.dim(), |(i, j)| scaled(samples[[i, j]], units[i]));
        let masses = data.map_axis(Axis(1), |sample| match sample.sum() {
            sum if sum.is_nan() => observed_mean(sample).unwrap_or(0.0) * sample.len() as f64,
            sum => sum,
        });
        codes.assign(&(&masses / basis.ncols() as f64).insert_axis(Axis(1)));
        let mut tile = Tile::new(data.view(), codes.view());
        for (delta_scale, sample) in tile.delta_scale.0.iter_mut().zip(data.axis_chunks_iter(Axis(0), 1)) {
            *delta_scale = largest(sample) as f32;
        }
        let objectives = descend(&mut tile, &fixed, solver, encoding, scratch);
        for ((sample, component), code) in codes.indexed_iter_mut() {
            *code = solver.loss.code(tile.point[component].0[sample], units[sample]);
        }
        let ending = |(objective, mass): (&Vec<f64>, f64)| match solver.stop.has_levelled(objective) {
            true => Ending::Converged,
            false => solver.stop.ending_above(objective, EXACT * mass),
        };
        objectives.iter().zip(masses).map(ending).max()
    });
    Encoded { codes, ending: endings.into_iter().flatten().max().unwrap_or(Ending::Converged) }
}

/// Takes every problem of `tile` to where its stop rule is met. Returns the losses of each, up to there.
fn descend(
    tile: &mut Tile,
    fixed: &Fixed,
    Solver { loss, stop, .. }: Solver,
    encoding: Encoding,
    scratch: &mut Vec<Row>,
) -> Vec<Vec<f64>> {
    let evaluate = |tile: &mut Tile, done, scratch: &mut Vec<Row>| match (loss, done) {
        (Loss::Squares, 0) => tile.evaluate(fixed, Step::ExpandedSquares, scratch),
        (Loss::Squares, _) if !tile.has_holes => tile.evaluate_squares(fixed),
        _ => tile.evaluate(fixed, loss.step(done), scratch),
    };
    let mut objectives: Vec<_> = evaluate(tile, 0, scratch).into_iter().map(|start| vec![start]).collect();
    let (mut previous, mut results) = (tile.point.clone(), tile.point.clone());
    let mut going: Vec<usize> = (0..objectives.len()).collect();
    // Steps since the loss last rose.
    let mut streaks = [0f32; WIDTH];
    let mut done = 0;
    while !going.is_empty() {
        tile.update(fixed, scratch);
        let momentum = streaks.map(|streak| streak / (streak + 3.0));
        for (Lane(point), Lane(previous)) in tile.point.iter_mut().zip(&mut previous) {
            for i in 0..WIDTH {
                let ahead = extrapolated(point[i], previous[i], momentum[i]);
                previous[i] = std::mem::replace(&mut point[i], ahead);
            }
        }
        done += 1;
        let now = evaluate(tile, done, scratch);
        for &i in &going {
            streaks[i] = if now[i] > objectives[i][done - 1] { 0.0 } else { streaks[i] + 1.0 };
            objectives[i].push(now[i]);
        }
        let is_done =
            |losses: &[f64]| stop.reached(losses) || (encoding == Encoding::Alone && stop.has_levelled(losses));
        for i in going.extract_if(.., |&mut i| is_done(&objectives[i][1..])) {
            results.iter_mut().zip(&tile.point).for_each(|(result, point)| result.0[i] = point.0[i]);
        }
    }
    tile.point = results;
    objectives
}
