//! One dataset in random layouts gives the same arrays or an error; and the keys that say a reading outright.

use itertools::Itertools;
use ndarray::{Array, Array2, ArrayD, Axis, IxDyn};
use proptest::prelude::*;
use robust_ntd_data::sides::Side;
use zip::CompressionMethod::Stored;

use super::files::*;
use super::{assert_refused, folder_of, read, read_file, seeded};
use crate::data::Dataset;
use crate::random::Stream;

/// Samples with their classes, of which the first `train` train.
struct Truth {
    samples: ArrayD<u8>,
    classes: Vec<usize>,
    train: usize,
}

fn one_of<T: Clone>(stream: &mut Stream, options: &[T]) -> T {
    options[stream.below(options.len())].clone()
}

fn column(values: impl IntoIterator<Item = usize>) -> ArrayD<u8> {
    Array::from_iter(values.into_iter().map(|value| value as u8)).insert_axis(Axis(1)).into_dyn()
}

impl Truth {
    /// Values may be as few as the classes, and a side as long as the number of samples.
    fn draw(stream: &mut Stream) -> Self {
        let (count, classes, levels) =
            (one_of(stream, &[18, 24, 25]), 2 + stream.below(3), one_of(stream, &[2, 4, 200]));
        let shape = one_of(stream, &[&[5, 5][..], &[6, 6], &[4, 7], &[24, 2], &[11], &[26]]);
        let mut samples = ArrayD::from_shape_simple_fn([&[count], shape].concat(), || stream.below(levels) as u8);
        *samples.first_mut().unwrap() = 1;
        Self { samples, classes: (0..count).map(|sample| sample % classes).collect(), train: 12 }
    }

    fn rows(&self, by_columns: bool) -> ArrayD<u8> {
        let row = |sample: ndarray::ArrayViewD<u8>| {
            if by_columns { sample.t().iter().copied().collect_vec() } else { sample.iter().copied().collect() }
        };
        let values = self.samples.outer_iter().flat_map(row).collect_vec();
        ArrayD::from_shape_vec(vec![self.classes.len(), values.len() / self.classes.len()], values).unwrap()
    }

    fn one_hot(&self) -> ArrayD<u8> {
        let shape = (self.classes.len(), self.classes.iter().max().unwrap() + 1);
        Array2::from_shape_fn(shape, |(sample, class)| u8::from(self.classes[sample] == class)).into_dyn()
    }

    /// The key that rows need, as no file tells their shape.
    fn shape_key(&self) -> String {
        if self.samples.shape()[1..].iter().all_equal() {
            String::new()
        } else {
            format!("shape = {:?}\n", &self.samples.shape()[1..])
        }
    }

    /// Files, of which the first is named `data` or lies in that folder; their `[load]`; and whether they have sides.
    fn as_variables(&self, stream: &mut Stream) -> (Vec<(String, Vec<u8>)>, String, bool) {
        let (format, count) = (one_of(stream, &["mat", "npz", "npy"]), self.classes.len());
        let (mut images, load) = match stream.below(2) {
            0 => (self.rows(format == "mat"), self.shape_key()),
            _ => (self.samples.clone(), String::new()),
        };
        let is_turned = stream.below(2) == 0;
        let labels =
            if stream.below(3) == 0 { self.one_hot() } else { column(self.classes.iter().map(|class| class + 1)) };
        let [x, y] = [["X", "fea", "PIX", "images"], ["y", "gnd", "who", "labels"]].map(|names| one_of(stream, &names));
        let (sides, mut arrays) = (stream.below(5), Vec::new());
        let parts = match sides {
            0 => vec![("_train", 0..self.train), ("_test", self.train..count)],
            1 => vec![("", 0..self.train), ("_test", self.train..count)],
            _ => vec![("", 0..count)],
        };
        for (side, range) in parts {
            let mut part = images.select(Axis(0), &range.clone().collect_vec());
            if is_turned {
                let axes = (1..part.ndim()).chain([0]).collect_vec();
                part = part.permuted_axes(IxDyn(&axes));
            }
            arrays.extend([
                (format!("{x}{side}"), part),
                (format!("{y}{side}"), labels.select(Axis(0), &range.collect_vec())),
            ]);
        }
        images.fill(7);
        let first = usize::from(format == "mat");
        arrays.extend((sides == 2).then(|| ("trainIdx".to_owned(), column(first..self.train + first))));
        let decoys = [
            ("number", column(0..count)),
            ("pose", column((0..count).map(|sample| sample / 6))),
            ("classes", column(0..5)),
            ("k", column([3])),
            ("mean", images.select(Axis(0), &[0, 1, 2])),
        ];
        arrays
            .extend(decoys.into_iter().filter(|_| stream.below(4) == 0).map(|(name, array)| (name.to_owned(), array)));
        stream.shuffle(&mut arrays);
        let entries = arrays.iter().map(|(name, array)| (format!("{name}.npy"), npy_array(array))).collect_vec();
        let files = match format {
            "mat" => {
                vec![("data".into(), mat(&arrays.iter().map(|(name, array)| mat_array(name, array)).collect_vec()))]
            }
            "npz" => vec![(
                "data".into(),
                zip(Stored, &entries.iter().map(|(name, bytes)| (&**name, bytes.clone())).collect_vec()),
            )],
            _ => entries.into_iter().map(|(name, bytes)| (format!("data/{name}"), bytes)).collect(),
        };
        (files, load, sides < 3)
    }

