//! Labels as files store them: numbers, text, or one-hot rows.

use std::hash::Hash;
use std::path::Path;

use itertools::Itertools;
use ndarray::{Array2, ArrayView1, ArrayView2, Ix2};

use super::container::Value;
use super::{spelling, table};
use crate::classes::{self, Label};
use crate::error::{Result, bad_input};
use crate::text::shape_text;

/// The labels in a vector, or in a matrix that is one-hot either way.
pub fn of_value(value: Value) -> Result<Vec<Label>> {
    let (shape, found) = match value {
        Value::Strings(strings) => return Ok(strings.iter().map(|name| Label::Name(name.trim().to_owned())).collect()),
        Value::Numbers(numbers) if numbers.shape().contains(&numbers.len()) => return classes::whole_numbers(numbers),
        Value::Numbers(numbers) => {
            let matrix = numbers.view().into_dimensionality::<Ix2>().ok();
            (shape_text(numbers.shape()), matrix.and_then(|matrix| one_hot(matrix).or_else(|| one_hot(matrix.t()))))
        }
        Value::Cells(_) => ("a cell array of arrays".to_owned(), None),
    };
    found.ok_or_else(|| bad_input!("it is {shape}, but labels are one number or one one-hot row an image"))
}

/// The position of the 1 in each row, if all its other values are 0 or −1.
pub fn one_hot(matrix: ArrayView2<f64>) -> Option<Vec<Label>> {
    let label = |row: ArrayView1<f64>| {
        let (position, value) = row.iter().enumerate().filter(|(_, v)| ![0.0, -1.0].contains(*v)).exactly_one().ok()?;
        (*value == 1.0).then_some(Label::Number(position as i64))
    };
    matrix.outer_iter().map(label).collect()
}

/// Whether there are several classes, and some have several members.
pub fn are_classes<T: Hash + Eq>(labels: &[T]) -> bool {
    (2..labels.len()).contains(&labels.iter().unique().count())
}

/// Each label as the position of its first occurrence. Labels that group the images alike have the same.
pub fn grouping<T: Hash + Eq>(labels: &[T]) -> Vec<usize> {
    let mut first = std::collections::HashMap::new();
    labels.iter().enumerate().map(|(index, label)| *first.entry(label).or_insert(index)).collect()
}

/// The labels in a text file of their own: one a line, all in one line, one-hot rows, or a column under a usual heading.
pub fn of_text(path: &Path, notes: &mut Vec<String>) -> Result<Vec<Label>> {
    let rows: Vec<_> = table::Text::read(path)?.rows().map_ok(|(_, row)| row).try_collect()?;
    let Some(first) = rows.first() else { return Err(bad_input!("it is empty; write one label a line")) };
    let column = |column: usize| Vec::from_iter(rows.iter().map(|row| row.get(column).unwrap_or_default().to_owned()));
    let mut names = match first.iter().position(|cell| table::heads_classes(cell, None)) {
        _ if rows.len() == 1 => first.iter().map(str::to_owned).collect(),
        _ if rows.iter().all(|row| row.len() == 1) => {
            let mut names = column(0);
            let is_heading = table::number(&names[0]).is_none() && !names[1..].contains(&names[0]);
            names.split_off(usize::from(is_heading))
        }
        Some(headed) => column(headed).split_off(1),
        None => {
            let numbers = rows.iter().flatten().map(|cell| table::number(cell).unwrap_or(f64::NAN)).collect();
            let matrix = Array2::from_shape_vec((rows.len(), first.len()), numbers).ok();
            let found = matrix.and_then(|matrix| one_hot(matrix.view()));
            return found.ok_or_else(|| bad_input!("it has several columns; head the one with the classes `label`"));
        }
    };
    if let Some(numbers) = names.iter().map(|name| table::number(name)).collect::<Option<Vec<_>>>() {
        return classes::whole_numbers(numbers);
    }
    notes.extend(spelling::unify(&mut names));
    Ok(names.into_iter().map(Label::Name).collect())
}
