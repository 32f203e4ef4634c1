use std::path::Path;

use tempfile::tempdir;

use super::{assert_has, read, record, text, write};
use crate::common::{ntd, refuses, succeeds};

const SPEC: &str = r#"
dataset = "digits"
noise = ["original", "sp-20"]
models = ["raw", "a_b<c>&50%"]
classifiers = "knn"
seeds = [1, 2]
model."a_b<c>&50%" = { kind = "l2", rank = 3 }
table.spread = true
record = { objective = true, images = true }
"#;

/// Each link of each page in `folder` names a file, and one place in it.
fn assert_links_lead_somewhere(folder: &Path) {
    let pages = folder.join("pages").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for page in pages.chain([folder.join("report.html")]) {
        let html = std::fs::read_to_string(&page).unwrap();
        let links = html.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
        for link in links.filter(|link| !link.starts_with("data:")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let file = file.replace("%27", "'").replace("%20", " ").replace("%24", "$");
            let target =
                std::fs::read(if file.is_empty() { page.clone() } else { page.with_file_name(file) }).expect(link);
            let places = String::from_utf8_lossy(&target).matches(&format!("id=\"{anchor}\"")).count();
            assert!(anchor.is_empty() || places == 1, "{link} in {}", page.display());
        }
    }
}

#[test]
fn a_name_stays_text_in_every_file_of_a_real_run() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "mine.toml", SPEC);
    succeeds(folder, "run mine.toml");
    assert_has(&succeeds(folder, "report"), &["In mine,", "report.html"]);
    let file = |name: &str| read(&folder.join("results/latest"), name);
    assert!(file("mine/table.csv").starts_with("noise,knn_raw,knn_a_b<c>&50%\noriginal,0."));
    assert_has(
        &file("mine/table.tex"),
        &[r"a\_b\textless{}c\textgreater{}\&50\%", r"\multicolumn{2}{c}{k-NN}", r"\textbf{0.", r"\pm"],
    );
    assert!(!file("pages/study-mine.html").contains("inf\""));
    let figures = ["noise", "time", "objective", "images"].map(|figure| format!("figures/mine-{figure}.svg"));
    for name in
        figures.iter().map(String::as_str).chain(["report.html", "pages/study-mine.html", "claims.md", "mine/table.md"])
    {
        let text = file(name).replace("&#60;", "&lt;").replace("&#62;", "&gt;").replace("&#38;", "&amp;");
        assert_has(&text, &["a_b&lt;c&gt;&amp;50%"]);
        assert!(!file(name).contains("<c>") && !file(name).contains("NaN "), "{name}");
    }
    assert_has(&file("figures/mine-noise.csv"), &["\"digits, knn\",a_b<c>&50%,sp-20,0."]);
    let page = file("report.html");
    let link = page.split("download=\"overview.pdf\"").nth(1).unwrap().split([',', '"']).nth(2).unwrap();
    let taken = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, link).unwrap();
    assert!(taken == std::fs::read(folder.join("results/latest/figures/overview.pdf")).unwrap());
    assert_links_lead_somewhere(&folder.join("results/latest"));
    assert!(file("pages/study-mine.html").contains("data:image/png"));

    std::fs::remove_file(folder.join("results/latest/mine/images.csv")).unwrap();
    succeeds(folder, "report");
    assert!(!file("pages/study-mine.html").contains("data:image/png"));
    assert!(
        ["svg", "pdf", "csv"]
            .iter()
            .all(|ending| !folder.join(format!("results/latest/figures/mine-images.{ending}")).exists())
    );
}

#[test]
fn a_partial_spec_shows_what_it_has_beside_the_published_values() {
    let folder = tempdir().unwrap();
    let cells = [("coil,original,l2", [0.7, 0.8, 0.9]), ("coil,original,l1", [0.5, f64::NAN, f64::NAN])];
    record(folder.path(), "table2-coil", "published = 'table2-coil'", &cells);
    succeeds(folder.path(), "report .");
    let phrases = ["2 have not run", "0.8000 ±0.1000 published 0.9208 gap −0.1208", "0.5000, 1 of 3 seeds"];
    assert_has(&text(folder.path(), "pages/study-table2-coil.html"), &phrases);
    assert_has(&read(folder.path(), "figures/table2-coil-published.csv"), &["l2,0.9208,0.8,"]);
}

#[test]
fn a_table_can_be_taken_with_its_spread_and_its_published_values_to_the_digits_that_the_spec_asks_for() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    record(folder, "mine", "published = 'table2-coil'\ntable.digits = 2", &[("coil,original,l2", [0.7, 0.8, 0.9])]);
    succeeds(folder, "report mine");
    assert_eq!(
        read(folder, "mine/table-full.csv"),
        "row,column,dataset,noise,model,classifier,metric,mean,spread,seeds,published,gap\n\
         original,knn_l2,coil,original,l2,knn,accuracy,0.80000000,0.10000000,3,0.9208,-0.12080000\n"
    );
    let rows = [r"original & 0.80\,$\pm$\,0.10 \\", r"\quad\textit{published} & \textit{0.92} \\"].join("\n");
    assert_has(&read(folder, "mine/table-full.tex"), &[&rows, r"\label{tab:mine-full}"]);
    assert_has(&text(folder, "mine/report.html"), &["0.80 ±0.10 published 0.92 gap −0.12"]);
    assert_links_lead_somewhere(&folder.join("mine"));
}

