//! A picture as its file holds it, with all that writing it again takes.

use ndarray::{Array2, Array3, ArrayD, ArrayView3, Axis};

use crate::arrays::numbers::{Encoding, Kind};
use crate::error::{Result, bad_input};
use crate::text::shape_text;

/// An array whose first axis is no longer than this, and whose others are, has its channels first.
const MOST_COLOURS: usize = 4;

pub const BYTES: Encoding = Encoding { kind: Kind::Unsigned, width: 1, big_endian: false };
pub const WORDS: Encoding = Encoding { width: 2, ..BYTES };
pub const DOUBLES: Encoding = Encoding { kind: Kind::Float, width: 8, ..BYTES };

pub struct StoredPicture {
    /// Height × width × channels, in standard layout and on the file's own scale.
    pub values: Array3<f64>,
    pub depth: Encoding,
    pub axes: Axes,
    /// The opacity of each pixel, which is no part of what is restored.
    pub alpha: Option<Array2<f64>>,
    /// Its colour profile.
    pub profile: Option<Vec<u8>>,
    /// Whether it comes from an image file, and not from an array.
    pub is_image: bool,
}

/// How an array holds a picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Axes {
    Grey,
    ChannelsLast,
    ChannelsFirst,
    /// The pages of a TIFF stack. As an array, they come last.
    Pages,
}

impl Axes {
    /// Those of an array of this `shape`, and its height, width and channels.
    pub fn of(shape: &[usize]) -> Result<(Self, [usize; 3])> {
        match *shape {
            _ if shape.contains(&0) => Err(bad_input!("the array of {} is empty", shape_text(shape))),
            [height, width] => Ok((Self::Grey, [height, width, 1])),
            [channels, height, width] if channels <= MOST_COLOURS && height.min(width) > MOST_COLOURS => {
                Ok((Self::ChannelsFirst, [height, width, channels]))
            }
            [height, width, channels] => Ok((Self::ChannelsLast, [height, width, channels])),
            _ => Err(bad_input!(
                "the array's shape is ({}), but a picture is height x width, or height x width x channels; give one \
                 picture or cube",
                shape_text(shape)
            )),
        }
    }

    pub fn of_image(channels: usize) -> Self {
        if channels == 1 { Self::Grey } else { Self::ChannelsLast }
    }

    /// What a user should know of this reading.
    pub fn note(self) -> Option<&'static str> {
        match self {
            Self::Grey | Self::ChannelsLast => None,
            Self::ChannelsFirst => Some("its first axis is taken for the channels"),
            Self::Pages => Some("its pages are taken for the channels of one cube"),
        }
    }

    /// `picture` as such an array.
    pub fn arrange(self, picture: ArrayView3<f64>) -> ArrayD<f64> {
        let view = match self {
            Self::Grey => picture.index_axis_move(Axis(2), 0).into_dyn(),
            Self::ChannelsLast | Self::Pages => picture.into_dyn(),
            Self::ChannelsFirst => picture.permuted_axes([2, 0, 1]).into_dyn(),
        };
        view.as_standard_layout().into_owned()
    }
}

impl StoredPicture {
    pub fn of_array(array: ArrayD<f64>, depth: Encoding) -> Result<Self> {
        let (axes, shape) = Axes::of(array.shape())?;
        let array = if axes == Axes::ChannelsFirst { array.permuted_axes(vec![1, 2, 0]) } else { array };
        let values = crate::arrays::numbers::row_major(array).into_shape_with_order(shape).expect("the size is kept");
        Ok(Self { values, depth, axes, alpha: None, profile: None, is_image: false })
    }

    pub fn shape(&self) -> [usize; 3] {
        self.values.dim().into()
    }

    pub fn holes(&self) -> usize {
        self.values.iter().filter(|value| value.is_nan()).count()
    }

    /// Rounds its values as its depth does.
    pub fn round(&mut self) {
        if self.depth.kind != Kind::Float {
            self.values.mapv_inplace(f64::round);
        }
    }
}
