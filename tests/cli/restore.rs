//! `task = "restore"` and `ntd repair`, on small generated pictures.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageBuffer, ImageDecoder, ImageEncoder, ImageReader, Rgb, RgbImage, Rgba};
use ndarray::{Array2, Array3, Ix3};
use ndarray_npy::{read_npy, write_npy};
use tempfile::TempDir;

use crate::common::{ntd, refuses, succeeds};

const SPEC: &str = r#"task = "restore"
dataset = "photos"
noise = ["masked-40", "sp-10"]
models = ["smooth", "tctv"]
model.smooth = { kind = "raw", filter = "biharmonic" }
table.time = true
claim = [{ id = "ahead", text = "It is ahead", test = "ahead", model = "tctv", where = { noise = "sp-10" } }]
"#;

/// Flat rectangles, as shares of white.
fn level(row: usize, column: usize, channel: usize) -> f64 {
    0.2 + 0.1 * ((row / 8) * (1 + column / 11)) as f64 + 0.02 * channel as f64
}

fn photo(height: u32, width: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| Rgb([0, 1, 2].map(|k| (255.0 * level(y as usize, x as usize, k)) as u8)))
}

/// One entry in thirteen, scattered.
fn is_hit(index: usize) -> bool {
    (index * index / 7 + index).is_multiple_of(13)
}

fn speckled(mut image: RgbImage) -> RgbImage {
    image
        .iter_mut()
        .enumerate()
        .filter(|(index, _)| is_hit(*index))
        .for_each(|(index, value)| *value = [0, 255][index % 2]);
    image
}

/// A folder with `study.toml`, and three pictures of different sizes.
fn study() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("photos")).unwrap();
    for (name, height, width) in [("a.png", 24, 20), ("b.png", 20, 22), ("c.bmp", 22, 22)] {
        photo(height, width).save(folder.path().join("photos").join(name)).unwrap();
    }
    fs::write(folder.path().join("study.toml"), SPEC).unwrap();
    folder
}

fn rows(path: &Path) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

/// The mean over the channels, from two PNG files.
fn psnr(clean: &Path, other: &Path) -> f64 {
    let [clean, other] = [clean, other].map(|path| image::open(path).unwrap().into_rgb8());
    let of_channel = |k: usize| {
        let errors = clean.pixels().zip(other.pixels()).map(|(x, y)| (f64::from(x[k]) - f64::from(y[k])).powi(2));
        10.0 * (255.0f64.powi(2) * clean.pixels().len() as f64 / errors.sum::<f64>()).log10()
    };
    (0..3).map(of_channel).sum::<f64>() / 3.0
}

#[test]
fn each_picture_is_restored_at_its_own_size_and_scored_shown_and_counted_in_the_interval() {
    let folder = study();
    let (root, out) = (folder.path(), folder.path().join("out/study"));
    succeeds(root, "run study.toml --out out --cache cache");
    let (runs, pictures) = (rows(&out.join("runs.csv")), rows(&out.join("pictures.csv")));
    let number = |row: &BTreeMap<String, String>, column: &str| row[column].parse::<f64>().unwrap();
    assert_eq!((runs.len(), pictures.len()), (4, 12));
    for (run, own) in runs.iter().zip(pictures.chunks(3)) {
        for metric in ["psnr", "ssim", "rre", "sam"] {
            assert!((number(run, metric) - own.iter().map(|row| number(row, metric)).sum::<f64>() / 3.0).abs() < 1e-9);
        }
    }
    // Without holes, the filter leaves the corrupted picture, whose PNG holds it exactly.
    let shown = out.join("pictures/photos/sp-10/a-png");
    let expected = psnr(&root.join("photos/a.png"), &shown.join("corrupted.png"));
    assert!((number(&pictures[6], "psnr") - expected).abs() < 1e-9);
    assert!(psnr(&shown.join("clean.png"), &shown.join("restored-tctv.png")) > expected + 15.0);
    assert_eq!(image::image_dimensions(shown.join("outliers-tctv.png")).unwrap(), (20, 24));
    assert!(number(&rows(&out.join("table.csv"))[1], "seconds_tctv") > 0.0);

    // Neither the scores of the pictures nor their files need the cache.
    fs::remove_dir_all(root.join("cache")).unwrap();
    succeeds(root, "run study.toml --out out --cache cache --model smooth --noise masked-40");
    assert!(rows(&out.join("pictures.csv")) == pictures && shown.join("restored-tctv.png").exists());
    succeeds(root, "report out");
    assert_eq!(rows(&root.join("out/claims.csv"))[0]["verdict"], "holds");
    assert_eq!(rows(&root.join("out/figures/study-restored.csv"))[6]["psnr"], format!("{expected:.2}"));

    // What the spec no longer has is removed, but never a file of the user's.
    fs::copy(root.join("photos/a.png"), shown.join("restored-by-hand.png")).unwrap();
    succeeds(root, "run study.toml --out out --cache cache --set record.images=masked-40 --model smooth");
    assert!(!shown.join("restored-tctv.png").exists() && shown.join("restored-by-hand.png").exists());
}

