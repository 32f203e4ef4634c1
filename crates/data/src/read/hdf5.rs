//! HDF5 files: those of MATLAB's `save -v7.3`, which list an array's axes backwards, and plain ones.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use hdf5_pure::{
    DType, Dataset, Datatype, DatatypeByteOrder, File, FormatError, Group, Layout, Object, ReadSeekSource,
};
use ndarray::{ArrayD, IxDyn, ShapeBuilder};

use super::container::{Container, Content, Value, Variable, check_listing};
use super::convert::unsupported;
use super::links::{Link, Links, WithoutLinks};
use crate::arrays::numbers::{Encoding, Kind, damaged};
use crate::error::{Error, Result, bad_input};
use crate::limits;
use crate::text::printable;

const MAGIC: [u8; 8] = *b"\x89HDF\r\n\x1a\n";
/// Deflate shrinks no data by more than this factor.
const DEFLATE_RATIO: u64 = 1032;
/// The filters that are read: deflate, shuffle, Fletcher's checksum, scale-offset and LZF.
const FILTERS: [u16; 5] = [1, 2, 3, 6, 32000];
/// Copies every array, and what links lead to, without filters and in the oldest layout.
const TO_PLAIN: &str = "import h5py; copy = lambda a, b: [copy(v, b.create_group(n)) if isinstance(v, h5py.Group) else \
    b.create_dataset(n, data=v[()]) for n, v in a.items() if isinstance(v, (h5py.Group, h5py.Dataset))]; \
    f = h5py.File(new, 'w'); copy(h5py.File(old), f); f.close()";
/// The same for MATLAB's arrays of numbers, whose axes a plain copy would leave backwards.
const TO_MAT: &str = "import h5py, scipy.io; scipy.io.savemat(new, {n: v[()].T for n, v in h5py.File(old).items() \
    if isinstance(v, h5py.Dataset) and v.dtype.kind in 'biuf'})";

/// Where the HDF5 data in `file` starts, if it has any: after a user block of 0, 512, 1024, … bytes.
pub fn start(mut file: &std::fs::File) -> Option<u64> {
    let mut signature = [0; 8];
    for offset in [0].into_iter().chain((9..48).map(|power| 1 << power)) {
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut signature)).ok()?;
        if signature == MAGIC {
            return Some(offset);
        }
    }
    None
}

/// What a variable is stored in.
enum Stored {
    Array(Dataset),
    /// One of MATLAB's sparse matrices, and its shape.
    Sparse(Group, [usize; 2]),
}

pub struct Reader {
    file: File,
    path: PathBuf,
    links: Links,
    matlab: bool,
    /// What has been listed, by the variables' names.
    listed: Vec<(String, Stored)>,
}

/// The refusal of a `feature`, with the conversion that suits the file. `imports` start its script.
fn lacking(feature: &str, imports: &str, path: &Path, matlab: bool) -> Error {
    let (script, ending) = if matlab { (TO_MAT, "mat") } else { (TO_PLAIN, "h5") };
    unsupported(feature, &format!("{imports}{script}"), path, ending)
}

/// The refusal of what the library could not read: a feature that it lacks, or else damage.
fn refusal(error: hdf5_pure::Error, path: &Path, matlab: bool) -> Error {
    let feature = match &error {
        hdf5_pure::Error::Format(FormatError::UnsupportedExternalStorage) => "storage in external files".to_owned(),
        hdf5_pure::Error::Format(FormatError::InvalidLayoutVersion(5)) => {
            "the layout of HDF5 2.0 (version 5, from libver='latest')".to_owned()
        }
        hdf5_pure::Error::Format(format) if format!("{format:?}").starts_with("Unsupported") => {
            format!("a feature of HDF5 ({format})")
        }
        hdf5_pure::Error::FileMarkedInUse(_) => {
            return bad_input!("it is open for writing; close it, or run `h5clear -s` on it");
        }
        _ => return damaged(error),
    };
    lacking(&feature, "", path, matlab)
}

impl Reader {
    /// `base` is the [`start`] of `file`, which lies at `path`.
    pub fn new(file: std::fs::File, path: &Path, base: u64, matlab: bool) -> Result<Self> {
        let links = Links::default();
        let source = WithoutLinks { file: ReadSeekSource::new(file).map_err(damaged)?, base, links: links.clone() };
        let file = File::from_source(source).map_err(|error| refusal(error, path, matlab))?;
        Ok(Self { file, path: path.to_owned(), links, matlab, listed: Vec::new() })
    }

    fn fault(&self) -> impl Fn(hdf5_pure::Error) -> Error {
        |error| refusal(error, &self.path, self.matlab)
    }

    fn lacks(&self, feature: &str) -> Error {
        lacking(feature, "", &self.path, self.matlab)
    }

