use itertools::Itertools;
use tempfile::tempdir;

use super::{assert_has, read, record, text, write};
use crate::common::succeeds;

/// Records a sweep `name` of these `points`, each its values as in `rank=1,weight=2` and its score, beside `raw`.
fn record_sweeps(folder: &std::path::Path, points: &[(&str, String, f64)]) {
    let (mut sweeps, mut cells) = (String::new(), vec![("coil,sp-10,raw".to_owned(), [0.2, 0.21, 0.19])]);
    for (sweep, values, score) in points {
        sweeps += &format!("[[spec.sweeps.{sweep}]]\nmodel = '{sweep}[{values}]'\nvalues = {{ {values} }}\n");
        cells.push((format!("coil,sp-10,\"{sweep}[{values}]\""), [score - 0.01, *score, score + 0.01]));
    }
    record(folder, "mine", &sweeps, &Vec::from_iter(cells.iter().map(|(names, scores)| (names.as_str(), *scores))));
    succeeds(folder, "report .");
}

#[test]
fn a_sweep_is_a_curve_for_one_setting_and_a_heat_map_for_two() {
    let folder = tempdir().unwrap();
    let points = [("x", 1, 1), ("x", 2, 1), ("y", 1, 1), ("y", 1, 2), ("y", 2, 1), ("y", 2, 2)];
    let points = points
        .map(|(name, rank, weight)| (name, format!("rank={rank},weight={weight}"), 0.1 * f64::from(rank + 2 * weight)));
    record_sweeps(folder.path(), &points);
    let figure = read(folder.path(), "figures/mine-sweep.svg");
    assert_has(&figure, &[">x: COIL-20, k-NN<", ">weight<", ">0.5000<", ">0.6000†<", "A band is", "In a heat map"]);
    assert_has(&read(folder.path(), "figures/mine-sweep.csv"), &["x,\"x[rank=2,weight=1]\",coil,sp-10,knn,0.4,"]);
}

#[test]
fn a_sweep_of_500_points_is_one_entry_beside_its_curve() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let point = |rank: i32| ("x", format!("rank={rank}"), 0.9 - f64::from((rank - 300).abs()) / 1000.0);
    record_sweeps(folder, &(1..=500).map(point).collect_vec());
    let files =
        ["report.html", "pages/study-mine.html", "pages/method.html", "mine/table-full.tex", "mine/ranking.csv"];
    let all = files.map(|file| read(folder, file)).concat();
    assert!(all.len() < 200_000 && all.contains("rank=300") && !all.contains("rank=299"), "{} bytes", all.len());
    assert_has(&text(folder, files[1]), &["0.9000†", "for each swept value"]);
    assert!(!all.contains("heat map"));
    assert_eq!(read(folder, "mine/table-full.csv").lines().count(), 502);
}

#[test]
fn no_two_series_of_a_figure_have_one_colour_and_many_models_make_a_heat_map() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let study = |name: &str, models: &[usize]| {
        let names =
            itertools::iproduct!(["sp-10", "sp-20"], models).map(|(noise, model)| format!("coil,{noise},m{model}"));
        let names = names.collect_vec();
        record(folder, name, "", &Vec::from_iter(names.iter().map(|names| (names.as_str(), [0.4, 0.5, 0.6]))));
    };
    study("all", &(0..20).collect_vec());
    // By their places in the whole report, these would be alike.
    study("some", &[0, 8, 16, 3]);
    succeeds(folder, "report .");
    let figure = read(folder, "figures/some-noise.svg");
    let lines = figure.lines().filter(|line| line.contains(r#"stroke-width="1.6""#));
    assert_eq!(lines.map(|line| &line.split("stroke=").nth(1).unwrap()[..8]).unique().count(), 4);
    assert_has(&figure, &[">salt and pepper<", ">10%<"]);
    let figure = read(folder, "figures/all-noise.svg");
    assert_has(&figure, &[">m19<", ">salt and pepper 20%<", "Darker is better"]);
    assert!(!figure.contains(r#"stroke-width="1.6""#) && !figure.contains("deviation"));
}

#[test]
fn a_model_that_learns_its_noise_shows_its_outliers_and_their_law() {
    let folder = tempdir().unwrap();
    let spec = "dataset = 'digits'\nnoise = 'sp-20'\nmodels = ['raw', 'mixture']\nrecord.images = true\n";
    write(folder.path(), "mine.toml", spec);
    succeeds(folder.path(), "run mine.toml --out .");
    succeeds(folder.path(), "report .");
    let figure = read(folder.path(), "figures/mine-outliers.svg");
    assert_has(
        &figure,
        &[">corrupted<", ">outliers by Mixture Tucker<", ">reconstructed by Mixture Tucker<", ">chance<"],
    );
    assert!(!figure.contains("Raw pixels"));
    let law = read(folder.path(), "mine/outlier-law.csv");
    let chances = law.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap());
    assert!((chances.sum::<f64>() - 1.0).abs() < 1e-9, "{law}");
}

#[test]
fn sweeps_of_one_setting_share_a_chart() {
    let folder = tempdir().unwrap();
    let points = itertools::iproduct!(["x", "y"], 1..=3);
    record_sweeps(folder.path(), &points.map(|(name, rank)| (name, format!("rank={rank}"), 0.5)).collect_vec());
    let figure = read(folder.path(), "figures/mine-sweep.svg");
    assert_has(&figure, &[">COIL-20, salt and pepper 10%, k-NN<", ">x<", ">y<"]);
    assert_eq!(figure.matches("<g ").count(), 1);
}

#[test]
fn patterns_that_no_line_joins_share_a_panel() {
    let folder = tempdir().unwrap();
    let names = ["masked-50", "masked-80", "sp-30", "impulse-20"].map(|noise| format!("coil,{noise},l2"));
    record(folder.path(), "mine", "", &names.each_ref().map(|names| (names.as_str(), [0.4, 0.5, 0.6])));
    succeeds(folder.path(), "report .");
    let data = read(folder.path(), "figures/mine-noise.csv");
    assert_has(&data, &["\"coil, masked, knn\",l2,masked-80", "\"coil, knn\",l2,sp-30", "\"coil, knn\",l2,impulse-20"]);
}

#[test]
fn a_sweep_restores_one_tile_and_the_caption_speaks_of_holes_only_where_there_are_some() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    std::fs::create_dir(folder.join("photos")).unwrap();
    let picture = image::GrayImage::from_fn(12, 12, |x, y| [(20 * x + y) as u8].into());
    picture.save(folder.join("photos/a.png")).unwrap();
    let spec = "task = 'restore'\ndataset = './photos'\nnoise = 'sp-10'\nmodels = ['raw', 'tnn']\n\
                model.tnn.sweep.max_iterations = [1, 2, 3]\n";
    write(folder, "mine.toml", spec);
    succeeds(folder, "run mine.toml --out out");
    succeeds(folder, "report out");
    let figure = read(folder, "out/figures/mine-restored.svg");
    assert_has(&figure, &["salt and pepper 10%: a.png"]);
    assert!(figure.matches(">TNN [").count() == 1 && !figure.contains("holes"));
}
