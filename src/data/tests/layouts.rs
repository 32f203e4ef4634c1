//! The same 24 images of 12×12, in 3 classes of 8, in the layouts that people share. Five of each class train.

use std::path::Path;

use image::{GrayImage, ImageFormat, Luma};
use itertools::Itertools;
use ndarray::{Array, ArrayD, Axis, Ix3, IxDyn};
use zip::CompressionMethod::Deflated;

use super::files::*;
use super::{assert_refused, folder_of, read, read_file, source, store};
use crate::arrays::npy::to_bytes;
use crate::data::{Dataset, Partition, Split};

const CLASSES: [&str; 3] = ["cup", "key", "pen"];

fn all() -> Vec<usize> {
    (0..24).collect()
}

fn sides() -> [Vec<usize>; 2] {
    <(Vec<_>, Vec<_>)>::into((0..24).partition(|image| image % 8 < 5))
}

/// Smooth, and each unlike the others.
fn pixel(image: usize, row: usize, column: usize) -> u8 {
    let wave = (0.45 * row as f64 + image as f64).sin() + (0.35 * column as f64 + 2.0 * image as f64).cos();
    (127.5 + 63.75 * wave).round() as u8
}

/// Samples × height × width.
fn images(which: &[usize]) -> ArrayD<u8> {
    Array::from_shape_fn((which.len(), 12, 12), |(image, row, column)| pixel(which[image], row, column)).into_dyn()
}

/// An image a row, column by column.
fn matlab_rows(which: &[usize]) -> ArrayD<u8> {
    Array::from_shape_fn((which.len(), 144), |(image, index)| pixel(which[image], index % 12, index / 12)).into_dyn()
}

fn column(values: impl IntoIterator<Item = usize>) -> ArrayD<u8> {
    Array::from_iter(values.into_iter().map(|value| value as u8)).insert_axis(Axis(1)).into_dyn()
}

fn labels(which: &[usize]) -> ArrayD<u8> {
    column(which.iter().map(|image| image / 8 + 1))
}

fn matrix(image: usize) -> ArrayD<u8> {
    images(&[image]).remove_axis(Axis(0))
}

fn png(image: usize) -> Vec<u8> {
    encoded(GrayImage::from_fn(12, 12, |x, y| Luma([pixel(image, y as usize, x as usize)])), ImageFormat::Png)
}

fn plain() -> Vec<u8> {
    mat(&[mat_array("fea", &matlab_rows(&all())), mat_array("gnd", &labels(&all()))])
}

fn split(dataset: &Dataset, table: &str) -> crate::Result<Partition> {
    let split: Split = toml::from_str(table).unwrap();
    let (partition, (train, test)) = (split.partition(dataset, 1, "any")?, split.counts(&dataset.census())?);
    assert_eq!((partition.train.len(), partition.test.len()), (train.iter().sum(), test));
    Ok(partition)
}

/// Each of the dataset's images must have the pixels of one of `plain`'s, and its class, and if `has_sides` its side.
#[track_caller]
fn assert_is_plain(dataset: &Dataset, has_sides: bool) {
    let plain = read_file(plain(), "").unwrap();
    let place = |image| plain.images.outer_iter().position(|own| own == image).expect("the same pixels");
    let places: Vec<usize> = dataset.images.outer_iter().map(place).collect();
    assert_eq!(places.iter().copied().sorted().collect_vec(), all());
    assert_eq!(dataset.labels, places.iter().map(|place| place / 8).collect_vec());
    assert_eq!(dataset.sides.is_some(), has_sides);
    if has_sides {
        let Partition { train, test, .. } = split(dataset, "").unwrap();
        assert_eq!([train, test].map(|side| side.iter().map(|&image| places[image]).sorted().collect_vec()), sides());
    }
}

#[track_caller]
fn assert_notes(dataset: &Dataset, phrase: &str) {
    assert!(dataset.notes.iter().any(|note| note.contains(phrase)), "{:?}", dataset.notes);
}

/// A folder of the images, under the names that `name` makes of each one's number, class and side.
fn named(name: impl Fn(usize, &str, usize) -> String) -> Vec<(String, Vec<u8>)> {
    (0..24).map(|image| (name(image, CLASSES[image / 8], usize::from(image % 8 >= 5)), png(image))).collect()
}