    /// As [`Self::as_variables`].
    fn as_table(&self, stream: &mut Stream) -> (Vec<(String, Vec<u8>)>, String, bool) {
        let (count, rows, hot) = (self.classes.len(), self.rows(false), self.one_hot());
        let (delimiter, has_header, has_sides) =
            (one_of(stream, &[",", ";", "\t", "  "]), stream.below(2) == 0, stream.below(3) == 0);
        let joined = |heading: &str, matrix: &ArrayD<u8>, by: &str| {
            let headings = (0..matrix.shape()[1]).map(|column| format!("{heading}{column}")).join(by);
            (headings, matrix.outer_iter().map(|row| row.iter().join(by)).collect_vec())
        };
        let each =
            |heading: &str, cell: &dyn Fn(usize) -> String| (heading.to_owned(), (0..count).map(cell).collect_vec());
        let mut blocks = vec![match stream.below(4) {
            0 if delimiter != "  " => ("pixels".to_owned(), joined("", &rows, " ").1),
            _ => joined("p", &rows, delimiter),
        }];
        let (heading, mut load, mut files) = (one_of(stream, &["label", "kind"]), self.shape_key(), Vec::new());
        match stream.below(5) {
            0 => blocks.push(joined("is", &hot, delimiter)),
            1 => blocks.push(each(heading, &|sample| format!("k{}", self.classes[sample]))),
            2 => {
                files.push(("y.txt".to_owned(), self.classes.iter().join("\n").into_bytes()));
                load += "labels = 'y.txt'";
            }
            _ => blocks.push(each(heading, &|sample| self.classes[sample].to_string())),
        }
        blocks.extend(
            has_sides.then(|| each("use", &|sample| if sample < self.train { "train" } else { "test" }.into())),
        );
        blocks.extend((stream.below(4) == 0).then(|| each("file", &|sample| format!("{sample}.png"))));
        stream.shuffle(&mut blocks);
        if stream.below(4) == 0 {
            blocks.insert(0, each("id", &|sample| sample.to_string()));
        }
        let header = has_header.then(|| blocks.iter().map(|(heading, _)| heading).join(delimiter));
        let lines = (0..count).map(|sample| blocks.iter().map(|(_, cells)| &cells[sample]).join(delimiter));
        files.push(("data".into(), header.into_iter().chain(lines).join(one_of(stream, &["\n", "\r\n"])).into_bytes()));
        (files, load, has_sides)
    }

    fn is(&self, dataset: &Dataset, has_sides: bool) -> bool {
        let stored = dataset.images.mapv(|value| (value * dataset.preparation.divisor).round() as u8);
        let sides = (0..self.classes.len()).map(|sample| if sample < self.train { Side::Train } else { Side::Test });
        stored == self.samples && dataset.labels == self.classes && dataset.sides == has_sides.then(|| sides.collect())
    }
}

#[test]
fn a_dataset_in_a_random_layout_gives_the_same_arrays_or_an_error() {
    let cases = std::env::var("NTD_FUZZ").map_or(400, |cases| cases.parse().unwrap());
    let read_back = std::cell::Cell::new(0);
    proptest!(ProptestConfig { cases, max_shrink_iters: 0, ..seeded() }, |(seed: u64)| {
        let stream = &mut Stream::new(seed, &[]);
        let truth = Truth::draw(stream);
        let (files, load, has_sides) = if stream.below(2) == 0 { truth.as_variables(stream) } else { truth.as_table(stream) };
        let folder = folder_of(files);
        if let Ok(dataset) = read(&folder.path().join("data"), &load) {
            prop_assert!(truth.is(&dataset, has_sides), "{:?}: {}, {:?}", truth.samples.shape(), dataset.census(), dataset.notes);
            let said = read(&folder.path().join("data"), &toml::to_string(&dataset.load).unwrap());
            prop_assert!(truth.is(&said.unwrap(), has_sides), "{:?}", dataset.load);
            read_back.set(read_back.get() + 1);
        }
    });
    assert!(read_back.get() > cases * 7 / 10, "only {} of {cases} were read", read_back.get());
}