    fn list(&mut self, group: &Group, prefix: &str, depth: usize, variables: &mut Vec<Variable>) -> Result<()> {
        let names = group.datasets().map_err(self.fault())?;
        let mut found = Vec::from_iter(names.into_iter().take(limits::VARIABLES + 1).map(|name| {
            let dataset = group.dataset(&name).map_err(self.fault());
            (name, dataset)
        }));
        for Link { name, target } in self.links.of(group).into_iter().take(limits::VARIABLES + 1) {
            let Some(target) = target else {
                found.push((name, Err(self.lacks("a link to another file"))));
                continue;
            };
            let root = self.file.root();
            let from = if target.starts_with('/') { &root } else { group };
            // A group's arrays are listed under their own names.
            if from.group(&target).is_err() {
                let lost = |_| bad_input!("it is a link to `{}`, which is no array; mend it", printable(&target));
                found.push((name, from.dataset(&target).map_err(lost)));
            }
        }
        for (name, dataset) in found {
            check_listing(variables, depth)?;
            let name = format!("{prefix}{name}");
            let content = dataset.and_then(|dataset| {
                let content = self.content(&dataset);
                self.listed.push((name.clone(), Stored::Array(dataset)));
                content
            });
            variables.push(Variable { name, content });
        }
        // MATLAB keeps the elements of cell arrays in `#refs#`, and objects in `#subsystem#`.
        let groups = group.groups().map_err(self.fault())?;
        for name in groups.into_iter().filter(|name| !name.starts_with('#')) {
            check_listing(variables, depth)?;
            let (inner, name) = (group.group(&name).map_err(self.fault())?, format!("{prefix}{name}"));
            if let Some(shape) = sparse_shape(&inner) {
                variables.push(Variable { name: name.clone(), content: Ok(Content::Array(shape.to_vec())) });
                self.listed.push((name, Stored::Sparse(inner, shape)));
                continue;
            }
            let before = variables.len();
            let outcome = self.list(&inner, &format!("{name}."), depth + 1, variables);
            // An empty group counts too, or groups that link to one another would escape the limit.
            let cause = outcome.err().or((variables.len() == before).then(|| bad_input!("it is empty")));
            variables.extend(cause.map(|cause| Variable { name, content: Err(cause) }));
        }
        Ok(())
    }

    /// Refuses a dataset that is stored in a way which cannot be read.
    fn check_storage(&self, dataset: &Dataset) -> Result<()> {
        if matches!(dataset.layout().map_err(self.fault())?, Layout::Virtual) {
            return Err(self.lacks("a virtual dataset"));
        }
        let Some(filter) = dataset.filters().into_iter().find(|filter| !FILTERS.contains(filter)) else {
            return Ok(());
        };
        let known = [(4, "szip"), (5, "nbit"), (307, "bzip2"), (32001, "blosc"), (32004, "lz4"), (32015, "zstd")];
        let name = known.iter().find(|(own, _)| *own == filter).map_or(filter.to_string(), |(_, name)| (*name).into());
        let imports = if filter > 255 { "import hdf5plugin; " } else { "" };
        Err(lacking(&format!("the filter {name}"), imports, &self.path, self.matlab))
    }

    fn sparse(&self, group: &Group, shape: &[usize]) -> Result<Value> {
        // A matrix of zeros has no `ir` and no `data`.
        let part =
            |name: &str| match group.dataset(name).map_or(Ok(Value::Strings(Vec::new())), |part| self.array(&part))? {
                Value::Numbers(numbers) => Ok::<_, Error>(Vec::from_iter(numbers)),
                Value::Strings(_) | Value::Cells(_) => Ok(Vec::new()),
            };
        Value::of_sparse(shape, &part("ir")?, &part("jc")?, &part("data")?)
    }

    /// The shape, as the program that wrote it counts its axes.
    fn shape(&self, dataset: &Dataset) -> Result<Vec<usize>> {
        self.check_storage(dataset)?;
        let lengths = |shape: Vec<u64>| Vec::from_iter(shape.into_iter().map(|n| n.try_into().unwrap_or(usize::MAX)));
        let mut shape = lengths(dataset.shape().map_err(self.fault())?);
        // A chunk is unpacked whole, so a small array could hide a large one.
        let chunk = limits::values(&lengths(dataset.chunk_shape().map_err(self.fault())?.unwrap_or_default()))?;
        let (count, width) = (limits::values(&shape)?, dataset.element_size().map_err(self.fault())?);
        if shape.len() > limits::AXES || width > 256 {
            return Err(bad_input!("it is past the limit of {} axes, or of 256 bytes an element", limits::AXES));
        }
        if chunk > count.saturating_mul(4).max(1 << 20) {
            return Err(self.lacks("a chunk that is far larger than its array"));
        }
        // Chunks that were never written read as zeros, so a tiny file could fill the memory.
        if count as u64 * width > self.file.file_size().saturating_mul(DEFLATE_RATIO) {
            let feature = "an array that claims more values than it can hold, as it is unwritten or stored elsewhere,";
            return Err(self.lacks(feature));
        }
        if self.matlab {
            shape.reverse();
        }
        Ok(shape)
    }

