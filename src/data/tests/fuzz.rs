//! A seeded mutation fuzzer. `NTD_FUZZ=100000` sets the mutants of each sample file, and `NTD_FUZZ_SEED` the seed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use image::{DynamicImage, ImageFormat};
use ndarray::{Array, ArrayD, IxDyn};
use zip::CompressionMethod::{Deflated, Stored};

use super::files::*;
use super::{read, store};
use crate::data::catalog::unpack;
use crate::data::{Dataset, Pattern, Schedule, Source};
use crate::error::Result;
use crate::random::Stream;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

fn mutate(sample: &[u8], stream: &mut Stream) -> Vec<u8> {
    const EDGES: [u32; 7] = [0, 1, 0xff, 0xffff, 0x1_0000, 0x7fff_ffff, u32::MAX];
    const WORDS: [&str; 8] = ["0", "9", "-", ".", ",", "é", "e308", "18446744073709551615"];
    let mut bytes = sample.to_vec();
    for _ in 0..=stream.below(3) {
        let start = stream.below(bytes.len() + 1);
        let span = |length: usize| start..bytes.len().min(start + length);
        let (replaced, new) = match stream.below(12) {
            0..4 => (span(1), bytes[span(1)].iter().map(|byte| byte ^ 1 << stream.below(8)).collect()),
            4..6 => (span(1), vec![stream.bits() as u8]),
            6..8 => (span(4), EDGES[stream.below(EDGES.len())].to_le_bytes().to_vec()),
            8 => (span(0), WORDS[stream.below(WORDS.len())].into()),
            9 => (span(0), bytes[span(stream.below(32))].to_vec()),
            10 => (span(stream.below(16)), Vec::new()),
            _ => (span(bytes.len()), Vec::new()),
        };
        bytes.splice(replaced, new);
    }
    bytes
}

/// Writes mutants of each sample to a file `name`, alone in its folder, and has `target` read it.
/// It must take each sample, refuse some mutant, and never panic.
fn fuzz(name: &str, samples: &[Vec<u8>], target: impl Fn(&Path) -> Result<()>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let accepts = |bytes: &[u8]| {
        // Some file systems flush a file that is overwritten.
        let _ = std::fs::remove_file(&path);
        std::fs::write(&path, bytes).unwrap();
        catch_unwind(AssertUnwindSafe(|| target(&path).is_ok())).unwrap_or_else(|_| panic!("{name} was {bytes:?}"))
    };
    for (index, sample) in samples.iter().enumerate() {
        assert!(accepts(sample), "sample {index}: {:?}", target(&path));
        let mut stream = Stream::new(setting("NTD_FUZZ_SEED", 1), &[name, &index.to_string()]);
        let refused = (0..setting("NTD_FUZZ", 300)).filter(|_| !accepts(&mutate(sample, &mut stream))).count();
        assert!(refused > 0, "no mutant of sample {index} was refused");
    }
}

fn assert_sound(dataset: Dataset) {
    let has_bright = dataset.notes.iter().any(|note| note.contains("as bright as white"));
    for (index, image) in dataset.images.outer_iter().enumerate() {
        let trains = dataset.sides.as_ref().is_none_or(|sides| sides[index] == robust_ntd_data::sides::Side::Train);
        let top = if has_bright {
            1e6
        } else if trains {
            1.0
        } else {
            2.0
        };
        assert!(
            image
                .iter()
                .all(|value| (if dataset.is_signed { -top } else { 0.0 }..=top).contains(value) || value.is_nan())
        );
    }
    assert!(dataset.sides.is_none_or(|sides| sides.len() == dataset.labels.len()));
    assert_eq!(dataset.labels.len(), dataset.images.shape()[0]);
    assert!(dataset.labels.iter().all(|&label| label < dataset.class_names.len()));
}

fn counting(shape: &[usize]) -> ArrayD<u8> {
    Array::from_iter(0..shape.iter().product::<usize>() as u8).into_shape_with_order(IxDyn(shape)).unwrap()
}

#[test]
fn no_mutant_of_a_mat_file_panics() {
    let file = |shape, pack: fn(&[u8]) -> Vec<u8>| {
        mat(&[pack(&mat_array("fea", &counting(shape))), pack(&mat_array("gnd", &counting(&[3, 1])))])
    };
    let samples = [file(&[3, 4], <[u8]>::to_vec), file(&[2, 4, 3], <[u8]>::to_vec), file(&[4, 3], compressed)];
    fuzz("a.mat", &samples, |path| read(path, "size = 2").map(assert_sound));
}

#[test]
fn no_mutant_of_a_cell_array_a_struct_or_a_file_with_sides_panics() {
    let (images, labels) = (mat_array("", &counting(&[3, 4])), mat_array("", &counting(&[3, 1])));
    let cells = mat_cells("X", 2, &[images.clone(), mat_array("", &counting(&[2, 2, 3]))]);
    let side = |name| mat_struct(name, &[("X", images.clone()), ("y", labels.clone())]);
    let samples = [
        mat(&[cells, mat_cells("y", 2, &[mat_text("a"), mat_text("bc")])]),
        mat(&[side("train"), side("test")]),
        mat(&[side("db"), mat_array("trainIdx", &counting(&[2, 1]))]),
    ];
    fuzz("a.mat", &samples, |path| read(path, "size = 2").map(assert_sound));
}

