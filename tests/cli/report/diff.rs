use tempfile::tempdir;

use super::{assert_has, record, write};
use crate::common::{ntd, refuses, succeeds};

const CLEAN: &str = "noise,knn_l2,knn_linf\noriginal,0.9,0.8\nsp-10,0.5,0.75\n";

#[test]
fn cells_are_matched_by_name_and_any_gap_over_the_tolerance_is_status_1() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "theirs.csv", CLEAN);
    write(folder, "ours.csv", "noise,knn_linf,knn_l2,knn_raw\nsp-10,0.55,0.6,0.1\noriginal,0.85,0.9,0.1\n");
    let outcome = ntd(folder, "diff ours.csv theirs.csv").assert().code(1);
    let words = Vec::from_iter(String::from_utf8_lossy(&outcome.get_output().stdout).split_whitespace()).join(" ");
    assert_has(&words, &["sp-10 knn_linf 0.7500 0.5500 -0.2000 over", "absolute gap 0.0875", "noisy rows 0.1500"]);
    // A gap of exactly the tolerance is within it.
    assert_has(&words, &["tolerance 0.05 2 of 4", "same model wins 1 of 2", "2 of its cells; columns `knn_raw`"]);
    succeeds(folder, "diff ours.csv theirs.csv --tolerance 0.2");
    refuses(folder, "diff ours.csv theirs.csv --tolerance 5", &["fraction from 0 to 1"]);
}

#[test]
fn the_lowest_error_wins_and_models_may_be_rows() {
    let folder = tempdir().unwrap();
    write(folder.path(), "a.csv", "model,test\nx,0.01\ny,0.02\nz,0.03\n");
    write(folder.path(), "b.csv", "model,test\nx,0.01\ny,0.03\nz,0.02\n");
    assert_has(&succeeds(folder.path(), "diff a.csv b.csv"), &["1 of 1 (100%)"]);
}

#[test]
fn a_table_that_went_through_a_spreadsheet_reads_the_same() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "clean.csv", CLEAN);
    let saved = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        format!("sep=;\n{}", CLEAN.replace(',', ";").replace('.', ",")),
        format!("Accuracy, 2024\n,,\n{CLEAN}\nMeans of three runs,,\n"),
        CLEAN.replace(',', " \t ").replace("0.5", "5E-1"),
        ",noise,knn_l2,knn_linf,remark\n0,original,\"0,9\",80%,fine\n1,sp-10,.5,75 %,\n".to_owned(),
        ",,,\n,,knn_l2,knn_linf\n,original,0.9,0.8\n,sp-10,0.5,0.75\n".to_owned(),
    ];
    write(folder, "saved.csv", CLEAN);
    let expected = succeeds(folder, "diff saved.csv clean.csv --csv");
    for text in saved {
        write(folder, "saved.csv", &text);
        assert_eq!(succeeds(folder, "diff saved.csv clean.csv --csv"), expected, "{text}");
    }
    write(folder, "saved.csv", &CLEAN.to_uppercase().replace('-', "–").replace("0.9", "90%"));
    assert_has(&succeeds(folder, "diff saved.csv clean.csv"), &["4 of 4", "percent sign", "divided by 100"]);
}

#[test]
fn what_cannot_be_read_one_way_is_refused_with_its_cause() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "clean.csv", CLEAN);
    let cases: [(&str, &[&str]); 10] = [
        ("noise,knn_l2,knn_linf\noriginal,#DIV/0!,0.5\n", &["bad.csv", "`knn_l2` holds text"]),
        ("noise,knn_l2\noriginal,90\n", &["bad.csv", "percentage", "divide"]),
        ("noise,knn_l2\r\n\r\noriginal,0.9\r\nsp-10,0.5 ± 0.1\r\n", &["line 4", "`0.5 ± 0.1`", "knn_l2"]),
        ("noise,knn_l2\noriginal,-0.9\n", &["line 2", "from 0 up"]),
        ("noise,knn_l2\noriginal,0,9\n", &["line 2", "decimal marks"]),
        ("noise,knn_l2\noriginal,0.9\nOriginal,0.8\n", &["line 3", "second row"]),
        ("noise,knn_l2,KNN_L2\noriginal,0.9,0.8\n", &["line 1", "two columns"]),
        ("noise,svm_l2\noriginal,0.9\n", &["no cell", "`svm_l2`", "`knn_l2`"]),
        ("original,0.9,0.8\n", &["no header"]),
        ("", &["no cell holds a number"]),
    ];
    for (text, phrases) in cases {
        write(folder, "bad.csv", text);
        refuses(folder, "diff bad.csv clean.csv", phrases);
        refuses(folder, "diff clean.csv bad.csv", phrases);
    }
    write(folder, "bad.csv", "noise,test_nmf\noriginal,1.2\nocclusion,7\n");
    refuses(folder, "diff bad.csv mahnmf-pie", &["percentage"]);
    refuses(folder, "diff clean.csv", &["no published table", "table2-coil"]);
    refuses(folder, "diff clean.csv table2-coli", &["did you mean `table2-coil`"]);
}

