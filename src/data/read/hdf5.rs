//! HDF5 files: those of MATLAB's `save -v7.3`, which list an array's axes backwards, and plain ones.

use std::path::Path;

use hdf5_pure::{DType, Dataset, File, Group, Object};
use ndarray::{ArrayD, IxDyn, ShapeBuilder};

use super::container::{Container, Content, Value, Variable, check_listing};
use crate::arrays::numbers::damaged;
use crate::data::limits;
use crate::error::{Result, bad_input};

pub const MAGIC: &[u8] = b"\x89HDF";
/// Where that lies in a MAT file, whatever the text before it says.
pub const MATLAB_OFFSET: usize = 512;
/// Deflate shrinks no data by more than this factor.
const DEFLATE_RATIO: u64 = 1032;

pub struct Reader {
    file: File,
    matlab: bool,
    /// The datasets that have been listed, by their variables' names.
    datasets: Vec<(String, Dataset)>,
}

impl Reader {
    pub fn new(path: &Path, matlab: bool) -> Result<Self> {
        Ok(Self { file: File::open_streaming(path).map_err(damaged)?, matlab, datasets: Vec::new() })
    }

    fn list(&mut self, group: &Group, prefix: &str, depth: usize, variables: &mut Vec<Variable>) -> Result<()> {
        for name in group.datasets().map_err(damaged)? {
            check_listing(variables, depth)?;
            let (dataset, name) = (group.dataset(&name).map_err(damaged)?, format!("{prefix}{name}"));
            variables.push(Variable { name: name.clone(), content: self.content(&dataset) });
            self.datasets.push((name, dataset));
        }
        // MATLAB keeps the elements of cell arrays in `#refs#`, and objects in `#subsystem#`.
        for name in group.groups().map_err(damaged)?.into_iter().filter(|name| !name.starts_with('#')) {
            check_listing(variables, depth)?;
            let (inner, name) = (group.group(&name).map_err(damaged)?, format!("{prefix}{name}"));
            let before = variables.len();
            let outcome = match inner.attrs().is_ok_and(|attributes| attributes.contains_key("MATLAB_sparse")) {
                true => Err(bad_input!("it is a sparse matrix; in MATLAB, run {name} = full({name}) and save again")),
                false => self.list(&inner, &format!("{name}."), depth + 1, variables),
            };
            // An empty group counts too, or groups that link to one another would escape the limit.
            let cause = outcome.err().or((variables.len() == before).then(|| bad_input!("it is empty")));
            variables.extend(cause.map(|cause| Variable { name, content: Err(cause) }));
        }
        Ok(())
    }

    /// The shape, as the program that wrote it counts its axes.
    fn shape(&self, dataset: &Dataset) -> Result<Vec<usize>> {
        let lengths = |shape: Vec<u64>| Vec::from_iter(shape.into_iter().map(|n| n.try_into().unwrap_or(usize::MAX)));
        let mut shape = lengths(dataset.shape().map_err(damaged)?);
        // A chunk is unpacked whole, so a small array could hide a large one.
        let chunk = limits::values(&lengths(dataset.chunk_shape().map_err(damaged)?.unwrap_or_default()))?;
        let (count, width) = (limits::values(&shape)?, dataset.element_size().map_err(damaged)?);
        if shape.len() > limits::AXES || chunk > count.saturating_mul(4).max(1 << 20) || width > 256 {
            return Err(damaged("its axes, its chunks or its elements are out of all proportion"));
        }
        // Chunks that were never written read as zeros, so a tiny file could fill the memory.
        if count as u64 * width > self.file.file_size().saturating_mul(DEFLATE_RATIO) {
            return Err(damaged("it claims more values than it can hold"));
        }
        if self.matlab {
            shape.reverse();
        }
        Ok(shape)
    }

