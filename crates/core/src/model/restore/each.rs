//! A restorer as a model of a stack. It learns nothing: each sample is restored on its own, and its values are its features.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, ArrayViewD};
use schemars::{JsonSchema, Schema};
use serde::Serialize;

use crate::error::{Result, bad_input};
use crate::model::kind::{Ability, Arrays, Cost, Encoded, Encoding, Fit, Fitted, Kind, Restorer, Summary};
use crate::settings::{self, Settings};
use crate::solve::stop::Ending;
use crate::tensor::dense::rows;

pub struct Each {
    restorer: Arc<dyn Restorer>,
    settings: Settings,
    schema: fn() -> Schema,
    version: u32,
    /// How many times an iteration shrinks the singular values of a whole picture.
    shrinkings: f64,
}

impl Each {
    /// The kind whose settings are the fields of `restorer`.
    pub fn kind<R: Restorer + Serialize + JsonSchema + 'static>(
        restorer: R,
        version: u32,
        shrinkings: f64,
    ) -> Box<dyn Kind> {
        let (settings, schema) = (settings::resolved(&restorer), settings::schema::<R>);
        Box::new(Self { restorer: Arc::new(restorer), settings, schema, version, shrinkings })
    }
}

/// A sample's height, width and channels. Any further axes join the channels.
pub(super) fn picture_shape(sample_shape: &[usize]) -> Result<[usize; 3]> {
    match sample_shape {
        [height, width, rest @ ..] => Ok([*height, *width, rest.iter().product()]),
        _ => Err(bad_input!(
            "this model restores pictures, and each sample is a vector; give the samples their height and width, or \
             for one picture use `ntd repair`"
        )),
    }
}

impl settings::Configured for Each {
    fn settings(&self) -> Settings {
        self.settings.clone()
    }

    fn schema(&self) -> Schema {
        (self.schema)()
    }
}

impl Kind for Each {
    fn version(&self) -> u32 {
        self.version
    }

    fn check(&self, shape: &[usize]) -> Result<()> {
        self.restorer.check_picture(picture_shape(&shape[1..])?)
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Reconstruct, Ability::Mask]
    }

    fn restorer(&self) -> Option<&dyn Restorer> {
        Some(&*self.restorer)
    }

    fn cost(&self, _: usize, length: usize) -> Cost {
        let time = 10.0 * self.shrinkings * (length as f64).sqrt();
        Cost { fit: time, encode: time, numbers: 14.0 * length as f64 }
    }

    fn fit(&self, samples: ArrayViewD<f64>, seed: u64) -> Result<Fit> {
        let rank = samples.shape()[1..].to_vec();
        let model = self.restore(Arrays::new(), &rank)?;
        let Encoded { codes, ending } = model.encode(samples, seed, Encoding::Alone)?;
        Ok(Fit { model, codes, summary: Summary { rank, ending, ..Summary::default() } })
    }

    fn restore(&self, _: Arrays, sample_shape: &[usize]) -> Result<Box<dyn Fitted>> {
        self.restorer.check_picture(picture_shape(sample_shape)?)?;
        Ok(Box::new(Restoring { restorer: self.restorer.clone(), sample_shape: sample_shape.to_vec() }))
    }
}

struct Restoring {
    restorer: Arc<dyn Restorer>,
    sample_shape: Vec<usize>,
}

impl Fitted for Restoring {
    fn encode(&self, samples: ArrayViewD<f64>, seed: u64, _: Encoding) -> Result<Encoded> {
        let (shape, mut codes, mut ending) =
            (picture_shape(&self.sample_shape)?, rows(samples).into_owned(), Ending::Fixed);
        for code in codes.outer_iter_mut() {
            let mut picture = code.into_shape_with_order(shape).expect("a row holds one sample");
            let repaired = self.restorer.repair(picture.view(), seed, &|_| {})?;
            picture.assign(&repaired.picture);
            ending = ending.max(repaired.summary.ending);
        }
        Ok(Encoded { codes, ending })
    }

    fn reconstruct(&self, codes: ArrayView2<f64>) -> Option<Array2<f64>> {
        Some(codes.to_owned())
    }

    fn code_shape(&self) -> Option<Vec<usize>> {
        Some(self.sample_shape.clone())
    }

    fn arrays(&self) -> Arrays {
        Arrays::new()
    }
}