#[test]
fn folders_for_training_and_testing_are_sides_and_not_classes() {
    for files in [
        named(|image, class, side| format!("{}/{class}.view{image}.png", ["Training", "Testing"][side])),
        named(|image, class, side| format!("{}/{class}/{image}.png", ["train", "test"][side])),
        named(|image, class, side| {
            [format!("train/{class}/{image}.png"), format!("test/{}/{image}.png", class.to_uppercase())][side].clone()
        }),
        named(|image, class, side| format!("{class}/{}/{image}.png", ["train_set", "val"][side])),
    ] {
        let folder = folder_of(files);
        let dataset = read(folder.path(), "").unwrap();
        assert_is_plain(&dataset, true);
        assert_eq!(source(folder.path(), "").unwrap().census(&store(folder.path())).unwrap(), dataset.census());
    }
    let vehicles = folder_of(named(|image, _, _| format!("{}/{image}.png", ["car", "train", "truck"][image / 8])));
    assert_is_plain(&read(vehicles.path(), "").unwrap(), false);
}

#[test]
fn variables_for_training_and_testing_are_sides() {
    let [train, test] = sides();
    let mut variables = vec![
        mat_array("Train_PIX", &matlab_rows(&train).reversed_axes()),
        mat_array("Test_PIX", &matlab_rows(&test).reversed_axes()),
        mat_array("trainlabel", &labels(&train).reversed_axes()),
        mat_array("testlabel", &labels(&test).reversed_axes()),
    ];
    let dataset = read_file(mat(&variables), "").unwrap();
    assert_is_plain(&dataset, true);
    assert_notes(&dataset, "`Train_PIX` with the labels `trainlabel`");
    assert_eq!(read_file(mat(&variables), "images = 'Test_PIX'").unwrap().census().class_sizes, [3; 3]);
    variables.pop();
    assert_refused(read_file(mat(&variables), ""), &["only one side has labels"]);

    let arrays = [
        ("x_train.npy", images(&train)),
        ("y_train.npy", labels(&train)),
        ("x_test.npy", images(&test)),
        ("y_test.npy", labels(&test)),
    ];
    let archive = zip(Deflated, &arrays.map(|(name, array)| (name, npy_array(&array))));
    assert_is_plain(&read_file(archive, "").unwrap(), true);
}

#[test]
fn lists_of_indices_give_sides_from_their_own_file_or_the_data_s() {
    let [train, test] = sides().map(|side| column(side.iter().map(|image| image + 1)));
    let lists = [mat_array("trainIdx", &train), mat_array("testIdx", &test)];
    assert_is_plain(&read_file([plain(), lists.concat()].concat(), "").unwrap(), true);

    let faulty = read_file([plain(), mat_array("trainIdx", &column([1, 25]))].concat(), "").unwrap();
    assert_is_plain(&faulty, false);
    assert_notes(&faulty, "25 is no index");

    let from_zero = npy_array(&column(sides()[0].clone()));
    let beyond = mat(&[mat_array("trainIdx", &column([1, 25]))]);
    let folder = folder_of([("plain.mat", plain()), ("a.mat", mat(&lists)), ("b.npy", from_zero), ("c.mat", beyond)]);
    let with =
        |lists: &str| source(&folder.path().join("plain.mat"), "").unwrap().with_index_lists(folder.path().join(lists));
    let store = store(folder.path());
    for lists in ["a.mat", "b.npy"] {
        assert_is_plain(&with(lists).unwrap().load(&store).unwrap(), true);
    }
    assert_ne!(with("a.mat").unwrap().checksum(&store).unwrap(), with("c.mat").unwrap().checksum(&store).unwrap());
    assert_refused(with("c.mat").unwrap().load(&store), &["c.mat", "25 is no index"]);
    assert_refused(with("plain.mat").unwrap().load(&store), &["no list of training images"]);
    assert_refused(with("absent.mat"), &["`file`", "absent.mat"]);
}

