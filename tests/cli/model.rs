//! `ntd fit` and `ntd transform`, and the files between them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Cursor, Read, Write};
use std::path::Path;

use ndarray::{Array1, Array2, Array3, ArrayD, Dimension, IxDyn, s};
use ndarray_npy::{ReadNpyExt, WriteNpyExt, read_npy, write_npy};
use robust_ntd::{Model, Params, Transformer};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{ntd, refuses, succeeds};

/// Values from 0 to 220, with no pattern that a low rank could fit exactly.
fn tensor(shape: &[usize]) -> ArrayD<f64> {
    let mix = |state: usize, index: &usize| (state * state + 7 * index + 3) % 221;
    ArrayD::from_shape_fn(IxDyn(shape), |index| index.slice().iter().fold(1, mix) as f64)
}

/// A folder with `x.npy`, twelve samples of 6×5.
fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    write_npy(folder.path().join("x.npy"), &tensor(&[12, 6, 5])).unwrap();
    folder
}

/// A `.npz` file, read and written without the code under test.
#[derive(Clone)]
struct Archive(BTreeMap<String, Vec<u8>>);

impl Archive {
    fn read(path: &Path) -> Self {
        let mut zip = zip::ZipArchive::new(File::open(path).unwrap()).unwrap();
        let count = zip.len();
        let entry = |index| {
            let (mut entry, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
            entry.read_to_end(&mut bytes).unwrap();
            (entry.name().strip_suffix(".npy").unwrap().to_owned(), bytes)
        };
        Self((0..count).map(entry).collect())
    }

    fn array(&self, name: &str) -> ArrayD<f64> {
        ArrayD::read_npy(Cursor::new(&self.0[name])).unwrap()
    }

    fn metadata(&self) -> Value {
        serde_json::from_slice(&Array1::<u8>::read_npy(Cursor::new(&self.0["metadata"])).unwrap().to_vec()).unwrap()
    }

    fn with(&self, name: &str, array: &impl WriteNpyExt) -> Self {
        let (mut changed, mut bytes) = (self.clone(), Vec::new());
        array.write_npy(&mut bytes).unwrap();
        changed.0.insert(name.to_owned(), bytes);
        changed
    }

    fn with_metadata(&self, key: &str, value: Value) -> Self {
        let mut metadata = self.metadata();
        metadata[key] = value;
        self.with("metadata", &Array1::from_vec(metadata.to_string().into_bytes()))
    }

    fn without(&self, name: &str) -> Self {
        let mut changed = self.clone();
        changed.0.remove(name);
        changed
    }

    fn write(&self, path: &Path) {
        let mut zip = zip::ZipWriter::new(File::create(path).unwrap());
        for (name, bytes) in &self.0 {
            zip.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
        zip.finish().unwrap();
    }
}

#[test]
fn a_tucker_file_holds_factors_and_cores_whose_error_on_the_unscaled_data_is_its_objective() {
    let folder = folder();
    let said = succeeds(folder.path(), "fit x.npy --model linf --rank 3,2 --max-iterations 7 --seed 4 --out m.npz");
    assert!(said.contains("linf of rank 3x2 on 12 samples of 6x5"), "{said}");
    let file = Archive::read(&folder.path().join("m.npz"));
    assert_eq!(Vec::from_iter(file.0.keys()), ["core", "factor_0", "factor_1", "metadata", "objective"]);
    let matrix = |name| -> Array2<f64> { file.array(name).into_dimensionality().unwrap() };
    let cores: Array3<f64> = file.array("core").into_dimensionality().unwrap();
    let samples = tensor(&[12, 6, 5]);
    let errors = cores.outer_iter().zip(samples.outer_iter()).map(|(core, sample)| {
        (matrix("factor_0").dot(&core).dot(&matrix("factor_1").t()) - sample).pow2().sum().sqrt()
    });
    let objective = file.array("objective");
    assert_eq!(objective.shape(), [7]);
    assert!((errors.fold(0.0, f64::max) / objective[6] - 1.0).abs() < 1e-6);
    let metadata = file.metadata();
    assert_eq!([&metadata["format"], &metadata["kind"], &metadata["seed"]], [&json!(2), &json!("linf"), &json!(4)]);
    assert_eq!(metadata["settings"]["max_iterations"], 7);
}

#[test]
fn the_commands_give_what_the_library_gives_for_samples_of_any_order_and_any_jobs() {
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(name);
    for (kind, shape, rank, features) in [
        ("l1", &[70, 4, 5, 3][..], &[2, 3, 2][..], 12),
        ("manhattan", &[70, 6, 5], &[2, 2], 4),
        ("manhattan-nmf", &[70, 6, 5], &[3], 3),
        ("kl-nmf", &[70, 9], &[2], 2),
    ] {
        let samples = tensor(shape);
        write_npy(path("x.npy"), &samples).unwrap();
        let typed = rank.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
        for jobs in [1, 2] {
            let flags = format!("--rank {typed} --set max_iterations=9 --jobs {jobs} --out m{jobs}.npz");
            succeeds(folder.path(), &format!("fit x.npy --model {kind} {flags}"));
        }
        assert_eq!(fs::read(path("m1.npz")).unwrap(), fs::read(path("m2.npz")).unwrap(), "{kind}");
        succeeds(folder.path(), "transform m1.npz x.npy --out f.npy");
        succeeds(folder.path(), "transform m1.npz x.npy --reconstruct --out r.npy");

        let rank = if let [rank] = rank { json!(rank) } else { json!(rank) };
        let model = Model::fit(&Params::new(kind).set("rank", rank).set("max_iterations", 9), &samples).unwrap();
        let written: Array2<f64> = read_npy(path("f.npy")).unwrap();
        assert_eq!(written.dim(), (70, features));
        assert_eq!(written, model.transform(&samples).unwrap(), "{kind}");
        assert_eq!(read_npy::<_, ArrayD<f64>>(path("r.npy")).unwrap(), model.reconstruct(&samples).unwrap());
        assert_eq!(Model::load(path("m1.npz")).unwrap().training_features(), model.training_features());
    }
}

#[test]
fn an_array_of_several_blocks_gives_one_model_in_any_type_and_memory_order() {
    let (folder, samples) = (folder(), tensor(&[300, 30, 20]));
    write_npy(folder.path().join("double.npy"), &samples).unwrap();
    write_npy(folder.path().join("single.npy"), &samples.mapv(|value| value as f32)).unwrap();
    write_npy(folder.path().join("bytes.npy"), &samples.mapv(|value| value as u8)).unwrap();
    write_npy(folder.path().join("fortran.npy"), &samples.t().as_standard_layout().t()).unwrap();
    let expected = Model::fit(&Params::new("l2").set("max_iterations", 2), &samples).unwrap();
    for name in ["double", "single", "bytes", "fortran"] {
        succeeds(folder.path(), &format!("fit {name}.npy --model l2 --max-iterations 2 --out m.npz"));
        assert_eq!(Model::load(folder.path().join("m.npz")).unwrap().core(), expected.core(), "{name}");
    }
}

#[test]
fn a_start_is_continued_and_both_solvers_take_the_same_step_from_it() {
    let folder = folder();
    let objective = |flags: &str, out: &str| {
        succeeds(folder.path(), &format!("fit x.npy --model linf --out {out} {flags}"));
        Archive::read(&folder.path().join(out)).array("objective")
    };
    let whole = objective("--rank 3,2 --max-iterations 4", "whole.npz");
    objective("--rank 3,2 --max-iterations 3", "start.npz");
    let start = folder.path().join("start.npz");
    Archive::read(&start).without("metadata").without("objective").write(&start);
    for solver in ["", "--solver clarabel"] {
        let next = objective(&format!("--init start.npz --max-iterations 1 --seed 9 {solver}"), "next.npz");
        assert!((next[0] / whole[3] - 1.0).abs() < 1e-4, "{solver}: {next} after {whole}");
    }
    refuses(folder.path(), "fit x.npy --model linf --rank 2,2 --init start.npz --out m.npz", &["the start has"]);
    refuses(folder.path(), "fit x.npy --model raw --init start.npz --out m.npz", &["start.npz", "leave it out"]);
}

#[test]
fn new_images_are_resized_and_scaled_as_the_training_images_were() {
    let folder = TempDir::new().unwrap();
    for (name, side, shade) in [("train/a.png", 40, 200), ("train/b.png", 50, 100), ("new/c.png", 9, 50)] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        image::GrayImage::from_pixel(side, side, image::Luma([shade])).save(path).unwrap();
    }
    succeeds(folder.path(), "fit train --model raw --size 4,3 --out m.npz");
    succeeds(folder.path(), "transform m.npz new --out f.npy");
    let features: Array2<f64> = read_npy(folder.path().join("f.npy")).unwrap();
    assert_eq!(features.dim(), (1, 12));
    assert!(features.iter().all(|value| (value - 0.25).abs() < 1e-5), "{features}");

    write_npy(folder.path().join("bright.npy"), &tensor(&[2, 4, 3])).unwrap();
    let output = ntd(folder.path(), "transform m.npz bright.npy --out f.npy").output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("divide it alike"));

