//! A deep autoencoder (Hinton and Salakhutdinov): pretrained a layer at a time by denoising, then fine-tuned whole.

use ndarray::{Array2, ArrayView2, Axis, array};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::network::{Layer, Trainer};
use crate::error::{Error, Result};
use crate::model::flat::{Decode, Flat, Matrices, Run, Shape, require_positive};
use crate::model::iterations::require_count;
use crate::model::kind::{Cost, Encoding};
use crate::random::Stream;
use crate::settings::require;
use crate::solve::eigen::mean_row;
use crate::tensor::dense::largest_magnitude;

/// Layers in the encoder, and as many in the decoder.
const DEPTH: usize = 4;
/// The weights grow with the square of a sample's length; at this one, training takes about 1 GB.
const MAX_LENGTH: usize = 4096;
/// The most samples that are encoded at a time, as the first hidden layer is larger than they are.
const MOST_ROWS: usize = 512;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Autoencoder {
    /// The epochs of pretraining for each layer.
    pretraining_epochs: usize,
    /// The epochs of fine-tuning.
    max_iterations: usize,
    /// The number of samples in one step of Adam.
    batch_size: usize,
    /// The size of Adam's steps.
    learning_rate: f64,
    /// The share of a layer's inputs that pretraining hides.
    masking: f64,
}

impl Default for Autoencoder {
    fn default() -> Self {
        Self { pretraining_epochs: 30, max_iterations: 30, batch_size: 100, learning_rate: 1e-3, masking: 0.1 }
    }
}

/// The encoder's widths, from the input to the code.
fn widths(length: usize, rank: usize) -> [usize; DEPTH + 1] {
    [
        length,
        (6 * length).div_ceil(5) + 5,
        length.div_ceil(4).max(rank + 2) + 3,
        length.div_ceil(10).max(rank + 1),
        rank,
    ]
}

/// Only the code and the output are linear.
fn is_sigmoid(depth: usize) -> bool {
    depth % DEPTH != DEPTH - 1
}

/// The names of a layer's weights and bias.
fn names(depth: usize) -> [&'static str; 2] {
    [0, 1].map(|part| Autoencoder::SHAPES[2 * depth + part].0)
}

impl Flat for Autoencoder {
    const VERSION: u32 = 2;
    #[rustfmt::skip]
    const SHAPES: &[Shape] = &[
        ("weights_0", ['d', 'a']), ("bias_0", ['1', 'a']),
        ("weights_1", ['a', 'b']), ("bias_1", ['1', 'b']),
        ("weights_2", ['b', 'c']), ("bias_2", ['1', 'c']),
        ("weights_3", ['c', 'f']), ("bias_3", ['1', 'f']),
        ("weights_4", ['f', 'c']), ("bias_4", ['1', 'c']),
        ("weights_5", ['c', 'b']), ("bias_5", ['1', 'b']),
        ("weights_6", ['b', 'a']), ("bias_6", ['1', 'a']),
        ("weights_7", ['a', 'd']), ("bias_7", ['1', 'd']),
        ("mean", ['1', 'd']), ("scale", ['1', '1']),
    ];

    fn decoder(&self) -> Option<Decode> {
        Some(|model, codes| apply(&half(model, DEPTH), codes.to_owned()) * &model["scale"] + &model["mean"])
    }

    fn cost(&self, _: usize, length: usize) -> Cost {
        Cost { numbers: 15.0 * (length as f64).powi(2), ..Cost::time(60.0, 0.2) }
    }

    fn validate(&self) -> Result<()> {
        require_count("pretraining_epochs", self.pretraining_epochs, 0)?;
        require_count("max_iterations", self.max_iterations, 1)?;
        require_count("batch_size", self.batch_size, 1)?;
        require_positive("learning_rate", self.learning_rate)?;
        require((0.0..1.0).contains(&self.masking), "masking", "at least 0 and below 1")
    }

    fn check_length(length: usize) -> Result<()> {
        if length > MAX_LENGTH {
            return Err(Error::Input(format!(
                "the autoencoder takes samples of at most {MAX_LENGTH} values, but these have {length}; make them smaller"
            )));
        }
        Ok(())
    }