#[test]
fn the_crop_is_central_and_lines_run_down_single_channels() {
    let folder = study();
    succeeds(folder.path(), "export study.toml --out . --set load.crop=[10,20] --set noise=dead-10,stripe-20");
    let read = |name: &str| -> Array3<f64> {
        read_npy(folder.path().join(format!("study/photos/seed-1/b-png/{name}.npy"))).unwrap()
    };
    let (clean, whole) = (read("clean"), photo(20, 22));
    assert_eq!(
        clean,
        Array3::from_shape_fn((10, 20, 3), |(y, x, k)| f64::from(whole[(x as u32 + 1, y as u32 + 5)][k]) / 255.0)
    );
    succeeds(
        folder.path(),
        "export study.toml --out rows --set task=reconstruct --set load={crop=[10,20],color=true,divisor=255} --set split.order=all",
    );
    let stack: ndarray::Array4<f64> = read_npy(folder.path().join("rows/study/photos/seed-1/train_clean.npy")).unwrap();
    assert_eq!(stack.index_axis(ndarray::Axis(0), 1), clean);
    let (dead, offsets) = (read("dead-10"), read("stripe-20") - &clean);
    for channel in 0..3 {
        let columns = |array: &Array3<f64>| array.index_axis(ndarray::Axis(2), channel).t().to_owned();
        assert_eq!(columns(&dead).outer_iter().filter(|line| line.iter().all(|value| *value == 0.0)).count(), 2);
        let lines = columns(&offsets);
        assert_eq!(lines.outer_iter().filter(|line| line[0] != 0.0).count(), 4);
        // Only black and white cut an offset short.
        assert!(lines.outer_iter().all(|line| line[0].abs() <= 0.25 && (line[0] - line[9]).abs() < 0.06));
    }
    assert_eq!(dead.iter().zip(&clean).filter(|(dead, clean)| dead != clean).count(), 60);
}

#[test]
fn what_cannot_restore_one_picture_is_refused_with_what_can() {
    let folder = study();
    let refused =
        |edit: &str, phrase| refuses(folder.path(), &format!("run study.toml --dry-run --set {edit}"), &[phrase]);
    refused("models=tctv,linf", "`snn`, `tnn`, `tctv`");
    refused("model.tctv.tune.sparsity=[1,2]", "sweep the setting");
    refused("load.crop=21", "does not fit into an image of 24x20");
    refused("dataset=digits", "stack of samples");
    write_npy(folder.path().join("strip.npy"), &Array2::<u8>::zeros((2, 5000))).unwrap();
    refused("dataset=strip.npy", "4096 a side");
    refuses(folder.path(), "repair strip.npy --model tctv --out new.npy", &["strip.npy", "4096 a side"]);
    refuses(folder.path(), "repair photos/a.png --out new.png --model nmf", &["`tnn`"]);
    refuses(folder.path(), "repair photos/a.png --out new.png --model median", &["`filter=median`"]);
}

#[test]
fn init_chooses_the_task_for_one_picture_or_cube_but_not_for_a_stack() {
    let folder = study();
    for (name, shape) in [("cube", (12, 12, 7)), ("stack", (30, 8, 8))] {
        write_npy(
            folder.path().join(format!("{name}.npy")),
            &Array3::from_shape_fn(shape, |(i, j, k)| level(i, j, k) + 0.001 * i as f64),
        )
        .unwrap();
    }
    for (data, spec, restores) in
        [("photos/a.png", "a", true), ("cube.npy", "cube", true), ("stack.npy", "stack", false)]
    {
        succeeds(folder.path(), &format!("init {data}"));
        let text = fs::read_to_string(folder.path().join(format!("{spec}.toml"))).unwrap();
        assert_eq!(text.contains("task = \"restore\""), restores, "{data}");
    }
    assert!(succeeds(folder.path(), "run cube.toml --out out --cache cache --seed 1 --model tnn").contains("psnr"));
}

