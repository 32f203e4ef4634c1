//! Which values of a picture are black and white.

use ndarray::{Array3, ArrayView3};

use super::stored::{BYTES, StoredPicture};
use crate::error::{Result, bad_input};
use crate::load::Load;
use crate::model::kind::LARGEST;

/// Values from 0 up are taken for shares of 1 if the largest lies between this and 1.
const DIMMEST: f64 = 0.125;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub black: f64,
    pub white: f64,
    /// Whether no true value lies beyond them. Where they are only the ends of the data, a hidden one may.
    is_closed: bool,
}

impl Scale {
    pub const BYTES: Self = Self { black: 0.0, white: 255.0, is_closed: true };
    pub const SHARES: Self = Self { white: 1.0, ..Self::BYTES };

    /// That which `load` gives. Otherwise white is 1 for shares, the least of 255, 511, … that holds whole numbers, and
    /// else the largest value; and black is 0, or the least value if that is negative.
    pub fn of(picture: &StoredPicture, load: &Load) -> Result<Self> {
        let observed = || picture.values.iter().copied().filter(|value| !value.is_nan());
        let (least, most) =
            observed().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
        if least > most {
            return Err(bad_input!("every entry is missing, so there is nothing to restore it from"));
        }
        if let Some((at, value)) = picture.values.indexed_iter().find(|(_, value)| value.abs() > LARGEST) {
            return Err(bad_input!("the value at {at:?} is {value:?}; write NaN for a missing value"));
        }
        let closed = |black, white| Self { black, white, is_closed: true };
        let given = match (&load.range[..], load.divisor) {
            (&[black, white], _) => Some(("range", closed(black, white))),
            (_, divisor) => divisor.map(|white| ("divisor", closed(0.0, white))),
        };
        if let Some((key, scale)) = given {
            let holds = [least, most].iter().all(|value| (0.0..=1.0).contains(&scale.share(*value)));
            return holds
                .then_some(scale)
                .ok_or_else(|| bad_input!("its values run from {least} to {most}; widen `{key}`"));
        }
        Ok(match () {
            _ if picture.is_image && picture.depth.width == BYTES.width => Self::BYTES,
            _ if least < 0.0 => Self { black: least, white: if most > least { most } else { 0.0 }, is_closed: false },
            _ if most == 0.0 || (DIMMEST..=1.0).contains(&most) => Self::SHARES,
            _ if most < 65536.0 && observed().all(|value| value.fract() == 0.0) => {
                closed(0.0, ((most as u32 + 1).next_power_of_two().max(256) - 1).into())
            }
            _ => Self { black: 0.0, white: most, is_closed: false },
        })
    }

    fn share(self, value: f64) -> f64 {
        (value - self.black) / (self.white - self.black)
    }

    /// `values` with black at 0 and white at 1.
    pub fn shares(self, values: ArrayView3<f64>) -> Array3<f64> {
        values.mapv(|value| self.share(value))
    }

    /// Replaces those of `values` whose `restored` shares differ from their own. The others keep their very bits.
    pub fn take_in(self, values: &mut Array3<f64>, restored: &Array3<f64>) {
        values.zip_mut_with(restored, |value, &restored| {
            if restored != self.share(*value) {
                *value = self.value(restored);
            }
        });
    }

    /// The value that `share` stands for, within the range.
    pub fn value(self, share: f64) -> f64 {
        let share = match self.is_closed {
            true => share.clamp(0.0, 1.0),
            false if self.black == 0.0 => share.max(0.0),
            false => share,
        };
        self.black + share * (self.white - self.black)
    }
}

impl std::fmt::Display for Scale {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.black != 0.0 {
            write!(out, "black is {} and ", self.black as f32)?;
        }
        write!(out, "white is {}", self.white as f32)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::ArrayD;

    use super::*;
    use crate::picture::stored::DOUBLES;

    #[test]
    fn white_is_the_customary_value_where_there_is_one() {
        let scale = |values: [f64; 2]| {
            let array = ArrayD::from_shape_vec(vec![1, 2], values.into()).unwrap();
            Scale::of(&StoredPicture::of_array(array, DOUBLES).unwrap(), &Load::default())
        };
        let cases = [
            ([0.2, 0.9], [0.0, 1.0]),
            ([3.0, 200.0], [0.0, 255.0]),
            ([f64::NAN, 4095.0], [0.0, 4095.0]),
            ([0.0, 256.0], [0.0, 511.0]),
            ([1e-9, 2e-9], [0.0, 2e-9]),
            ([0.5, 7.5], [0.0, 7.5]),
            ([-3.0, 2.0], [-3.0, 2.0]),
            ([-3.0, -3.0], [-3.0, 0.0]),
            ([0.0, 0.0], [0.0, 1.0]),
        ];
        for (values, ends) in cases {
            assert_eq!(scale(values).map(|scale| [scale.black, scale.white]).unwrap(), ends);
        }
        assert!(scale([f64::NAN; 2]).is_err() && scale([0.0, f64::INFINITY]).is_err());
    }
}
