use proptest::prelude::*;

use super::*;
use crate::builtin;

fn read(text: &str) -> Result<Spec> {
    Spec::read("test", Document::parse("test.toml", text)?, Path::new(NO_FOLDER), &[])
}

fn edited(name: &str, edits: &[&str]) -> Spec {
    Spec::builtin(name, &Vec::from_iter(edits.iter().map(|edit| edit.to_string()))).unwrap()
}

fn resolved(spec: &Spec) -> serde_json::Value {
    serde_json::json!(spec.outline().unwrap())
}

const CLEAN: &str = "dataset = \"digits\"\nnoise = [\"sp-10\"]\nmodels = [\"linf\"]\nseeds = [1]\n\n\
                     [split]\norder = \"even\"\n\n[model.linf]\nrank = [3, 3]\nfeatures = \"isometric\"\n";

#[test]
fn every_spec_and_paper_in_configs_is_built_in_and_valid_as_a_file_and_by_its_name() {
    for path in glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/configs/**/*.toml")).unwrap().flatten() {
        if path.parent().unwrap().ends_with("protocols") {
            continue;
        }
        let [by_path, by_name] = [path.as_os_str(), path.file_stem().unwrap()].map(|name| {
            let specs =
                paper::read_all(&[name.to_string_lossy().into()], &[]).unwrap_or_else(|error| panic!("{error}"));
            Vec::from_iter(specs.iter().map(|spec| serde_json::json!(spec.papers)))
        });
        assert_eq!(by_path, by_name);
    }
    assert!(builtin::TABLES.names().all(|name| SPECS.find(name).is_some()));
    assert!(builtin::PAPERS.names().all(|name| SPECS.find(name).is_none()));
}

#[test]
fn every_built_in_protocol_is_valid_and_every_built_in_spec_of_a_stack_but_the_demo_names_one() {
    for name in builtin::PROTOCOLS.names() {
        read(&format!("protocol = '{name}'\n{CLEAN}")).unwrap_or_else(|error| panic!("{error}"));
    }
    assert_eq!(
        Vec::from_iter(SPECS.names().filter(|name| edited(name, &[]).protocol().is_empty())),
        ["tctv-einstein", "restore-kodak", "demo"]
    );
}

#[test]
fn tables_two_to_six_have_the_111_published_rows_in_order_and_beyond_has_them_all() {
    let beyond = edited("beyond", &[]);
    let mut rows = 0;
    for (name, data) in builtin::TABLES.names().zip(&beyond.data) {
        let published = builtin::TABLES.find(name).unwrap().1.lines().skip(1);
        let published: Vec<&str> = published.map(|line| line.split(',').next().unwrap()).collect();
        let table = edited(name, &[]);
        assert_eq!(table.noise_names(), published);
        assert_eq!(table.data[0].resolved(), data.resolved());
        rows += published.len();
    }
    assert_eq!(rows, 111);
}

#[test]
fn a_spec_as_people_save_it_reads_as_the_clean_one() {
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.to_uppercase(),
        CLEAN.replace('"', "'"),
        CLEAN.replace("[\"linf\"]", "\" linf \"").replace("[1]", "1").replace("[\"sp-10\"]", "\"sp-10.0\""),
        format!("\n# My study\n\n{}", CLEAN.replace('\n', "  \n\t").trim_end()),
    ];
    for text in variants {
        let spec = read(&text).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(resolved(&spec), resolved(&read(CLEAN).unwrap()), "{text}");
    }
}