    let said = |flags: &str| {
        let outcome = ntd(folder.path(), &format!("transform m.npz {flags} --out f.npy")).assert().success();
        String::from_utf8_lossy(&outcome.get_output().stderr).into_owned()
    };
    assert!(said("new --divisor 1").contains("as --divisor") && said("new --divisor 50").is_empty());
    assert!(said("bright.npy --size 4,3").contains("taken for 2 of 4x3"));

    succeeds(folder.path(), "fit digits --model nmf --rank 4 --max-iterations 5 --out d.npz");
    assert!(succeeds(folder.path(), "transform d.npz digits --out f.npy").contains("1797 samples of 4 features"));
}

#[test]
fn a_fit_that_was_cut_short_still_encodes_in_full() {
    let folder = folder();
    succeeds(folder.path(), "fit x.npy --model l2 --rank 3,2 --out long.npz");
    succeeds(folder.path(), "fit x.npy --model l2 --init long.npz --max-iterations 1 --out short.npz");
    let [long, short] = ["long", "short"].map(|name| -> Array2<f64> {
        succeeds(folder.path(), &format!("transform {name}.npz x.npy --out f.npy"));
        read_npy(folder.path().join("f.npy")).unwrap()
    });
    assert!((&long - &short).pow2().sum() < 1e-3 * long.pow2().sum());
}

