//! What the front page says, and that no page says otherwise.

use std::path::Path;

use tempfile::tempdir;

use super::verdicts::claims;
use super::{assert_has, findings, read, record, text, write};
use crate::common::{refuses, succeeds};

const SPEC: &str = r#"dataset = "digits"
models = ["raw", "tiny"]
seeds = [1, 2, 3]
model.tiny = { kind = "pca", rank = 1 }

[[claim]]
id = "raw-ahead"
text = "The pixels are ahead"
test = "ahead"
model = "raw"
"#;

/// Whether each of `phrases` first stands after the one before.
#[track_caller]
fn assert_in_order(text: &str, phrases: &[&str]) {
    assert_has(text, phrases);
    assert!(phrases.iter().map(|phrase| text.find(phrase)).is_sorted(), "not in the order {phrases:?}:\n{text}");
}

#[test]
fn the_first_headline_that_the_results_bear_out_gets_their_numbers_and_is_drawn() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let cells = [
        ("coil,sp-10,linf", [0.6, 0.7, 0.8]),
        ("coil,sp-10,l2", [0.51, 0.6, 0.69]),
        ("coil,sp-10,long", [0.59, 0.7, 0.81]),
    ];
    let asked = [("a", "model = ['linf'], against = ['l2']"), ("b", "model = ['linf'], against = ['long']")];
    let headline = "headline = ['Untrue {+b}.', 'Unrun {c}.', 'It is {+a: at first}, and <then> {-b: by HALS}.']";
    record(folder, "mine", &format!("model.long.kind = 'l2'\n{}{headline}", claims(1, &asked)), &cells);
    assert_has(&succeeds(folder, "report ."), &["do not bear out the headline", "verdict on “Claim b”"]);
    // The differences are 0.1 or 0, ± 0.01, and Student's t for two degrees of freedom is 4.303.
    let numbers = ["+0.100 [+0.075, +0.125]", "+0.000 [−0.025, +0.025]"];
    let sentence = format!("It is {} at first, and &lt;then&gt; {} by HALS.", numbers[0], numbers[1]);
    let phrases =
        [&sentence, "HALS: hierarchical", "Our own claims", "with caveats", "With caveats: the", "cargo install"];
    assert_in_order(&text(folder, "report.html"), &phrases);
    let figure = read(folder, "figures/overview.svg");
    assert_in_order(&figure, &[">at first<", numbers[0], ">by HALS<", numbers[1], ">lead of ℓ∞ over ℓ2 in accuracy<"]);
}

#[test]
fn a_faulty_headline_is_refused_on_its_line_and_a_new_one_needs_no_run() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    for (key, remedy) in [
        ("headline = 'By {raw-ahaed}.'", "did you mean `raw-ahead`?"),
        ("headline = 'By {raw-ahead.'", "braces"),
        ("headline = 'By 0.5.'", "numbers from claims"),
        ("table.digits = 40", "from 0 to 12"),
    ] {
        write(folder, "mine.toml", &format!("{key}\n{SPEC}"));
        refuses(folder, "run mine.toml", &["mine.toml:1:", remedy]);
    }
    write(folder, "mine.toml", SPEC);
    succeeds(folder, "run mine.toml --out out");
    let stored = || ["runs.csv", "table.csv", "answers.csv"].map(|file| read(folder, &format!("out/mine/{file}")));
    let before = stored();
    let edited = SPEC.replace("rank = 1", "rank = 2").replace("The pixels are", "Raw is");
    write(folder, "mine.toml", &format!("headline = 'Ahead by {{raw-ahead}}.'\ntable.names.tiny = 'Wee'\n{edited}"));
    succeeds(folder, "report out --reread mine.toml");
    succeeds(folder, "report out");
    assert_has(&text(folder, "out/report.html"), &["Ahead by +0.", "Raw is ahead", "Wee"]);
    assert!(stored() == before && read(folder, "out/mine/manifest.toml").contains("rank = 1\n"));
    refuses(folder, "report out --reread demo", &["no results of demo"]);
}

#[test]
fn a_caveat_shows_alike_in_every_verdict_and_the_papers_have_a_tally_of_their_own() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let keys = "model = ['mine'], against = ['rival'], test = 'same-objective', margin = 0.5";
    for (name, further, citation) in
        [("a", ", caveat = 'Mind this.'", "citation = 'A'"), ("b", "", "citation = 'B'"), ("c", "", "")]
    {
        let paper =
            claims(1, &[("x", &format!("{keys}{further}"))]).replace("name = 'mine'", &format!("name = '{name}'"));
        record(
            folder,
            name,
            &format!("{paper}{citation}"),
            &[("coil,sp-10,mine", [0.5; 3]), ("coil,sp-10,rival", [0.5; 3])],
        );
        let runs = "dataset,noise,model,classifier,seed,accuracy,status,objective\n\
                    coil,sp-10,mine,knn,1,0.5,ok,100\ncoil,sp-10,rival,knn,1,0.5,ok,80\n";
        write(folder, &format!("{name}/runs.csv"), runs);
    }
    assert_eq!(succeeds(folder, "report .").matches("holds, with caveats").count(), 1);
    assert_eq!(read(folder, "claims.md").matches("holds, with caveats").count(), 1);
    let phrases = ["The papers&#39; claims", "A 0 1 0 0 1", "B 1 0 0 0 1", "Total 1 1 0 0 2", "Our own claims"];
    assert_in_order(&text(folder, "report.html"), &phrases);
    // The evidence is the objectives, and no table of accuracies.
    let page = text(folder, "pages/paper-a.html");
    assert_has(&page, &["holds, with caveats", "Mind this.", "100.00000 80.000000 2.0e-1"]);
    assert!(!page.contains("Evidence:"));
}

