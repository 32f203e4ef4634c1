use std::io::Write;
use std::path::Path;

use super::{assert_refused, folder_of, store};
use crate::data::{Load, Source, Store};

/// Name, samples, classes and training images: Table I of the ℓ∞ paper, then the others.
const COUNTS: [(&str, usize, usize, usize); 8] = [
    ("coil", 1440, 20, 160),
    ("yale", 165, 15, 120),
    ("umist", 565, 20, 150),
    ("coil100", 7200, 100, 500),
    ("yaleb", 2414, 38, 760),
    ("pie", 2856, 68, 476),
    ("orl", 400, 40, 200),
    ("digits", 1797, 10, 200),
];

fn built_in(name: &str) -> Source {
    Source::named(name, Path::new("no cards")).unwrap()
}

#[test]
fn the_cards_give_the_papers_counts_without_the_data() {
    for (name, samples, classes, training) in COUNTS {
        let source = built_in(name);
        let sizes = source.census(&store(Path::new("no data"))).unwrap().class_sizes;
        let drawn: usize = source.split().sizes(&sizes).unwrap().iter().sum();
        assert_eq!((sizes.iter().sum::<usize>(), sizes.len(), drawn), (samples, classes, training), "{name}");
    }
}

#[test]
fn the_real_datasets_are_as_their_cards_say() {
    let store = Store::from_env(true);
    for (name, ..) in COUNTS {
        let source = built_in(name);
        if source.missing(&store).is_some() {
            // The test harness would swallow `eprintln!`.
            writeln!(std::io::stderr(), "skipped `{name}`: it is not in {}", store.folder.display()).unwrap();
            continue;
        }
        let dataset = source.load(&store).unwrap();
        assert_eq!(
            Some(dataset.census().class_sizes),
            source.card().unwrap().census(&Load::default()).map(|o| o.class_sizes)
        );
        assert_eq!(dataset.images.shape()[1..], if name == "digits" { [8, 8] } else { [32, 32] });
        assert_eq!(dataset.images.fold(0.0, |largest: f64, &value| largest.max(value)), 1.0, "{name}");
    }
}

#[test]
fn a_card_beside_the_spec_wins_and_is_checked() {
    let with = |text: &str| {
        let folder = folder_of([("digits.toml", text.into())]);
        Source::named("Digits", folder.path()).and_then(|source| source.load(&store(folder.path())))
    };
    assert_eq!(with("\u{feff}[load]\r\nsize = 4\r\n").unwrap().images.shape(), [1797, 4, 4]);
    assert_refused(with("samples = 1800"), &["has 1797 samples", "says 1800"]);
    assert_refused(with("\nsample = 1797"), &["digits.toml", "line 2", "sample"]);
    assert_refused(with("class_sizes = [9223372036854775807, 3]"), &["`class_sizes`", "from 1 to"]);
    assert_refused(with("format = 2\nnew = true"), &["format 2", "update"]);
    assert_refused(with("file = '../outside.mat'"), &["`file`"]);
    assert_refused(with("file = 'a.mat'\nurl = 'http://127.0.0.1/a.mat'"), &["`sha256`"]);
}

#[test]
fn a_card_reports_the_settings_and_the_folder_that_it_overrules() {
    let folder = folder_of([("digits/1.png", vec![])]);
    let load = Load { drop_duplicates: true, size: vec![4], divisor: Some(32.0), ..Load::default() };
    let dataset =
        Source::resolve_in("digits", folder.path(), folder.path(), &load).unwrap().load(&store(folder.path()));
    let dataset = dataset.unwrap();
    assert_eq!(dataset.images.shape(), [1797, 4, 4]);
    assert_eq!(dataset.preparation.divisor, 32.0);
    assert!(dataset.notes[0].contains("ignored `drop_duplicates`") && dataset.notes[1].contains("./digits"));
}