#[test]
fn damaged_and_newer_model_files_are_refused_with_their_cause() {
    let folder = folder();
    let (good, bad) = (folder.path().join("m.npz"), folder.path().join("bad.npz"));
    let refused = |phrase| refuses(folder.path(), "transform bad.npz x.npy --out f.npy", &["bad.npz", phrase]);
    for model in ["l2 --rank 3,2", "nmf --rank 3"] {
        succeeds(folder.path(), &format!("fit x.npy --model {model} --max-iterations 2 --out m.npz"));
        let file = Archive::read(&good);
        let factor = file.array("factor_0");
        for (changed, phrase) in [
            (file.with_metadata("format", json!(99)).with_metadata("kind", json!([])), "newer format 99"),
            (file.with_metadata("kind", json!("l3")), "unknown model `l3`"),
            (file.with_metadata("sample_shape", json!([u64::MAX, 5])), "damaged"),
            (file.with_metadata("sample_shape", json!([7, 5])), "damaged"),
            (file.with("metadata", &Array1::from_vec(b"{".to_vec())), "damaged"),
            (file.without("metadata"), "no model file"),
            (file.without("factor_0"), "factor_0"),
            (file.without("core"), "core"),
            (file.with("core", &Array2::<f64>::ones((12, 7))), "codes of shape 7"),
            (file.with("factor_0", &(&factor * f64::NAN)), "not finite"),
            (file.with("factor_0", &-&factor), "factor_0"),
            (file.with("factor_0", &factor.slice(s![1.., ..]).to_owned()), "factor_0"),
        ] {
            changed.write(&bad);
            refused(phrase);
        }
    }
    let mut bytes = fs::read(&good).unwrap();
    fs::write(&bad, &bytes[..bytes.len() / 2]).unwrap();
    refused("truncated");
    bytes[300] ^= 1;
    fs::write(&bad, bytes).unwrap();
    refused("damaged");
    assert!(!folder.path().join("f.npy").exists());
}