fn counting(shape: &[usize]) -> ArrayD<u8> {
    ArrayD::from_shape_vec(shape, (0..shape.iter().product()).map(|index: usize| (index * 37 % 251) as u8).collect())
        .unwrap()
}

#[test]
fn labels_come_from_a_file_of_any_format_which_the_checksum_covers() {
    let labels = column([2, 1, 2, 1, 1, 2]);
    let folder = folder_of([
        ("pixels.npy", npy_array(&counting(&[4, 4, 6]))),
        ("a.npy", npy_array(&labels)),
        ("b.mat", mat(&[mat_array("k", &column([2])), mat_array("who", &labels)])),
        ("c.txt", b"animal\r\ndog\r\ncat\r\nDog\r\ncat\r\ncat\r\ndog".to_vec()),
        ("d.csv", b"id,label\n1,2\n2,1\n3,2\n4,1\n5,1\n6,2".to_vec()),
        ("e.txt", b"0 1\n1 0\n0 1\n1 0\n1 0\n0 1".to_vec()),
        ("short.txt", b"1,2,1".to_vec()),
    ]);
    let (path, store) = (folder.path().join("pixels.npy"), super::store(folder.path()));
    let with = |file: &str| super::source(&path, &format!("labels = '{file}'")).unwrap();
    for file in ["a.npy", "b.mat", "c.txt", "d.csv", "e.txt"] {
        assert_eq!(with(file).load(&store).unwrap().labels, [1, 0, 1, 0, 0, 1], "{file}");
    }
    assert_refused(with("short.txt").load(&store), &["does not fit 3 labels"]);
    assert_refused(with("absent.npy").load(&store), &["`absent.npy`"]);
    let before = with("a.npy").checksum(&store).unwrap();
    std::fs::write(folder.path().join("a.npy"), npy_array(&column([1, 1, 1, 2, 2, 2]))).unwrap();
    assert_ne!(with("a.npy").checksum(&store).unwrap(), before);
}

#[test]
fn a_key_beats_a_guess_and_gives_one_role() {
    let text = "label,use,a,b,c,d,e\n1,train,1,2,3,4,7\n2,train,5,6,7,9,8\n1,test,2,2,1,1,8\n2,test,9,3,1,0,7\n";
    let with = |load: &str| read_file(text.into(), load);
    assert_eq!(with("").unwrap().census().to_string(), "4 vectors of 5, 2 classes of 2; 2 train, 2 test");
    let dataset = with("labels = 7\nsides = false").unwrap();
    assert_eq!((dataset.labels, dataset.sides, dataset.images.shape()), (vec![0, 1, 1, 0], None, &[4, 2, 2][..]));
    assert!(dataset.notes[1].contains("left unused: columns 1-2"), "{:?}", dataset.notes);
    assert_eq!(
        with("labels = false\nimages = ['a', 5]").unwrap().census().to_string(),
        "4 vectors of 2, 1 class of 4; 2 train, 2 test"
    );
    assert_refused(with("labels = 'e'\nimages = '3-7'"), &["column 7", "two roles"]);
    assert_refused(with("labels = 8"), &["from 1 to 7"]);
    assert_refused(with("images = '2-5'"), &["column 2", "no numbers"]);
    assert_refused(read_file(text.replacen("test", "tset", 1).into(), ""), &["line 4", "names no side"]);
}

#[test]
fn only_a_size_resamples_an_array_and_negative_values_survive_it() {
    assert_eq!(read_file(npy_array(&counting(&[2, 40, 50])), "").unwrap().images.shape(), [2, 40, 50]);
    let halves = Array::from_shape_fn((2, 40, 40), |(_, row, _)| if row < 20 { -4.0 } else { 2.0 });
    let small = read_file(crate::arrays::npy::to_bytes(halves.view().into_dyn()), "size = 10").unwrap().images;
    assert!((small[[0, 0, 0]] + 1.0).abs() < 1e-5 && (small[[1, 9, 9]] - 0.5).abs() < 1e-5);
    let cells = mat(&[mat_cells("X", 2, &[mat_array("", &counting(&[6, 5])), mat_array("", &counting(&[6, 7]))])]);
    assert_refused(read_file(cells.clone(), ""), &["6x5, 6x7", "--size 32", "X{1}"]);
    assert_eq!(read_file(cells, "size = 32").unwrap().images.shape(), [2, 32, 32]);
}