#[test]
fn no_mutant_of_an_hdf5_file_panics() {
    let file = |images| mat_73("MATLAB 7.3", &[("X", images), ("y", vec![counting(&[3, 1])])]);
    let samples =
        [file(vec![counting(&[3, 4])]), file(vec![counting(&[2, 2]); 3]), include_bytes!("h5py.mat").to_vec()];
    fuzz("a.mat", &samples, |path| read(path, "size = 2").map(assert_sound));
}

#[test]
fn no_mutant_of_a_sparse_matrix_a_soft_link_or_a_stack_panics() {
    let case = |name| std::fs::read(format!("{}/tests/fixtures/cases/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    fuzz("a", &["sparse.mat", "soft-link.h5", "stack.tif"].map(case), |path| read(path, "").map(assert_sound));
}

#[test]
fn no_mutant_of_an_idx_file_or_a_table_panics() {
    let plain = idx(&[3, 2, 2], 0..12);
    fuzz("a-images-idx3-ubyte", &[gzip(&plain), plain], |path| read(path, "size = 2").map(assert_sound));
    let tables = ["label,a,b,c,d\n1,0,9,,4\n2,5,6,7,8\n", "\"a\";0,5;1;2;3\r\nb;4;5;6;9"];
    fuzz("a.csv", &tables.map(Vec::from), |path| read(path, "size = 2").map(assert_sound));
    let lists = ["file,label,side\n1.pgm,a,train\n2.pgm,b,test\n", "1\ta\n2\tb"];
    fuzz("labels.csv", &lists.map(Vec::from), |path| {
        for name in ["1.pgm", "2.pgm"].map(|name| path.with_file_name(name)).iter().filter(|image| !image.exists()) {
            std::fs::write(name, "P2 1 1 9 5").unwrap();
        }
        read(path.parent().unwrap(), "").map(assert_sound)
    });
}

#[test]
fn no_mutant_of_a_numpy_file_panics() {
    let floats = crate::arrays::npy::to_bytes(counting(&[2, 2, 3]).mapv(f64::from).view());
    let arrays = [floats.clone(), npy_array(&counting(&[2, 3, 2, 3])), npy(">f2", true, &[2, 4], &[60; 16])];
    fuzz("a.npy", &arrays, |path| {
        crate::arrays::npy::read(path)?;
        super::source(path, "size = 3")?.images(&store(path), None).map(drop)
    });
    let archives = [(Stored, npy("|S2", false, &[2], b"a\0bc")), (Deflated, npy_array(&counting(&[2])))];
    let archives = archives.map(|(method, labels)| zip(method, &[("X.npy", floats.clone()), ("y.npy", labels)]));
    fuzz("a.npz", &archives, |path| read(path, "").map(assert_sound).or(crate::arrays::npz::read(path).map(drop)));
}

#[test]
fn no_mutant_of_an_image_panics() {
    let grey = DynamicImage::from(ramp(1));
    let mut samples = FORMATS.map(|format| encoded(grey.clone(), format)).to_vec();
    samples.extend([ImageFormat::Png, ImageFormat::Tiff].map(|format| encoded(grey.to_rgba16(), format)));
    samples.extend([ImageFormat::Jpeg, ImageFormat::Bmp].map(|format| encoded(grey.to_rgb8(), format)));
    samples.push(b"P2 2 2 1000 0 10 500 1000".to_vec());
    samples.extend([false, true].map(|big| tiff(&[1, 2, 3, 4], big, 2)));
    fuzz("a_1.png", &samples, |path| read(path.parent().unwrap(), "size = 3").map(assert_sound));
}

#[test]
fn no_mutant_of_an_archive_panics_or_writes_outside_its_folder() {
    fuzz("a.zip", &[zip(Deflated, &[("a/b.png", vec![1; 9]), ("./c", vec![])])], |path| {
        let inside = tempfile::tempdir_in(path.parent().unwrap()).unwrap();
        let outcome = unpack::zip(path, inside.path());
        assert_eq!(path.parent().unwrap().read_dir().unwrap().count(), 2);
        outcome
    });
}

#[test]
fn no_mutant_of_a_card_panics() {
    let cards = [include_str!("../../../datasets/umist.toml"), include_str!("../../../datasets/coil.toml")];
    fuzz("a.toml", &cards.map(Vec::from), |path| {
        let source = Source::named("a", path.parent().unwrap())?;
        let census = source.census(&store(path))?;
        let training = source.split().sizes(&census.class_sizes)?;
        "sp-1-2-3".parse::<Pattern>()?.check(&source.schedule(), &training, &census.image_shape)
    });
}

#[test]
fn no_mutant_of_a_noise_pattern_panics() {
    let patterns =
        ["original", "sp-10-30-50", "ms-2.5+impulse-9", "block-3", "poisson-255", "laplace-19", "gaussian-13"];
    fuzz("pattern", &patterns.map(Vec::from), |path| {
        let pattern: Pattern = String::from_utf8_lossy(&std::fs::read(path).unwrap()).parse()?;
        let mut images = counting(&[3, 3, 3]).mapv(|value| f64::from(value) / 26.0);
        pattern.corrupt(&Schedule::default(), &mut images, &[0, 0, 0], 1, "any")?;
        assert!(images.iter().all(|value| (0.0..=1.0).contains(value)));
        Ok(())
    });
}