#[test]
fn an_amount_is_drawn_from_the_training_side_and_another_order_mixes_the_sides() {
    let [train, test] = sides();
    let dataset = read_file([plain(), mat_array("train", &column(train.clone()))].concat(), "").unwrap();
    let fewer = split(&dataset, "train_per_class = 2").unwrap();
    assert!(fewer.train.len() == 6 && fewer.train.iter().all(|image| train.contains(image)) && fewer.test == test);
    assert_eq!(split(&dataset, "train_per_class = 5").unwrap().train, train);
    assert_refused(split(&dataset, "train_per_class = 6"), &["from 1 to 5"]);
    assert_eq!(split(&dataset, "order = 'first'\ntrain_per_class = 6").unwrap().test.len(), 6);
    assert_refused(
        split(&read_file(plain(), "").unwrap(), "order = 'given'"),
        &["`order`", "no training and test sides"],
    );
}

/// Numbered images, and `labels.csv` with `header` and a `row` for each.
fn listed(header: &str, row: impl Fn(usize, &str) -> String) -> tempfile::TempDir {
    let list = header.to_owned() + &(0..24).rev().map(|image| row(image, CLASSES[image / 8])).join("");
    folder_of(named(|image, _, _| format!("{image}.png")).into_iter().chain([("labels.csv".to_owned(), list.into())]))
}

#[test]
fn a_list_gives_the_classes_of_numbered_files_as_people_write_it() {
    let usual = |image: usize, class: &str| format!("{image}.png,{class}\n");
    for folder in [
        listed("filename,label\n", usual),
        listed("", usual),
        listed("", |image, class| usual(image, ["Cup", "cup.", "ｃｕｐ"].get(image).unwrap_or(&class))),
        listed("\u{feff}My images\r\n\r\nClass;File;Seen\r\n", |image, class| {
            format!("\"{class}\"; x\\{image}.PNG;{}\r\n", image % 2)
        }),
        listed(",id,label\n", |image, _| format!("{},{image}.png,{}\n", 23 - image, image / 8)),
        listed("", |image, _| format!("{image}\t{}\n", image / 8)),
    ] {
        assert_is_plain(&read(folder.path(), "").unwrap(), false);
    }
    let with_sides =
        listed("", |image, class| format!("{image}.png,{class},{}\n", if image % 8 < 5 { "train" } else { "test" }));
    assert_is_plain(&read(with_sides.path(), "").unwrap(), true);
    let [first, second] = ["", "\n"].map(|header| listed(header, usual));
    let checksum = |folder: &Path| source(folder, "").unwrap().checksum(&store(folder)).unwrap();
    assert_ne!(checksum(first.path()), checksum(second.path()));
}

#[test]
fn a_list_that_is_short_contradictory_or_unclear_is_refused_and_without_one_numbers_are_one_class() {
    let short = listed("", |image, class| if image == 7 { String::new() } else { format!("{image}.png,{class}\n") });
    assert_refused(read(short.path(), ""), &["labels.csv", "no row names `7.png`"]);
    let twice = listed("3.png,pen\n", |image, class| format!("{image}.png,{class}\n"));
    assert_refused(read(twice.path(), ""), &["line 22", "`3.png` has another class on line 1"]);
    let accents =
        listed("", |image, _| format!("{image}.png,{}\n", if image == 0 { "cafe\u{301}" } else { "caf\u{e9}" }));
    assert_eq!(read(accents.path(), "").unwrap().class_names, ["caf\u{e9}"]);
    assert_refused(read(listed("file,label\n", |_, _| String::new()).path(), ""), &["labels.csv", "no image's class"]);
    let unclear = listed("file,thing,pose\n", |image, class| format!("{image}.png,{class},p{}\n", image % 2));
    assert_refused(read(unclear.path(), ""), &["column 2 or 3"]);
    assert_is_plain(&read(unclear.path(), "labels = 'thing'").unwrap(), false);
    let dataset = read(folder_of(named(|image, _, _| format!("{image}.png"))).path(), "").unwrap();
    assert_eq!(dataset.census().class_sizes, [24]);
    assert_notes(&dataset, "labels.csv");
}

