use std::collections::HashMap;

use tempfile::tempdir;

use super::verdicts::claims;
use super::{assert_has, findings, read, record, write};

#[test]
fn the_ranking_marks_ties_and_the_best_of_a_sweep_is_optimistic_everywhere() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let cells = [
        ("coil,sp-10,low", [0.1, 0.11, 0.1]),
        ("coil,sp-10,x[rank=1]", [0.6, 0.4, 0.5]),
        ("coil,sp-10,x[rank=2]", [0.61, 0.63, 0.68]),
        ("coil,sp-10,near", [0.6; 3]),
    ];
    let sweep = "sweeps.x = [{ model = 'x[rank=1]', values.rank = 1 }, { model = 'x[rank=2]', values.rank = 2 }]\n";
    record(folder, "mine", &format!("{sweep}{}", claims(1, &[("a", "model = ['x'], against = ['low']")])), &cells);
    assert_has(&findings(folder)["a"].1, &["x[rank=2] − low is +0.5367"]);
    assert_has(&read(folder, "claims.csv"), &["x [rank=2] is optimistic"]);
    assert_has(&read(folder, "report.html"), &["†", "optimistic"]);

    let rows = csv::Reader::from_path(folder.join("mine/ranking.csv")).unwrap().into_deserialize();
    let rows: Vec<HashMap<String, String>> = rows.map(Result::unwrap).collect();
    let column = |name: &str| Vec::from_iter(rows[..3].iter().map(|row| row[name].as_str()));
    assert_eq!(column("model"), ["x[rank=2]", "near", "low"]);
    assert_eq!(["place", "last_place", "wins"].map(column), [["1", "1", "3"], ["2", "2", "3"], ["1", "0", "0"]]);
    assert_eq!(column("note").iter().map(|note| note.contains("optimistic")).collect::<Vec<_>>(), [true, false, false]);
    // From `scipy.stats.ttest_1samp([0.01, 0.03, 0.08], 0)`, and doubled for the two models of the sweep.
    assert_eq!([&rows[3]["row"], &rows[3]["rival"]], ["pair", "near"]);
    assert!((rows[3]["p"].parse::<f64>().unwrap() - 2.0 * 0.1946127337431708).abs() < 1e-9);
    assert_has(&rows[6]["note"], &["Too few datasets"]);
}

#[test]
fn the_best_is_clearly_ahead_only_of_those_that_a_test_sets_apart() {
    let folder = tempdir().unwrap();
    let cells = [
        ("coil,sp-10,best", [0.8, 0.81, 0.82]),
        ("coil,sp-10,steady", [0.75, 0.761, 0.77]),
        ("coil,sp-10,erratic", [0.3, 0.9, 0.6]),
    ];
    record(folder.path(), "mine", &claims(1, &[("a", "model = ['best'], against = ['steady']")]), &cells);
    findings(folder.path());
    assert_has(&read(folder.path(), "report.html"), &["but is not clearly ahead of erratic."]);
    assert_has(&super::text(folder.path(), "pages/study-mine.html"), &["1–3 best", "2–3 steady", "1–3 erratic"]);
}

#[test]
fn one_seed_orders_the_models_by_their_means_and_says_that_nothing_was_tested() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let cells = [("coil,sp-10,high", [0.8; 3]), ("coil,sp-10,low", [0.3; 3])];
    record(folder, "mine", &claims(1, &[("a", "model = ['high'], against = ['low']")]), &cells);
    write(folder, "mine/manifest.toml", &read(folder, "mine/manifest.toml").replace("[1, 2, 3]", "[1]"));
    let runs = read(folder, "mine/runs.csv");
    let first = runs.lines().filter(|row| !row.contains("knn,2") && !row.contains("knn,3"));
    write(folder, "mine/runs.csv", &Vec::from_iter(first).join("\n"));
    findings(folder);
    assert_has(&read(folder, "report.html"), &["but one seed allows no test of this order"]);
    let rows = csv::Reader::from_path(folder.join("mine/ranking.csv")).unwrap().into_deserialize();
    let rows: Vec<HashMap<String, String>> = rows.map(Result::unwrap).collect();
    assert_eq!([&rows[0]["place"], &rows[1]["place"]], ["1", "2"]);
}
