//! Which test images a classifier got right, and each image's part in a sum of scores.

/// An image has these two bits, and the first image has the highest two of a byte.
const TESTED: u8 = 0b10;
const RIGHT: u8 = 0b01;

/// The answer to one test image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Answer {
    /// Its position in the dataset.
    pub image: usize,
    /// That of the first image that equals it, which may be its own.
    pub original: usize,
    pub right: bool,
}

/// One run's answers.
#[derive(Clone)]
pub struct Marks {
    /// Two bits for each image of the dataset, up to the last that is tested.
    pub bits: Vec<u8>,
    /// Each test image that equals an earlier image of the dataset, with the first such, ascending.
    pub originals: Vec<(usize, usize)>,
}

fn shift(image: usize) -> usize {
    6 - 2 * (image % 4)
}

impl Marks {
    /// `answers` ascend by their image.
    pub fn new(answers: &[Answer]) -> Self {
        let mut bits = vec![0; answers.last().map_or(0, |last| last.image / 4 + 1)];
        for answer in answers {
            bits[answer.image / 4] |= (TESTED | if answer.right { RIGHT } else { 0 }) << shift(answer.image);
        }
        let copies = answers.iter().filter(|answer| answer.original != answer.image);
        Self { bits, originals: copies.map(|answer| (answer.image, answer.original)).collect() }
    }

    /// In the order of the dataset.
    pub fn iter(&self) -> impl Iterator<Item = Answer> {
        let mut originals = self.originals.iter().peekable();
        (0..self.span()).filter_map(move |image| {
            let bits = self.bits[image / 4] >> shift(image);
            let original = originals.next_if(|(copy, _)| *copy == image).map_or(image, |(_, original)| *original);
            (bits & TESTED != 0).then_some(Answer { image, original, right: bits & RIGHT != 0 })
        })
    }

    /// A number above every position.
    fn span(&self) -> usize {
        4 * self.bits.len()
    }

    /// How many images were tested, with copies counted as one.
    pub fn distinct(&self) -> usize {
        let mut seen = vec![false; self.span()];
        self.iter().filter(|answer| !std::mem::replace(&mut seen[answer.original], true)).count()
    }

    pub fn accuracy(&self) -> f64 {
        self.count(RIGHT) as f64 / self.count(TESTED) as f64
    }

    fn count(&self, bit: u8) -> usize {
        self.bits.iter().map(|byte| (byte & (bit * 0b0101_0101)).count_ones() as usize).sum()
    }
}

/// Each image's part in a weighted sum of scores, each of which is a mean over images: the sum of weight · (its value −
/// the score) / the number of values. Copies are one image.
#[derive(Default)]
pub struct Parts(Vec<f64>);

impl Parts {
    /// Adds a score that is the accuracy of `marks`.
    pub fn add_accuracy(&mut self, weight: f64, marks: &Marks) {
        let (score, share) = (marks.accuracy(), weight / marks.count(TESTED) as f64);
        let (parts, mut first) = (self.up_to(marks.span()), 0);
        // By an image's two bits. A branch on them would be mispredicted half of the time.
        let part = [0.0, 0.0, share * (0.0 - score), share * (1.0 - score)];
        let part = |image: usize| part[usize::from(marks.bits[image / 4] >> shift(image) & (TESTED | RIGHT))];
        for &(copy, original) in marks.originals.iter().take_while(|(copy, _)| *copy < marks.span()) {
            (first..copy).for_each(|image| parts[image] += part(image));
            parts[original] += part(copy);
            first = copy + 1;
        }
        (first..marks.span()).for_each(|image| parts[image] += part(image));
    }

    /// Adds a score that is the mean of `values`. With `marks`, they are those of its test images, or of each n-th from
    /// the first. Without, they are those of the images in order.
    pub fn add_mean(&mut self, weight: f64, values: &[f64], marks: Option<&Marks>) {
        let count = values.len().max(1);
        let (score, share) = (values.iter().sum::<f64>() / count as f64, weight / count as f64);
        let parts = self.up_to(marks.map_or(values.len(), Marks::span));
        let add = |(image, value): (usize, &f64)| parts[image] += share * (value - score);
        match marks {
            None => values.iter().enumerate().for_each(add),
            Some(marks) => {
                let step = marks.count(TESTED).div_ceil(count).max(1);
                marks.iter().step_by(step).map(|answer| answer.original).zip(values).for_each(add);
            }
        }
    }

    /// √Σ part².
    pub fn length(&self) -> f64 {
        self.0.iter().map(|part| part * part).sum::<f64>().sqrt()
    }

    fn up_to(&mut self, images: usize) -> &mut [f64] {
        self.0.resize(self.0.len().max(images), 0.0);
        &mut self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Image 5 is a copy of 1, and both are right: the parts are 2 · (1 − ⅔) / 3 and (0 − ⅔) / 3.
    #[test]
    fn copies_are_one_image_whether_their_values_are_answers_or_given() {
        let given = [(1, 1, true), (2, 2, false), (5, 1, true)];
        let marks = Marks::new(&given.map(|(image, original, right)| Answer { image, original, right }));
        let [mut by_answers, mut by_values] = <[Parts; 2]>::default();
        by_answers.add_accuracy(1.0, &marks);
        by_values.add_mean(1.0, &[1.0, 0.0, 1.0], Some(&marks));
        for parts in [by_answers, by_values] {
            assert!((parts.length() - 8f64.sqrt() / 9.0).abs() < 1e-15);
        }
        assert_eq!(marks.distinct(), 2);
    }
}
