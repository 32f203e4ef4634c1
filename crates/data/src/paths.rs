//! Paths as a folder of results records them: without the user's home, so that the folder can be shared.

use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

/// What stands for the home folder at the start of a path.
pub const HOME: &str = "~/";

/// The user's home. The root is nobody's.
fn home() -> Option<PathBuf> {
    dirs::home_dir().filter(|home| home.parent().is_some())
}

/// `text`, with the home folder in place of a leading `~/`.
pub fn expand_home(text: &str) -> String {
    let expanded = text.strip_prefix(HOME).zip(home()).map(|(rest, home)| home.join(rest));
    expanded.map_or_else(|| text.to_owned(), |path| path.to_string_lossy().into_owned())
}

/// `text`, with `~/` in place of the home folder wherever a path starts with that.
pub fn hide_home(text: &str) -> String {
    if !text.contains(std::path::is_separator) {
        return text.to_owned();
    }
    // The home folder may be a link, which other programs resolve.
    let homes = home().into_iter().flat_map(|home| [real_folder(&home), home]);
    homes.fold(text.to_owned(), |text, home| hide(&text, &home.join("").to_string_lossy()))
}

/// `text` as one word of a shell's command.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "./_-,".contains(letter));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

fn hide(text: &str, home: &str) -> String {
    let (mut hidden, mut done) = (String::new(), 0);
    for (place, _) in text.match_indices(home) {
        if !text[..place].ends_with(|letter: char| letter.is_alphanumeric() || "._-~".contains(letter)) {
            hidden.extend([&text[done..place], HOME]);
            done = place + home.len();
        }
    }
    hidden + &text[done..]
}

/// Without links, as far as it exists. A link at its end stays, as its name may be that of a dataset.
fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => real_folder(folder).join(name),
        _ => path.canonicalize().unwrap_or(path),
    }
}

fn real_folder(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| real(folder))
}

/// The way from `folder` to `target`. If that would pass through the home folder's name, it starts with `~/`.
pub fn way(folder: &Path, target: &Path) -> String {
    let (folder, target) = (real_folder(folder), real(target));
    if home().map(|home| real_folder(&home)).is_some_and(|home| target.starts_with(&home) && !folder.starts_with(&home))
    {
        return from_anywhere(&target);
    }
    let shared = folder.components().zip(target.components()).take_while(|(left, right)| left == right).count();
    if shared == 0 {
        // They are on two drives.
        return target.to_string_lossy().into_owned();
    }
    let steps = folder.components().skip(shared).map(|_| Component::ParentDir).chain(target.components().skip(shared));
    let way = steps.map(|step| step.as_os_str().to_string_lossy()).join("/");
    if way.is_empty() { ".".to_owned() } else { way }
}

/// `target` as it is found from any folder: from `~/`, or else from the root.
pub fn from_anywhere(target: &Path) -> String {
    let target = real(target);
    let rest = home().and_then(|home| target.strip_prefix(real_folder(&home)).ok());
    rest.map_or_else(|| target.display().to_string(), |rest| format!("{HOME}{}", rest.display()))
}

/// Where a [`way`] from `folder` leads.
pub fn follow(folder: &Path, way: &str) -> PathBuf {
    folder.join(expand_home(way))
}
