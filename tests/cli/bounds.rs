//! `ntd bounds`.

use std::path::Path;

use crate::common::{refuses, succeeds};

#[test]
fn it_prints_the_bounds_or_the_samples_that_they_need() {
    let bounds = succeeds(Path::new("."), "bounds --m 1024 --r 80 --n 476 --delta 0.05 --radius 350");
    let starts = ["quantity,value", "theorem1,29463868.01698", "theorem2,14413.20246301", "theorem3,28826.40492603"];
    assert_eq!(bounds.lines().count(), starts.len());
    assert!(bounds.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{bounds}");
    assert_eq!(
        succeeds(Path::new("."), "bounds --m 1000 --r 40 --error 0.1"),
        "quantity,value\ntheorem1,40212592391980\ntheorem2,50925636\ntheorem3,215260313\n"
    );
}

#[test]
fn values_outside_the_theorems_are_refused() {
    for (flags, phrase) in [
        ("", "--n"),
        ("--n 5 --error 1", "cannot be used with"),
        ("--n 0", "whole number"),
        ("--n 2.5", "whole number"),
        ("--error -1", "above 0"),
        ("--error nan", "above 0"),
        ("--n 5 --delta 1", "below 1"),
        ("--error 1e-300", "raise --error"),
        ("--n 1 --radius 1e308", "lower --radius"),
    ] {
        refuses(Path::new("."), &format!("bounds --m 10 --r 4 {flags}"), &[phrase]);
    }
}
