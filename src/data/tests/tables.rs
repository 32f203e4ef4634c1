//! The same 12 vectors of 10 values, in 3 classes, in tables as people keep them.

use itertools::Itertools;

use super::{assert_refused, read_file};
use crate::data::Dataset;
use crate::error::Result;

const NAMES: &str = "a,b,c,d,e,f,g,h,i,j";

fn values(row: usize) -> impl Iterator<Item = usize> {
    (0..10).map(move |column| (row * 10 + column + 3).pow(2) * 37 % 211)
}

/// `line` makes each row from its number and its values.
fn table(head: &str, line: impl Fn(usize, String) -> String) -> Result<Dataset> {
    read_file(format!("{head}\n{}", (0..12).map(|row| line(row, values(row).join(","))).join("\n")).into(), "")
}

fn labelled(row: usize, values: String) -> String {
    format!("{},{values}", row % 3)
}

#[track_caller]
fn assert_is_the_sample(dataset: &Dataset) {
    let stored = dataset.images.iter().map(|value| (value * dataset.preparation.divisor).round() as usize);
    assert_eq!(stored.collect_vec(), (0..12).flat_map(values).collect_vec(), "{:?}", dataset.notes);
    assert_eq!(dataset.labels, (0..12).map(|row| row % 3).collect_vec(), "{:?}", dataset.notes);
}

#[test]
fn headings_that_are_numbers_are_no_sample_and_keep_the_columns_in_order() {
    for headings in [
        "400,410,420,430,440,450,460,470,480,490",
        "4000,3998,3995,3993,3991,3988,3986,3984,3981,3979",
        "0.1,0.15,0.2,0.25,0.3,0.35,0.4,0.45,0.5,0.55",
    ] {
        let dataset =
            table(&format!("sample,{headings}"), |row, values| format!("k{}", labelled(row, values))).unwrap();
        assert_is_the_sample(&dataset);
        assert!(dataset.notes.iter().any(|note| note.contains("line 1 for headings")));
    }
    assert_is_the_sample(&table("0,0,1,2,3,4,5,6,7,8,9", labelled).unwrap());
    let count = |text: &str| read_file(text.into(), "labels = false").unwrap().labels.len();
    assert_eq!(count("0,1,2,3\n5,3,1,1\n4,9,2,2\n"), 2);
    assert_eq!(count("a,b,c,d\n0,1,2,3\n5,3,1,1\n4,9,2,2\n"), 3);
    assert_eq!(count("2,4,6,8,10\n3,6,9,12,15\n5,6,7,8,9\n"), 3);
}

#[test]
fn titles_with_numbers_and_rows_of_units_are_passed_over_and_named() {
    for (head, line) in [
        (format!("Run,2024,3\nlabel,{NAMES}"), 1),
        ("12,11".to_owned(), 1),
        (format!("label,{NAMES}\n-{}", ",mV".repeat(10)), 2),
    ] {
        let dataset = table(&head, labelled).unwrap();
        assert_is_the_sample(&dataset);
        assert!(dataset.notes.contains(&format!("skipped lines above the samples: {line}")), "{:?}", dataset.notes);
    }
}

#[test]
fn identifiers_are_no_values_wherever_they_stand() {
    let id = |row: usize| 8000 + row * 53 % 97;
    for dataset in [
        table(&format!("sample_id,label,{NAMES}"), |row, values| format!("{},{}", id(row), labelled(row, values))),
        table(&format!("label,{NAMES},ID"), |row, values| format!("{},{row}", labelled(row, values))),
        table(&format!("label,{NAMES},patientId"), |row, values| format!("{},{}", labelled(row, values), row / 2)),
        table(&format!(",Unnamed: 0,label,{NAMES}"), |row, values| {
            format!("{row},{},{}", id(row), labelled(row, values))
        }),
        table("", |row, values| format!("{},k{}", id(row), labelled(row, values))),
    ] {
        assert_is_the_sample(&dataset.unwrap());
    }
}

#[test]
fn a_mark_that_may_set_off_thousands_is_refused_unless_it_is_decimal_elsewhere() {
    let with = |cells: [&str; 2]| read_file(format!("label;a;b\n1;987;{}\n2;{};3\n", cells[1], cells[0]).into(), "");
    for cell in ["1,234", "1.234"] {
        assert_refused(with([cell, "2"]), &["line 3", cell, "thousands"]);
    }
    assert_eq!(with(["1,234", "0,5"]).unwrap().images[[1, 0]], 1.234 / 987.0);
}

#[test]
fn classes_may_be_digits_and_letters_or_flags_but_not_missing() {
    let classes =
        |names: [&str; 3]| table(&format!("label,{NAMES}"), |row, values| format!("{},{values}", names[row % 3]));
    assert_is_the_sample(&classes(["0", "1", "A"]).unwrap());
    assert_refused(classes(["cat", "dog", "?"]), &["line 4", "missing"]);
    let flags = |row: usize| (0..3).map(|class| if row % 3 == class { "True" } else { "False" }).join(",");
    assert_is_the_sample(
        &table(&format!("{NAMES},is_a,is_b,is_c"), |row, values| format!("{values},{}", flags(row))).unwrap(),
    );
    let sided =
        table(&format!("is_train,label,{NAMES}"), |row, values| format!("{},{}", row < 9, labelled(row, values)));
    assert_eq!(sided.unwrap().census().sides, Some((vec![3; 3], 3)));
}

#[test]
fn a_named_column_of_classes_is_not_taken_for_a_pixel_to_make_a_square() {
    let text = format!(
        "a,b,c,Outcome\n{}",
        (0..12).map(|row| format!("{},{},{},{}", row % 2, row % 4, row / 4, row % 3)).join("\n")
    );
    assert_refused(read_file(text.into(), ""), &["--labels Outcome", "--labels false"]);
}

#[test]
fn a_column_of_text_does_not_hide_a_named_column_of_classes() {
    let line = |row: usize, values| format!("{},{values},{}", ["f", "m"][row % 2], row % 3);
    assert_refused(table(&format!("sex,{NAMES},Outcome"), line), &["--labels sex", "--labels Outcome"]);
}

#[test]
fn an_empty_column_of_remarks_is_no_value() {
    let line = |row, values| labelled(row, values) + ",";
    assert_is_the_sample(&table(&format!("label,{NAMES},remarks"), line).unwrap());
}