#[test]
fn unusual_names_are_read_if_one_reading_fits_and_named_if_two_do() {
    let mut variables = vec![
        mat_array("PIX", &matlab_rows(&all()).reversed_axes()),
        mat_array("who", &labels(&all()).reversed_axes()),
        mat_array("number", &column(all())),
        mat_struct("options", &[("k", mat_array("", &column([5])))]),
    ];
    let dataset = read_file(mat(&variables), "").unwrap();
    assert_is_plain(&dataset, false);
    assert_notes(&dataset, "`PIX` with the labels `who`");
    variables.push(mat_array("pose", &column((0..24).map(|image| image % 8))));
    assert_refused(read_file(mat(&variables), ""), &["2 ways", "`who`", "`pose`"]);
    assert_is_plain(&read_file(mat(&variables), "labels = 'who'").unwrap(), false);
}

#[test]
fn cell_arrays_and_structs_are_read() {
    let pictures = mat_cells("pictures", 24, &(0..24).map(|image| mat_array("", &matrix(image))).collect_vec());
    let names = mat_cells("names", 24, &(0..24).map(|image| mat_text(CLASSES[image / 8])).collect_vec());
    let of_class = |class: &[usize]| mat_array("", &images(class).permuted_axes(IxDyn(&[1, 2, 0])));
    let fields = [
        ("about", mat_text("made up")),
        ("X", mat_array("", &matlab_rows(&all()))),
        ("y", mat_array("", &labels(&all()))),
    ];
    for variables in [
        vec![pictures.clone(), mat_array("picture_class", &labels(&all()))],
        vec![compressed(&pictures), compressed(&names)],
        vec![mat_cells("faces", 3, &all().chunks(8).map(of_class).collect_vec())],
        vec![compressed(&mat_struct("db", &fields))],
        vec![mat_struct("data", &[("inner", mat_struct("", &fields))])],
    ] {
        assert_is_plain(&read_file(mat(&variables), "").unwrap(), false);
    }
}

#[test]
fn matlab_s_hdf5_files_are_read_whatever_their_header_says() {
    for (text, images) in [("MATLAB 7.3", vec![matlab_rows(&all())]), ("MATLAB 7.0", (0..24).map(matrix).collect())] {
        let file = mat_73(text, &[("fea", images), ("gnd", vec![labels(&all())])]);
        assert_is_plain(&read_file(file, "").unwrap(), false);
    }
}

fn read_table(text: String, load: &str) -> crate::Result<Dataset> {
    read(&folder_of([("pixels.csv", text.into())]).path().join("pixels.csv"), load)
}

fn table(header: &str, row: impl Fn(usize, String) -> String) -> String {
    header.to_owned() + &(0..24).map(|image| row(image, images(&[image]).iter().join(","))).join("")
}

#[test]
fn a_table_of_pixels_is_read_as_people_write_it() {
    let first = |image: usize, pixels: String| format!("{},{pixels}\n", image / 8);
    let (words, numbers) = ((0..144).map(|index| format!("pixel{index}")).join(","), (0..144).join(","));
    for text in [
        table("", first),
        table(&format!("remark,{},label\n", words.rsplit(',').join(",")), |image, pixels| {
            format!("fine,{},{}\n", pixels.rsplit(',').join(","), image / 8)
        }),
        table(&format!("\u{feff}Exported\n\nlabel,{words}\n"), first),
        table(&format!("{numbers},144\n"), first),
        table(&format!(",{numbers},Class\n"), |image, pixels| format!("{image},{pixels},{}\n", image / 8)),
        table("", |image, pixels| format!("{pixels},{}\n", image / 8)),
        table("", |image, pixels| format!("{pixels},{},\r\n", CLASSES[image / 8])),
        table("", |image, pixels| format!("{}; {},0\n", image / 8, pixels.replace(',', ",0;"))),
    ] {
        assert_is_plain(&read_table(text, "").unwrap(), false);
    }
    assert_eq!(read_table(table("", |_, pixels| pixels + "\n"), "").unwrap().census().class_sizes, [24]);
    let between = table("", |image, pixels| pixels.replacen(',', &format!(",{},", image / 8), 1) + "\n");
    assert_is_plain(&read_table(between, "labels = '2'").unwrap(), false);
    for label in ["", "NA", "#REF!", "0.5"] {
        assert_refused(read_table(table("", first).replacen('0', label, 1), ""), &["line 1", "label in column 1"]);
    }
    assert_refused(read_table(table("", first) + "1,2,3", ""), &["pixels.csv", "line 25", "3 cells"]);
    assert_refused(read_table(table("", first) + "Total" + &",9".repeat(144), ""), &["line 25", "`Total`"]);
    let named = "cat,1,5,0,2\ndog,7,1,0,4\ncat,2,2,0,9\n";
    assert_refused(read_table(format!("{named}Summe,10,8,0,15"), ""), &["line 4", "totals"]);
    assert_eq!(read_table(format!("{named}dog,10,8,0,15"), "").unwrap().census().class_sizes, [2, 2]);
}

