//! `kind = "command"`: a program and its arguments, with `{name}` placeholders. No shell reads them.

use std::path::PathBuf;

use itertools::Itertools;
use regex_lite::{Captures, Regex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::exchange::{Exchange, INPUTS, outputs};
use super::process::{Shared, words};
use crate::error::{Error, Result, suggest};
use crate::settings::Settings;

/// A name in braces, with the `$` or the second pair of braces that keeps it as text.
const PLACEHOLDER: &str = r"(\$|\{)?\{([A-Za-z_][\w.-]*)\}(\})?";
const EXAMPLE: &str = r#"["python3", "mine.py", "{train}", "{test}", "{train_features}", "{test_features}"]"#;

/// Your own program, in any language.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Options {
    /// The program and its arguments, with placeholders such as "{train}". No shell reads them.
    #[schemars(extend("type" = "array"))]
    command: Value,
    #[serde(flatten)]
    pub shared: Shared,
}

pub struct Command {
    pub program: String,
    arguments: Vec<String>,
    parameters: Settings,
    placeholder: Regex,
}

/// The placeholders that stand for files.
fn file_names<'a>() -> impl Iterator<Item = &'a str> {
    [&INPUTS[..], &outputs(false), &outputs(true)].concat().into_iter()
}

/// Whether `argument` may be JSON or a piece of a program, in which unknown names in braces are ordinary text.
fn is_code(argument: &str) -> bool {
    argument.contains(|character: char| character.is_whitespace() || "\"'();".contains(character))
}

impl Command {
    pub fn new(options: &Options) -> Result<Self> {
        let words = options.command.as_array().and_then(|values| words(values)).unwrap_or_default();
        let Some((program, arguments)) = words.split_first() else {
            let message = format!("must be a list of arguments, as no shell splits them: {EXAMPLE}");
            return Err(Error::setting("command", message));
        };
        let command = Self {
            program: program.clone(),
            arguments: arguments.to_vec(),
            parameters: options.shared.parameters.clone(),
            placeholder: Regex::new(PLACEHOLDER).expect("a valid expression"),
        };
        command.check_names()?;
        command.check(false, command.reconstructs()).map(|()| command)
    }

    /// Refuses a placeholder that stands for nothing, and a parameter that no placeholder stands for.
    fn check_names(&self) -> Result<()> {
        let built_in: Vec<&str> = file_names().chain(["seed"]).collect();
        for argument in self.arguments.iter().filter(|argument| !is_code(argument)) {
            for found in self.placeholder.captures_iter(argument).filter(|found| found.get(1).is_none()) {
                let name = &found[2];
                if !built_in.contains(&name) && self.parameter(name).is_none() {
                    let remedy =
                        suggest(name, built_in.iter().copied().chain(self.parameters.keys().map(String::as_str)));
                    let message = format!(
                        "unknown placeholder `{{{name}}}`; {remedy} (one of your own needs a value in `parameters`, \
                         and `{{{{{name}}}}}` is the text itself)"
                    );
                    return Err(Error::setting("command", message));
                }
            }
        }
        for key in self.parameters.keys() {
            let fault = match self.names().any(|name| name.eq_ignore_ascii_case(key)) {
                _ if built_in.contains(&key.as_str()) => "is the name of a built-in placeholder; rename it".to_owned(),
                false => format!("has no effect; add `{{{key}}}` to `command`, or correct its name"),
                true => continue,
            };
            return Err(Error::setting(key, format!("this parameter {fault}")));
        }
        Ok(())
    }

    /// Every name in braces.
    fn names(&self) -> impl Iterator<Item = &str> {
        let found = self.arguments.iter().flat_map(|argument| self.placeholder.captures_iter(argument));
        found.filter_map(|found| Some(found.get(2)?.as_str()))
    }

    /// A string as it is, and any other value as JSON. A spec's keys have no letter case.
    fn parameter(&self, name: &str) -> Option<String> {
        let (_, value) = self.parameters.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }

    pub fn reconstructs(&self) -> bool {
        self.names().contains(&outputs(true)[0])
    }

    /// Refuses a command that lacks a placeholder without which it cannot do this work.
    pub fn check(&self, has_test: bool, reconstruct: bool) -> Result<()> {
        let [train_output, test_output] = outputs(reconstruct);
        let needed = ["train", train_output, "test", test_output];
        match needed[..if has_test { 4 } else { 2 }].iter().find(|name| !self.names().contains(*name)) {
            Some(missing) => {
                let example = if reconstruct { EXAMPLE.replace("features", "reconstruction") } else { EXAMPLE.into() };
                Err(Error::setting("command", format!("no argument holds `{{{missing}}}`; write it as in {example}")))
            }
            None => Ok(()),
        }
    }

    /// The arguments of one run.
    pub fn arguments(&self, exchange: &Exchange, seed: u64) -> Vec<String> {
        self.fill(|name| match name {
            "seed" => Some(seed.to_string()),
            _ => file_names().contains(&name).then(|| exchange.file(name).to_string_lossy().into_owned()),
        })
    }

    /// The arguments with the parameters and the values of `built_in` in place. A value is never searched again.
    fn fill(&self, built_in: impl Fn(&str) -> Option<String>) -> Vec<String> {
        let fill = |argument: &String| {
            let replace = |found: &Captures| {
                let [before, name, after] = [1, 2, 3].map(|group| found.get(group).map_or("", |part| part.as_str()));
                match built_in(name).or_else(|| self.parameter(name).filter(|_| before != "$")) {
                    Some(value) => format!("{before}{value}{after}"),
                    None if (before, after) == ("{", "}") && !is_code(argument) => format!("{{{name}}}"),
                    None => found[0].to_owned(),
                }
            };
            self.placeholder.replace_all(argument, replace).into_owned()
        };
        self.arguments.iter().map(fill).collect()
    }

    /// What may be the names of files: each argument, and what follows `=` in one.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for argument in self.fill(|_| None) {
            files.extend(argument.split_once('=').map(|(_, value)| PathBuf::from(value)));
            files.push(argument.into());
        }
        files
    }
}
