//! The record of which test images a run got right.

use super::Study;
use crate::common::{ntd, refuses};

#[test]
fn the_answers_outlive_shards_the_cache_and_a_run_of_one_scenario() {
    let study = Study::new();
    study.run("whole", "--cache first");
    let answers = study.read("whole/study/answers.csv");
    let inputs = |file: &str| Vec::from_iter(study.rows(file).iter().map(|row| row["inputs"].clone()));
    assert_eq!(inputs("whole/study/answers.csv"), inputs("whole/study/runs.csv"));

    for shard in ["1/2", "2/2"] {
        ntd(study.root(), &format!("run study.toml --out parts --cache second --shard {shard}")).assert().success();
    }
    assert_eq!(study.run("parts", "--cache second"), (0, 0));
    assert_eq!(study.read("parts/study/answers.csv"), answers);

    assert_eq!(study.run("whole", "--cache third --noise original --model raw"), (2, 0));
    assert_eq!(study.read("whole/study/answers.csv"), answers);
}

#[test]
fn damaged_answers_are_named_and_a_run_mends_them() {
    let study = Study::new();
    study.run("out", "--model raw");
    let answers = study.read("out/study/answers.csv");
    study.write("out/study/answers.csv", answers.replacen(",eJ", ",!", 1));
    refuses(study.root(), "report out", &["answers.csv"]);
    study.run("out", "--model raw");
    assert_eq!(study.read("out/study/answers.csv"), answers);
}
