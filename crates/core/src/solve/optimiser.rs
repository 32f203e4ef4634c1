//! First-order optimisers on flat parameter vectors.

use itertools::izip;

use crate::tensor::lane::vectorised;

/// Adam (Kingma and Ba), with decay rates 0.9 and 0.999. PaCMAP and the autoencoder use it.
pub struct Adam {
    rate: f32,
    steps: i32,
    mean: Vec<f32>,
    square: Vec<f32>,
}

impl Adam {
    pub fn new(parameters: usize, rate: f64) -> Self {
        Self { rate: rate as f32, steps: 0, mean: vec![0.0; parameters], square: vec![0.0; parameters] }
    }

    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        crate::interrupt::check();
        self.steps = self.steps.saturating_add(1);
        vectorised!(|_simd| {
            let rate = self.rate * (1.0 - 0.999f32.powi(self.steps)).sqrt() / (1.0 - 0.9f32.powi(self.steps));
            for (parameter, &slope, mean, square) in izip!(parameters, gradient, &mut self.mean, &mut self.square) {
                *mean += 0.1 * (slope - *mean);
                *square += 0.001 * (slope * slope - *square);
                *parameter -= rate * *mean / (square.sqrt() + 1e-7);
            }
        });
    }
}

/// Momentum with a gain for each parameter (Jacobs's delta-bar-delta rule). t-SNE and TriMap use it.
pub struct DeltaBarDelta {
    rate: f32,
    steps: usize,
    velocity: Vec<f32>,
    gain: Vec<f32>,
}

impl DeltaBarDelta {
    /// Steps taken at the lower momentum.
    pub const EARLY_STEPS: usize = 250;

    pub fn new(parameters: usize, rate: f64) -> Self {
        Self { rate: rate as f32, steps: 0, velocity: vec![0.0; parameters], gain: vec![1.0; parameters] }
    }

    fn momentum(&self) -> f32 {
        if self.steps < Self::EARLY_STEPS { 0.5 } else { 0.8 }
    }

    /// Where momentum alone would carry `parameters`: the point for Nesterov's gradient.
    pub fn look_ahead(&self, parameters: &[f32], ahead: &mut [f32]) {
        let momentum = self.momentum();
        for ((ahead, parameter), velocity) in ahead.iter_mut().zip(parameters).zip(&self.velocity) {
            *ahead = parameter + momentum * velocity;
        }
    }

    /// A gain grows by 0.2 while its parameter keeps going downhill, and shrinks by a fifth when it overshoots.
    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        crate::interrupt::check();
        vectorised!(|_simd| {
            let (momentum, rate) = (self.momentum(), self.rate);
            for (parameter, &slope, velocity, gain) in izip!(parameters, gradient, &mut self.velocity, &mut self.gain) {
                *gain = if *velocity * slope <= 0.0 { *gain + 0.2 } else { (*gain * 0.8).max(0.01) };
                *velocity = momentum * *velocity - rate * *gain * slope;
                *parameter += *velocity;
            }
        });
        self.steps += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Minimises (x − 3)² + 5(y + 1)².
    fn assert_finds_the_minimum(mut step: impl FnMut(&mut [f32], &[f32])) {
        let mut point = [0.0, 0.0];
        for _ in 0..500 {
            let gradient = [2.0 * (point[0] - 3.0), 10.0 * (point[1] + 1.0)];
            step(&mut point, &gradient);
        }
        assert!((point[0] - 3.0).abs() < 1e-3 && (point[1] + 1.0).abs() < 1e-3, "{point:?}");
    }

    #[test]
    fn both_reach_the_minimum_of_a_quadratic() {
        let (mut adam, mut gains) = (Adam::new(2, 0.1), DeltaBarDelta::new(2, 0.001));
        assert_finds_the_minimum(|point, gradient| adam.step(point, gradient));
        assert_finds_the_minimum(|point, gradient| gains.step(point, gradient));
    }

    #[test]
    fn adams_first_step_is_its_rate_whatever_the_slope() {
        let mut point = [0.0, 0.0];
        Adam::new(2, 0.5).step(&mut point, &[100.0, -0.1]);
        assert!((point[0] + 0.5).abs() < 1e-4 && (point[1] - 0.5).abs() < 1e-4, "{point:?}");
    }
}
