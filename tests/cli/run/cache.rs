//! What is computed again, and that the way to a result leaves no trace in it.

use super::{SPEC, Study};
use crate::common::{refuses, succeeds};

#[test]
fn files_are_identical_whatever_the_jobs_the_picks_or_the_cache() {
    let study = Study::new();
    assert_eq!(study.run("one", "--jobs 1"), (12, 0));
    study.run("two", "--jobs 2");
    assert_eq!(study.results("two"), study.results("one"));

    assert_eq!(study.run("picked", "--noise SP-30-60 --model linf --model l2 --classifier mlp --seed 2"), (2, 0));
    assert_eq!(study.run("picked", ""), (10, 2));
    assert_eq!(study.results("picked"), study.results("one"));

    assert_eq!(study.run("one", ""), (0, 0));
    assert_eq!(study.run("one", "--force --model l2,raw"), (8, 0));
    assert_eq!(study.results("one"), study.results("two"));
}

#[test]
fn a_scenario_alone_gives_the_rows_that_it_has_in_its_table() {
    let study = Study::new();
    study.run("table", "");
    study.run("alone", "--set noise=sp-30-60 --set models=linf");
    let (table, alone) = (study.rows("table/study/runs.csv"), study.rows("alone/study/runs.csv"));
    assert_eq!(alone, table[20..]);
}

#[test]
fn three_shards_fit_nothing_twice_and_a_plain_run_then_only_writes() {
    let study = Study::new();
    study.run("whole", "");
    let fits = std::thread::scope(|scope| {
        let study = &study;
        let shards =
            [1, 2, 3].map(|index| scope.spawn(move || study.run("out", &format!("--shard {index}/3 --cache shared"))));
        shards.map(|shard| shard.join().unwrap())
    });
    assert_eq!(fits, [(4, 0); 3]);
    assert!(!study.path("out/study").exists());
    assert_eq!(study.run("out", "--cache shared"), (0, 0));
    assert_eq!(study.results("out"), study.results("whole"));
}

#[test]
fn an_edit_recomputes_only_what_it_touches() {
    let study = Study::new();
    study.run("out", "");
    assert_eq!(study.run("out", "--set classifiers=knn,mlp,logistic"), (0, 12));
    assert_eq!(study.run("out", "--set classifier.knn.max_k=2"), (0, 12));
    assert_eq!(study.run("out", "--set model.linf.rank=3,2"), (4, 0));
    assert_eq!(study.run("out", "--set seeds=1,2,3"), (6, 0));
    assert_eq!(study.run("out", "--set corruption.schedule=2"), (6, 0));
    assert_eq!(study.run("out", "--set corruption.test=true"), (6, 0));
    assert_eq!(study.run("out", "--set split.order=first"), (12, 0));
    assert_eq!(
        study.run("out", "--set models=pixels --set model.pixels.kind=raw --set model.l2.tolerance=0.001"),
        (0, 0)
    );
}

#[test]
fn reordering_the_lists_recomputes_nothing() {
    let study = Study::new();
    study.run("out", "--set record.images=true");
    let mut rows = study.rows("out/study/runs.csv");
    let reversed = "--set noise=sp-30-60,original --set models=linf,l2,raw --set classifiers=mlp,knn --set seeds=2,1";
    assert_eq!(study.run("out", &format!("{reversed} --set record.images=true")), (0, 0));
    rows.reverse();
    assert_eq!(study.rows("out/study/runs.csv"), rows);
}