fn record_rivals(folder: &Path, name: &str, further: &str) {
    let cells = [
        ("coil,sp-10,a", [0.8, 0.81, 0.82]),
        ("coil,sp-10,b", [0.83, 0.76, 0.81]),
        ("coil,sp-10,c", [0.2, 0.22, 0.21]),
        ("coil,gaussian-5,a", [0.3, 0.31, 0.33]),
        ("coil,gaussian-5,b", [0.3, 0.33, 0.31]),
        ("coil,gaussian-5,c", [0.9; 3]),
    ];
    record(folder, name, further, &cells);
}

#[test]
fn one_table_says_which_model_to_use_by_kind_of_noise_from_the_study_that_is_meant_for_it() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let advice = || {
        succeeds(folder, "report .");
        let pages = ["report.html", "pages/study-one.html"].map(|page| text(folder, page)).concat();
        Vec::from_iter(pages.split("Which model to use").skip(1).map(str::to_owned))
    };
    record_rivals(folder, "one", "");
    assert_has(&advice()[0], &["salt and pepper 10% a 0.8100 b (down to 0.8000) Gaussian noise 5% c 0.9000 –"]);
    record_rivals(folder, "two", "");
    assert!(advice().is_empty());
    record_rivals(folder, "two", "table.recommend = true");
    assert!(matches!(&advice()[..], [only] if only.starts_with(" From two")));
    record_rivals(folder, "one", "table.recommend = true");
    assert_has(&advice()[0], &["To classify images From one"]);
}

#[test]
fn a_lead_that_the_ranking_calls_a_tie_is_no_plain_verdict() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    // By `scipy.stats.ttest_1samp([0.06, 0.1, 0.11], 0)`, p is 0.028 for each rival. Holm's rule triples that.
    let cells = [("coil,sp-10,a", [0.56, 0.6, 0.61]), ("coil,sp-10,b", [0.5; 3]), ("coil,sp-10,c", [0.5, 0.49, 0.505])];
    record(
        folder,
        "asked",
        &claims(1, &[("x", "model = ['a'], against = ['b']")]).replace("'mine'", "'asked'"),
        &cells,
    );
    record(folder, "plain", "", &cells);
    let found = findings(folder);
    assert_eq!([&found["x"].0, &found["best-in-plain"].0], ["holds", "unclear"]);
    for page in ["pages/study-asked.html", "pages/study-plain.html"] {
        assert_has(&text(folder, page), &["does not set a apart from b (p = 0.083)", "1–3 a", "1–3 b"]);
    }
}

#[test]
fn the_gaps_of_a_papers_tables_are_summed_up_with_a_diagnosis_under_its_table_and_marked() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let paper = "[[spec.paper]]\nname = 'p'\ntitle = 'P'\ncitation = 'C'\n";
    // The published value is 0.9208.
    for (name, further, score) in [
        ("audit-ranks", "diagnosis = true\n".to_owned(), 0.5),
        ("table7-toolbox", format!("diagnosis = true\n{paper}"), 0.9),
        ("table7-baselines", paper.to_owned(), 0.7),
    ] {
        record(folder, name, &format!("published = 'table2-coil'\n{further}"), &[("coil,original,l2", [score; 3])]);
        write(folder, &format!("{name}/table.csv"), &format!("noise,knn_l2\noriginal,{score}\n"));
    }
    succeeds(folder, "report .");
    let rows = "table7-baselines 0.2208 0 of 1 within 0.05 \
                table7-toolbox a diagnosis, and no evidence 0.0208 1 of 1 within 0.05 Pages";
    assert_has(&text(folder, "report.html").replace("&nbsp;", " "), &[&format!("Values that agree P {rows}")]);
    assert_has(&text(folder, "pages/paper-p.html"), &["table7-toolbox (a diagnosis, and no evidence). The mean"]);
    let printed = succeeds(folder, "diff . --summary --tolerance 1");
    let overview = printed.rsplit_once("same winner").unwrap().1;
    assert_in_order(overview, &["table7-baselines", "table7-toolbox", "a diagnosis", "audit-ranks"]);
}

#[test]
fn no_line_of_a_statement_ends_within_a_name() {
    let folder = tempdir().unwrap();
    let asked = claims(1, &[("t-CTV", "model = ['a'], against = ['c']")]);
    record_rivals(folder.path(), "mine", &asked);
    succeeds(folder.path(), "report .");
    for page in ["report.html", "pages/study-mine.html"].map(|page| read(folder.path(), page)) {
        assert!(page.contains(r#"Claim <span class="word">t-CTV</span>"#) && !page.contains("Claim t-CTV"));
    }
}