#[cfg(unix)]
#[test]
fn an_outside_method_gets_the_holes_always_here_and_elsewhere_on_request() {
    let folder = study();
    // A copy of its input is refused exactly if that has NaN.
    let spec = "dataset = 'photos'\nnoise = 'masked-40'\nmodels = 'copy'\nsplit.order = 'all'\n[model.copy]\n\
                kind = 'command'\ncommand = ['cp', '{train}', '{train_reconstruction}']\nfiles = []";
    fs::write(folder.path().join("copy.toml"), spec).unwrap();
    let said = |edits: &str| {
        let output = ntd(folder.path(), &format!("run copy.toml --out out --cache cache {edits}")).output().unwrap();
        String::from_utf8_lossy(&output.stderr).into_owned()
    };
    assert!(said("--set task=restore").contains("wrote NaN"));
    assert!(said("--set task=reconstruct --set model.copy.takes_missing=true").contains("wrote NaN"));
    assert!(said("--set task=reconstruct").contains("`takes_missing = true`"));
}

#[test]
fn repair_cleans_a_picture_prints_its_true_scores_and_loses_no_file() {
    let folder = study();
    let at = |name: &str| folder.path().join(name);
    speckled(photo(24, 20)).save(at("noisy.png")).unwrap();
    let noisy = fs::read(at("noisy.png")).unwrap();
    for _ in 0..2 {
        let said = succeeds(
            folder.path(),
            "repair noisy.png --model tctv --out new.png --truth photos/a.png --outliers map.npy",
        );
        let found = psnr(&at("photos/a.png"), &at("new.png"));
        assert!(
            found > 35.0 && (found.is_infinite() || said.contains(&format!("PSNR {found:.2} dB"))),
            "{found} {said}"
        );
    }
    let map: Array3<f64> = read_npy(at("map.npy")).unwrap();
    assert!(map.iter().enumerate().filter(|(index, chance)| is_hit(*index) != (**chance > 0.5)).count() < 10);

    let refused = |flags: &str, phrase| refuses(folder.path(), &format!("repair noisy.png {flags}"), &[phrase]);
    refused("--out ./photos/../noisy.png", "overwrite an input");
    refused("--out photos/b.png", "in the way");
    refused("--out new.png --outliers photos/b.png", "in the way");
    refused("--out new.png --outliers ./new.png", "the same file");
    refused("--out new.txt", "names no format");
    refused("--out new.png --mask photos/b.png", "20x22x3");
    refused("--out new.png --truth photos/b.png", "20x22x3");
    assert_eq!(fs::read(at("noisy.png")).unwrap(), noisy);
    succeeds(folder.path(), "repair noisy.png --model tctv --out noisy.png --force");
    assert_eq!(fs::read(at("noisy.png")).unwrap(), fs::read(at("new.png")).unwrap());
}

#[test]
fn repair_keeps_depth_range_transparency_and_all_that_is_observed() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let repair = |arguments: &str| succeeds(folder.path(), &format!("repair --model tctv {arguments}"));
    let mask = Array2::from_shape_fn((24, 20), |(row, column)| is_hit(20 * row + column));
    write_npy(at("mask.npy"), &mask).unwrap();

    let value =
        |x: u32, y: u32, k| if k == 3 { 1000 * x } else { (4000.0 * level(y as usize, x as usize, k)) as u32 } as u16;
    let deep = ImageBuffer::from_fn(20, 24, |x, y| Rgba([0, 1, 2, 3].map(|k| value(x, y, k))));
    deep.save(at("deep.png")).unwrap();
    for out in ["deep-2.png", "deep.tif"] {
        repair(&format!("deep.png --mask mask.npy --out {out}"));
        let new = image::open(at(out)).unwrap();
        for (old, new, is_hole) in itertools::izip!(deep.pixels(), new.as_rgba16().unwrap().pixels(), &mask) {
            assert!(
                old == new || *is_hole && old[3] == new[3] && old[0].abs_diff(new[0]) < 40,
                "{out}: {old:?} {new:?}"
            );
        }
    }
    refuses(folder.path(), "repair deep.png --out deep.jpg", &["--out deep.jpg"]);

    // A signed cube, whose holes hold a code, goes through a TIFF stack and back.
    let clean = Array3::from_shape_fn((24, 20, 5), |(i, j, k)| (1000.0 * level(i, j, k)) as i16 - 400);
    write_npy(
        at("cube.npy"),
        &Array3::from_shape_fn(clean.dim(), |(i, j, k)| if mask[[i, j]] { -9999 } else { clean[[i, j, k]] }),
    )
    .unwrap();
    repair("cube.npy --mask mask.npy --out cube.tif");
    succeeds(folder.path(), "repair cube.tif --model raw --out cube-2.npy");
    let back: ndarray::Array<i16, Ix3> = read_npy(at("cube-2.npy")).unwrap();
    assert!((back - &clean).indexed_iter().all(|((i, j, _), gap)| gap.abs() <= if mask[[i, j]] { 10 } else { 0 }));
    refuses(folder.path(), "repair cube.npy --out cube.png", &["5 channels"]);

    write_npy(at("empty.npy"), &Array2::from_elem((4, 4), f32::NAN)).unwrap();
    refuses(folder.path(), "repair empty.npy --out new.npy", &["empty.npy", "every entry is missing"]);
}

