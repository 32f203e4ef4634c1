use std::path::Path;

use tempfile::tempdir;

use super::{assert_has, record, write};
use crate::common::succeeds;

/// The verdict and the evidence of the claim `id`, after `ntd report`.
fn finding(folder: &Path, id: &str) -> (String, String) {
    succeeds(folder, "report .");
    let mut claims = csv::Reader::from_path(folder.join("claims.csv")).unwrap().into_records().map(Result::unwrap);
    claims.find(|claim| &claim[0] == id).map(|claim| (claim[3].to_owned(), claim[4].to_owned())).unwrap()
}

#[test]
fn a_verdict_follows_the_paired_interval_and_not_the_mean_alone() {
    let folder = tempdir().unwrap();
    let cells = [
        ("coil,sp-10,linf", [0.3, 0.6, 0.9]),
        // Far less than the spread over seeds, but steady.
        ("coil,sp-10,l2", [0.28, 0.579, 0.881]),
        ("coil,sp-10,raw", [0.35, 0.66, 0.94]),
        ("coil,sp-10,raw-median", [0.1, 0.61, 0.8]),
    ];
    record(folder.path(), "audit", "", &cells);
    let (verdict, evidence) = finding(folder.path(), "audit-random-splits");
    assert_eq!((verdict.as_str(), evidence.as_str()), ("holds", "linf − l2 is +0.0200 [+0.0175, +0.0225]"));
    assert_eq!(finding(folder.path(), "audit-raw").0, "does not hold");
    assert_eq!(finding(folder.path(), "audit-median").0, "unclear");
    assert_eq!(finding(folder.path(), "audit-exact").0, "not run");
}

#[test]
fn a_tie_is_at_least_as_good_but_not_best_and_an_unfinished_cell_does_not_count() {
    let folder = tempdir().unwrap();
    let scenarios = [("original", 0.9), ("sp-5-10-20", 0.5), ("sp-10-10-10", 0.6), ("sp-10-20-30", f64::NAN)];
    let mut cells = Vec::new();
    for (noise, accuracy) in scenarios {
        for (model, accuracy) in [("l2", 0.5), ("l1", 0.4), ("linf", accuracy), ("manhattan", accuracy)] {
            cells.push((format!("coil,{noise},{model}"), [accuracy; 3]));
        }
    }
    let cells = Vec::from_iter(cells.iter().map(|(names, accuracies)| (names.as_str(), *accuracies)));
    record(folder.path(), "beyond", "", &cells);
    record(folder.path(), "my-copy", "published = 'table2-coil'", &cells);
    for (id, expected, count) in
        [("linf-best", "does not hold", "1 of 2 cells"), ("manhattan-best", "holds", "2 of 2 cells")]
    {
        let (verdict, evidence) = finding(folder.path(), id);
        assert_eq!(verdict, format!("{expected} (partial)"));
        assert_has(&evidence, &[count]);
    }
    assert_has(&finding(folder.path(), "linf-helps-less-without-noise").1, &["noise adds is -0.3500"]);
}

#[test]
fn the_objective_and_the_time_are_judged_from_their_records() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    record(folder, "figure3-4-convergence", "", &[("coil,sp-10,linf", [0.5; 3])]);
    let steps = |file: &str, column: &str, value: &dyn Fn(&str, f64) -> f64| {
        let mut text = format!("dataset,noise,model,seed,iteration,{column}\n");
        for (model, seed) in [("l1", 1), ("l1", 2), ("linf", 1), ("linf", 2)] {
            text.extend(
                (1..=120).map(|step| format!("coil,sp-10,{model},{seed},{step},{}\n", value(model, step.into()))),
            );
        }
        write(folder, &format!("figure3-4-convergence/{file}"), &text);
    };
    let verdicts = || ["linf-monotone", "linf-converges", "linf-time"].map(|id| finding(folder, id).0);
    steps("objective.csv", "objective", &|_, step| 1.0 + 0.5f64.powf(step));
    steps("iteration-times.csv", "seconds", &|model, step| if model == "linf" { 1.5 * step } else { step });
    assert_eq!(verdicts(), ["holds"; 3]);
    steps("objective.csv", "objective", &|_, step| if step == 105.0 { 1.01 } else { 1.0 });
    steps("iteration-times.csv", "seconds", &|model, step| if model == "linf" { 3.0 * step } else { step });
    assert_eq!(verdicts(), ["does not hold"; 3]);
}