#[test]
fn the_advised_shape_gives_back_colour_images_however_their_rows_lie() {
    let value = |(image, row, column, channel): (usize, usize, usize, usize)| {
        let wave = (0.45 * row as f64 + image as f64).sin() + (0.35 * column as f64 + 2.0 * image as f64).cos();
        (100.0 + 40.0 * wave + 25.0 * channel as f64) as u8
    };
    let images = Array::from_shape_fn((20, 14, 10, 3), value);
    for (axes, is_mat) in [([0, 1, 2, 3], false), ([0, 3, 1, 2], false), ([0, 3, 2, 1], true)] {
        let rows = Array::from_iter(images.view().permuted_axes(axes).iter().copied())
            .into_shape_with_order(vec![20, 420])
            .unwrap();
        let file = if is_mat { mat(&[mat_array("X", &rows)]) } else { npy_array(&rows) };
        let advice = read_file(file.clone(), "").unwrap_err().to_string();
        let key = &advice[advice.find("shape = ").unwrap()..=advice.find("] (").unwrap()];
        let read = read_file(file, &format!("{key}\ncolor = true\ndivisor = 255")).unwrap().images;
        assert_eq!(read, images.mapv(|value| f64::from(value) / 255.0).into_dyn(), "{advice}");
    }
}

#[test]
fn sparse_matrices_and_user_blocks_of_hdf5_are_read() {
    let mut file = hdf5_pure::FileBuilder::new();
    file.with_userblock(2048);
    let mut sparse = file.create_group("X");
    sparse.set_attr("MATLAB_sparse", hdf5_pure::AttrValue::U64(3));
    sparse.create_dataset("data").with_f64_data(&[4.0, 1.0, 2.0]);
    sparse.create_dataset("ir").with_u64_data(&[0, 2, 1]);
    sparse.create_dataset("jc").with_u64_data(&[0, 2, 2, 2, 3]);
    file.add_group(sparse.finish());
    let images = read_file(file.finish().unwrap(), "").unwrap().images;
    assert_eq!(Vec::from_iter(images * 4.0), [4., 0., 0., 0., 0., 0., 0., 2., 1., 0., 0., 0.]);
}

#[test]
fn a_stack_keeps_its_depth_and_its_pages_must_be_alike() {
    let stack = |widths: [u32; 2]| {
        let mut bytes = std::io::Cursor::new(Vec::new());
        let mut pages = ::tiff::encoder::TiffEncoder::new(&mut bytes).unwrap();
        for (page, width) in widths.into_iter().enumerate() {
            let values = Vec::from_iter((0..2 * width).map(|index| index as f32 / 8.0 - page as f32));
            pages.write_image::<::tiff::encoder::colortype::Gray32Float>(width, 2, &values).unwrap();
        }
        read_file(bytes.into_inner(), "")
    };
    assert_eq!(
        stack([3, 3]).unwrap().images,
        Array::from_shape_fn((2, 2, 3), |(page, row, column)| (3 * row + column) as f64 / 8.0 - page as f64).into_dyn()
    );
    assert_refused(stack([3, 4]), &["page 2 is 2x4"]);
}

#[test]
fn a_column_of_data_is_no_label_and_a_wrong_shape_gets_advice_without_the_labels() {
    let mut stream = Stream::new(1, &[]);
    let mut table = |levels: usize, last: &dyn Fn(usize) -> usize| {
        let row = |row| format!("{},{}\n", (0..36).map(|_| stream.below(levels)).join(","), last(row));
        Vec::from((0..40).map(row).join(""))
    };
    // Many small classes beside binary pixels, and data whose last column has some values twice.
    assert_refused(read_file(table(2, &|row| row % 30), ""), &["--labels 1)", "--labels 37)"]);
    assert_refused(read_file(table(5000, &|row| row % 26), ""), &["--labels 37)", "--labels false"]);
    assert_refused(read_file(table(200, &|row| row % 4), "shape = [5, 5]"), &["36 pixels", "shape = [6, 6]"]);
    let subtotals = "a,1,2,3,4\nSubtotal,1,2,3,4\nb,5,6,7,9\nSubtotal,5,6,7,9";
    assert_refused(read_file(subtotals.into(), ""), &["line 2", "totals"]);
}

