use std::path::Path;

use itertools::Itertools;
use tempfile::tempdir;

use super::{assert_has, findings, record, write};

/// The lines of a manifest that record `claims`, each its id and further keys, about this many `contests`.
pub fn claims(contests: usize, claims: &[(&str, &str)]) -> String {
    let counts = claims.iter().map(|(id, _)| format!("{id} = {contests}")).join(", ");
    let mut tables = claims.iter().map(|(id, keys)| format!("{{ id = '{id}', text = 'Claim {id}', {keys} }}"));
    format!("[[spec.paper]]\nname = 'mine'\ncontests = {{ {counts} }}\nclaims = [{}]\n", tables.join(", "))
}

fn verdicts(folder: &Path) -> Vec<String> {
    findings(folder).into_values().map(|(verdict, _)| verdict).collect()
}

#[test]
fn a_verdict_follows_the_paired_interval_and_not_the_mean_alone() {
    let folder = tempdir().unwrap();
    let cells = [
        ("coil,sp-10,mine", [0.3, 0.6, 0.9]),
        // Far less than the spread over seeds, but steady.
        ("coil,sp-10,behind", [0.28, 0.579, 0.881]),
        ("coil,sp-10,before", [0.35, 0.66, 0.94]),
        ("coil,sp-10,erratic", [0.1, 0.61, 0.8]),
    ];
    let claims = claims(
        1,
        &[
            ("a", "model = ['mine'], against = ['behind']"),
            ("b", "model = ['mine'], against = ['before']"),
            ("c", "model = ['mine'], against = ['erratic']"),
            ("d", "model = ['mine'], against = ['absent']"),
            ("e", "model = ['mine'], against = ['behind', 'before', 'erratic']"),
            ("f", "model = ['mine'], against = ['before'], test = 'within', margin = 0.08"),
        ],
    );
    record(folder.path(), "mine", &claims, &cells);
    assert_eq!(verdicts(folder.path()), ["holds", "does not hold", "unclear", "not run", "does not hold", "holds"]);
    assert_eq!(findings(folder.path())["a"].1, "mine − behind is +0.0200 [+0.0175, +0.0225]");
}

#[test]
fn a_tie_wins_only_if_the_claim_says_so_and_an_unfinished_cell_does_not_count() {
    let folder = tempdir().unwrap();
    let cells = [
        ("coil,original,mine", [0.8, 0.9, 1.0]),
        ("coil,original,rival", [0.5; 3]),
        ("coil,sp-1,mine", [0.5; 3]),
        ("coil,sp-1,rival", [0.5; 3]),
        ("coil,sp-2,mine", [0.59, 0.6, 0.61]),
        ("coil,sp-2,rival", [0.5; 3]),
        ("coil,sp-3,mine", [f64::NAN; 3]),
        ("coil,sp-3,rival", [0.5; 3]),
    ];
    let keys = "model = ['mine'], against = ['rival'], where.noise = ['!ORIG*']";
    let claims = claims(
        3,
        &[
            ("a", &format!("{keys}, test = 'wins', share = 1.0")),
            ("b", &format!("{keys}, test = 'wins', share = 1.0, ties = true")),
            ("c", &format!("{keys}, than.noise = ['original']")),
            ("d", "model = ['mine'], where.noise = ['!ORIG*'], than.noise = ['original'], test = 'better'"),
        ],
    );
    record(folder.path(), "mine", &claims, &cells);
    let found = findings(folder.path());
    assert_eq!([&found["a"].0, &found["b"].0], ["does not hold (partial)", "holds (partial)"]);
    for (id, evidence) in [("a", "1 of 2 cells"), ("b", "2 of 2 cells"), ("c", "is -0.3500"), ("d", "is -0.3500")] {
        assert_has(&found[id].1, &[evidence]);
    }
}

#[test]
fn the_objective_and_the_time_are_judged_from_their_records() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let claims = claims(
        1,
        &[
            ("a", "model = ['mine'], test = 'monotone'"),
            ("b", "model = ['mine'], test = 'settles', margin = 0.001, iterations = 100"),
            ("c", "model = ['mine'], against = ['rival'], test = 'same-time', factor = 2.0, iterations = 50"),
        ],
    );
    record(folder, "mine", &claims, &[("coil,sp-10,mine", [0.5; 3]), ("coil,sp-10,rival", [0.5; 3])]);
    let steps = |file: &str, column: &str, value: &dyn Fn(&str, f64) -> f64| {
        let mut text = format!("dataset,noise,model,seed,iteration,{column}\n");
        for (model, seed) in [("rival", 1), ("rival", 2), ("mine", 1), ("mine", 2)] {
            let scale = if model == "mine" { 1.0 + 0.001 * f64::from(seed) } else { 1.0 };
            let line = |step: u8| format!("coil,sp-10,{model},{seed},{step},{}\n", scale * value(model, step.into()));
            text.extend((1..=120).map(line));
        }
        write(folder, &format!("mine/{file}"), &text);
    };
    steps("objective.csv", "objective", &|_, step| 1.0 + 0.5f64.powf(step));
    steps("iteration-times.csv", "seconds", &|model, step| if model == "mine" { 1.5 * step } else { step });
    assert_eq!(verdicts(folder), ["holds"; 3]);
    steps("objective.csv", "objective", &|_, step| if step == 105.0 { 1.01 } else { 1.0 });
    steps("iteration-times.csv", "seconds", &|model, step| if model == "mine" { 3.0 * step } else { step });
    assert_eq!(verdicts(folder), ["does not hold"; 3]);
}

