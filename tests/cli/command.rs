//! The user's own method: `kind = "command"`, and `ntd export`.
#![cfg(unix)]

use std::fs;
use std::io::{Read, Write};
use std::path::Path;

use ndarray::{Array1, Array2, Array3, Axis, Ix3};
use ndarray_npy::{read_npy, write_npy};
use tempfile::TempDir;

use crate::common::{ntd, refuses, succeeds};

const FILES: &str = r#""{train}", "{test}", "{train_features}", "{test_features}""#;
/// A program whose features are the images themselves. It counts its starts.
const IDENTITY: &str = "cp \"$1\" \"$3\"; cp \"$2\" \"$4\"; echo >> starts\n";

/// A folder with `own/spec.toml`, which runs `script` as the model `mine` beside `raw`.
/// `arguments` follow the four files, and `settings` go into the model's table.
fn study(script: &str, arguments: &str, settings: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let spec = format!(
        "dataset = 'digits'\nnoise = 'sp-20-40'\nmodels = ['mine', 'raw']\nseeds = 7\n[split]\ntrain_per_class = 4\n\
         [model.mine]\nkind = 'command'\ncommand = ['sh', 'mine.sh', {FILES}, {arguments}]\n{settings}"
    );
    fs::create_dir(folder.path().join("own")).unwrap();
    fs::write(folder.path().join("own/spec.toml"), spec).unwrap();
    fs::write(folder.path().join("own/mine.sh"), script).unwrap();
    folder
}

const RUN: &str = "run own/spec.toml --out out";

/// One column of a `runs.csv`.
fn column(results: &Path, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(results.join("runs.csv")).unwrap();
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
}

#[test]
fn a_program_that_returns_the_pixels_scores_as_raw_and_runs_again_only_when_a_named_file_changes() {
    let folder = study(IDENTITY, "'--config=a.txt'", "files = 'lib/*.txt'");
    let own = folder.path().join("own");
    fs::create_dir(own.join("lib")).unwrap();
    for name in ["a.txt", "lib/b.txt"] {
        fs::write(own.join(name), "").unwrap();
    }
    for (edited, starts) in [("other.txt", 1), ("other.txt", 1), ("mine.sh", 2), ("a.txt", 3), ("lib/b.txt", 4)] {
        fs::write(own.join(edited), fs::read_to_string(own.join(edited)).unwrap_or_default() + "#\n").unwrap();
        succeeds(folder.path(), RUN);
        assert_eq!(fs::read(own.join("starts")).unwrap().len(), starts, "after editing {edited}");
    }
    let accuracy = column(&folder.path().join("out/spec"), "accuracy");
    assert_eq!(accuracy[0], accuracy[1]);
    assert!(accuracy[0].parse::<f64>().unwrap() > 0.25, "chance is 0.1");
}