#[test]
fn labels_that_fit_both_ends_of_an_array_need_its_axis() {
    let (images, labels) = (counting(&[6, 4, 6]), column([1, 2, 1, 2, 1, 2]));
    let folder = folder_of([
        ("a.npz", npz(npy_array(&images), npy_array(&labels))),
        ("b.mat", mat(&[mat_array("X", &images)])),
        ("who.npy", npy_array(&labels)),
    ]);
    for (name, load) in [("a.npz", ""), ("b.mat", "labels = 'who.npy'")] {
        let with = |axis: &str| read(&folder.path().join(name), &format!("{load}\n{axis}"));
        assert_refused(with(""), &["2 ways", "--sample-axis first", "--sample-axis last"]);
        assert_eq!(with("sample_axis = 'last'").unwrap().images.shape(), [6, 6, 4]);
    }
}

#[test]
fn a_list_of_other_things_than_images_gives_no_sides() {
    let file = |name: &str| {
        let (images, labels) = (counting(&[6, 9]), column([1, 2, 1, 2, 1, 2]));
        mat(&[mat_array("X", &images), mat_array("y", &labels), mat_array(name, &column([1, 2]))])
    };
    assert_eq!(read_file(file("train_subjects"), "").unwrap().sides, None);
    assert!(read_file(file("train_subjects"), "sides = 'train_subjects'").unwrap().sides.is_some());
    assert!(read_file(file("train_indices"), "").unwrap().sides.is_some());
}

#[test]
fn a_fourth_channel_is_named_as_unused() {
    let notes = read_file(npy_array(&counting(&[6, 5, 5, 4])), "").unwrap().notes;
    assert!(notes.iter().any(|note| note.contains("fourth channel")), "{notes:?}");
}

/// We wrote this file with h5py. Its groups `few` and `many` are of the newer kind, the second with a heap of links.
#[test]
fn every_link_of_hdf5_is_followed_or_named() {
    let with = |load: &str| read_file(include_bytes!("links.h5").to_vec(), load);
    let expected = with("images = 'pixels'\nlabels = false").unwrap().images;
    for group in ["few", "many"] {
        let pick = |name: &str| with(&format!("images = '{group}.{name}'\nlabels = false"));
        assert_eq!(pick("soft").unwrap().images, expected);
        assert_refused(pick("outer"), &["a link to another file is not supported", "python3 -c"]);
        assert_refused(pick("lost"), &["a link to `/gone`"]);
    }
    assert_refused(with("images = 'ragged'"), &["variable length"]);
}

/// SciPy counts a character beyond UTF-16's first plane once.
#[test]
fn labels_of_a_mat_file_may_have_any_character() {
    let file = read_file(include_bytes!("scipy.mat").to_vec(), "").unwrap();
    assert_eq!(file.class_names, ["chat", "狗🐕"]);
}

#[test]
fn other_formats_that_look_like_tables_or_archives_are_named() {
    let entries = b"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 5\n2 2 7\n".to_vec();
    let folder = folder_of([("a.mtx", entries), ("a.xlsx", zip(Stored, &[("xl/workbook.xml", Vec::new())]))]);
    assert_refused(read(&folder.path().join("a.mtx"), ""), &["Matrix Market", "mmread"]);
    assert_refused(read(&folder.path().join("a.xlsx"), ""), &["workbook", "CSV"]);
    assert_refused(read_file(include_bytes!("volume.tif").to_vec(), ""), &["a volume is not supported", "tifffile"]);
}

#[test]
fn an_imagej_stack_of_one_page_is_not_taken_for_its_first_frame() {
    let mut file = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.new_image::<tiff::encoder::colortype::Gray8>(3, 2).unwrap();
    page.encoder().write_tag(tiff::tags::Tag::ImageDescription, "ImageJ=1.54\nimages=30\nslices=30\n").unwrap();
    page.write_data(&[1, 2, 3, 4, 5, 6]).unwrap();
    let folder = folder_of([("stack.tif", file.into_inner())]);
    let (path, phrases) = (folder.path().join("stack.tif"), ["30 frames", "tifffile"]);
    assert_refused(read(&path, ""), &phrases);
    assert_refused(crate::data::whole::shape(&path, &Default::default()), &phrases);
}