#[test]
fn a_mistake_is_shown_on_its_line_with_its_remedy() {
    let mistakes = [
        ("seeds", "sedes", 4, "did you mean `seeds`?"),
        ("models", "model", 9, "TOML"),
        ("\"digits\"", "\"digit\"", 1, "did you mean `digits`?"),
        ("[\"linf\"]", "[\"l2\", \"lnif\"]", 3, "did you mean `linf`?"),
        ("[\"linf\"]", "[\"linf\", \"LINF\"]", 3, "twice"),
        ("[\"linf\"]", "[]", 3, "at least one"),
        ("sp-10", "sp-10-130", 2, "from 0 to 100"),
        ("[1]", "[-1]", 4, "whole number"),
        ("[1]", "[1; 2]", 4, "commas"),
        ("\"digits\"", "“digits”", 1, "straight quotes"),
        ("\"digits\"", "\"C:\\Users\\me\"", 1, "single quotes"),
        ("order", "oder", 7, "did you mean `order`?"),
        ("\"even\"", "\"evne\"", 7, "did you mean `even`?"),
        ("order = \"even\"", "train_fraction = 0,5", 7, "decimal point"),
        ("order = \"even\"", "classifiers = \"svm\"", 7, "move it above"),
        ("seeds = [1]", "data = 'digits'", 4, "did you mean `dataset`?"),
        ("seeds = [1]", "classifier = 'svm'", 4, "did you mean `classifiers`?"),
        ("seeds = [1]", "table = ['model']", 4, "under a line `[table]`"),
        ("seeds = [1]", "claim = 'mine wins'", 4, "under a line `[[claim]]`"),
        ("[split]\norder", "[[claim]]\nwhere", 7, "under a line `[claim.where]`"),
        ("seeds = [1]", "table.sprad = true", 4, "did you mean `spread`?"),
        ("seeds = [1]", "record.image = true", 4, "did you mean `images`?"),
        ("seeds = [1]", "corruption.shedule = 2", 4, "did you mean `schedule`?"),
        ("seeds = [1]", "protocol.split.oder = 'even'", 4, "did you mean `order`?"),
        ("[split]\norder", "[data.digits]\nsorce", 7, "did you mean `source`?"),
        ("[split]\norder", "[data.digits.load]\ncolour", 7, "did you mean `color`?"),
        ("[split]\norder", "[[claim]]\nwhere.nois", 7, "did you mean `noise`?"),
        ("rank = [3, 3]", "kind = 'lnif'", 10, "did you mean `linf`?"),
        ("rank", "rnak", 10, "did you mean `rank`?"),
        ("\"isometric\"", "\"isometrik\"", 11, "did you mean `isometric`?"),
        ("rank = [3, 3]", "tolerance = nan", 10, "finite"),
        ("model.linf", "model.lnif", 9, "did you mean `linf`?"),
    ];
    for (right, wrong, line, remedy) in mistakes {
        let message = read(&CLEAN.replacen(right, wrong, 1)).err().expect(wrong).to_string();
        assert!(message.contains(&format!("test.toml:{line}:")) && message.contains(remedy), "{message}");
    }
}

#[test]
fn set_takes_values_with_or_without_quotes_and_brackets() {
    let quoted = edited("demo", &["noise=[\"sp-5\", \"ms-5\"]", "model.linf.rank=[3,4]", "split.order='first'"]);
    let bare = edited("demo", &["noise=sp-5,ms-5", "model.linf.rank = 3,4", "split.order=first"]);
    assert_eq!(resolved(&quoted), resolved(&bare));
    assert_eq!(resolved(&bare)["model"]["linf"]["rank"], serde_json::json!([3, 4]));
}

#[test]
fn more_runs_than_the_limit_are_refused() {
    let noise = Vec::from_iter((1..=1001).map(|level| format!("poisson-{level}")));
    let text = format!("dataset = 'digits'\nmodels = 'raw'\nnoise = {noise:?}\nseeds = {:?}", Vec::from_iter(0..1000));
    assert!(read(&text).err().unwrap().to_string().contains("1001000 runs are over the limit of 1000000"));
}

#[test]
fn departures_name_each_change_and_ignore_order() {
    let departed = |edits| edited("table3-yale", edits).departures().unwrap();
    assert_eq!(departed(&["seeds=3,2,1", "models=linf,l1,l2", "table.rows=model"]), [""; 0]);
    assert_eq!(
        departed(&["seeds=1,2,4", "split.order=even", "classifier.knn.max_k=5"]),
        [
            "The list `seeds` adds 4.",
            "The list `seeds` leaves out 3.",
            "data.yale.order is even; the paper's spec has first.",
            "classifier.knn.max_k is 5; the paper's spec has 10.",
        ]
    );
    assert_eq!(
        departed(&["dataset=y", "data.y.source=yale", "load.size=8", "corruption.test=true"])[2..],
        [
            "data.y.corruption.test is true; the paper's spec has false.",
            "data.y.load.size is [8]; the paper's spec has the default."
        ]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(1500) })]

    #[test]
    fn a_mangled_spec_is_read_or_refused_and_never_panics(
        start in 0..CLEAN.len(),
        length in 0..9usize,
        inserted in "[\\[\\]{}=\"'.,;\n\r\\\\ a-e0-9éℓ#-]{0,5}",
    ) {
        let text = format!("{}{inserted}{}", &CLEAN[..start], &CLEAN[CLEAN.len().min(start + length)..]);
        if let Err(error) = read(&text) {
            prop_assert!(error.to_string().contains("test.toml"), "{error}");
        }
    }
}
