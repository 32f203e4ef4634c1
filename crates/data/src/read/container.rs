//! What the formats that hold named arrays have in common.

use ndarray::{Array1, ArrayD, IxDyn, ShapeBuilder};

use crate::arrays::numbers::damaged;
use crate::error::{Result, bad_input};
use crate::limits;

/// A file of named arrays. An error is its cause and remedy, without the file's name.
pub trait Container {
    /// Every variable, from its header. A field of a struct or a group is named `outer.inner`.
    fn variables(&mut self) -> Result<Vec<Variable>>;

    fn read(&mut self, name: &str) -> Result<Value>;

    /// Whether it follows MATLAB's customs: pixels column by column, images along the last axis, and indices from 1.
    fn is_matlab(&self) -> bool {
        false
    }

    /// Whether the format itself says that the first axis counts the images.
    fn has_samples_first(&self) -> bool {
        false
    }
}

pub struct Variable {
    pub name: String,
    /// What it holds, or why it cannot be read and how to convert it.
    pub content: Result<Content>,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// Numbers or strings, of this shape.
    Array(Vec<usize>),
    /// A cell array of so many arrays of numbers.
    Cells(usize),
}

pub enum Value {
    Numbers(ArrayD<f64>),
    Strings(Vec<String>),
    Cells(Vec<ArrayD<f64>>),
}

impl Variable {
    pub fn readable(&self) -> Result<&Content> {
        self.content.as_ref().map_err(|cause| bad_input!("`{}`: {cause}", self.name))
    }

    /// Its length, if it has at most one axis that is longer than 1.
    pub fn vector_length(&self) -> Option<usize> {
        match &self.content {
            Ok(Content::Array(shape)) if shape.iter().filter(|&&length| length != 1).count() <= 1 => {
                Some(shape.iter().product())
            }
            _ => None,
        }
    }
}

impl Content {
    /// That of a cell array of `count` elements, going by its `first`. One of strings or of single numbers is a vector.
    pub fn of_cells(count: usize, first: Self) -> Result<Self> {
        let Self::Array(shape) = first else { return Err(bad_input!("it holds cell arrays within a cell array")) };
        limits::samples(count)?;
        let values = limits::values(&[&[count], &shape[..]].concat())?;
        Ok(if values == count { Self::Array(vec![count]) } else { Self::Cells(count) })
    }
}

impl Value {
    /// That of a cell array with these `elements`.
    pub fn of_cells(elements: impl Iterator<Item = Result<Self>>) -> Result<Self> {
        let (mut arrays, mut strings, mut values) = (Vec::new(), Vec::new(), 0);
        for element in elements {
            values += match element? {
                Self::Numbers(array) if strings.is_empty() => {
                    let size = array.len();
                    arrays.push(array);
                    size
                }
                Self::Strings(rows) if arrays.is_empty() => {
                    strings.push(rows.concat());
                    rows.iter().map(String::len).sum()
                }
                Self::Numbers(_) | Self::Strings(_) | Self::Cells(_) => {
                    return Err(bad_input!("its cells must all hold arrays of numbers, or all hold text"));
                }
            };
            limits::values(&[values])?;
        }
        Ok(match arrays.iter().all(|array: &ArrayD<f64>| array.len() == 1) {
            _ if arrays.is_empty() => Self::Strings(strings),
            true => Self::Numbers(Array1::from_iter(arrays.into_iter().flatten()).into_dyn()),
            false => Self::Cells(arrays),
        })
    }

    /// That of a sparse matrix of `shape`. Column j has the `values` from `starts[j]` to `starts[j + 1]`, in their `rows`.
    pub fn of_sparse(shape: &[usize], rows: &[f64], starts: &[f64], values: &[f64]) -> Result<Self> {
        let misfit = || damaged("a sparse matrix's indices do not fit its shape");
        if shape.len() != 2 || starts.len() != shape[1] + 1 || !starts.is_sorted() {
            return Err(misfit());
        }
        limits::values(shape)?;
        let mut matrix = ArrayD::zeros(IxDyn(shape).f());
        for (column, ends) in starts.windows(2).enumerate() {
            for entry in ends[0] as usize..ends[1] as usize {
                let (row, value) = rows.get(entry).zip(values.get(entry)).ok_or_else(misfit)?;
                *matrix.get_mut([*row as usize, column]).ok_or_else(misfit)? = *value;
            }
        }
        Ok(Self::Numbers(matrix))
    }

    /// That of a MATLAB array of characters with so many `rows`, from its `units` in column-major order. MATLAB's are
    /// those of UTF-16, and SciPy's are whole characters.
    pub fn of_characters(rows: usize, units: &[u32]) -> Result<Self> {
        if !units.len().is_multiple_of(rows.max(1)) || rows > limits::SAMPLES {
            return Err(damaged("its text does not fit its shape"));
        }
        let utf16 =
            |&unit: &u32| char::from_u32(unit).map_or(vec![unit as u16], |it| it.encode_utf16(&mut [0; 2]).into());
        let row = |row| String::from_utf16_lossy(&Vec::from_iter(units.iter().skip(row).step_by(rows).flat_map(utf16)));
        Ok(Self::Strings((0..rows).map(|index| row(index).trim_end_matches([' ', '\0']).to_owned()).collect()))
    }
}

/// Refuses a file whose list of variables, at this `depth` of structs or groups, is past a limit.
pub fn check_listing(variables: &[Variable], depth: usize) -> Result<()> {
    match (variables.len(), depth) {
        (limits::VARIABLES.., _) => Err(bad_input!("it is past the limit of {} variables", limits::VARIABLES)),
        (_, limits::NESTING..) => Err(bad_input!("it nests past the limit of {} levels", limits::NESTING)),
        _ => Ok(()),
    }
}