#[test]
fn a_program_gets_the_exported_images_and_its_arguments_as_text_but_no_test_labels() {
    let script = format!("{IDENTITY} cp -r \"$(dirname \"$1\")\" given; shift 4; printf '%s|' \"$@\" > arguments");
    let folder = study(&script, "'$(touch x); *', '{{other}}', 'seed={seed}', 20, ''", "");
    succeeds(folder.path(), RUN);
    let own = folder.path().join("own");
    assert_eq!(fs::read_to_string(own.join("arguments")).unwrap(), "$(touch x); *|{other}|seed=7|20||");
    let mut given: Vec<_> = fs::read_dir(own.join("given")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    given.sort();
    let files = ["test.npy", "test_features.npy", "train.npy", "train_features.npy", "train_labels.npy"];
    assert_eq!(given, [&["stderr", "stdout"], &files[..]].concat());

    succeeds(folder.path(), "export own/spec.toml --out splits");
    let exported = folder.path().join("splits/spec/digits/seed-7");
    for (ours, theirs) in [("train_sp-20-40.npy", "train.npy"), ("train_labels.npy", "train_labels.npy")] {
        assert_eq!(fs::read(exported.join(ours)).unwrap(), fs::read(own.join("given").join(theirs)).unwrap());
    }
    let [mut ours, mut theirs] = [exported.join("test.npy"), own.join("given/test.npy")].map(|path| {
        let images: Array3<f64> = read_npy(path).unwrap();
        Vec::from_iter(images.outer_iter().map(|image| Vec::from_iter(image.iter().map(|value| value.to_bits()))))
    });
    assert!(ours != theirs, "the test images' order would give their classes away");
    ours.sort();
    theirs.sort();
    assert!(ours == theirs);
}

#[test]
fn a_faulty_program_fails_its_own_run_alone_with_its_own_message() {
    let with = |file: &str| format!("cp {file} \"$3\"; cp \"$2\" \"$4\"; echo 'my last words'");
    for (script, phrases) in [
        ("echo noise; echo 'out of tea' >&2; exit 3".to_owned(), ["exit status: 3", "out of tea"]),
        ("echo dying >&2; kill -9 $$".to_owned(), ["signal: 9", "dying"]),
        ("head -c 300000 /dev/zero | tr '\\0' '\\377' >&2; echo end >&2; false".to_owned(), ["failed", "end"]),
        ("true".to_owned(), ["wrote nothing", "{train_features}"]),
        (with("mine.sh"), ["not a .npy file", "my last words"]),
        (with("short.npy"), ["(39x64)", "40 rows"]),
        (with("narrow.npy"), ["5 features", "64 for a test image"]),
        (with("nan.npy"), ["NaN", "[3, 2]"]),
    ] {
        let folder = study(&script, "", "");
        let nan = Array2::from_shape_fn((40, 64), |index| if index == (3, 2) { f32::NAN } else { 0.0 });
        for (name, features) in [("short", Array2::zeros((39, 64))), ("narrow", Array2::zeros((40, 5))), ("nan", nan)] {
            write_npy(folder.path().join(format!("own/{name}.npy")), &features).unwrap();
        }
        ntd(folder.path(), RUN).assert().code(1);
        let results = folder.path().join("out/spec");
        assert_eq!(column(&results, "status"), ["failed", "ok"]);
        let message = &column(&results, "message")[0];
        assert!(phrases.iter().all(|phrase| message.contains(phrase)) && !message.contains("ntd-"), "{message}");
    }
}

#[test]
fn a_time_out_ends_the_program_and_its_workers() {
    // The workers hold the pipe open, so reading it ends early, and with nothing, only if they are killed.
    // One has lost its parent, and one has left the process group where the system has `setsid`.
    let workers = "exec > pipe; ( (sleep 30; echo orphan) & ); setsid sh -c 'sleep 30; echo loner' & sleep 30";
    let folder = study(&format!("echo working >&2; {workers}"), "", "timeout = 2");
    let pipe = folder.path().join("own/pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
    ntd(folder.path(), RUN).assert().code(1);
    let message = &column(&folder.path().join("out/spec"), "message")[0];
    assert!(message.contains("timed out after 2 s") && message.contains("working"), "{message}");
    assert_eq!(reader.join().unwrap(), "");
}

#[test]
fn killing_ntd_ends_the_program_and_its_workers() {
    let folder = study("(sleep 30; echo survived) > pipe & wait", "", "");
    let pipe = folder.path().join("own/pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_ntd"));
    command.args(RUN.split(' ')).current_dir(folder.path()).stderr(std::process::Stdio::null());
    let mut running = command.spawn().unwrap();
    // Opening the pipe waits for the worker.
    let (mut worker, mut said) = (fs::File::open(pipe).unwrap(), String::new());
    running.kill().and_then(|()| running.wait()).unwrap();
    worker.read_to_string(&mut said).unwrap();
    assert_eq!(said, "");
}

#[test]
fn a_command_that_cannot_work_is_refused_before_any_run() {
    for (setting, phrase) in
        [("timeout = 0", "seconds"), ("files = ['absent.py']", "absent.py"), ("timout = 5", "`timeout`")]
    {
        refuses(study(IDENTITY, "", setting).path(), RUN, &["spec.toml", phrase]);
    }
    refuses(study(IDENTITY, "'{rank}'", "").path(), &format!("{RUN} --dry-run"), &["spec.toml", "`{rank}`"]);
    let folder = study(IDENTITY, "", "");
    refuses(folder.path(), &format!("{RUN} --set model.mine.command=mine.sh"), &["list of arguments"]);
    refuses(folder.path(), &format!("{RUN} --set model.mine.command=sh,mine.sh"), &["{train}"]);

    let spec = folder.path().join("own/spec.toml");
    fs::write(&spec, fs::read_to_string(&spec).unwrap().replace("'sh'", "'./absent'")).unwrap();
    ntd(folder.path(), RUN).assert().code(1);
    assert!(column(&folder.path().join("out/spec"), "message")[0].contains("`./absent` was not found"));
}

#[test]
fn the_scikit_learn_example_runs() {
    let probe = std::process::Command::new("python3").args(["-c", "import sklearn"]).output();
    if !probe.is_ok_and(|probe| probe.status.success()) {
        // The test harness would swallow `eprintln!`.
        let _ = writeln!(std::io::stderr(), "skipped the scikit-learn example: python3 has no `sklearn`");
        return;
    }
    let folder = TempDir::new().unwrap();
    let spec = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/own-method.toml");
    ntd(folder.path(), "run --out out --model pca --noise original --seed 1").arg(spec).assert().success();
    let results = folder.path().join("out/own-method");
    assert_eq!(column(&results, "rank")[0], "20");
    assert!(column(&results, "accuracy")[0].parse::<f64>().unwrap() > 0.7);
}

#[test]
fn an_export_partitions_the_dataset_and_is_never_mixed_with_another_split() {
    let folder = study(IDENTITY, "", "");
    let export = "export own/spec.toml --out splits --set noise=original,sp-20,ms-20 --noise original,sp-20";
    succeeds(folder.path(), export);
    let file = |name: &str| folder.path().join("splits/spec/digits/seed-7").join(name);
    let integers = |name: String| read_npy::<_, Array1<i64>>(file(&name)).unwrap().to_vec();
    let mut table = csv::Reader::from_path(file("images.csv")).unwrap();
    let labels: Vec<i64> = table.records().map(|record| record.unwrap()[1].parse().unwrap()).collect();
    let mut all = Vec::new();
    for set in ["train", "test"] {
        let indices = integers(format!("{set}_indices.npy"));
        assert_eq!(integers(format!("{set}_labels.npy")), Vec::from_iter(indices.iter().map(|&i| labels[i as usize])));
        all.extend(indices);
    }
    all.sort();
    assert_eq!(all, Vec::from_iter(0..1797));

    let images = |name| read_npy::<_, ndarray::Array<f64, Ix3>>(file(name)).unwrap();
    assert_eq!(images("train_original.npy"), images("train_clean.npy"));
    let changes = images("train_sp-20.npy") - images("train_clean.npy");
    assert_eq!(changes.axis_iter(Axis(0)).filter(|change| change.abs().sum() > 0.0).count(), 40, "all that train");
    assert!(!file("train_ms-20.npy").exists());

    succeeds(folder.path(), export);
    refuses(folder.path(), &format!("{export} --set split.train_per_class=5"), &["another split"]);
}

#[test]
fn both_streams_of_a_failure_are_shown_and_features_on_another_scale_get_a_warning() {
    let folder = study("echo the cause; echo a warning >&2; exit 3", "", "");
    ntd(folder.path(), RUN).assert().code(1);
    assert!(column(&folder.path().join("out/spec"), "message")[0].ends_with("the cause a warning"));

    let folder = study("cp train.npy \"$3\"; cp test.npy \"$4\"", "", "");
    for (name, count) in [("own/train.npy", 40), ("own/test.npy", 1757)] {
        write_npy(folder.path().join(name), &Array1::range(0.0, 255.0 * f64::from(count), 255.0)).unwrap();
    }
    succeeds(folder.path(), RUN);
    assert!(column(&folder.path().join("out/spec"), "message")[0].contains("scale them"));
}
