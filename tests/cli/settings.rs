//! `ntd models`, and the schema that `ntd init` writes.

use crate::common::{refuses, succeeds};

#[test]
fn models_lists_the_kinds_and_shows_the_settings_of_each() {
    let folder = tempfile::tempdir().unwrap();
    let list = succeeds(folder.path(), "models");
    assert!(["\n  linf ", "\n  python ", "\n  svm "].iter().all(|kind| list.contains(kind)), "{list}");
    let knn = succeeds(folder.path(), "models KNN");
    assert!(knn.contains("max_k = 10\n      The greatest number of neighbours"), "{knn}");
    assert!(knn.contains("tied_vote = \"lowest\"  [lowest, nearest]"), "{knn}");
    let linf = succeeds(folder.path(), "models linf");
    assert!(["rank (unset)", "solver = \"structured\"", "filter = \"none\""].iter().all(|line| linf.contains(line)));
    assert!(linf.contains("The fit stops after this many iterations"), "{linf}");
    refuses(folder.path(), "models lnif", &["did you mean `linf`?"]);
}

#[test]
fn init_replaces_its_own_schema_and_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, schema) = (folder.path().join("ntd.schema.json"), succeeds(folder.path(), "schema"));
    std::fs::write(&path, "{}").unwrap();
    refuses(folder.path(), "init digits --force", &["ntd.schema.json is in the way"]);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "{}");
    assert!(!folder.path().join("digits.toml").exists());

    std::fs::write(&path, schema.replace("linf", "older")).unwrap();
    succeeds(folder.path(), "init digits");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), schema);
    let spec = std::fs::read_to_string(folder.path().join("digits.toml")).unwrap();
    assert!(spec.starts_with("#:schema ./ntd.schema.json\n"));
}