#[test]
fn a_recorded_table_gets_its_published_table_its_spread_and_its_departures() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    record(folder, "out/mine", "published = 'table2-coil'", &[("coil,original,l2", [0.89, 0.9, 0.91])]);
    let manifest = super::read(folder, "out/mine/manifest.toml");
    write(folder, "out/mine/manifest.toml", &format!("departures = ['The rank is 3.']\n{manifest}"));
    write(folder, "out/mine/table.csv", "noise,knn_l2\noriginal,0.9000\n");
    let expected = "table,row,column,published,ours,spread,gap,within_tolerance,gap_in_spreads,impossible_over\n\
                    mine,original,knn_l2,0.9208,0.9000,0.0100,-0.0208,true,-2.08,\n";
    for path in ["out/mine/table.csv", "out/mine", "out"] {
        assert_eq!(succeeds(folder, &format!("diff {path} --csv")), expected);
    }
    assert_has(&succeeds(folder, "diff out --summary"), &["departed", "The rank is 3."]);
    assert_has(&succeeds(folder, "diff out/mine table2-coil"), &["published", "gap/spread", "-2.1"]);
    assert!(!succeeds(folder, "diff out/mine out/mine").contains("published"));
}

#[test]
fn columns_left_of_the_rows_names_are_compared_too() {
    let folder = tempdir().unwrap();
    write(folder.path(), "ours.csv", ",knn_l2,noise,knn_l1\n0,0.1,original,0.6\n");
    write(folder.path(), "other.csv", "noise,knn_l1,knn_l2\noriginal,0.6,0.3\n");
    let printed = succeeds(folder.path(), "diff ours.csv other.csv --csv --tolerance 1");
    assert_has(&printed, &["original,knn_l2,0.3000,0.1000,,-0.2000", "original,knn_l1,0.6000,0.6000"]);
}

#[test]
fn the_seven_impossible_cells_of_table_seven_are_flagged_and_still_count() {
    let reference = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("results/reference");
    let printed = |flags: &str| {
        let output = ntd(&reference, &format!("diff table7-baselines {flags}")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let summary = printed("--summary");
    let gap = summary.split_once("Mean absolute gap").unwrap().1.split_whitespace().next().unwrap();
    let with = format!("{gap} with the 7 impossible cells");
    assert_has(&summary, &["3 runs on the 1654 test images of yaleb", "1/4962", &with]);
    assert_eq!(printed("").lines().filter(|line| line.ends_with("impossible")).count(), 7);
    assert_eq!(printed("--csv").lines().filter(|line| line.ends_with(",4962")).count(), 7);
}

#[test]
fn a_published_value_counts_once_however_many_models_of_a_sweep_meet_it() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let sweep = "sweeps.x = [{ model = 'x[r=1]', values = { r = 1 } }, { model = 'x[r=2]', values = { r = 2 } }]";
    record(folder, "mine", &format!("published = 'paper.csv'\n{sweep}"), &[("coil,original,x[r=1]", [0.5; 3])]);
    write(folder, "mine/paper.csv", "noise,knn_x,knn_y\noriginal,0.5,0.5\nsp-10,0.5,0.5\n");
    write(folder, "mine/table.csv", "noise,knn_x[r=1],knn_x[r=2]\noriginal,0.5,0.5\n");
    assert_has(&succeeds(folder, "diff mine"), &["3 of its cells; rows `sp-10`; columns `knn_y`."]);
}
