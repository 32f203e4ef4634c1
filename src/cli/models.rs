//! `ntd models`: the kinds of model and classifier, and their settings.

use itertools::Itertools;

use super::terminal::{Outcome, print};
use crate::error::{Error, Result, suggest};
use crate::settings::Settings;
use crate::spec::Treatment;
use crate::spec::kinds::{self, Kind};

/// List the kinds of model and classifier, or one kind's settings with their defaults and meanings
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ntd models
  ntd models linf
  ntd models svm")]
pub struct Args {
    /// A kind of model or classifier
    kind: Option<String>,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let (models, classifiers) = (kinds::models()?, kinds::classifiers()?);
    let text = match args.kind.as_deref().map(str::trim) {
        None => format!(
            "Models:\n{}\nClassifiers:\n{}\n`ntd models KIND` shows one kind's settings.\n",
            list(&models),
            list(&classifiers)
        ),
        Some(typed) => {
            let is_meant = |kind: &&Kind| kind.name.eq_ignore_ascii_case(typed);
            if let Some(model) = models.iter().find(is_meant) {
                format!(
                    "{}\nIn a spec, every model also takes:\n{}",
                    page(model),
                    entries(&kinds::keys_of::<Treatment>())
                )
            } else if let Some(classifier) = classifiers.iter().find(is_meant) {
                page(classifier)
            } else {
                let remedy = suggest(typed, models.iter().chain(&classifiers).map(|kind| kind.name));
                return Err(Error::Input(format!("unknown kind `{typed}`; {remedy}")));
            }
        }
    };
    print(text).map(|()| Outcome::Done)
}

fn list(kinds: &[Kind]) -> String {
    kinds.iter().map(|kind| format!("  {:14} {}\n", kind.name, kind.summary)).join("")
}

fn page(kind: &Kind) -> String {
    format!("{}: {}\n{}", kind.name, kind.summary, entries(&kind.settings))
}

/// Each setting with its default and the words that it takes, and under that what it means.
fn entries(settings: &Settings) -> String {
    let entry = |(key, setting): (&String, &serde_json::Value)| {
        let default = setting.get("default").map_or(" (unset)".to_owned(), |value| format!(" = {value}"));
        let choices = match &kinds::choices(setting)[..] {
            [] => String::new(),
            words => format!("  [{}]", words.join(", ")),
        };
        let meaning = setting["description"].as_str().map(|text| format!("      {text}\n")).unwrap_or_default();
        format!("\n  {key}{default}{choices}\n{meaning}")
    };
    settings.iter().map(entry).collect()
}