#[test]
fn a_mask_is_read_as_it_was_painted_and_an_inverted_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let is_scratch = |x: u32, y: u32| (5..7).contains(&x) && (3..13).contains(&y);
    let painted = |name: &str, stroke: [u8; 4], ground: [u8; 4]| {
        let image = ImageBuffer::from_fn(20, 24, |x, y| Rgba(if is_scratch(x, y) { stroke } else { ground }));
        let image = image::DynamicImage::ImageRgba8(image);
        if name.ends_with("jpg") { image.into_rgb8().save(at(name)) } else { image.save(at(name)) }.unwrap();
    };
    let mut scratched = photo(24, 20);
    scratched.enumerate_pixels_mut().filter(|(x, y, _)| is_scratch(*x, *y)).for_each(|(.., pixel)| pixel.0 = [255; 3]);
    scratched.save(at("in.png")).unwrap();
    let command = |mask: &str| format!("repair in.png --model raw --mask {mask} --out new.png");
    let changed = |mask: &str| {
        succeeds(folder.path(), &command(mask));
        let new = image::open(at("new.png")).unwrap().into_rgb8();
        Vec::from_iter(new.iter().zip(scratched.iter()).map(|(new, old)| new != old))
    };
    let (white, black) = ([255; 4], [0, 0, 0, 255]);
    let expected = Vec::from_iter(scratched.iter().map(|value| *value == 255));
    for (name, stroke, ground) in [
        ("white.png", white, black),
        ("white.jpg", white, black),
        ("red.png", [255, 0, 0, 255], black),
        ("layer.png", white, [255, 255, 255, 0]),
    ] {
        painted(name, stroke, ground);
        assert!(changed(name) == expected, "{name}");
    }
    speckled(RgbImage::new(20, 24)).save(at("entries.png")).unwrap();
    let entries = Vec::from_iter((0..expected.len()).map(|index| is_hit(index) && index % 2 == 1));
    assert!(changed("entries.png").iter().zip(entries).all(|(is_changed, is_marked)| is_marked || !is_changed));

    for (stroke, ground, phrase) in [(black, white, "invert it"), (black, [0; 4], "clear"), ([0; 4], white, "clear")] {
        painted("unclear.png", stroke, ground);
        refuses(folder.path(), &command("unclear.png"), &["unclear.png", phrase]);
    }
}

#[test]
fn repair_keeps_a_colour_profile_that_fits_the_picture() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for (space, is_kept) in [(b"RGB ", true), (b"CMYK", false)] {
        // It is longer than the part of a file in which the program's mark is looked for.
        let mut profile = Vec::from_iter((0..5001).map(|index| (index * index / 7) as u8));
        profile[16..20].copy_from_slice(space);
        let mut encoder = PngEncoder::new(fs::File::create(at("in.png")).unwrap());
        encoder.set_icc_profile(profile.clone()).unwrap();
        encoder.write_image(&photo(24, 20), 20, 24, ExtendedColorType::Rgb8).unwrap();
        for (input, out) in [("in.png", "a.tif"), ("a.tif", "b.jpg"), ("b.jpg", "c.png")] {
            succeeds(folder.path(), &format!("repair {input} --model raw --out {out}"));
        }
        let found = ImageReader::open(at("c.png")).unwrap().into_decoder().unwrap().icc_profile().unwrap();
        assert!(found == is_kept.then_some(profile));
    }
}
