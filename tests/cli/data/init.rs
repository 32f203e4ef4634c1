use std::path::Path;

use super::write_classes;
use crate::common::{refuses, succeeds};

/// Runs one seed of the spec, which must fill every cell, and returns the table's header.
#[track_caller]
fn header_after_running(folder: &Path, spec: &str) -> String {
    succeeds(folder, &format!("run {spec} --set seeds=1 --out out"));
    let name = Path::new(spec).file_stem().unwrap();
    let table = std::fs::read_to_string(folder.join("out").join(name).join("table.csv")).unwrap();
    assert_eq!(table.lines().count(), 4);
    let mut cells = table.lines().skip(1).flat_map(|row| row.split(',').skip(1));
    assert!(cells.all(|cell| cell.parse().is_ok_and(f64::is_finite)), "{table}");
    table.lines().next().unwrap().to_owned()
}

#[test]
fn the_spec_runs_for_tiny_unequal_and_single_classes() {
    for (sizes, column) in
        [(&[4, 9, 5][..], "svm_linf"), (&[2, 2], "mlp_linf"), (&[1, 3, 12], "mlp_linf"), (&[3], "test_linf")]
    {
        let folder = tempfile::tempdir().unwrap();
        write_classes(&folder.path().join("faces"), sizes);
        assert!(succeeds(folder.path(), "init faces").contains("ntd run faces.toml"));
        let header = header_after_running(folder.path(), "faces.toml");
        assert!([column, "_manhattan"].iter().all(|name| header.contains(name)), "{sizes:?}");
        // It needs five training images.
        assert_eq!(header.contains("_mixture"), sizes.iter().sum::<u32>() > 10, "{sizes:?}");
    }
}

#[test]
fn the_spec_keeps_the_flags_and_finds_its_data_from_any_folder() {
    let folder = tempfile::tempdir().unwrap();
    // A name that a card has too, and one that TOML must escape.
    for (name, spec) in [("yale", "a.toml"), ("it's\"é\"", "specs/b.toml")] {
        write_classes(&folder.path().join(name), &[4, 4]);
        std::fs::write(folder.path().join(name).join("c0/broken.png"), "").unwrap();
        succeeds(folder.path(), &format!("init {name} --exclude broken* --size 4 --color --out {spec}"));
        header_after_running(folder.path(), spec);
    }
}

#[test]
fn a_large_dataset_starts_with_a_part_of_its_images() {
    for (sizes, amount) in [([700, 600], "train_per_class = 300"), ([1300, 200], "train_fraction = 0.4")] {
        let folder = tempfile::tempdir().unwrap();
        write_classes(&folder.path().join("many"), &sizes);
        succeeds(folder.path(), "init many");
        assert!(std::fs::read_to_string(folder.path().join("many.toml")).unwrap().lines().any(|line| line == amount));
    }
}

#[test]
fn a_spec_is_replaced_only_by_force_and_unusable_data_gets_none() {
    let folder = tempfile::tempdir().unwrap();
    let spec = folder.path().join("digits.toml");
    std::fs::write(&spec, "mine").unwrap();
    refuses(folder.path(), "init digits", &["digits.toml exists", "--force"]);
    assert_eq!(std::fs::read_to_string(&spec).unwrap(), "mine");
    succeeds(folder.path(), "init digits --force");
    assert!(std::fs::read_to_string(&spec).unwrap().contains("dataset = \"digits\""));

    write_classes(&folder.path().join("lone"), &[1, 1]);
    refuses(folder.path(), "init lone", &["every class has one image"]);
    assert!(!folder.path().join("lone.toml").exists());
}

#[test]
fn the_commented_method_of_the_users_own_is_valid() {
    let folder = tempfile::tempdir().unwrap();
    succeeds(folder.path(), "init digits --out mine.toml");
    let spec = std::fs::read_to_string(folder.path().join("mine.toml")).unwrap();
    let (before, block) = spec.split_at(spec.find("# [model.mine]").unwrap());
    std::fs::write(folder.path().join("mine.toml"), format!("{before}{}", block.replace("# ", ""))).unwrap();
    assert!(succeeds(folder.path(), "run mine.toml --set models=mine --dry-run").contains("to run"));
}

#[test]
fn data_with_sides_keeps_them_and_a_class_too_small_for_the_folds_is_named() {
    let folder = tempfile::tempdir().unwrap();
    write_classes(&folder.path().join("sided/train"), &[6, 4]);
    for image in ["c0/4.png", "c0/5.png", "c1/3.png"] {
        let [train, test] = ["train", "test"].map(|side| folder.path().join("sided").join(side).join(image));
        std::fs::create_dir_all(test.parent().unwrap()).and_then(|()| std::fs::rename(train, &test)).unwrap();
    }
    succeeds(folder.path(), "init sided");
    assert!(std::fs::read_to_string(folder.path().join("sided.toml")).unwrap().contains("\norder = \"given\""));
    header_after_running(folder.path(), "sided.toml");
    refuses(folder.path(), "run sided.toml --dry-run --set classifier.knn.folds=4", &["class `c1` is too small"]);

    let train = ndarray::array![0i64, 2, 4, 5];
    ndarray_npy::write_npy(folder.path().join("lists.npy"), &train).unwrap();
    let spec = "dataset = 'sided/train'\nmodels = 'raw'\nseeds = 1\n[split]\nfile = 'lists.npy'";
    std::fs::write(folder.path().join("listed.toml"), spec).unwrap();
    succeeds(folder.path(), "export listed.toml --out splits");
    let exported = folder.path().join("splits/listed/train/seed-1/train_indices.npy");
    assert_eq!(ndarray_npy::read_npy::<_, ndarray::Array1<i64>>(exported).unwrap(), train);
}
