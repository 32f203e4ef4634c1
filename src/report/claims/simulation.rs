//! How often a claim holds by chance, between methods that are equally good.
//!
//! Each trial draws a dataset of two classes. A method is a vote of the nearest neighbours on six features of its
//! own, and all features are drawn alike. So no method is better in the population, though one is on any sample.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use itertools::{Itertools, iproduct};
use ndarray::Array2;

use super::{Verdict, judge};
use crate::random::Stream;
use crate::report::recorded::Results;
use crate::results::answers::{Answer, Answers};
use crate::results::details::{self, Detail, Details, Elapsed, Embedded, Fit};
use crate::results::{Manifest, Run, Status};
use crate::score::task::ACCURACY;
use crate::tensor::distance::squared_distances;

const TRIALS: u64 = 200;
const SEEDS: [u64; 3] = [3, 5, 10];
const IMAGES: usize = 60;
/// The numbers of neighbours that vote. Each makes a cell, and these cells rise and fall together, as real ones do.
const VOTERS: [usize; 5] = [3, 5, 7, 9, 11];
/// The models of a sweep. The first is also `mine`.
const SWEPT: [&str; 3] = ["mine", "second", "third"];
/// `within` and `same-time` are true of equal methods, so they are tried where they just cease to be. The accuracy of
/// `worse` is that of `mine` less this, and `mine` takes twice as long as `rival`.
const MARGIN: f64 = 0.05;
/// Each claim's id, its models and its rivals, and its other keys.
const CLAIMS: [(&str, &str, &str, &str); 9] = [
    ("ahead", "mine", "'rival'", "test = 'ahead'"),
    ("ahead-than", "mine", "'rival'", "test = 'ahead', than.noise = ['original']"),
    ("ahead-sweep", "swept", "'rival'", "test = 'ahead'"),
    ("within", "worse", "'rival'", "test = 'within', margin = 0.05"),
    ("wins", "mine", "'rival'", "test = 'wins'"),
    ("wins-all", "mine", "'rival'", "test = 'wins', share = 1.0"),
    ("better", "mine", "", "test = 'better', than.noise = ['original']"),
    ("separates", "mine", "'rival'", "test = 'separates'"),
    ("same-time", "mine", "'rival'", "test = 'same-time', factor = 2.0, iterations = 1"),
];

/// One method's view of a dataset, in which an image's class is its position modulo 2.
struct Contestant {
    features: Array2<f64>,
    /// For each image, all images from the nearest on.
    neighbours: Vec<Vec<usize>>,
}

impl Contestant {
    fn draw(stream: &mut Stream) -> Self {
        let features = Array2::from_shape_fn((IMAGES, 6), |(image, _)| stream.normal() + 0.6 * (image % 2) as f64);
        let distances = squared_distances(features.view(), features.view());
        let nearest_first = |row: &[f64]| (0..IMAGES).sorted_by(|a, b| row[*a].total_cmp(&row[*b])).collect();
        Self { neighbours: distances.outer_iter().map(|row| nearest_first(&row.to_vec())).collect(), features }
    }

    fn answers(&self, trains: &[bool], voters: usize) -> Answers {
        let answer = |image: usize| {
            let votes = self.neighbours[image].iter().filter(|other| trains[**other]).take(voters);
            Answer { image, original: image, right: 2 * votes.filter(|other| *other % 2 == image % 2).count() > voters }
        };
        Answers::new(&(0..IMAGES).filter(|image| !trains[*image]).map(answer).collect_vec())
    }
}

/// What a study of the most seeds records.
#[derive(Default)]
struct Trial {
    runs: Vec<Run>,
    points: Details<Embedded>,
    times: Details<Elapsed>,
}

impl Trial {
    /// With a `fixed` split, every seed gives the same answers.
    fn draw(number: u64, fixed: bool) -> Self {
        let (mut stream, mut trial) = (Stream::new(number, &["trial"]), Self::default());
        let names =
            iproduct!(["original", "sp-10"], ["mine", "rival"]).chain([("sp-10", SWEPT[1]), ("sp-10", SWEPT[2])]);
        let methods = names.map(|(noise, model)| (noise, model, Contestant::draw(&mut stream))).collect_vec();
        let mut halves = [0, 1].map(|_| (0..IMAGES / 2).map(|image| image < IMAGES / 4).collect_vec());
        for seed in 1..=SEEDS[2] {
            halves.iter_mut().filter(|_| !fixed).for_each(|half| stream.shuffle(half));
            let trains = (0..IMAGES).map(|image| halves[image % 2][image / 2]).collect_vec();
            for (noise, model, method) in &methods {
                let [dataset, noise, model] = ["drawn", noise, model].map(str::to_owned);
                let fit = Fit { dataset, noise, model, seed };
                VOTERS.iter().for_each(|&voters| trial.add_run(&fit, voters, method.answers(&trains, voters)));
                if fit.noise == "sp-10" && !SWEPT[1..].contains(&fit.model.as_str()) {
                    let point = |image: usize| {
                        let [x, y] = [0, 1].map(|axis| method.features[(image, axis)]);
                        Embedded { class: (image % 2).to_string(), x, y }
                    };
                    trial.points.push((fit.clone(), (0..IMAGES).filter(|image| !trains[*image]).map(point).collect()));
                    let seconds = (0.1 * stream.normal() + f64::from(fit.model == "mine")).exp2();
                    trial.times.push((fit, vec![Elapsed { iteration: 1, seconds }]));
                }
            }
        }
        trial
    }

