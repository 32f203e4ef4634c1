use ndarray::{Array, ArrayD, IxDyn, array};

use super::files::{DOUBLE_CLASS, compressed, mat, mat_array, mat_variable, npy, npy_array, npz, zip};
use super::{assert_refused, folder_of, read_file};
use crate::data::Dataset;

/// Four images, 3 high and 2 wide, whose pixels count from 1 to 24.
fn images() -> ArrayD<u8> {
    Array::from_iter(1..=24).into_shape_with_order(IxDyn(&[4, 3, 2])).unwrap()
}

fn labels() -> ArrayD<u8> {
    array![[10], [2], [10], [2]].into_dyn()
}

/// One image a row, column by column.
fn matlab_rows() -> ArrayD<u8> {
    Array::from_shape_fn((4, 6), |(image, pixel)| images()[[image, pixel % 3, pixel / 3]]).into_dyn()
}

#[track_caller]
fn assert_is_the_sample(dataset: Dataset) {
    assert_eq!(dataset.images, images().mapv(|value| f64::from(value) / 24.0));
    assert!(dataset.images.is_standard_layout());
    assert_eq!((dataset.labels, dataset.class_names), (vec![1, 0, 1, 0], vec!["2".into(), "10".into()]));
}

#[test]
fn the_mat_files_of_these_tests_are_what_another_reader_takes_them_for() {
    let bytes = mat(&[compressed(&mat_array("features", &array![[1, 2, 3], [4, 5, 6]].into_dyn()))]);
    let file = matfile::MatFile::parse(&bytes[..]).unwrap();
    let array = file.find_by_name("features").unwrap();
    assert_eq!(array.size(), &[2, 3]);
    assert!(matches!(array.data(), matfile::NumericData::Double { real, .. } if real == &[1., 4., 2., 5., 3., 6.]));
}

#[test]
fn every_layout_of_a_mat_file_gives_the_same_images() {
    let stack = images().permuted_axes(IxDyn(&[1, 2, 0]));
    for (name, stored) in [("fea", matlab_rows()), ("X", matlab_rows().reversed_axes()), ("Images", stack)] {
        let variables = [mat_variable("about", 1, &[1, 1], &[]), mat_array(name, &stored), mat_array("gnd", &labels())];
        assert_is_the_sample(read_file(mat(&variables), "shape = [3, 2]").unwrap());
        assert_is_the_sample(read_file(mat(&variables.map(|v| compressed(&v))), "shape = [3, 2]").unwrap());
    }
}

/// We wrote these tests' four images and labels to the file with h5py, in the old structures of HDF5 that MATLAB uses too.
#[test]
fn a_v73_file_of_another_writer_gives_the_same_images() {
    assert_is_the_sample(read_file(include_bytes!("h5py.mat").to_vec(), "").unwrap());
}

#[test]
fn columns_that_are_no_square_are_vectors_until_they_get_a_shape() {
    let file = mat(&[mat_variable("X", DOUBLE_CLASS, &[644, 4], &[1; 2576]), mat_array("gnd", &labels())]);
    let vectors = read_file(file.clone(), "").unwrap();
    assert!(vectors.images.shape() == [4, 644] && vectors.notes.iter().any(|note| note.contains("shape = [28, 23]")));
    assert_refused(read_file(file.clone(), "shape = [28, 28]"), &["not 28x28"]);
    assert_eq!(read_file(file, "shape = [28, 23]").unwrap().images.shape(), [4, 28, 23]);
}

#[test]
fn a_square_matrix_needs_its_sample_axis() {
    let file = mat(&[mat_variable("X", DOUBLE_CLASS, &[4, 4], &Vec::from_iter(0..16)), mat_array("y", &labels())]);
    assert_refused(read_file(file.clone(), ""), &["sample_axis"]);
    let second_pixel = |load| read_file(file.clone(), load).unwrap().images[[0, 1, 0]];
    assert_eq!((second_pixel("sample_axis = 'first'"), second_pixel("sample_axis = 'last'")), (4. / 15., 1. / 15.));
}

#[test]
fn what_matlab_must_convert_is_named_with_the_command() {
    let with_class = |class| mat(&[mat_variable("X", class, &[4, 4], &[]), mat_array("y", &labels())]);
    assert_refused(read_file(with_class(2), ""), &["struct"]);
    assert_refused(read_file(with_class(0x806), ""), &["abs(X)"]);
    let unusual = mat(&[mat_array("pix", &matlab_rows()), mat_array("who", &labels())]);
    assert_refused(read_file(mat(&[mat_array("who", &labels())]), ""), &["holds who", "--images"]);
    assert_refused(read_file(unusual.clone(), "images = 'pics'"), &["no variable `pics`"]);
    assert_is_the_sample(read_file(unusual, "images = 'pix'\nlabels = 'who'\nshape = [3, 2]").unwrap());
}

#[test]
fn a_file_cut_at_any_byte_is_refused() {
    let plain = [mat_array("y", &labels()), mat_array("X", &matlab_rows())];
    let packed = mat(&plain.each_ref().map(|variable| compressed(variable)));
    for file in [mat(&plain), packed, npz(npy_array(&images()), npy_array(&labels()))] {
        assert!(read_file(file.clone(), "shape = [3, 2]").is_ok());
        // A cut between two variables leaves a whole file, here one with labels alone.
        for length in 0..file.len() {
            assert_refused(read_file(file[..length].to_vec(), "shape = [3, 2]"), &["sample.data"]);
        }
    }
}

