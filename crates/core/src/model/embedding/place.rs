//! Gives an unseen sample a code from those of its neighbours among the training samples.

use ndarray::{Array1, Array2, ArrayView2};

use crate::error::Result;
use crate::model::kind::Encoding;
use crate::neighbours::search::Neighbour;
use crate::neighbours::search::nearest;

/// A query is a near copy of the points within half the distance to its neighbour of this number.
const SURROUNDINGS: usize = 10;

/// A code for each row of `queries`, which `locate` finds from the row's number and its `count` nearest `points`.
/// A query that is one of the points, but for rounding, keeps that point's row of `embedding`.
/// With [`Encoding::Alone`], a near copy of a point is also [`anchored`] to it.
pub fn place(
    points: ArrayView2<f64>,
    embedding: ArrayView2<f64>,
    queries: ArrayView2<f64>,
    count: usize,
    encoding: Encoding,
    locate: impl Fn(usize, &[Neighbour]) -> Result<Array1<f64>>,
) -> Result<Array2<f64>> {
    let rounding = 1e-10 * points.fold(0.0, |largest, value| value.abs().max(largest));
    let mut codes = Array2::zeros((queries.nrows(), embedding.ncols()));
    for (row, list) in nearest(points, queries, count.max(SURROUNDINGS)).iter().enumerate() {
        let first = |count: usize| &list[..count.min(list.len())];
        let copies = list.iter().take_while(|near| near.distance <= rounding).count();
        let code = match (encoding, copies) {
            (Encoding::Together, 0) => locate(row, first(count))?,
            (Encoding::Together, _) => embedding.row(list[0].index).to_owned(),
            (Encoding::Alone, 0) => anchored(locate(row, first(count))?, embedding, first(SURROUNDINGS)),
            (Encoding::Alone, _) => blend(embedding, first(copies), &Array1::ones(copies)),
        };
        codes.row_mut(row).assign(&code);
    }
    Ok(codes)
}

/// (y + Σ w_j y_j) / (1 + Σ w_j) for the `code` y, where w_j = max((R / d_j)² − 1, 0) and R is half the distance to
/// the last of `list`. This is Shepard's interpolation with a bounded reach: it tends to y_j as the query tends to
/// point j, and is y itself where no point is nearer than R.
fn anchored(mut code: Array1<f64>, embedding: ArrayView2<f64>, list: &[Neighbour]) -> Array1<f64> {
    let reach = list[list.len() - 1].distance / 2.0;
    let mut total = 1.0;
    for near in list.iter().take_while(|near| near.distance < reach) {
        let weight = (reach / near.distance).powi(2) - 1.0;
        code.scaled_add(weight, &embedding.row(near.index));
        total += weight;
    }
    code / total
}

/// The weighted mean of the listed rows of `embedding`.
pub fn blend(embedding: ArrayView2<f64>, list: &[Neighbour], weights: &Array1<f64>) -> Array1<f64> {
    let mut sum = Array1::zeros(embedding.ncols());
    for (near, &weight) in list.iter().zip(weights) {
        sum.scaled_add(weight, &embedding.row(near.index));
    }
    sum / weights.sum()
}
