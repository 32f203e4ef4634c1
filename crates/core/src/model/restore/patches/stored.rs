//! What was learned, as the arrays of a model's file.

use itertools::izip;
use ndarray::{Array1, ArrayD, Axis, Ix1, Ix2, arr1};

use super::grid::{LARGEST, Shape, volume};
use super::law::KINDS;
use super::prior::{COMPONENTS, Component, Prior};
use super::range::{Range, WIDEST};
use super::repair::Learned;
use crate::error::{Result, bad_input};
use crate::model::kind::Arrays;

/// No mean, covariance or noise is larger, in units, and no variance is smaller than the second.
const LIMITS: [f64; 2] = [1e12, 1e-7];

pub fn arrays(Learned { range, patch, prior, rates, .. }: &Learned) -> Arrays {
    let (components, size) = (&prior.components, volume(*patch));
    let gather = |shape: &[usize], part: &dyn Fn(&Component) -> Vec<f64>| {
        let values = components.iter().flat_map(part).collect();
        ArrayD::from_shape_vec([&[components.len()], shape].concat(), values).expect("the components are alike")
    };
    let named = [
        ("range", arr1(&[range.low, range.high, range.unit]).into_dyn()),
        ("patch", Array1::from_iter(patch.map(|side| side as f64)).into_dyn()),
        ("rates", arr1(rates).into_dyn()),
        ("weights", gather(&[], &|one| vec![one.weight])),
        ("noises", gather(&[], &|one| vec![one.noise])),
        ("means", gather(&[size], &|one| one.mean.to_vec())),
        ("covariances", gather(&[size, size], &|one| one.covariance.iter().copied().collect())),
    ];
    named.into_iter().map(|(name, array)| (name.to_owned(), array)).collect()
}

/// The way back, for pictures of this `shape`. The `arrays` may come from a damaged file.
pub fn learned(mut arrays: Arrays, shape: Shape) -> Result<Learned> {
    let count = arrays.get("weights").map_or(0, ArrayD::len).clamp(1, COMPONENTS);
    let mut take = |name: &str, shape: &[usize], is_right: &dyn Fn(&[f64]) -> bool| {
        let array = arrays.remove(name).filter(|array| array.shape() == shape);
        let array = array.filter(|array| is_right(&Vec::from_iter(array.iter().copied())));
        array.ok_or_else(|| bad_input!("`{name}` is missing, or has the wrong shape or values"))
    };
    let within =
        |least: f64, most: f64| move |values: &[f64]| values.iter().all(|value| (least..=most).contains(value));
    let range = take("range", &[3], &|range| {
        (0.99..=1.01 * WIDEST).contains(&((range[1] - range[0]) / range[2])) && range[2] > 0.0
    })?;
    let is_side = |(side, whole): (&f64, usize)| side.fract() == 0.0 && (1.0..=whole as f64).contains(side);
    let patch = take("patch", &[3], &|patch| {
        patch.iter().zip(shape).all(is_side) && patch.iter().product::<f64>() <= LARGEST as f64
    })?;
    let patch = [0, 1, 2].map(|axis| patch[axis] as usize);
    let size = volume(patch);
    let rates = take("rates", &[KINDS], &within(0.0, 1.0))?;
    let weights = take("weights", &[count], &within(1e-30, 1.0))?;
    let noises = take("noises", &[count], &within(0.0, LIMITS[0]))?;
    let means = take("means", &[count, size], &within(-LIMITS[0], LIMITS[0]))?;
    let has_variances = |matrix: &[f64]| matrix.iter().step_by(size + 1).all(|variance| *variance >= LIMITS[1]);
    let are_covariances =
        |all: &[f64]| within(-LIMITS[0], LIMITS[0])(all) && all.chunks(size * size).all(has_variances);
    let covariances = take("covariances", &[count, size, size], &are_covariances)?;

    let parts = izip!(&weights, &noises, means.axis_iter(Axis(0)), covariances.axis_iter(Axis(0)));
    let components = parts.map(|(&weight, &noise, mean, covariance)| Component {
        weight,
        noise,
        mean: mean.into_dimensionality::<Ix1>().expect("the shape was checked").to_owned(),
        covariance: covariance.into_dimensionality::<Ix2>().expect("the shape was checked").to_owned(),
    });
    let range = Range { low: range[0], high: range[1], unit: range[2] };
    Learned::new(range, patch, Prior::new(components.collect())?, std::array::from_fn(|kind| rates[kind]))
}
