//! Rough estimates of a fit's time and memory. They order the work and bound how much runs at once;
//! no result depends on them.

use crate::spec::{ModelSpec, Noise, Spec, Task};
use crate::study::run::scenario::BLOCK;

/// The dimensions of a split.
#[derive(Clone, Copy)]
pub struct Size {
    pub train: usize,
    pub test: usize,
    pub pixels: usize,
}

impl Size {
    /// What the whole dataset takes in memory.
    pub fn bytes(self) -> u64 {
        8 * (self.train + self.test) as u64 * self.pixels as u64
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// In no particular unit.
    pub time: u64,
    /// Bytes at the peak, beside the dataset.
    pub memory: u64,
}

impl Cost {
    pub fn estimate(size: Size, noise: &Noise, model: &ModelSpec, spec: &Spec) -> Self {
        if spec.task == Task::Restore {
            // One picture at a time, with a few copies of it.
            let (own, pixels) = (model.candidates[0].recipe.method.cost(1, 0, size.pixels), size.pixels as f64);
            let time = (size.train as f64 * pixels * own.fit) as u64;
            return Self { time: time.max(1), memory: (8.0 * (6.0 * pixels + own.numbers)) as u64 };
        }
        let (fitted, unseen) = model.candidates[0].recipe.fitted_and_unseen(size.train, size.test);
        let own = Vec::from_iter(model.recipes().map(|recipe| recipe.method.cost(fitted, unseen, size.pixels)));
        let [train, pixels, block] = [size.train, size.pixels, size.test.min(BLOCK)].map(|n| n as f64);
        let (fitted, unseen) = (fitted as f64, unseen as f64);
        // Noise inflates the estimated ranks.
        let inflation = if noise.is_clean() { 1.0 } else { 3.0 };
        // Tuning costs about two fits for each candidate.
        let tuning: f64 = own.iter().filter(|_| model.is_tuned()).map(|own| 2.0 * own.fit * fitted).sum();
        let time = inflation * pixels * (own[0].fit * fitted + own[0].encode * unseen + tuning);
        // Copies of the images and their codes; then distances and kernels between images.
        let copies = (if model.is_tuned() { 10.0 } else { 8.0 } * fitted + 5.0 * block) * pixels;
        let distances = if spec.task == Task::Classify { (4.0 * train + 2.0 * block) * train } else { 0.0 };
        let classifiers = spec.classifiers.iter().map(|scorer| scorer.classifier.numbers(size.train, size.pixels));
        let numbers =
            copies + distances + classifiers.sum::<f64>() + own.iter().map(|own| own.numbers).fold(0.0, f64::max);
        Self { time: (time as u64).max(1), memory: (8.0 * numbers) as u64 }
    }
}