#[test]
fn one_changed_pixel_recomputes_its_own_dataset_even_if_size_and_date_stay() {
    let study = Study::new();
    study.write_images("others", 2);
    study.write("study.toml", SPEC.replace("\"shapes\"", "[\"shapes\", \"others\"]"));
    assert_eq!(study.run("out", ""), (24, 0));

    let path = study.path("others/1/7.pgm");
    let (mut image, date) = (std::fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
    image[20] ^= 1;
    std::fs::write(&path, image).unwrap();
    std::fs::File::options().append(true).open(&path).unwrap().set_modified(date).unwrap();
    assert_eq!(study.run("out", "--dataset shapes"), (0, 0));
    assert!(study.rows("out/study/runs.csv").iter().all(|row| (row["status"] == "ok") == (row["dataset"] == "shapes")));
    assert_eq!(study.run("out", ""), (12, 0));
}

#[test]
fn specs_that_share_fits_do_them_once() {
    let study = Study::new();
    study.write("other.toml", SPEC.replace("[\"knn\", \"mlp\"]", "\"logistic\""));
    assert_eq!(study.run("out", "other.toml"), (12, 0));
    assert!(study.rows("out/other/runs.csv").iter().all(|row| row["status"] == "ok"));
}

#[test]
fn damaged_cache_entries_are_computed_again() {
    let study = Study::new();
    study.run("whole", "");
    study.run("out", "--classifier knn");
    for (index, path) in study.files("out/.cache").iter().enumerate() {
        let mut bytes = std::fs::read(path).unwrap();
        match index % 4 {
            0 => bytes.truncate(bytes.len() / 2),
            1 => *bytes.last_mut().unwrap() ^= 1,
            2 => bytes.clear(),
            _ => {}
        }
        std::fs::write(path, bytes).unwrap();
    }
    study.run("out", "");
    assert_eq!(study.results("out"), study.results("whole"));
    assert_eq!(study.run("out", ""), (0, 0));
}

#[test]
fn a_picked_run_keeps_the_other_results_even_after_the_cache_is_deleted() {
    let study = Study::new();
    study.run("out", "--set record.objective=true");
    let (results, objective) = (study.results("out"), study.read("out/study/objective.csv"));
    std::fs::remove_dir_all(study.path("out/.cache")).unwrap();
    assert_eq!(study.run("out", "--model raw --set record.objective=true"), (4, 0));
    assert_eq!((study.results("out"), study.read("out/study/objective.csv")), (results, objective));
}

#[test]
fn a_dry_run_lists_each_run_with_its_state_and_writes_nothing() {
    let study = Study::new();
    let count = |state| succeeds(study.root(), "run study.toml --out out --dry-run").matches(state).count();
    assert_eq!(count("to run"), 24);
    assert!(!study.path("out").exists());
    study.run("out", "--model raw");
    assert_eq!((count("to run"), count("cached")), (16, 8));
}

#[test]
fn a_pruned_cache_keeps_other_files_and_gives_the_same_results() {
    let study = Study::new();
    study.run("out", "");
    let (results, notes) = (study.results("out"), study.root().join("out/.cache/notes.txt"));
    std::fs::write(&notes, "mine").unwrap();
    let cache = |arguments: &str| succeeds(study.root(), &format!("cache {arguments} --cache out/.cache"));
    let held = cache("show");
    assert!(cache("prune --keep 1GB").ends_with(&held) && !held.contains("holds 0 entries"), "{held}");
    assert_eq!(study.run("out", ""), (0, 0));
    assert!(cache("prune --keep 0").contains("holds 0 entries") && notes.exists());
    assert_eq!(study.run("out", ""), (12, 0));
    assert_eq!(study.results("out"), results);
    refuses(study.root(), "cache prune --keep 5 --cache out/.cache", &["with its unit"]);
    refuses(study.root(), "cache prune --cache shapes", &["shapes", "no cache"]);
}

#[test]
fn the_cheapest_table_is_written_and_shown_while_the_others_are_fitted() {
    let study = Study::new();
    study.write("dear.toml", "dataset = 'digits'\nmodels = 'raw'\nclassifiers = 'knn'\nseeds = [2, 3]");
    study.write("cheap.toml", "dataset = 'digits'\nmodels = 'raw'\nclassifiers = 'knn'\nseeds = [1]");
    let outcome = crate::common::ntd(study.root(), "run dear.toml cheap.toml --out out --jobs 1").assert().success();
    let log = String::from_utf8_lossy(&outcome.get_output().stderr).replace('\\', "/");
    let places = ["Wrote out/cheap/", "3/3 models in", "Wrote out/dear/"].map(|text| log.find(text).expect(text));
    assert!(places.is_sorted(), "{log}");
}
