//! Datasets in which an image is present more than once.

use super::Study;

/// Writes image `index` of pure noise, in one of five classes, into `folder` under `name`.
fn write_noise(study: &Study, folder: &str, index: u64, name: &str) {
    let mut state = index + 1;
    let mut image = b"P5 6 6 255\n".to_vec();
    image.extend((0..36).map(|_| {
        state = (state ^ state >> 29).wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 56) as u8
    }));
    study.write(&format!("{folder}/{}/{index}-{name}.pgm", index % 5), image);
}

/// A study of 200 such images, each present twice.
fn twice(keys: &str) -> Study {
    let study = Study::new();
    (0..200).for_each(|index| ["a", "b"].iter().for_each(|name| write_noise(&study, "noise", index, name)));
    study.write("study.toml", format!("dataset = 'noise'\nseeds = [1, 2, 3]\n{keys}"));
    study
}

fn column(study: &Study, out: &str, name: &str) -> Vec<String> {
    study.rows(&format!("{out}/study/runs.csv")).iter().map(|row| row[name].clone()).collect()
}

fn accuracy(study: &Study, out: &str) -> f64 {
    column(study, out, "accuracy").iter().map(|text| text.parse::<f64>().unwrap()).sum::<f64>() / 3.0
}

#[test]
fn noise_with_every_image_twice_scores_as_chance_does() {
    let study = twice("models = 'raw'\nclassifiers = 'knn'");
    assert!(study.said("grouped", "").contains("noise has 200 copies of other images; copies stay on one side"));
    assert!((accuracy(&study, "grouped") - 0.2).abs() < 0.07);
    assert_eq!([column(&study, "grouped", "copies"), column(&study, "grouped", "unscored")], [["200"; 3], ["0"; 3]]);
    // A twin in another fold would make one neighbour the best choice every time.
    assert_ne!(column(&study, "grouped", "tuned"), ["k=1"; 3]);

    assert!(study.said("apart", "--set split.copies=independent").contains("may be tested after another has trained"));
    assert!(accuracy(&study, "apart") > 0.5);
    assert_eq!(column(&study, "apart", "tuned"), ["k=1"; 3]);
}

#[test]
fn with_given_sides_the_test_copies_of_training_images_are_not_scored() {
    let study = Study::new();
    (0..100).for_each(|index| write_noise(&study, "sides/train", index, "a"));
    (40..200).for_each(|index| write_noise(&study, "sides/test", index, "b"));
    let spec = "dataset = 'sides'\nseeds = [1, 2, 3]\nmodels = 'raw'\nclassifiers = 'knn'\nclassifier.knn.max_k = 1";
    study.write("study.toml", spec);
    assert!(study.said("out", "").contains("up to 60 copies of training images unscored"));
    assert_eq!(column(&study, "out", "unscored"), ["60"; 3]);
    assert!(accuracy(&study, "out") < 0.3);
}

/// With two components a twin is still the nearest image, but noise puts it farther off than with all of them.
#[test]
fn tuning_is_not_led_by_twins() {
    let keys = "models = 'pca'\nclassifiers = 'knn'\nnoise = 'gaussian-20'\ncorruption.schedule = 'all'\n\
                model.pca.tune.rank = [1, 2, 3, 30]";
    let study = twice(keys);
    let always_largest = |out: &str| column(&study, out, "tuned").iter().all(|tuned| tuned.starts_with("rank=30"));
    study.said("grouped", "");
    study.said("apart", "--set split.copies=independent");
    assert!(always_largest("apart") && !always_largest("grouped"));
}

#[test]
fn data_without_copies_is_split_alike_either_way_and_clustering_still_fits_every_image() {
    let study = Study::new();
    assert!(!study.said("grouped", "--model raw").contains("copies"));
    study.said("apart", "--model raw --set split.copies=independent");
    for name in ["accuracy", "tuned"] {
        assert_eq!(column(&study, "grouped", name), column(&study, "apart", name));
    }
    study.write(
        "study.toml",
        "dataset = 'shapes'\ntask = 'cluster'\nmodels = 'raw'\nseeds = 1\nsplit.copies = 'independent'",
    );
    study.said("clusters", "");
    assert_eq!(column(&study, "clusters", "train_samples"), ["36"]);
}
