use tempfile::tempdir;

use super::{assert_has, findings, read, record, write};
use crate::common::{ntd, refuses, succeeds};

const SPEC: &str = r#"dataset = "digits"
noise = ["original", "sp-50"]
models = ["raw", "tiny"]
seeds = [1, 2, 3]
model.tiny = { kind = "l2", rank = 1, max_iterations = 5, min_iterations = 1 }
"#;
const CLAIM: &str = r#"[[claim]]
id = "raw-ahead"
text = "The pixels are ahead"
test = "ahead"
model = "RAW"
against = "tiny"
where = { noise = "sp-*" }
"#;

#[test]
fn a_paper_of_ones_own_runs_its_specs_and_is_judged_from_the_folder_alone() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    // It shares its name with a built-in spec, and nothing else.
    write(folder, "work/audit.toml", SPEC);
    let head = "title = 'On pixels'\ncitation = 'Doe, 2020'\nspecs = 'audit'\nassumptions = 'The digits are small.'\n";
    write(folder, "work/papers/pixels.toml", &format!("{head}{CLAIM}"));
    succeeds(folder, "run work/papers/pixels.toml --out .");
    succeeds(folder, "run work/audit.toml --noise sp-50 --out .");
    std::fs::remove_dir_all(folder.join("work")).unwrap();
    let found = findings(folder);
    assert_eq!(Vec::from_iter(found.iter().map(|(id, (verdict, _))| [id, verdict])), [["raw-ahead", "holds"]]);
    assert_has(&read(folder, "pages/paper-pixels.html"), &["On pixels", "The digits are small."]);
}

#[test]
fn a_faulty_claim_is_refused_on_its_line_but_one_that_set_cuts_off_is_not_run() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let mistakes = [
        ("\"RAW\"", "\"rwa\"", 10, "did you mean `raw`?"),
        ("against = \"tiny\"", "against = \"raw\"", 11, "another model"),
        ("against = \"tiny\"", "metric = \"nmi\"", 11, "`accuracy`"),
        ("against = \"tiny\"", "share = 0.5", 11, "no use for `share`"),
        ("\"ahead\"", "\"within\"", 6, "`margin = "),
        ("\"ahead\"", "\"ahaed\"", 9, "did you mean `ahead`?"),
        ("\"ahead\"", "\"wins\"\ntop = 2", 10, "could not fail"),
        ("sp-*", "ms-*", 12, "`sp-50`"),
        ("\"sp-*\"", "\"!*\"", 12, "no cell"),
        ("noise =", "nosie =", 12, "did you mean `noise`?"),
    ];
    for (right, wrong, line, remedy) in mistakes {
        write(folder, "mine.toml", &format!("{SPEC}{}", CLAIM.replace(right, wrong)));
        refuses(folder, "run mine.toml --set seeds=1", &[&format!("mine.toml:{line}:"), remedy]);
    }
    write(folder, "mine.toml", &format!("{SPEC}{CLAIM}{CLAIM}"));
    refuses(folder, "run mine.toml", &["mine.toml:14:", "two claims"]);
    assert!(!folder.join("results").exists());

    write(folder, "mine.toml", &format!("{SPEC}{CLAIM}"));
    succeeds(folder, "run mine.toml --set models=raw --out .");
    assert_eq!(findings(folder)["raw-ahead"].0, "not run");

    // Nor can it take a rival away from a claim that names none.
    let three = SPEC.replace("\"tiny\"]", "\"tiny\", \"pca\"]");
    write(folder, "mine.toml", &format!("{three}{}", CLAIM.replace("against = \"tiny\"\n", "")));
    succeeds(folder, "run mine.toml --set models=raw,tiny --out .");
    assert_eq!(findings(folder)["raw-ahead"].0, "not run");
}

#[test]
fn a_claim_on_records_that_are_not_kept_is_named_before_the_run() {
    let folder = tempdir().unwrap();
    write(folder.path(), "mine.toml", &format!("{SPEC}{}", CLAIM.replace("\"ahead\"", "\"separates\"")));
    let warns = |arguments: &str| {
        let output = ntd(folder.path(), &format!("run mine.toml --dry-run {arguments}")).output().unwrap();
        String::from_utf8_lossy(&output.stderr).contains("`embedding = true` under `[record]`")
    };
    assert!(warns("") && !warns("--set record.embedding=true"));
}

#[test]
fn a_built_in_spec_brings_the_claims_of_its_paper_that_are_about_it() {
    let folder = tempdir().unwrap();
    succeeds(folder.path(), "run figure3-4-convergence --set dataset=digits --set models=raw --set seeds=1 --out .");
    assert_eq!(Vec::from_iter(findings(folder.path()).into_keys()), ["linf-converges", "linf-monotone", "linf-time"]);
}

#[test]
fn format_1_keeps_the_claims_of_a_built_in_spec_and_a_namesake_gets_none() {
    let ids = |dataset: &str| {
        let folder = tempdir().unwrap();
        let [linf, l2] = ["linf", "l2"].map(|model| format!("{dataset},sp-10-30-50,{model}"));
        record(folder.path(), "audit", "", &[(&linf, [0.6, 0.7, 0.8]), (&l2, [0.5; 3])]);
        let manifest = read(folder.path(), "audit/manifest.toml").replace("format = 2", "format = 1");
        write(folder.path(), "audit/manifest.toml", &manifest);
        Vec::from_iter(findings(folder.path()).into_keys())
    };
    assert!(ids("coil").contains(&"audit-random-splits".to_owned()));
    assert_eq!(ids("digits"), ["best-in-audit"]);
}

/// The counts were made from the published tables by other means.
#[test]
fn published_numbers_are_judged_by_the_same_rules() {
    let folder = tempdir().unwrap();
    let reference = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("results/reference");
    let tables = ["table2-coil", "table3-yale", "table4-umist", "table5-coil100", "table6-yaleb", "table7-baselines"];
    for (spec, file) in itertools::iproduct!(tables.into_iter().chain(["mahnmf-pie"]), ["manifest.toml", "runs.csv"]) {
        write(folder.path(), &format!("{spec}/{file}"), &read(&reference.join(spec), file));
    }
    succeeds(folder.path(), "report .");
    let claims = csv::Reader::from_path(folder.path().join("claims.csv")).unwrap().into_records().map(Result::unwrap);
    let published = String::from_iter(claims.map(|claim| format!("{}: {}: {}\n", &claim[0], &claim[5], &claim[6])));
    let expected = [
        "linf-best: holds: 213 of 317 cells, 67.2% (coil 91/102, yale 25/54, umist 52/54, coil100 36/54, yaleb 9/53)",
        "linf-beats-baselines: holds: 10 of 15",
        "linf-top-two: holds: 15 of 15",
        "manhattan-nmf-laplace: holds",
        "manhattan-nmf-gaussian: unclear",
    ];
    assert_has(&published, &expected);
}