    fn add_run(&mut self, fit: &Fit, voters: usize, answers: Answers) {
        let (Fit { dataset, noise, model, seed }, accuracy) = (fit.clone(), answers.marks.accuracy());
        let (classifier, answers) = (voters.to_string(), Some(Arc::new(answers)));
        let scores = [(ACCURACY.name, accuracy)].into();
        let run =
            Run { dataset, noise, model, classifier, seed, scores, answers, status: Status::Ok, ..Run::default() };
        if (run.noise.as_str(), run.model.as_str()) == ("sp-10", "mine") {
            let scores = [(ACCURACY.name, accuracy - MARGIN)].into();
            self.runs.push(Run { model: "worse".into(), scores, ..run.clone() });
        }
        self.runs.push(run);
    }

    /// The ids of the claims that hold on the first `seeds`. One spec has [`CLAIMS`]; another has none, and is asked
    /// which of two models is best.
    fn holding(&self, seeds: u64, folder: &Path) -> Vec<String> {
        write(&self.points, seeds, folder);
        write(&self.times, seeds, folder);
        let runs = || self.runs.iter().filter(|run| run.seed <= seeds).cloned();
        let is_plain = |run: &Run| run.noise == "sp-10" && ["mine", "rival"].contains(&run.model.as_str());
        let claims = CLAIMS.map(|(id, model, rivals, keys)| {
            format!("{{ id = '{id}', model = ['{model}'], against = [{rivals}], where.noise = ['sp-10'], {keys} }}")
        });
        let sweep = SWEPT.map(|model| format!("{{ model = '{model}', values = {{}} }}"));
        let asking = format!("sweeps.swept = [{}]\npaper = [{{ claims = [{}] }}]", sweep.join(","), claims.join(","));
        let specs = [("asking", asking, runs().collect()), ("two", String::new(), runs().filter(is_plain).collect())];
        let specs = specs.map(|(name, keys, runs)| {
            let text = format!(
                "[spec]\nname = '{name}'\ntask = 'classify'\nmodels = []\nseeds = []\ntable.rows = 'noise'\n{keys}"
            );
            Results::new(folder, toml::from_str::<Manifest>(&text).unwrap(), runs).unwrap()
        });
        let verdicts = judge(&specs).unwrap().0;
        assert!(verdicts.len() == CLAIMS.len() + 1 && verdicts.iter().all(|claim| claim.was_run()));
        verdicts.into_iter().filter(|claim| claim.ours.verdict == Verdict::Holds).map(|claim| claim.id).collect()
    }
}

fn write<T: Detail<Subject = Fit> + Clone>(details: &Details<T>, seeds: u64, folder: &Path) {
    let first: Details<T> = details.iter().filter(|(fit, _)| fit.seed <= seeds).cloned().collect();
    std::fs::write(folder.join(T::FILE), details::to_csv(&first)).unwrap();
}

/// `cargo test simulation -- --nocapture` prints the shares.
fn assert_rare(fixed: bool) {
    let (folder, mut counts) = (tempfile::tempdir().unwrap(), BTreeMap::<String, [u64; 3]>::new());
    for trial in (0..TRIALS).map(|number| Trial::draw(number, fixed)) {
        for (place, seeds) in SEEDS.into_iter().enumerate() {
            trial.holding(seeds, folder.path()).into_iter().for_each(|id| counts.entry(id).or_default()[place] += 1);
        }
    }
    for (id, counts) in &counts {
        println!("fixed split: {fixed}; {id}: {:?}%", counts.map(|count| 100.0 * count as f64 / TRIALS as f64));
    }
    assert!(counts.values().flatten().all(|count| 20 * count <= TRIALS), "of {TRIALS} trials: {counts:?}");
}

#[test]
fn with_random_splits_no_claim_holds_over_five_times_in_a_hundred() {
    assert_rare(false);
}

#[test]
fn with_one_split_no_claim_holds_over_five_times_in_a_hundred() {
    assert_rare(true);
}

/// The trials above can tell a sound interval from one that is too narrow.
#[test]
fn over_seeds_alone_one_of_two_equal_methods_is_often_the_best() {
    let folder = tempfile::tempdir().unwrap();
    let is_misled = |number: &u64| {
        let mut trial = Trial::draw(*number, false);
        trial.runs.iter_mut().for_each(|run| run.answers = None);
        trial.holding(SEEDS[2], folder.path()).contains(&"best-in-two".to_owned())
    };
    let misled = (0..20).filter(is_misled).count();
    assert!(misled >= 5, "{misled} of 20");
}