#[test]
fn a_command_in_markdown_is_as_it_is_typed() {
    let folder = tempdir().unwrap();
    let repeat = "[repeat]\nfile = 'mine.toml'\ndirectory = '.'\nedits = ['a=`b`']\n";
    let claims = super::verdicts::claims(1, &[("a", "model = ['l2'], against = ['absent']")]);
    record(folder.path(), "mine", &format!("{claims}{repeat}"), &[("coil,original,l2", [0.5; 3])]);
    succeeds(folder.path(), "report .");
    assert_has(&read(folder.path(), "claims.md"), &["(`` (cd ", " && ntd run ", "--set 'a=`b`' ", ") ``)"]);
}

#[test]
fn missing_damaged_and_newer_results_are_refused() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    refuses(folder, "report", &["results/latest", "ntd run demo"]);
    refuses(folder, "report .", &["no results"]);
    record(folder, "mine", "", &[("coil,original,l2", [0.5; 3])]);
    write(folder, "mine/runs.csv", &format!("{}coil,orig", read(folder, "mine/runs.csv")));
    refuses(folder, "report .", &["runs.csv", "line: 5", "ntd run"]);
    write(folder, "mine/manifest.toml", "format = 99");
    refuses(folder, "report .", &["format 99", "update"]);
}

#[cfg(unix)]
#[test]
fn the_commands_of_a_page_and_of_a_claim_and_the_line_of_the_kept_spec_work_when_pasted() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let spec = "dataset = 'digits'\nmodels = ['raw', 'l2']\nseeds = 1\npublished = 'theirs.csv'\n\
                model.l2 = { rank = 2, min_iterations = 1, max_iterations = 3 }\n";
    write(folder, "my work/it's $mine.toml", spec);
    write(folder, "my work/theirs.csv", "noise,knn_raw\noriginal,0.9\n");
    ntd(folder, "run --out out --set").args(["seeds=[1, 2]", "my work/it's $mine.toml"]).assert().success();
    succeeds(folder, "report out");
    std::fs::remove_file(folder.join("my work/it's $mine.toml")).unwrap();
    let (results, table) = (folder.join("out/it's $mine"), read(folder, "out/it's $mine/table.csv"));
    let paste = |line: &str, place: &Path| {
        let program = Path::new(env!("CARGO_BIN_EXE_ntd"));
        let mut shell = assert_cmd::Command::new("/bin/sh");
        shell.args(["-c", line]).env("PATH", program.parent().unwrap()).current_dir(place).assert().success();
    };

    let claim = csv::Reader::from_path(folder.join("out/claims.csv")).unwrap().into_records().next().unwrap().unwrap();
    let page = read(folder, "out/pages/study-it's $mine.html");
    let printed = page.rsplit("<pre><code>").next().unwrap().split("</code>").next().unwrap();
    assert_links_lead_somewhere(&folder.join("out"));
    for command in [&claim[9], &html_escape::decode_html_entities(printed)] {
        std::fs::remove_dir_all(folder.join("out/.cache")).unwrap();
        ["table.csv", "runs.csv"].iter().for_each(|file| std::fs::remove_file(results.join(file)).unwrap());
        paste(command, tempdir().unwrap().path());
        assert_eq!(read(&results, "table.csv"), table);
    }

    let kept = read(&results, "it's $mine.toml");
    assert!(
        kept.ends_with(spec) && kept.matches("base = ").count() == 1 && kept.contains("digits (built in)"),
        "{kept}"
    );
    paste(kept.lines().next().unwrap().split_once(": ").unwrap().1, &results);
    assert_eq!(read(&results, "results/latest/it's $mine/table.csv"), table);
}

#[test]
fn a_gap_is_that_of_the_two_numbers_beside_it_and_an_impossible_one_is_marked() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    // The published values are 0.9208 and 0.8285.
    let cells = [("coil,original,l2", [0.9172; 3]), ("coil,ms-5-10-15-20,l2", [0.8349; 3])];
    record(folder, "mine", "published = 'table2-coil'\ntable.digits = 2", &cells);
    succeeds(folder, "report .");
    let phrases = [
        "0.92 ±0 published 0.92 gap +0.00",
        "0.83 ±0 published 0.83‡ gap +0.00",
        "‡ marks a published accuracy",
        "published value: ms-5-10-15-20 (k-NN, ℓ2).",
    ];
    assert_has(&text(folder, "report.html"), &phrases);
}

#[test]
fn many_departures_are_listed_once_and_so_is_a_setting_that_all_models_have() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let models = "model.l1 = { features = 'core', rank = 3 }\nmodel.l2 = { features = 'core', rank = 4 }";
    record(folder, "mine", models, &[("coil,sp-10,l1", [0.5, 0.6, 0.7]), ("coil,sp-10,l2", [0.5; 3])]);
    let manifest = read(folder, "mine/manifest.toml");
    write(folder, "mine/manifest.toml", &format!("departures = ['A.', 'B.', 'C.', 'D.', 'The last.']\n{manifest}"));
    succeeds(folder, "report .");
    let page = text(folder, "pages/study-mine.html").replace("&#34;", "'");
    let (top, _) = page.split_once("Every setting").unwrap();
    assert_eq!(text(folder, "report.html").matches("departs from").count(), 2, "the notice, and the claim");
    assert_has(top, &["spec in 5 ways", "errors, with rank = 3.", "All models: each model that has such a setting"]);
    assert_eq!(["The last.", "features = 'core'"].map(|phrase| top.matches(phrase).count()), [1, 1], "{top}");
}