#[test]
fn mnist_s_files_are_read_with_their_sides() {
    let [train, test] = sides();
    let folder = folder_of([
        ("train-images-idx3-ubyte.gz", gzip(&idx(&[15, 12, 12], images(&train)))),
        ("train-images-idx3-ubyte", idx(&[15, 12, 12], images(&train))),
        ("train-labels-idx1-ubyte.gz", gzip(&idx(&[15], labels(&train)))),
        ("t10k-images.idx3-ubyte", idx(&[9, 12, 12], images(&test))),
        ("t10k-labels.idx1-ubyte", idx(&[9], labels(&test))),
    ]);
    assert_is_plain(&read(folder.path(), "").unwrap(), true);
    assert!(source(folder.path(), "").unwrap().checksum(&store(folder.path())).is_ok());
    assert_eq!(read(&folder.path().join("train-images-idx3-ubyte.gz"), "").unwrap().census().class_sizes, [5; 3]);
}

#[test]
fn a_range_shifts_signed_values_and_new_images_get_it_too() {
    let signed = to_bytes(images(&all()).mapv(|value| f64::from(value) / 127.5 - 1.0).view());
    let folder = folder_of([("a.npy", signed)]);
    let (path, store) = (folder.path().join("a.npy"), store(folder.path()));
    assert_notes(&read(&path, "").unwrap(), "range = [-1, 1]");
    assert_refused(read(&path, "range = [-0.5, 1]"), &["outside `range`"]);
    assert_refused(read(&path, "range = [1, 1]"), &["`range`"]);
    let dataset = read(&path, "range = [-1, 1]").unwrap();
    assert!((&dataset.images - images(&all()).mapv(f64::from) / 255.0).iter().all(|gap| gap.abs() < 1e-15));
    assert_eq!(source(&path, "").unwrap().images(&store, Some(&dataset.preparation)).unwrap().0, dataset.images);
}

#[test]
fn a_matrix_without_labels_is_one_class() {
    let dataset = read_file(mat(&[mat_array("V", &matlab_rows(&all()).reversed_axes())]), "").unwrap();
    assert_eq!((dataset.images, dataset.labels), (read_file(plain(), "").unwrap().images, vec![0; 24]));
}

#[test]
fn the_suggested_shape_is_the_one_under_which_neighbours_are_alike() {
    let tall = Array::from_shape_fn((24, 24, 10), |(image, row, column)| pixel(image, row, column));
    let vectors = |images: Array<u8, Ix3>| images.into_shape_clone(IxDyn(&[24, 240])).unwrap();
    let by_columns =
        mat(&[mat_array("X", &vectors(tall.clone().permuted_axes([0, 2, 1]))), mat_array("Y", &labels(&all()))]);
    for file in [by_columns, npz(npy_array(&vectors(tall)), npy_array(&labels(&all())))] {
        assert_refused(read_file(file, ""), &["shape = [24, 10]"]);
    }
}

#[test]
fn a_pointer_of_git_lfs_is_called_one() {
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1234567\n";
    let folder =
        folder_of(["a.mat", "a.csv", "a.npy", "b/c/1.png", "d/a-idx3-ubyte.gz"].map(|name| (name, pointer.to_vec())));
    for name in ["a.mat", "a.csv", "b", "d"] {
        assert_refused(read(&folder.path().join(name), ""), &["Git LFS pointer", "git lfs pull"]);
    }
    assert_refused(crate::arrays::npy::read(&folder.path().join("a.npy")), &["Git LFS pointer"]);
}