#[test]
fn thin_evidence_gives_no_firm_verdict() {
    let folder = tempdir().unwrap();
    let judge = |contests: usize, cells: usize, mine: [f64; 3]| {
        let names =
            (0..cells).map(|level| ["mine", "rival"].map(|model| format!("coil,sp-{level},{model}"))).collect_vec();
        let cells = names.iter().flat_map(|[first, second]| [(first.as_str(), mine), (second.as_str(), [0.5; 3])]);
        let keys = "model = ['mine'], against = ['rival']";
        let claims = claims(contests, &[("a", keys), ("b", &format!("{keys}, test = 'wins'"))]);
        record(folder.path(), "mine", &claims, &cells.collect_vec());
        verdicts(folder.path())
    };
    assert_eq!(judge(12, 12, [0.6, 0.61, 0.62]), ["holds"; 2]);
    // Two wins of two may be luck.
    assert_eq!(judge(2, 2, [0.6, 0.61, 0.62]), ["holds", "unclear"]);
    // Every cell is won, but by one seed alone.
    assert_eq!(judge(12, 12, [0.9, 0.45, 0.45]), ["unclear"; 2]);
    assert_eq!(judge(12, 12, [0.6; 3]), ["unclear"; 2]);
    assert_eq!(judge(318, 3, [0.6, 0.61, 0.62]), ["not run"; 2]);
}

#[test]
fn cells_that_move_together_win_no_more_firmly_than_one_of_them() {
    let folder = tempdir().unwrap();
    let judge = |mine: [f64; 3]| {
        let names =
            (0..12).map(|level| ["mine", "rival"].map(|model| format!("coil,sp-{level},{model}"))).collect_vec();
        let cells = names.iter().flat_map(|[first, second]| [(first.as_str(), mine), (second.as_str(), [0.5; 3])]);
        let keys = "model = ['mine'], against = ['rival'], test = 'wins'";
        let claims = claims(12, &[("a", keys), ("b", &format!("{keys}, share = 1.0"))]);
        record(folder.path(), "mine", &claims, &cells.collect_vec());
        verdicts(folder.path())
    };
    // Leaving out a seed flips no cell, but three seeds fall on one side once in four times.
    assert_eq!(judge([0.51, 0.53, 0.58]), ["unclear"; 2]);
    assert_eq!(judge([0.49, 0.47, 0.42]), ["unclear"; 2]);
    assert_eq!(judge([0.57, 0.58, 0.59]), ["holds"; 2]);
    assert_eq!(judge([0.43, 0.42, 0.41]), ["does not hold"; 2]);
}

#[test]
fn capped_fits_are_a_caveat_and_objectives_agree_to_a_relative_margin() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let keys = "model = ['mine'], against = ['rival']";
    let agree = |margin: f64| format!("{keys}, test = 'same-objective', margin = {margin}");
    let claims = claims(1, &[("a", &agree(0.02)), ("b", &agree(0.001)), ("c", keys)]);
    record(folder, "mine", &claims, &[("coil,sp-10,mine", [0.5; 3]), ("coil,sp-10,rival", [0.5; 3])]);
    let runs = "dataset,noise,model,classifier,seed,accuracy,status,objective,converged,encoding_converged\n\
                coil,sp-10,mine,knn,1,0.5,ok,100,yes,no\ncoil,sp-10,mine,knn,2,0.5,ok,200,yes,\n\
                coil,sp-10,rival,knn,1,0.5,ok,99,no,yes\ncoil,sp-10,rival,knn,2,0.5,ok,200,yes,\n\
                coil,sp-10,mine,knn,3,0.5,ok,200,yes,\ncoil,sp-10,rival,knn,3,0.5,ok,200,yes,\n";
    write(folder, "mine/runs.csv", runs);
    assert_eq!(verdicts(folder)[..2], ["holds", "does not hold"]);
    assert_eq!(super::read(folder, "claims.csv").matches("fits that were capped").count(), 1);
    let expected = ["gap is 1.0e-2", "fits that were capped", "(1 of 3 for rival)", "encodings", "(1 of 3 for mine)"];
    assert_has(&super::read(folder, "claims.csv"), &expected);
}

#[test]
fn a_dropped_step_that_rose_refutes_monotony_and_separation_is_measured_over_seeds() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let claims = claims(
        1,
        &[
            ("a", "model = ['mine'], test = 'monotone'"),
            ("b", "model = ['mine'], against = ['rival'], test = 'separates'"),
        ],
    );
    record(folder, "mine", &claims, &[("coil,sp-10,mine", [0.5; 3]), ("coil,sp-10,rival", [0.5; 3])]);
    let steps =
        "dataset,noise,model,seed,iteration,objective,proposed\ncoil,sp-10,mine,1,1,2,2\ncoil,sp-10,mine,1,2,2,2.1\n";
    write(folder, "mine/objective.csv", steps);
    let mut points = "dataset,noise,model,seed,class,x,y\n".to_owned();
    for ((model, apart), seed) in itertools::iproduct!([("mine", 20), ("rival", 0)], 1..=3) {
        for (class, x, y) in [("a", 0, 0), ("a", 0, 9), ("b", apart + seed, 0), ("b", apart + seed, 9)] {
            points += &format!("coil,sp-10,{model},{seed},{class},{x},{y}\n");
        }
    }
    write(folder, "mine/embedding.csv", &points);
    assert_eq!(verdicts(folder), ["does not hold", "holds"]);
}
