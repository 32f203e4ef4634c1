//! One run of each task: what it scores on a fitted model.

use super::guard::{guarded, timed};
use super::learn::Learned;
use super::scenario::Scenario;
use crate::error::Result;
use crate::results::answers::{Answer, Answers};
use crate::score::classify::{Queries, Trained, Training, accuracy};
use crate::score::cluster::{Agreement, kmeans};
use crate::score::reconstruct::{Averaging, Residuals};
use crate::score::task::{self, Metric};
use crate::spec::Scorer;
use crate::study::cache::entry::Measured;

/// These `scores`, and what came up in encoding for them.
fn measured(learned: &Learned, scores: impl IntoIterator<Item = (Metric, f64)>) -> Measured {
    Measured {
        scores: scores.into_iter().map(|(metric, score)| (metric.name.to_owned(), score)).collect(),
        encoding: learned.take_ending(),
        filled: learned.preparation.has_filled(),
        ..Measured::default()
    }
}

/// A trained classifier on its way through the test set.
struct Scoring<'a> {
    trained: Trained<'a>,
    predicted: Vec<usize>,
    seconds: f64,
}

/// The score of each of `scorers`, which share the distances between features. One may fail alone.
pub fn classify(learned: &Learned, scenario: &Scenario, scorers: &[&Scorer]) -> Result<Vec<Result<Measured>>> {
    let mut encode_seconds = 0.0;
    let features = timed(&mut encode_seconds, || learned.train_features())?;
    let training = Training::new(features.view(), &scenario.train_labels, scenario.classifier_seed)
        .grouped(&scenario.train_groups);
    let mut scorings = Vec::new();
    for scorer in scorers {
        let mut seconds = 0.0;
        let trained = timed(&mut seconds, || guarded(|| scorer.classifier.train(&training)));
        scorings.push(trained.map(|trained| Scoring { trained, predicted: Vec::new(), seconds }));
    }

    for block in scenario.test_blocks() {
        let features = timed(&mut encode_seconds, || learned.test_features(block))?;
        let queries = Queries::new(&training, features.view());
        for slot in &mut scorings {
            let Ok(scoring) = slot else { continue };
            match timed(&mut scoring.seconds, || guarded(|| scoring.trained.predictor.predict(&queries))) {
                Ok(predicted) => scoring.predicted.extend(predicted),
                Err(error) => *slot = Err(error),
            }
        }
    }

    let (truth, shared) = (scenario.test_labels(), measured(learned, []));
    let answers = |predicted: &[usize]| {
        let answers = itertools::izip!(&scenario.partition.test, predicted, &truth);
        let answer =
            |(&image, guess, label)| Answer { image, original: scenario.originals[image], right: guess == label };
        Answers::new(&Vec::from_iter(answers.map(answer)))
    };
    let score = |Scoring { trained, predicted, seconds }| Measured {
        scores: [(task::ACCURACY.name.to_owned(), accuracy(&predicted, &truth))].into(),
        answers: Some(answers(&predicted)),
        tuned: trained.tuned,
        on_edge: Some(trained.on_edge),
        encode_seconds,
        seconds: Some(seconds),
        ..shared.clone()
    };
    Ok(scorings.into_iter().map(|scoring| scoring.map(score)).collect())
}

/// k-means on the features of the fitted images. Only the scores look at their labels.
pub fn cluster(learned: &Learned, scenario: &Scenario) -> Result<Measured> {
    let (mut encode_seconds, mut seconds) = (0.0, 0.0);
    let features = timed(&mut encode_seconds, || learned.train_features())?;
    let clusters =
        timed(&mut seconds, || kmeans(features.view(), scenario.class_names.len(), scenario.classifier_seed))?;
    let Agreement { accuracy, nmi, purity, ari } = Agreement::new(&clusters.labels, &scenario.train_labels);
    let scores = [(task::ACCURACY, accuracy), (task::NMI, nmi), (task::PURITY, purity), (task::ARI, ari)];
    Ok(Measured { encode_seconds, seconds: Some(seconds), ..measured(learned, scores) })
}

/// How far the reconstructions are from the clean images.
pub fn reconstruct(learned: &Learned, scenario: &Scenario, averaging: Averaging) -> Result<Measured> {
    let (mut train, mut test, mut encode_seconds) = (Residuals::default(), Residuals::default(), 0.0);
    train.add(&scenario.clean_train(), timed(&mut encode_seconds, || learned.rebuilt_train())?)?;
    for block in scenario.test_blocks() {
        let rebuilt = timed(&mut encode_seconds, || learned.rebuilt_test(block.clone()))?;
        test.add(&scenario.clean_test(block), rebuilt)?;
    }
    let scores = [
        train.scores([task::TRAIN_ERROR, task::TRAIN_RRE, task::TRAIN_PSNR, task::TRAIN_SSIM], averaging),
        test.scores([task::TEST_ERROR, task::TEST_RRE, task::TEST_PSNR, task::TEST_SSIM], averaging),
    ];
    Ok(Measured {
        train_l1_error: train.l1_error(),
        test_l1_error: test.l1_error(),
        radius: Some(train.radius.max(test.radius)),
        encode_seconds,
        ..measured(learned, scores.concat())
    })
}