#[test]
fn nan_is_a_missing_entry_and_resizing_uses_the_rest() {
    let mut stored =
        Array::from_shape_fn((2, 12, 12), |(_, row, column)| if (row + 2 * column) % 5 == 0 { f64::NAN } else { 4.0 });
    stored.slice_mut(ndarray::s![1, ..6, ..]).fill(f64::NAN);
    let dataset = read_file(to_bytes(stored.view().into_dyn()), "").unwrap();
    assert!(
        dataset.census().holes
            && dataset.images.iter().zip(&stored).all(|(a, b)| *a == b / 4.0 || a.is_nan() && b.is_nan())
    );
    let small = read_file(to_bytes(stored.view().into_dyn()), "size = 2").unwrap().images;
    assert_eq!(small.iter().positions(|value| !(0.999..=1.0).contains(value)).collect_vec(), [4, 5]);
    stored.slice_mut(ndarray::s![1, .., ..]).fill(f64::NAN);
    assert_refused(read_file(to_bytes(stored.view().into_dyn()), ""), &["image 2 is all NaN"]);
}

#[test]
fn unusual_tiff_and_pgm_files_give_their_pixels() {
    let pixels = [1, 2, 100, 255];
    let commented = [&b"P5# made by hand\n4 1 255\n"[..], &pixels].concat();
    for file in [tiff(&pixels, false, 2), tiff(&pixels, true, 1), tiff(&pixels, true, 2), commented] {
        let dataset = read(folder_of([("a/picture", file)]).path(), "").unwrap();
        assert_eq!(Vec::from_iter(dataset.images), pixels.map(|pixel| f64::from(pixel) / 255.0));
    }
}

/// Other systems refuse to make such folders.
#[cfg(target_os = "linux")]
#[test]
fn class_folders_whose_names_are_not_utf8_stay_apart() {
    use std::os::unix::ffi::OsStrExt;

    let folder =
        folder_of([b"caf\xe8/1.png", b"caf\xe9/1.png"].map(|name| (std::ffi::OsStr::from_bytes(name), png(0))));
    assert_eq!(read(folder.path(), "").unwrap().class_names, ["caf\\xe8", "caf\\xe9"]);
}

/// These files do not hold what they claim, so a reader that went on would call them truncated.
#[test]
fn a_huge_or_deeply_nested_file_is_refused_from_its_headers() {
    let nested = (0..500).fold(mat_array("", &column([1])), |inner, _| mat_struct("s", &[("s", inner)]));
    assert_refused(read_file(mat(&[nested]), ""), &["nests past the limit"]);
    let nested = (0..500).fold(mat_array("", &column([1])), |inner, _| mat_cells("X", 1, &[inner]));
    assert_refused(read_file(mat(&[nested]), ""), &["a cell array within a cell array"]);
    assert_refused(read_file(mat(&[mat_cells("X", 2_000_000, &[])]), ""), &["past the limit"]);
    let large = mat_variable("", DOUBLE_CLASS, &[1000, 1000], &[]);
    assert_refused(read_file(mat(&[mat_cells("X", 1000, &[large])]), ""), &["past the limit"]);

    let mut hollow = include_bytes!("h5py.mat").to_vec();
    let [shape, claimed] = [[4, 2, 3], [4, 2000, 3000]].map(|shape| shape.map(u64::to_le_bytes).concat());
    while let Some(start) = hollow.windows(shape.len()).position(|bytes| bytes == shape) {
        hollow[start..][..shape.len()].copy_from_slice(&claimed);
    }
    assert_refused(read_file(hollow, ""), &["claims more values than it can hold"]);
    let mut file = hdf5_pure::FileBuilder::new();
    file.create_dataset("X").with_dtype(hdf5_pure::make_f64_type()).with_shape(&[0, 1 << 20, 1 << 20]);
    assert_refused(read_file(file.finish().unwrap(), ""), &["past the limit"]);

    let folder =
        folder_of([("x-images-idx3-ubyte", idx(&[60_000, 1000, 1000], [])), ("wide.csv", b"1,".repeat(2 << 20))]);
    std::fs::File::create(folder.path().join("huge.csv")).unwrap().set_len(1 << 30).unwrap();
    for name in ["x-images-idx3-ubyte", "wide.csv", "huge.csv"] {
        assert_refused(read(&folder.path().join(name), ""), &["past the limit"]);
    }
}
