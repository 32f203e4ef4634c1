//! What the intervals of real runs cover.

use super::{Row, Study};
use crate::common::succeeds;

fn pair(study: &Study, out: &str) -> Row {
    study.rows(&format!("{out}/study/ranking.csv")).into_iter().find(|row| row["row"] == "pair").unwrap()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

const TWO_MODELS: &str = "models = ['raw', 'pca']\nclassifiers = 'knn'\nseeds = [1, 2, 3]\nmodel.pca.rank = 1\n";

#[test]
fn variants_of_one_dataset_count_as_one() {
    let study = Study::new();
    study.write("study.toml", format!("dataset = 'shapes'\n{TWO_MODELS}"));
    study.run("one", "");
    let variants = ["a", "b", "c", "d"].map(|name| format!("data.{name}.source = 'shapes'\n")).concat();
    study.write("study.toml", format!("dataset = ['a', 'b', 'c', 'd']\n{TWO_MODELS}{variants}"));
    study.run("four", "");
    for column in ["difference", "low", "high", "p"] {
        assert!(
            (number(&pair(&study, "one"), column) - number(&pair(&study, "four"), column)).abs() < 1e-9,
            "{column}"
        );
    }

    // So do the same images in another folder.
    study.write_images("again", 1);
    study.write("study.toml", format!("dataset = ['shapes', 'again']\n{TWO_MODELS}"));
    study.run("two", "");
    assert!(study.read("two/study/ranking.csv").contains("it needs 3, and has 1"));
}

#[test]
fn where_no_seed_changes_anything_the_images_still_give_an_interval() {
    let study = Study::new();
    let fixed = "split.order = 'first'\nclassifier.knn.max_k = 1";
    study.write("study.toml", format!("dataset = 'shapes'\n{TWO_MODELS}{fixed}"));
    study.run("out", "");
    let pair = pair(&study, "out");
    // Eighteen test images cannot pin a difference down to within one of them.
    assert!(number(&pair, "high") - number(&pair, "difference") > 1.0 / 18.0, "{pair:?}");
}

#[test]
fn a_true_lead_of_five_points_on_coil_is_found() {
    let study = Study::new();
    if !std::env::var_os("NTD_DATA").is_some_and(|data| std::path::Path::new(&data).join("COIL20.mat").is_file()) {
        return eprintln!("skipped: NTD_DATA does not have coil");
    }
    let models = "model.many = { kind = 'pca', rank = 20 }\nmodel.few = { kind = 'pca', rank = 6 }";
    let keys = "dataset = 'coil'\nmodels = ['many', 'few']\nclassifiers = 'knn'\nseeds = [1, 2, 3]";
    study.write("study.toml", format!("{keys}\n{models}"));
    study.run("out", "");
    let pair = pair(&study, "out");
    assert!((0.04..0.06).contains(&number(&pair, "difference")), "{pair:?}");
    succeeds(study.root(), "report out");
    assert_eq!(study.rows("out/claims.csv")[0]["verdict"], "holds");
}
