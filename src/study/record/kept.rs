//! The copy of a spec that its results keep, so that they can be run again.

use std::path::Path;

use itertools::Itertools;

use crate::builtin::{PROTOCOLS, SPECS};
use crate::paths::{HOME, hide_home, way};
use crate::results::{Repeat, manifest};
use crate::spec::{Data, Document, Published, Spec, protocol};

/// What a copy starts with.
const MARK: &str = "# To repeat these results, from this folder: ";
/// What its second line starts with, unless the spec is built in.
const BASE: &str = "base = ";
/// What a copy puts before the line that names a protocol.
const WRITTEN_OUT: &str = "# Written out above: ";

/// The spec as the user wrote it, without what an earlier copy has added.
fn own_text(spec: &Spec) -> String {
    let text = &spec.document.text;
    let own = text.split_once("\n\n").filter(|_| text.starts_with(MARK));
    own.map_or_else(|| text.clone(), |(_, own)| own.replace(WRITTEN_OUT, ""))
}

/// Where one of `lines` gives the top-level `key`, and the value there.
fn top_level(lines: &[String], key: &str) -> Option<(usize, String)> {
    let top = lines.iter().take_while(|line| !line.trim_start().starts_with('['));
    top.enumerate().find_map(|(index, line)| {
        let (own, value) = line.split_once('=')?;
        own.trim().trim_matches(['"', '\'']).eq_ignore_ascii_case(key).then(|| (index, value.trim().to_owned()))
    })
}

/// The spec's protocol as TOML: a line for each model, and one for each of its other entries.
fn protocol_lines(spec: &Spec) -> Vec<String> {
    let line = |(key, value): (String, &serde_json::Value)| format!("{}.{key} = {}", protocol::KEY, inline(value));
    let protocol = spec.protocol();
    let models = protocol.get("model").and_then(|models| models.as_object()).into_iter().flatten();
    let others = protocol.iter().filter(|(key, _)| *key != "model").map(|(key, value)| (key.clone(), value));
    others.chain(models.map(|(kind, entry)| (format!("model.{kind}"), entry))).map(line).collect()
}

fn inline(value: &impl serde::Serialize) -> toml::Value {
    toml::Value::try_from(value).expect("it was read from TOML")
}

/// Each `--set`. One that names a protocol's file gives its content instead.
fn edits(spec: &Spec) -> Vec<String> {
    let file = spec.document.protocol.as_ref().zip(spec.document.root[protocol::KEY].as_str());
    let is_own = file.is_some_and(|(file, name)| !PROTOCOLS.has(name, &file.text));
    let edit = |edit: &str| match edit.split_once('=') {
        Some((key, _)) if is_own && key.trim().eq_ignore_ascii_case(protocol::KEY) => {
            format!("{key}={}", inline(&spec.protocol()))
        }
        _ => edit.to_owned(),
    };
    spec.document.edits().map(edit).collect()
}

/// `typed` with `~/` for the home folder, unless that changes what `read` makes of it, as inside a piece of code.
fn without_home(typed: &str, read: impl Fn(&str) -> Option<Document>) -> String {
    let (hidden, meaning) = (hide_home(typed), |text| read(text).map(|document| document.root));
    if meaning(&hidden) == meaning(typed) { hidden } else { typed.to_owned() }
}

fn read_edit(edit: &str) -> Option<Document> {
    let mut document = Document::parse("", "").ok()?;
    document.set(edit).ok().map(|()| document)
}

/// How to repeat the results of `spec` that are in `folder`.
pub fn repeat(spec: &Spec, folder: &Path) -> Repeat {
    let needed = |data: &Data| match (data.source.own_path(), data.source.card().and_then(|card| card.file.as_ref())) {
        (Some(path), _) => way(folder, path),
        (None, Some(file)) => format!("{} ({file})", data.source.name()),
        (None, None) => format!("{} (built in)", data.source.name()),
    };
    // A value such as `["my/images", "coil"]` may hold paths.
    let has_path = |edit: &str| {
        let mut items = edit.split(['=', ',', '[', ']', '"', '\'']).skip(1).map(str::trim);
        items.any(|item| Path::new(item).is_relative() && Path::new(item).exists())
    };
    let published = match &spec.published {
        Some(Published::File(path, _)) => Some(way(folder, path)),
        Some(Published::BuiltIn(_)) | None => None,
    };
    let file = format!("{}.toml", spec.name);
    let edits = edits(spec);
    let runs_by_name = || Spec::shipped(&spec.name, &edits).is_ok_and(|shipped| shipped.protocol() == spec.protocol());
    Repeat {
        file: if file.eq_ignore_ascii_case(manifest::FILE) { format!("spec/{file}") } else { file },
        built_in: SPECS.has(&spec.name, &own_text(spec)) && runs_by_name(),
        directory: edits.iter().any(|edit| has_path(edit)).then(|| way(folder, Path::new("."))),
        edits: edits.iter().map(|edit| without_home(edit, read_edit)).collect(),
        data: spec.data.iter().map(needed).chain(published).unique().collect(),
    }
}

/// The copy's name in `folder`, and its content. There is none where a file of the user's own has that name.
pub fn file(spec: &Spec, folder: &Path) -> Option<(String, Vec<u8>)> {
    let repeat = repeat(spec, folder);
    if std::fs::read(folder.join(&repeat.file)).is_ok_and(|earlier| !earlier.starts_with(MARK.as_bytes())) {
        return None;
    }
    let path = match repeat.directory {
        Some(_) => way(Path::new("."), &folder.join(&repeat.file)),
        None => format!("./{}", repeat.file),
    };
    let line = format!("{MARK}{}   # It needs the data {}.", repeat.command(&[&path]), repeat.data.join(", "));
    let mut head = line.replace(char::is_control, " ");
    let mut lines = own_text(spec).lines().map(str::to_owned).collect_vec();
    // The copy lies elsewhere than the spec, so it says where paths start, in place of the spec's own `base`.
    if !repeat.built_in {
        let base = way(crate::atomic::folder_of(&folder.join(&repeat.file)), &spec.folder);
        head += &format!("\n{BASE}{}", toml::Value::from(base));
        top_level(&lines, "base").into_iter().for_each(|(index, _)| _ = lines.remove(index));
    }
    // The protocol's file may change or go.
    if let Some((index, _)) = top_level(&lines, protocol::KEY).filter(|(_, value)| value.starts_with(['"', '\''])) {
        lines[index].insert_str(0, WRITTEN_OUT);
        head = [head].into_iter().chain(protocol_lines(spec)).join("\n");
    }
    let text = format!("{head}\n\n{}\n", lines.join("\n"));
    Some((repeat.file, without_home(&text, |text| Document::parse("", text).ok()).into_bytes()))
}

/// The content of a file that moves down into a folder from which `up` leads back. Only a spec's copy changes.
pub fn moved(bytes: Vec<u8>, up: &str) -> Vec<u8> {
    let rebased = || {
        let text = str::from_utf8(&bytes).ok().filter(|text| text.starts_with(MARK))?;
        let (head, line, rest) = text.splitn(3, '\n').collect_tuple()?;
        let base: toml::Value = line.strip_prefix(BASE)?.parse().ok()?;
        let base = base.as_str().filter(|base| Path::new(base).is_relative() && !base.starts_with(HOME))?;
        Some(format!("{head}\n{BASE}{}\n{rest}", toml::Value::from(format!("{up}/{base}"))).into_bytes())
    };
    rebased().unwrap_or(bytes)
}