#[test]
fn every_numpy_type_and_memory_order_gives_the_same_images() {
    type Encode = fn(u8) -> Vec<u8>;
    let types: [(&str, Encode); 7] = [
        ("|i1", |value| vec![value]),
        ("<u2", |value| u16::from(value).to_le_bytes().into()),
        (">i4", |value| i32::from(value).to_be_bytes().into()),
        ("<u8", |value| u64::from(value).to_le_bytes().into()),
        // The exponent's bias goes from 127 to 15, and the fraction from 23 bits to 10.
        ("<f2", |value| (((f32::from(value).to_bits() >> 13) - (112 << 10)) as u16).to_le_bytes().into()),
        ("<f4", |value| f32::from(value).to_le_bytes().into()),
        (">f8", |value| f64::from(value).to_be_bytes().into()),
    ];
    for (descriptor, encode) in types {
        for (fortran, stored) in [(false, images()), (true, images().reversed_axes())] {
            let values: Vec<u8> = stored.iter().copied().flat_map(encode).collect();
            let file = npz(npy(descriptor, fortran, &[4, 3, 2], &values), npy_array(&labels()));
            assert_is_the_sample(read_file(file, "").unwrap());
        }
    }
}

#[test]
fn numpy_vectors_run_along_rows_and_labels_may_be_text() {
    let rows = npy_array(&images().into_shape_with_order(IxDyn(&[4, 6])).unwrap());
    let text: Vec<u8> = "102\x00102\0".chars().flat_map(|character| u32::from(character).to_le_bytes()).collect();
    assert_is_the_sample(read_file(npz(rows, npy("<U2", false, &[4], &text)), "shape = [3, 2]").unwrap());
    let from_matlab = npz(npy_array(&matlab_rows()), npy("|S2", false, &[4], b"102\x00102\0"));
    assert_is_the_sample(read_file(from_matlab, "shape = [3, 2]\npixel_order = 'columns'").unwrap());
}

#[test]
fn channels_may_come_first_or_last() {
    let last = Array::from_iter(1..=120).into_shape_with_order(IxDyn(&[4, 2, 5, 3])).unwrap();
    for stored in [last.clone(), last.clone().permuted_axes(IxDyn(&[0, 3, 1, 2]))] {
        let dataset = read_file(npz(npy_array(&stored), npy_array(&labels())), "color = true").unwrap();
        assert_eq!(dataset.images, last.mapv(|value| f64::from(value) / 120.0));
    }
}

#[test]
fn infinite_pixels_are_refused_with_their_image() {
    for (value, shown) in [(f64::NEG_INFINITY, "-inf"), (f64::INFINITY, "inf")] {
        let mut stored = images().mapv(f64::from);
        stored[[2, 1, 1]] = value;
        let file = npz(crate::arrays::npy::to_bytes(stored.view()), npy_array(&labels()));
        assert_refused(read_file(file, ""), &["sample.data", &format!("image 3 holds {shown}")]);
    }
}

#[test]
fn labels_that_do_not_fit_are_refused() {
    let with =
        |labels: ArrayD<f64>| read_file(npz(npy_array(&images()), crate::arrays::npy::to_bytes(labels.view())), "");
    assert_refused(with(ArrayD::zeros(IxDyn(&[5]))), &["does not fit 5 labels"]);
    assert_refused(with(ArrayD::zeros(IxDyn(&[4, 2]))), &["one-hot"]);
    assert_refused(with(array![0., 1., f64::NAN, 1.].into_dyn()), &["label 3 is NaN"]);
}

#[test]
fn black_images_stay_finite() {
    let dataset = read_file(npz(npy_array(&images().mapv(|_| 0)), npy_array(&labels())), "size = 4").unwrap();
    assert_eq!(dataset.images, ArrayD::<f64>::zeros(IxDyn(&[4, 4, 4])));
    assert!(dataset.notes.iter().any(|note| note.contains("black images: 4")));
}

/// These files hold no values, so a reader that got as far would call them truncated.
#[test]
fn a_size_past_a_limit_is_refused_from_the_header() {
    let huge = compressed(&mat_variable("X", DOUBLE_CLASS, &[40_000, 40_000], &[]));
    assert_refused(read_file(mat(&[huge]), ""), &["40000x40000 is past the limit"]);
    let headers = |shape: &[usize]| npz(npy("|u1", false, shape, &[]), npy("|u1", false, &shape[..1], &[]));
    assert_refused(read_file(headers(&[4, 1 << 40, 1 << 40]), ""), &["past the limit"]);
    assert_refused(read_file(headers(&[1_000_001, 2, 2]), ""), &["1000001 images are past the limit"]);
    assert_refused(read_file(headers(&[1000, 2, 2]), "size = 1000"), &["past the limit", "`size`"]);
    let half = npy("|u1", false, &[200_000_000], &[]);
    let folder =
        folder_of([("a.npz", zip(zip::CompressionMethod::Stored, &[("a.npy", half.clone()), ("b.npy", half)]))]);
    assert_refused(crate::arrays::npz::read(&folder.path().join("a.npz")), &["past the limit"]);
}

#[test]
fn written_arrays_are_read_back_exactly() {
    let array = images().mapv(|value| 1.0 / f64::from(value)).reversed_axes();
    let mut writer = crate::arrays::npz::Writer::default();
    writer.array("core", array.view());
    writer.array("text", ndarray::aview1(b"{}").into_dyn());

    let folder = folder_of([("a.npz", writer.finish()), ("a.npy", crate::arrays::npy::to_bytes(array.view()))]);
    assert_eq!(crate::arrays::npy::read(&folder.path().join("a.npy")).unwrap(), array);
    let read = crate::arrays::npz::read(&folder.path().join("a.npz")).unwrap();
    assert_eq!(read["core"], array);
    assert_eq!(read["text"], array![123., 125.].into_dyn());
}