    fn content(&self, dataset: &Dataset) -> Result<Content> {
        if dataset.dtype().map_err(damaged)? != DType::ObjectReference {
            return self.array_shape(dataset).map(Content::Array);
        }
        let cells = self.cells(dataset)?;
        Content::of_cells(cells.len(), Content::Array(self.array_shape(&cells[0])?))
    }

    /// The shape of an array of numbers or of strings; for any other, why it cannot be read.
    fn array_shape(&self, dataset: &Dataset) -> Result<Vec<usize>> {
        let (shape, attributes) = (self.shape(dataset)?, dataset.attrs().map_err(damaged)?);
        match dataset.dtype().map_err(damaged)? {
            _ if attributes.contains_key("MATLAB_empty") => Ok(vec![0, 0]),
            _ if attributes.contains_key("MATLAB_object_decode") => {
                Err(bad_input!("it is an object, such as a string or a table; in MATLAB, apply cellstr or table2array"))
            }
            _ if is_characters(dataset) => Ok(vec![shape.first().copied().unwrap_or(0)]),
            DType::Compound(_) | DType::Array(..) | DType::ObjectReference => {
                Err(bad_input!("it is complex or nested; save it as an array of real numbers"))
            }
            _ => Ok(shape),
        }
    }

    /// The elements of a cell array, of which there is at least one.
    fn cells(&self, dataset: &Dataset) -> Result<Vec<Dataset>> {
        let count = self.shape(dataset)?.iter().product();
        limits::samples(count)?;
        if count > limits::CELLS {
            return Err(bad_input!("it is past the limit of {} cells; join them with cat(3, …)", limits::CELLS));
        }
        let element = |object| match object {
            Object::Dataset(dataset) => Ok(*dataset),
            _ => Err(bad_input!("its cells hold structs; save a cell array of images")),
        };
        let cells: Vec<_> =
            dataset.dereference().map_err(damaged)?.into_iter().map(element).collect::<Result<_, _>>()?;
        if cells.len() == count { Ok(cells) } else { Err(damaged("its cells do not fit its shape")) }
    }

    fn array(&self, dataset: &Dataset) -> Result<Value> {
        let shape = self.array_shape(dataset)?;
        let is_text = is_characters(dataset);
        let bytes = self.shape(dataset)?.iter().product::<usize>() as u64 * dataset.element_size().map_err(damaged)?;
        match dataset.dtype().map_err(damaged)? {
            _ if shape.contains(&0) => Ok(Value::Numbers(ArrayD::zeros(shape))),
            kind if is_text || matches!(kind, DType::String | DType::VariableLengthString) => match is_text {
                _ if bytes > limits::TEXT_BYTES as u64 => {
                    Err(bad_input!("its text is past the limit of {} bytes", limits::TEXT_BYTES))
                }
                true => Value::of_characters(shape[0], &dataset.read_u16().map_err(damaged)?),
                false => dataset.read_string().map(Value::Strings).map_err(damaged),
            },
            _ => {
                let values = dataset.read_f64().map_err(damaged)?;
                ArrayD::from_shape_vec(IxDyn(&shape).set_f(self.matlab), values).map(Value::Numbers).map_err(damaged)
            }
        }
    }
}

fn is_characters(dataset: &Dataset) -> bool {
    dataset
        .attrs()
        .is_ok_and(|attributes| attributes.get("MATLAB_class").and_then(|class| class.as_str()) == Some("char"))
}

impl Container for Reader {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        self.list(&self.file.root(), "", 0, &mut variables).map(|()| variables)
    }

    fn read(&mut self, name: &str) -> Result<Value> {
        let (_, dataset) =
            self.datasets.iter().find(|(listed, _)| listed == name).ok_or_else(|| damaged("it has gone"))?;
        let value = match dataset.dtype() {
            Ok(DType::ObjectReference) => Value::of_cells(self.cells(dataset)?.iter().map(|cell| self.array(cell))),
            _ => self.array(dataset),
        };
        value.map_err(|cause| bad_input!("`{name}`: {cause}"))
    }

    fn is_matlab(&self) -> bool {
        self.matlab
    }
}
