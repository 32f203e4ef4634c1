use proptest::prelude::*;

use super::{assert_refused, seeded};
use crate::data::{Partition, Split, class_sizes};

fn split(text: &str) -> Split {
    toml::from_str(text).unwrap()
}

/// The labels of classes of these sizes, sorted.
pub fn labels(sizes: &[usize]) -> Vec<usize> {
    sizes.iter().enumerate().flat_map(|(label, &size)| std::iter::repeat_n(label, size)).collect()
}

/// The random draw was worked out by a ChaCha8 written apart from this code. A change needs a new `SPLIT_VERSION`.
#[test]
fn each_order_picks_its_pinned_images() {
    let train = |order, seed| {
        let split = split(&format!("train_per_class = 3\norder = '{order}'"));
        split.draw(&labels(&[10, 7]), &Vec::from_iter(0..17), seed, "coil").unwrap().train
    };
    assert_eq!(train("first", 1), [0, 1, 2, 10, 11, 12]);
    assert_eq!(train("even", 1), [0, 3, 6, 10, 12, 14]);
    assert_eq!(train("random", 1), [0, 6, 9, 10, 14, 15]);
    assert_eq!(train("random", 2), [1, 3, 8, 10, 13, 14]);
}

#[test]
fn a_total_is_shared_by_largest_remainder() {
    // The exact shares are 4.6, 3.3 and 2.1.
    assert_eq!(split("train_total = 10").sizes(&[46, 33, 21]).unwrap(), [5, 3, 2]);
    assert_eq!(split("train_total = 10\nshares = 'equal'").sizes(&[46, 33, 21]).unwrap(), [4, 3, 3]);
    assert_refused(split("train_total = 70\nshares = 'equal'").sizes(&[46, 33, 21]), &["smallest class"]);
}

#[test]
fn by_default_half_trains_and_small_classes_still_fill_three_folds() {
    assert_eq!(split("").sizes(&[1, 2, 3, 4, 11]).unwrap(), [1, 1, 2, 3, 6]);
}

#[test]
fn a_spec_replaces_the_cards_amount_and_keeps_its_order() {
    let card = split("train_total = 150\norder = 'even'");
    assert_eq!(split("train_per_class = 4").over(&card), split("train_per_class = 4\norder = 'even'"));
}

#[test]
fn a_split_that_leaves_a_side_empty_is_refused() {
    assert_refused(split("train_per_class = 5").sizes(&[9, 5]), &["train_per_class", "below 5"]);
    assert_refused(split("train_per_class = 0").sizes(&[9, 5]), &["train_per_class"]);
    assert_refused(split("train_total = 2").sizes(&[90, 5]), &["train_total", "no training image"]);
    assert_refused(split("train_fraction = nan").sizes(&[9, 5]), &["between 0 and 1"]);
    assert_refused(split("train_fraction = 0.5\ntrain_total = 4").sizes(&[9, 5]), &["only one"]);
    assert_refused(split("").sizes(&[1, 1]), &["every class has one image"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_image_is_on_one_side_and_each_class_gets_its_share(
        labels in prop::collection::vec(2..20usize, 1..6).prop_flat_map(|sizes| Just(labels(&sizes)).prop_shuffle()),
        order in "first|even|random",
        fraction in 0.01..0.99,
        seed: u64,
    ) {
        let split = split(&format!("train_fraction = {fraction}\norder = '{order}'"));
        let partition = split.draw(&labels, &Vec::from_iter(0..labels.len()), seed, "any").unwrap();
        let training: Vec<usize> = partition.train.iter().map(|&image| labels[image]).collect();
        prop_assert_eq!(class_sizes(&training), split.sizes(&class_sizes(&labels)).unwrap());
        let mut all = [partition.train, partition.test].concat();
        all.sort_unstable();
        prop_assert_eq!(all, Vec::from_iter(0..labels.len()));
    }

    /// Copies may have different labels. Six images have none, so that one is left to test.
    #[test]
    fn no_test_image_has_a_copy_that_trains_and_each_class_still_gets_its_share(
        mut groups in prop::collection::vec(0..20usize, 36),
        order in "first|even|random",
        count in 1..6usize,
        seed: u64,
    ) {
        groups[30..].copy_from_slice(&[30, 31, 32, 33, 34, 35]);
        let labels = labels(&[12, 12, 12]);
        let split = split(&format!("train_per_class = {count}\norder = '{order}'"));
        let Partition { train, test, unscored } = split.draw(&labels, &groups, seed, "any").unwrap();
        prop_assert_eq!(class_sizes(&Vec::from_iter(train.iter().map(|&image| labels[image]))), [count; 3]);
        let is_new = |image: &usize| train.iter().all(|trained| groups[*trained] != groups[*image]);
        prop_assert_eq!(&test, &Vec::from_iter((0..36).filter(is_new)));
        prop_assert_eq!(train.len() + test.len() + unscored, 36);
    }
}

#[test]
fn the_order_all_leaves_no_test_set_and_keys_without_effect_are_named() {
    let all = split("order = 'all'").over(&split("train_per_class = 1"));
    let partition = all.draw(&[0, 1, 0], &[0, 1, 0], 1, "any").unwrap();
    assert_eq!((partition.train, partition.test), (vec![0, 1, 2], vec![]));

    let idle = |own: &str, card: &str| {
        Vec::from_iter(split(own).idle_keys(&split(own).over(&split(card))).into_iter().map(|(key, _)| key))
    };
    assert_eq!(idle("shares = 'equal'", "train_per_class = 8"), ["shares"]);
    assert_eq!(idle("train_total = 9", "order = 'all'"), ["train_total"]);
    assert!(
        idle("shares = 'equal'", "train_total = 8").is_empty() && idle("order = 'all'", "train_total = 8").is_empty()
    );
}

#[test]
fn copies_train_together_in_every_order() {
    let draw = |keys: &str, groups: &[usize]| split(keys).draw(&[0; 12], groups, 1, "any");
    let twice = Vec::from_iter((0..12).map(|image| image % 6));
    let train = |keys| draw(keys, &twice).map(|partition| (partition.train, partition.unscored)).unwrap();
    assert_eq!(train("train_per_class = 4\norder = 'first'"), (vec![0, 1, 6, 7], 0));
    assert_eq!(train("train_per_class = 4\norder = 'even'"), (vec![0, 3, 6, 9], 0));
    assert_eq!(train("train_per_class = 3\norder = 'first'"), (vec![0, 1, 6], 1));
    assert_eq!(train("train_per_class = 6").1, 0);
    assert_refused(draw("", &[0; 12]), &["every test image is a copy"]);
}