    /// The objective is the squared error a sample during each epoch of fine-tuning.
    fn fit(&self, samples: ArrayView2<f64>, rank: usize, run: &mut Run) -> Result<(Matrices, Array2<f64>)> {
        let (mean, scale) = (mean_row(samples), largest_magnitude(samples));
        let input = ((&samples - &mean) / scale).mapv(|value| value as f32);
        let (mut layers, mut signal) = (Vec::new(), input.clone());
        for (depth, sides) in widths(samples.ncols(), rank).windows(2).enumerate() {
            let mut pair = mirrored_pair(sides[0], sides[1], depth, &mut run.stream);
            self.train(&mut pair, signal.view(), self.pretraining_epochs, self.masking, &mut run.stream);
            signal = pair[0].apply(signal.view());
            layers.splice(depth..depth, pair);
        }
        let errors = self.train(&mut layers, input.view(), self.max_iterations, 0.0, &mut run.stream);
        run.objective.extend(errors.iter().map(|error| error * scale * scale));
        let mut model = Matrices::from([("mean", mean), ("scale", array![[scale]])]);
        for (depth, layer) in layers.into_iter().enumerate() {
            model.extend(names(depth).into_iter().zip([layer.weights.mapv(f64::from), layer.bias.mapv(f64::from)]));
        }
        let codes = self.encode(&model, samples, 0, Encoding::Together)?;
        Ok((model, codes))
    }

    fn encode(&self, model: &Matrices, samples: ArrayView2<f64>, _: u64, _: Encoding) -> Result<Array2<f64>> {
        let (encoder, count) = (half(model, 0), samples.nrows());
        let mut codes = Array2::zeros((count, encoder[DEPTH - 1].bias.len()));
        // Parts of one size, since a last part of a single row would be rounded otherwise.
        let size = count.div_ceil(count.div_ceil(MOST_ROWS).max(1)).max(1);
        for (rows, mut codes) in samples.axis_chunks_iter(Axis(0), size).zip(codes.axis_chunks_iter_mut(Axis(0), size))
        {
            codes.assign(&apply(&encoder, (&rows - &model["mean"]) / &model["scale"]));
        }
        Ok(codes)
    }
}

impl Autoencoder {
    /// Teaches `layers` to give back `data` from a copy with a share of its values set to zero.
    /// Returns each epoch's squared error a sample.
    fn train(
        &self,
        layers: &mut [Layer<f32>],
        data: ArrayView2<f32>,
        epochs: usize,
        masking: f64,
        stream: &mut Stream,
    ) -> Vec<f64> {
        let mut trainer = Trainer::new(layers, self.learning_rate);
        let mut order: Vec<usize> = (0..data.nrows()).collect();
        let epoch = |_| {
            stream.shuffle(&mut order);
            let step = |batch| {
                let target = data.select(Axis(0), batch);
                let input = target.mapv(|value| if masking > 0.0 && stream.uniform() < masking { 0.0 } else { value });
                trainer.step(input, target.view())
            };
            order.chunks(self.batch_size).map(step).sum::<f64>() / data.nrows() as f64
        };
        (0..epochs).map(epoch).collect()
    }
}

/// The encoder's layer at `depth` and the decoder's that undoes it, which starts as its transpose.
/// Weights follow Glorot and Bengio's rule: four times as large before a sigmoid, whose slope is ¼.
fn mirrored_pair(outer: usize, inner: usize, depth: usize, stream: &mut Stream) -> [Layer<f32>; 2] {
    let bound = (6.0 / (outer + inner) as f64).sqrt();
    let drawn = Array2::from_shape_simple_fn((outer, inner), || (bound * (2.0 * stream.uniform() - 1.0)) as f32);
    [(drawn.view(), depth), (drawn.t(), 2 * DEPTH - 1 - depth)].map(|(weights, depth)| {
        let (sigmoid, bias) = (is_sigmoid(depth), Array2::zeros((1, weights.ncols())));
        let gain = if sigmoid { 4.0 } else { 1.0 };
        Layer { weights: Array2::from_shape_fn(weights.dim(), |index| gain * weights[index]), bias, sigmoid }
    })
}

/// The half of the network that begins at layer `first`.
fn half(model: &Matrices, first: usize) -> [Layer<f64>; DEPTH] {
    std::array::from_fn(|at| {
        let [weights, bias] = names(first + at).map(|name| model[name].clone());
        Layer { weights, bias, sigmoid: is_sigmoid(first + at) }
    })
}

fn apply(layers: &[Layer<f64>], signal: Array2<f64>) -> Array2<f64> {
    layers.iter().fold(signal, |signal, layer| layer.apply(signal.view()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn layers_have_the_papers_widths_and_never_narrow_before_the_code() {
        assert_eq!(super::widths(1024, 44), [1024, 1234, 259, 103, 44]);
        assert_eq!(super::widths(1024, 400), [1024, 1234, 405, 401, 400]);
    }
}
