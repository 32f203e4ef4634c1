//! Made-up files in the layouts of public ones. Most hold the same 30 images of 8×8 in 3 classes, of which 21 train.

use std::path::Path;

use ndarray::{ArrayD, Axis};
use ndarray_npy::read_npy;
use tempfile::TempDir;

use crate::common::{ntd, refuses, succeeds};

const PLAIN: &str = "30 images of 8x8, 3 classes of 10\n";
const SIDED: &str = "30 images of 8x8, 3 classes of 10; 21 train, 9 test\n";

/// A working folder with the cases in it.
fn cases() -> TempDir {
    fn copy(from: &Path, to: &Path) {
        std::fs::create_dir_all(to).unwrap();
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            match entry.path().is_dir() {
                true => copy(&entry.path(), &to.join(entry.file_name())),
                false => drop(std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
            }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    copy(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/cases")), folder.path());
    folder
}

#[track_caller]
fn shows(folder: &TempDir, arguments: &str, phrases: &[&str]) -> String {
    let text = succeeds(folder.path(), &format!("data show {arguments}"));
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}"));
    text
}

/// The values that `ntd fit` reads.
fn values(folder: &TempDir, arguments: &str) -> ArrayD<f64> {
    succeeds(folder.path(), &format!("fit {arguments} --model raw --out raw.npz"));
    robust_ntd::Model::load(folder.path().join("raw.npz")).unwrap().core().to_owned()
}

/// The cells of the table that a spec gives.
fn scores(folder: &TempDir, spec: &str) -> Vec<f64> {
    succeeds(folder.path(), &format!("run {spec}.toml --out out --set seeds=1 --set classifiers=knn"));
    let table = std::fs::read_to_string(folder.path().join("out").join(spec).join("table.csv")).unwrap();
    table.lines().nth(1).unwrap().split(',').skip(1).map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn every_layout_of_the_same_images_gives_their_values_classes_and_sides() {
    let folder = cases();
    let stored = read_npy::<_, ArrayD<u8>>(folder.path().join("pair/X.npy")).unwrap().mapv(f64::from);
    let expected = &stored / stored.fold(0.0, |most: f64, value| most.max(*value));
    for (arguments, census) in [
        ("three-classes.npz", PLAIN),
        ("extra-test.npz", SIDED),
        ("with-split.csv", SIDED),
        ("one-hot.mat --pixel-order rows", SIDED),
        ("one-hot.csv --shape 8,8", PLAIN),
        ("one-hot.csv", PLAIN),
        ("digits.data", PLAIN),
        ("packed.csv", SIDED),
        ("pair", PLAIN),
        ("pair/X.npy --labels pair/y.npy", PLAIN),
        ("names.npz", PLAIN),
        ("sparse.mat --pixel-order rows", PLAIN),
        ("half.h5", PLAIN),
        ("soft-link.h5", PLAIN),
        ("soft-link.h5 --images latest", PLAIN),
        ("stack.tif", "30 images of 8x8, 1 class of 30\n"),
    ] {
        assert!(!shows(&folder, arguments, &[census]).contains("ignored"), "{arguments}");
        let read = values(&folder, arguments);
        // The sparse matrix keeps the bright pixels alone.
        let agree =
            |(read, own): (&f64, &f64)| (read - own).abs() < 1e-3 || arguments.starts_with("sparse") && *read == 0.0;
        assert!(read.len() == expected.len() && read.iter().zip(&expected).all(agree), "{arguments}");
    }
    shows(&folder, "names.npz", &["with the labels `ids`", "left unused: `classes`"]);
    let two = shows(&folder, "two-classes.h5", &["2 classes"]);
    assert!(!two.lines().next().unwrap().contains("train") && !two.contains("split"), "{two}");
}

#[test]
fn two_readings_are_an_error_whose_flags_work() {
    let folder = cases();
    refuses(
        folder.path(),
        "data show label-last.csv",
        &["2 ways", "--images 2-65 --labels 1", "--images 1-64 --labels 65"],
    );
    shows(&folder, "label-last.csv --images 1-64 --labels 65", &["200 images of 8x8, 10 classes"]);
    assert!(succeeds(folder.path(), "run column.toml --dry-run").contains("to run"));
    refuses(folder.path(), "fit views.mat --model nmf --out m.npz", &["`X{1}`", "`X{2}`", "images = \"X{3}\""]);
    assert_eq!(values(&folder, "views.mat --images X{1}").shape(), [30, 8, 8]);
    shows(&folder, "views.mat --images X{2}", &["30 vectors of 40, 3 classes"]);
    refuses(folder.path(), "data show views.mat --images X{4}", &["from 1 to 3"]);
}

#[test]
fn arrays_keep_their_size_and_their_scores() {
    let folder = cases();
    assert_eq!(scores(&folder, "counts"), [1.0]);
    assert_eq!(scores(&folder, "bright"), [1.0, 1.0]);
    let tensor = values(&folder, "tensor.mat");
    assert_eq!((tensor.shape(), tensor.fold(0.0, |most: f64, value| most.max(*value))), (&[50, 6, 12][..], 38.0));
    assert_eq!(values(&folder, "tensor.mat --sample-axis last").shape(), [12, 50, 6]);
}

#[test]
fn sides_that_count_their_labels_differently_are_not_classified() {
    let folder = tempfile::tempdir().unwrap();
    for (side, first) in [("train", 0), ("test", 1)] {
        for class in first..first + 3 {
            let place = folder.path().join(format!("set/{side}/{class}"));
            std::fs::create_dir_all(&place).unwrap();
            for number in 0..3 {
                let image = image::GrayImage::from_fn(4, 4, |x, _| [40 * class + 9 * number + first + x as u8].into());
                image.save(place.join(format!("{number}.png"))).unwrap();
            }
        }
    }
    refuses(folder.path(), "run demo --set dataset=set", &["`3` has no training image, and `0` no test image"]);
}

#[test]
fn what_is_no_label_is_not_taken_for_one() {
    let folder = cases();
    for arguments in ["spectra.mat", "spectra.mat --images Y"] {
        shows(&folder, arguments, &["20 images of 12x12, 1 class", "left unused: `bands`"]);
    }
    refuses(folder.path(), "data show targets.mat", &["`y` is 5x3", "--labels false"]);
    shows(&folder, "targets.mat --labels false", &["5 images of 12x9, 1 class"]);
    refuses(folder.path(), "data show total-row.csv", &["line 32", "`Total`"]);
    shows(&folder, "matrix.txt", &["40 vectors of 38, 1 class", "labels = false", "shape = [38, 1]"]);
    shows(&folder, "matrix.txt --shape 38,1 --labels false", &["40 images of 38x1"]);
}

#[test]
fn planes_of_colour_get_their_shape() {
    let folder = cases();
    refuses(folder.path(), "data show planes.mat", &["--shape 32,32,3"]);
    shows(&folder, "planes.mat --shape 32,32,3 --color", &["30 images of 32x32x3, 3 classes"]);
}

#[test]
fn a_drawing_in_the_alpha_channel_is_read() {
    let folder = cases();
    assert!(!shows(&folder, "ink", &["6 images", "transparency"]).contains("duplicate"));
    let drawing = image::open(folder.path().join("ink/k0/0.png")).unwrap().into_rgba8();
    let read = values(&folder, "ink --divisor 255");
    let first = read.index_axis(Axis(0), 0);
    assert!(first.iter().zip(drawing.pixels()).all(|(read, pixel)| (255.0 * read - f64::from(pixel[3])).abs() < 0.51));
}

#[test]
fn a_sound_file_that_is_not_read_gets_its_feature_and_a_conversion() {
    let folder = cases();
    for (name, feature) in [("szip", "the filter szip"), ("latest", "libver='latest'")] {
        let line = format!("{name}.h5 {name}.plain.h5");
        refuses(folder.path(), &format!("data show {name}.h5"), &[feature, "is not supported", "python3 -c", &line]);
    }
}

#[test]
fn nmf_fits_around_a_column_that_is_never_observed() {
    let folder = cases();
    let outcome = ntd(folder.path(), "fit empty-column.npy --model nmf --rank 3 --out m.npz").assert().success();
    assert!(String::from_utf8_lossy(&outcome.get_output().stderr).contains("1 entry that no sample has observed"));
}

#[test]
fn init_writes_the_reading_and_its_spec_runs() {
    let folder = cases();
    let large = ArrayD::from_shape_fn(vec![6, 40, 160], |at| ((at[0] + 1) * (at[1] + at[2]) % 23) as f64 - 3.0);
    ndarray_npy::write_npy(folder.path().join("large.npy"), &large).unwrap();
    for (data, keys) in [
        ("packed.csv", &["images = \"pixels\"", "labels = \"mood\"", "sides = \"use\""][..]),
        ("one-hot.mat", &["images = \"train_x,test_x\"", "labels = \"train_y,test_y\""]),
        ("matrix.txt", &["labels = false", "shape = [38]", "\"nmf\""]),
        ("large.npy", &["size = [16, 64]", "range = [-3.0, 19.0]"]),
        ("pair/X.npy --labels pair/y.npy", &["labels = \"./pair/y.npy\""]),
    ] {
        succeeds(folder.path(), &format!("init {data} --out first.toml --force"));
        let spec = std::fs::read_to_string(folder.path().join("first.toml")).unwrap();
        keys.iter().for_each(|key| assert!(spec.contains(key), "`{key}` is not in:\n{spec}"));
        assert!(succeeds(folder.path(), "run first.toml --dry-run").contains("to run"));
    }
}

#[test]
fn signed_vectors_go_through_every_task_and_only_some_models_refuse_them() {
    let folder = tempfile::tempdir().unwrap();
    let row = |sample: usize| {
        let value = |entry: usize| if entry % 3 == sample % 3 { -2.0 } else { 1.0 } + (7.3 * (sample * 10 + entry) as f64).sin() / 9.0;
        format!("{},{}\n", (0..10).map(|entry| value(entry).to_string()).collect::<Vec<_>>().join(","), sample % 3)
    };
    std::fs::write(folder.path().join("signed.dat"), (0..36).map(row).collect::<String>()).unwrap();
    let spec = "dataset = 'signed.dat'\nmodels = ['raw', 'pca']\nnoise = 'gaussian-5'\nseeds = 1\nrank = 2\n";
    std::fs::write(folder.path().join("signed.toml"), spec).unwrap();
    assert_eq!(scores(&folder, "signed"), [1.0, 1.0]);
    succeeds(folder.path(), "export signed.toml --out splits");
    let [clean, noisy] = ["clean", "gaussian-5"].map(|name| {
        read_npy::<_, ArrayD<f64>>(folder.path().join(format!("splits/signed/signed/seed-1/train_{name}.npy"))).unwrap()
    });
    assert!(clean.shape() == [18, 10] && (noisy - &clean).iter().all(|change| change.abs() < 0.25));
    for edits in ["task=cluster", "task=reconstruct --set model.pca.filter=median --set record.images=true"] {
        succeeds(folder.path(), &format!("run signed.toml --out other --set {edits}"));
    }
    refuses(folder.path(), "run signed.toml --set models=nmf", &["negative", "range = [-3, 2]"]);
    let shifted = "run signed.toml --dry-run --set load.range=[-3,2] --set models=";
    succeeds(folder.path(), &format!("{shifted}nmf"));
    refuses(folder.path(), &format!("{shifted}l2"), &["Tucker", "`shape`"]);
    refuses(folder.path(), "run signed.toml --set noise=block-1", &["vectors"]);
    refuses(folder.path(), "run signed.toml --set load.size=4", &["vectors", "`size`"]);
}
