//! The factors of a Tucker model, in the three forms that the updates multiply by.

use ndarray::{Array2, ArrayView2};

use crate::error::{Error, Result};
use crate::model::kind::{Arrays, LARGEST, take_matrix};
use crate::random::Stream;
use crate::tensor::dense::{largest, product};
use crate::tensor::lane::Lanes;
use crate::tensor::multiplier::{MaybeSparse, Multiplier};
use crate::tensor::precision::Real;

/// Refuses values of the array `name` that a nonnegative model cannot use.
pub fn check_values<'a>(name: &str, values: impl IntoIterator<Item = &'a f64>) -> Result<()> {
    match values.into_iter().find(|value| !(0.0..=LARGEST).contains(*value)) {
        Some(value) => {
            Err(Error::Input(format!("`{name}` holds {value:e}; rescale it to lie between 0 and {LARGEST:e}")))
        }
        None => Ok(()),
    }
}

/// For each mode, row-major: A (n×r), Aᵀ and AᵀA.
#[derive(Clone)]
pub struct Factors<Matrix = Array2<f64>> {
    pub plain: Vec<Matrix>,
    pub transposed: Vec<Matrix>,
    pub grams: Vec<Matrix>,
}

/// The factors as they multiply tiles of lanes `L`.
pub type Narrow<L> = Factors<MaybeSparse<<L as Lanes>::Number>>;

impl<Matrix> Factors<Matrix> {
    pub fn ranks<T>(&self) -> Vec<usize>
    where
        Matrix: Multiplier<T>,
    {
        self.plain.iter().map(|factor| factor.dim().1).collect()
    }
}

impl Factors {
    pub fn new(factors: impl IntoIterator<Item = Array2<f64>>) -> Self {
        let plain: Vec<_> = factors.into_iter().map(|factor| row_major(factor.view())).collect();
        let transposed = plain.iter().map(|factor| row_major(factor.t())).collect();
        Self { transposed, grams: plain.iter().map(gram).collect(), plain }
    }

    /// Uniform on (0, 1).
    pub fn random(sample_shape: &[usize], ranks: &[usize], stream: &mut Stream) -> Self {
        let sides = sample_shape.iter().zip(ranks);
        Self::new(sides.map(|(&side, &rank)| Array2::from_shape_simple_fn((side, rank), || stream.uniform())))
    }

    /// Takes `factor_0`, `factor_1`, … out of `arrays`, and checks them against the samples.
    pub fn take(arrays: &mut Arrays, sample_shape: &[usize]) -> Result<Self> {
        let count = (0..).take_while(|mode| arrays.contains_key(&name(*mode))).count();
        if count != sample_shape.len() {
            let modes = sample_shape.len();
            return Err(Error::Input(format!(
                "samples of shape {sample_shape:?} need {modes} factors, `factor_0` to `{}`, but there are {count}",
                name(modes - 1)
            )));
        }
        let take = |(mode, &side): (usize, &usize)| {
            let factor = take_matrix(arrays, &name(mode))?;
            if factor.nrows() != side || !(1..=side).contains(&factor.ncols()) {
                return Err(Error::Input(format!(
                    "`{}` has shape {:?}, but samples of shape {sample_shape:?} need {side} rows and 1 to {side} columns",
                    name(mode),
                    factor.shape()
                )));
            }
            check_values(&name(mode), &factor).map(|()| factor)
        };
        sample_shape.iter().enumerate().map(take).collect::<Result<Vec<_>>>().map(Self::new)
    }

    pub fn arrays(&self) -> Arrays {
        self.plain.iter().enumerate().map(|(mode, factor)| (name(mode), factor.clone().into_dyn())).collect()
    }

    pub fn set(&mut self, mode: usize, factor: Array2<f64>) {
        self.grams[mode] = gram(&factor);
        self.transposed[mode] = row_major(factor.t());
        self.plain[mode] = row_major(factor.view());
    }

    /// Whether their products with cores stay far inside the range of single precision, for samples of about 1.
    pub fn suit_single(&self) -> bool {
        let mut gain = 1.0;
        let are_alike = self.grams.iter().all(|gram| {
            let most = largest(gram.diag());
            gain *= most;
            (1e-12..1e12).contains(&most) && gram.diag().iter().all(|&square| square == 0.0 || square > 1e-24 * most)
        });
        are_alike && (1e-16..1e20).contains(&gain)
    }

    /// The same factors in the number type `T`.
    pub fn narrowed<T: Real>(&self) -> Factors<MaybeSparse<T>> {
        let mut narrow = Factors { plain: Vec::new(), transposed: Vec::new(), grams: Vec::new() };
        for ((plain, transposed), gram) in self.plain.iter().zip(&self.transposed).zip(&self.grams) {
            let (lengths, ones) = (gram.diag().sqrt().to_vec(), vec![1.0; plain.nrows()]);
            narrow.plain.push(MaybeSparse::new(plain, &ones, &lengths));
            narrow.transposed.push(MaybeSparse::new(transposed, &lengths, &ones));
            narrow.grams.push(MaybeSparse::new(gram, &lengths, &lengths));
        }
        narrow
    }
}

fn name(mode: usize) -> String {
    format!("factor_{mode}")
}

fn gram(factor: &Array2<f64>) -> Array2<f64> {
    product(factor.t(), factor.view())
}

fn row_major(matrix: ArrayView2<f64>) -> Array2<f64> {
    matrix.as_standard_layout().into_owned()
}