#[test]
fn bad_input_is_refused_with_its_place_and_no_file_is_lost() {
    let folder = folder();
    for (name, value) in [("negative.npy", -1.0), ("infinite.npy", f64::INFINITY), ("huge.npy", 1e200)] {
        let mut samples = tensor(&[4, 6, 5]);
        samples[[2, 1, 3]] = value;
        write_npy(folder.path().join(name), &samples).unwrap();
        refuses(folder.path(), &format!("fit {name} --model l2 --out m.npz"), &[name, "[2, 1, 3]"]);
    }
    write_npy(folder.path().join("empty.npy"), &tensor(&[0, 6, 5])).unwrap();
    write_npy(folder.path().join("turned.npy"), &tensor(&[3, 5, 6])).unwrap();
    succeeds(folder.path(), "fit x.npy --model l2 --max-iterations 2 --out m.npz");
    let read = || ["x.npy", "m.npz"].map(|name| fs::read(folder.path().join(name)).unwrap());
    let before = read();
    for (arguments, phrase) in [
        ("fit empty.npy --model l2 --out m.npz", "0x6x5"),
        ("fit absent.npy --model l2 --out m.npz", "absent.npy"),
        ("fit x.npy --model lnif --out m.npz", "did you mean `linf`"),
        ("fit x.npy --model l2 --rank 7,2 --out m.npz", "rank"),
        ("fit x.npy --model nmf --rank 2,2 --out m.npz", "rank"),
        ("fit x.npy --model l2 --set tolerence=1 --out m.npz", "did you mean `tolerance`"),
        ("fit x.npy --model l2 --set tolerance --out m.npz", "KEY=VALUE"),
        ("fit x.npy --model l2 --rank 2 --set rank=3 --out m.npz", "twice"),
        ("fit x.npy --model l2 --out ./x.npy", "overwrite"),
        ("fit x.npy --model l2 --out .", "folder"),
        ("fit x.npy --model l2 --out x.npy/m.npz", "cannot write"),
        ("transform m.npz turned.npy --out f.npy", "Nx6x5"),
        ("transform m.npz x.npy --out m.npz", "overwrite"),
        ("transform x.npy m.npz --out f.npy", "not a .npz file"),
    ] {
        refuses(folder.path(), arguments, &[phrase]);
    }
    assert_eq!(read(), before);
}

#[test]
fn twins_get_equal_features_and_holes_are_filled_or_refused() {
    let folder = folder();
    let path = |name| folder.path().join(name);
    let mut twins = tensor(&[12, 6, 5]).select(ndarray::Axis(0), &[0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 1]);
    (twins[[1, 2, 3]], twins[[10, 2, 3]]) = (f64::NAN, f64::NAN);
    write_npy(path("twins.npy"), &twins).unwrap();
    succeeds(folder.path(), "fit twins.npy --model linf --rank 3,2 --out m.npz");
    succeeds(folder.path(), "transform m.npz twins.npy --reconstruct --out r.npy");
    let rebuilt: Array3<f64> = read_npy(path("r.npy")).unwrap();
    assert_eq!(rebuilt.slice(s![..2, .., ..]), rebuilt.slice(s![9.., .., ..]));
    refuses(folder.path(), "fit twins.npy --model ppca --out m.npz", &["twins.npy", "[1, 2, 3]", "`manhattan-nmf`"]);
}

#[test]
fn a_fit_or_an_encoding_that_its_cap_stops_is_warned_of() {
    let folder = folder();
    let warned = |arguments| {
        let outcome = ntd(folder.path(), arguments).assert().success();
        String::from_utf8_lossy(&outcome.get_output().stderr).contains("before it converged")
    };
    assert!(warned("fit x.npy --model l2 --rank 3,2 --max-iterations 3 --set encoding_iterations=2 --out m.npz"));
    assert!(warned("transform m.npz x.npy --out f.npy"));
    assert!(!warned("fit x.npy --model l2 --rank 3,2 --solver hals --out m.npz"));
    assert!(!warned("transform m.npz x.npy --out f.npy"));
}

#[test]
fn the_rank_of_mixture_is_printed_and_not_the_size_of_its_features() {
    let folder = tempfile::tempdir().unwrap();
    let said = succeeds(folder.path(), "fit digits --model mixture --rank 3,2 --max-iterations 2 --out model.npz");
    assert!(said.contains("mixture of rank 3x2 on 1797 samples of 8x8"), "{said}");
}
