//! `ntd diff` and `ntd report`.

mod diff;
mod figures;
mod front;
mod page;
mod papers;
mod ranking;
mod verdicts;

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use crate::common::succeeds;

fn read(folder: &Path, file: &str) -> String {
    std::fs::read_to_string(folder.join(file)).unwrap()
}

/// What a reader sees of the page `file`, with single spaces.
fn text(folder: &Path, file: &str) -> String {
    let page = read(folder, file).replace("</t", " </t");
    let pieces = page.split_once("<body>").unwrap().1.split('<');
    pieces.map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).join("").split_whitespace().join(" ")
}

fn write(folder: &Path, file: &str, text: &str) {
    std::fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
    std::fs::write(folder.join(file), text).unwrap();
}

#[track_caller]
fn assert_has(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}

/// The verdict and the evidence of each claim, by its id, after `ntd report`.
fn findings(folder: &Path) -> BTreeMap<String, (String, String)> {
    succeeds(folder, "report .");
    let claims = csv::Reader::from_path(folder.join("claims.csv")).unwrap().into_records().map(Result::unwrap);
    claims.map(|claim| (claim[0].to_owned(), (claim[3].to_owned(), claim[4].to_owned()))).collect()
}

/// Records a spec `name` of seeds 1 to 3 and the classifier `knn`. Each of `cells` is `dataset,noise,model` with
/// the seeds' accuracies; one that is NaN has not run. `further` lines go under the manifest's `[spec]`.
fn record(folder: &Path, name: &str, further: &str, cells: &[(&str, [f64; 3])]) {
    let names = || cells.iter().map(|(names, _)| Vec::from_iter(names.splitn(3, ',')));
    let models = names().map(|names| names[2].trim_matches('"')).unique().collect_vec();
    let mut manifest = format!("format = 2\n[spec]\ntask = 'classify'\nmodels = {models:?}\nseeds = [1, 2, 3]\n");
    for (dataset, noise) in names().map(|names| (names[0], names[1])).unique().into_group_map() {
        manifest += &format!("data.{dataset} = {{ source = '{dataset}', order = 'random', noise = {noise:?} }}\n");
    }
    write(folder, &format!("{name}/manifest.toml"), &format!("{manifest}table.rows = 'noise'\n{further}"));
    let mut runs = "dataset,noise,model,classifier,seed,accuracy,status\n".to_owned();
    for (names, accuracies) in cells {
        for (accuracy, seed) in accuracies.iter().zip(1..) {
            let outcome = if accuracy.is_nan() { ",pending".to_owned() } else { format!("{accuracy},ok") };
            runs += &format!("{names},knn,{seed},{outcome}\n");
        }
    }
    write(folder, &format!("{name}/runs.csv"), &runs);
}
