//! Single and double precision, as a setting and as number types.

use bytemuck::Pod;
use faer::traits::ComplexField;
use ndarray::{Array2, ArrayD, ArrayView2, ArrayViewD, NdFloat};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Numbers of 32 or of 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    Single,
    Double,
}

/// `f32` or `f64`.
pub trait Real: NdFloat + ComplexField + Pod + Default {
    const PRECISION: Precision;

    fn narrow(value: f64) -> Self;

    fn widen(self) -> f64;

    /// A copy of `array` in standard layout.
    fn row_major(array: ArrayViewD<Self>) -> ArrayD<Self>;

    /// The one of two constants that is meant for this precision.
    #[inline(always)]
    fn either(single: f64, double: f64) -> f64 {
        if matches!(Self::PRECISION, Precision::Single) { single } else { double }
    }
}

/// A row-major copy of `matrix`, rounded to `T`.
pub fn narrowed<T: Real>(matrix: ArrayView2<f64>) -> Array2<T> {
    matrix.as_standard_layout().mapv(T::narrow)
}

macro_rules! real {
    ($type:ty, $precision:ident) => {
        impl Real for $type {
            const PRECISION: Precision = Precision::$precision;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            fn row_major(array: ArrayViewD<Self>) -> ArrayD<Self> {
                array.as_standard_layout().into_owned()
            }
        }
    };
}

real!(f32, Single);
real!(f64, Double);
