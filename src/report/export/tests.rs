use std::fmt::Write;

use crate::report::grid::Grid;

use crate::report::table::Table;
use crate::results::runs;
use crate::spec::Outline;

/// `runs` are `dataset,noise,model,classifier,seed,status,accuracy,train_error,test_error`.
fn table(spec: &str, runs: &str, published: Option<&str>) -> Table {
    let spec: Outline = toml::from_str(&format!("models = []\nseeds = [1, 2]\n{spec}")).unwrap();
    let text = format!("dataset,noise,model,classifier,seed,status,accuracy,train_error,test_error\n{runs}");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(runs::FILE), text).unwrap();
    let runs = Vec::from_iter(runs::read(folder.path()).unwrap().into_iter().map(Result::unwrap));
    Table::new(&spec, spec.shown(), &runs, published.and_then(Grid::built_in).as_ref())
}

#[test]
fn a_cell_waits_for_all_its_seeds_and_the_lowest_error_is_best() {
    let runs = "pie,sp-16,a,,1,ok,,0.1,0.4\npie,sp-16,a,,2,ok,,0.2,0.4\npie,sp-16,b,,1,ok,,0.3,0.1\npie,sp-16,b,,2,ok,,0.3,0.1\n\
                pie,sp-16,c,,1,ok,,0.0,0.0\npie,sp-16,c,,2,failed,,,\n";
    let table = table("task = 'reconstruct'\ntable = { rows = 'noise', labels.sp-16 = 'salt' }", runs, None);
    let expected = "noise,train_a,train_b,train_c,test_a,test_b,test_c\nsalt,0.1500,0.3000,,0.4000,0.1000,\n";
    assert_eq!(super::csv::table(&table), expected);
    assert!(super::markdown::table(&table).contains("| salt | **0.1500** | 0.3000 |  | 0.4000 | **0.1000** |  |"));
    assert!(super::latex::table(&table, "mine", "Mine").contains(r"\cmidrule(lr){2-4}\cmidrule(lr){5-7}"));
}

#[test]
fn a_label_is_followed_by_what_it_hides_and_no_word_is_doubled() {
    let labels =
        "table = { rows = 'noise', labels = { block-9 = 'occlusion', laplace-19 = 'Laplace', sp-5 = 'light' } }";
    let runs =
        String::from_iter(["block-9", "laplace-19", "sp-5"].map(|noise| format!("pie,{noise},a,knn,1,ok,1,,\n")));
    let table = table(&format!("task = 'classify'\n{labels}"), &runs, None);
    assert_eq!(table.row_titles, ["occlusion (9 px)", "Laplace (19%)", "light (sp-5)"]);
}

#[test]
fn a_spec_chooses_the_metrics_of_its_table() {
    let spec = "task = 'reconstruct'\nmetrics = ['test_error']\ntable.rows = 'noise'";
    assert_eq!(super::csv::table(&table(spec, "pie,sp-16,a,,1,ok,,0.1,0.4", None)), "noise,test_a\nsp-16,0.4000\n");
}

#[test]
fn an_axis_is_named_where_it_varies_or_the_published_table_names_it() {
    let start = |rows: &str, scenarios: &[&str], published| {
        let mut runs = String::new();
        scenarios.iter().for_each(|scenario| writeln!(runs, "{scenario},linf,knn,1,ok,1,,").unwrap());
        super::csv::table(&table(&format!("task = 'classify'\ntable.rows = '{rows}'"), &runs, published))
            .replace(",1.0000", "")
    };
    assert_eq!(start("noise", &["coil,sp-1", "yale,sp-2"], None), "noise,knn_linf\ncoil/sp-1\nyale/sp-2\n");
    assert_eq!(start("model", &["coil,sp-1", "yale,sp-2"], None), "model,knn_coil_sp-1,knn_yale_sp-2\nlinf\n");
    assert_eq!(start("model", &["coil,sp-1"], None), "model,knn\nlinf\n");
    assert_eq!(start("model", &["coil,sp-1"], Some("table7-baselines")), "model,knn_coil\nlinf\n");
}

#[test]
fn latex_has_proper_names_a_caption_and_a_label_and_a_wide_table_is_cut_into_blocks() {
    let runs = String::from_iter((0..12).map(|model| format!("coil,sp-1,m{model},knn,1,ok,0.5,,\n")));
    let latex = |name: &str| {
        let spec = format!("task = 'classify'\ntable = {{ rows = 'noise', names.m0 = '{name}' }}");
        super::latex::table(&table(&spec, &runs, None), "my spec", "50% & more")
    };
    let text = latex("Θ₂ é}");
    for part in [r"$\Theta$$_{2}$ é\}", "{k-NN}", r"\caption{50\% \& more. The accuracy", r"\label{tab:my-spec}"] {
        assert!(text.contains(part), "{part} in {text}");
    }
    assert_eq!(text.matches(r"\begin{tabular}{@{}lrrrrrr@{}}").count(), 2);
    assert!(!text.contains("XeLaTeX") && latex("Жук").contains("XeLaTeX"));
    assert!(latex("gnmf[lambda=100,rank=20]").contains(r"lambda=\allowbreak{}100,\allowbreak{}rank=\allowbreak{}20]"));
    let named = super::latex::table(&table("task = 'classify'\ntable.rows = 'noise'", &runs, None), "жук", "");
    assert!(named.contains(r"\label{tab:u436u443u43a}"), "{named}");
}
