//! The library's one error type.

use std::path::{Path, PathBuf};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Every message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input cannot be used as it is.
    #[error("{0}")]
    Input(String),
    /// One named setting is unknown or has a value that cannot be used.
    #[error("`{key}`: {message}")]
    Setting {
        /// The setting's name, as a spec writes it.
        key: String,
        /// What is wrong, and what to write instead.
        message: String,
    },
    /// The input was accepted, but a computation on it failed.
    #[error("{0}")]
    Failed(String),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The operating system's reason.
        source: std::io::Error,
    },
}

impl Error {
    #[doc(hidden)]
    pub fn setting(key: &str, message: impl Into<String>) -> Self {
        Self::Setting { key: key.to_owned(), message: message.into() }
    }

    /// For `map_err`: attaches the file to an I/O error.
    #[doc(hidden)]
    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self + '_ {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

/// An [`Error::Input`], from the arguments of `format!`.
#[macro_export]
#[doc(hidden)]
macro_rules! bad_input {
    ($($message:tt)*) => {
        $crate::Error::Input(format!($($message)*))
    };
}
pub use bad_input;

/// A fault in the file or folder at `path`.
pub fn refusal(path: &Path, cause: impl std::fmt::Display) -> Error {
    bad_input!("{}: {cause}", path.display())
}

/// The refusal of a recorded file that cannot be read.
pub fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    refusal(path, format!("{cause}; `ntd run` writes it anew"))
}

/// The remedy for a name that is not among `known`: the likely intention, or else all the choices.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<String> = known.into_iter().map(|choice| choice.as_ref().to_owned()).collect();
    let typed = name.trim().to_lowercase();
    let nearest = known
        .iter()
        .map(|choice| (strsim::damerau_levenshtein(&typed, &choice.to_lowercase()), choice))
        .min_by_key(|(distance, _)| *distance)
        .filter(|(distance, _)| *distance <= (typed.chars().count() / 3).max(1));
    match nearest {
        Some((_, choice)) => format!("did you mean `{choice}`?"),
        None if known.is_empty() => "there is none to choose from, so remove it".to_owned(),
        None => format!("choose from `{}`", known.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_is_corrected_and_a_far_one_gets_the_list() {
        assert_eq!(suggest("LINF", ["l1", "linf"]), "did you mean `linf`?");
        assert_eq!(suggest("lnif", ["l1", "linf"]), "did you mean `linf`?");
        assert_eq!(suggest("resnet", ["l1", "linf"]), "choose from `l1`, `linf`");
    }
}
