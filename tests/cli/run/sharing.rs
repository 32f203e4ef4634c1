//! A folder of results does not tell where the user's home is, and its specs still run.

use std::path::Path;

use super::Study;
use crate::common::ntd;

const HOME: &str = "home/alice-private";

fn assert_private(folder: &Path) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_file() {
            let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
            assert!(!text.contains("alice-private"), "{}", path.display());
        } else if !path.ends_with(".cache") {
            assert_private(&path);
        }
    }
}

#[test]
fn no_file_names_the_home_folder_and_the_recorded_commands_repeat_the_results() {
    for out in [format!("{HOME}/work/out"), "scratch/out".to_owned()] {
        let study = Study::new();
        let (home, work, out) = (study.path(HOME), study.path(&format!("{HOME}/work")), study.path(&out));
        study.write_images(&format!("{HOME}/work/faces"), 1);
        study.write(&format!("{HOME}/mine.sh"), "echo \"$0 is broken\" >&2; false");
        study.write(&format!("{HOME}/work/theirs.csv"), "noise,knn_raw\noriginal,0.5\n");
        let spec = format!(
            "dataset = './faces'\npublished = '{0}/work/theirs.csv'\nmodels = ['raw', 'mine']\n[model.mine]\nkind = 'command'\n\
             command = ['sh', '{0}/mine.sh', '{{train}}{{test}}{{train_features}}{{test_features}}']",
            home.display()
        );
        study.write(&format!("{HOME}/work/mine.toml"), spec);
        study.write(&format!("{HOME}/work/paper.toml"), "specs = 'mine'");
        let run = |flags: &str| ntd(&work, &format!("{flags} {}", out.display())).env("HOME", &home).output().unwrap();
        let table = |folder: &Path| std::fs::read_to_string(folder.join("table.csv")).unwrap();
        let paste = |line: &str, place: &Path| {
            let programs = Path::new(env!("CARGO_BIN_EXE_ntd")).parent().unwrap().display();
            let mut shell = assert_cmd::Command::new("/bin/sh");
            // The status is that of the broken method.
            shell.args(["-c", line]).env("PATH", format!("{programs}:/bin")).env("HOME", &home);
            shell.current_dir(place).assert().code(1);
        };
        let first_line = |folder: &Path| {
            let kept = std::fs::read_to_string(folder.join("mine.toml")).unwrap();
            kept.lines().next().unwrap().split_once(": ").unwrap().1.to_owned()
        };

        run("run paper.toml --out");
        run(&format!("run mine.toml --set dataset={}/faces --set seeds=2 --out", work.display()));
        let results = out.join("mine");
        for folder in [results.clone(), results.join("earlier/1")] {
            paste(&first_line(&folder), &folder);
            assert_eq!(table(&folder.join("results/latest/mine")), table(&folder));
        }
        run("run mine.toml --set dataset=./faces --out");
        paste(&first_line(&results), &results);
        assert_eq!(table(&work.join("results/latest/mine")), table(&results));

        assert!(run("report").status.success());
        assert!(std::fs::read_to_string(results.join("runs.csv")).unwrap().contains("~/mine.sh is broken"));
        assert_private(&out);
    }
}