    fn content(&self, dataset: &Dataset) -> Result<Content> {
        if dataset.dtype().map_err(self.fault())? != DType::ObjectReference {
            return self.array_shape(dataset).map(Content::Array);
        }
        let cells = self.cells(dataset)?;
        Content::of_cells(cells.len(), Content::Array(self.array_shape(&cells[0])?))
    }

    /// The shape of an array of numbers or of strings; for any other, why it cannot be read.
    fn array_shape(&self, dataset: &Dataset) -> Result<Vec<usize>> {
        let (shape, attributes) = (self.shape(dataset)?, dataset.attrs().unwrap_or_default());
        match dataset.dtype().map_err(self.fault())? {
            _ if attributes.contains_key("MATLAB_empty") => Ok(vec![0, 0]),
            _ if attributes.contains_key("MATLAB_object_decode") => {
                Err(bad_input!("it is an object, such as a string or a table; in MATLAB, apply cellstr or table2array"))
            }
            _ if is_characters(dataset) => Ok(vec![shape.first().copied().unwrap_or(0)]),
            DType::Compound(_) | DType::Array(..) | DType::ObjectReference => {
                Err(bad_input!("it is complex or nested; save it as an array of real numbers"))
            }
            DType::Other(kind) if matches!(*kind, Datatype::VariableLength { .. }) => {
                Err(bad_input!("its rows are of variable length; save numpy.stack of them"))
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
            dataset.dereference().map_err(self.fault())?.into_iter().map(element).collect::<Result<_, _>>()?;
        if cells.len() == count { Ok(cells) } else { Err(damaged("its cells do not fit its shape")) }
    }

    fn array(&self, dataset: &Dataset) -> Result<Value> {
        let shape = self.array_shape(dataset)?;
        let is_text = is_characters(dataset);
        let bytes =
            self.shape(dataset)?.iter().product::<usize>() as u64 * dataset.element_size().map_err(self.fault())?;
        match dataset.dtype().map_err(self.fault())? {
            _ if shape.contains(&0) => Ok(Value::Numbers(ArrayD::zeros(shape))),
            kind if is_text || matches!(kind, DType::String | DType::VariableLengthString) => match is_text {
                _ if bytes > limits::TEXT_BYTES as u64 => {
                    Err(bad_input!("its text is past the limit of {} bytes", limits::TEXT_BYTES))
                }
                true => Value::of_characters(shape[0], &dataset.read_u32().map_err(self.fault())?),
                false => dataset.read_string().map(Value::Strings).map_err(self.fault()),
            },
            DType::Other(kind) if matches!(*kind, Datatype::FloatingPoint { .. }) => match *kind {
                Datatype::FloatingPoint { size: 2, byte_order, layout } if layout.exponent_size == 5 => {
                    let half = Encoding {
                        kind: Kind::Float,
                        width: 2,
                        big_endian: byte_order == DatatypeByteOrder::BigEndian,
                    };
                    half.read(&mut &dataset.read_raw().map_err(self.fault())?[..], &shape, self.matlab)
                        .map(Value::Numbers)
                }
                _ => {
                    let script =
                        TO_PLAIN.replace("data=v[()]", "data=v[()], dtype='f8' if v.dtype.kind == 'f' else None");
                    Err(unsupported("floating point of other than 16, 32 or 64 bits", &script, &self.path, "h5"))
                }
            },
            _ => {
                let values = dataset.read_f64().map_err(self.fault())?;
                ArrayD::from_shape_vec(IxDyn(&shape).set_f(self.matlab), values).map(Value::Numbers).map_err(damaged)
            }
        }
    }
}

/// The shape of the sparse matrix that `group` holds, if it does.
fn sparse_shape(group: &Group) -> Option<[usize; 2]> {
    let rows = group.attrs().ok()?.get("MATLAB_sparse")?.as_u64()?;
    let starts: u64 = group.dataset("jc").ok()?.shape().ok()?.into_iter().max()?;
    Some([rows, starts.checked_sub(1)?].map(|length| length.try_into().unwrap_or(usize::MAX)))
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
        let (_, stored) =
            self.listed.iter().find(|(listed, _)| listed == name).ok_or_else(|| damaged("it has gone"))?;
        let value = match stored {
            Stored::Sparse(group, shape) => self.sparse(group, shape),
            Stored::Array(dataset) if matches!(dataset.dtype(), Ok(DType::ObjectReference)) => {
                Value::of_cells(self.cells(dataset)?.iter().map(|cell| self.array(cell)))
            }
            Stored::Array(dataset) => self.array(dataset),
        };
        value.map_err(|cause| bad_input!("`{name}`: {cause}"))
    }

    fn is_matlab(&self) -> bool {
        self.matlab
    }
}
