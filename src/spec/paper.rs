//! Papers' files, and specs with the claims that go with them.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::claim::{Claim, Paper, Qualifier, Test};
use super::document::{Document, read_text};
use super::node::Node;
use super::outline::Outline;
use super::written::{self, Name};
use super::{Spec, claim_check, headline};
use crate::atomic::folder_of;
use crate::builtin::{PAPERS, SPECS};
use crate::error::{Error, Result, suggest};

/// The specs that `names` stand for, each with every `KEY=VALUE` of `edits` applied.
pub fn read_all(names: &[String], edits: &[String]) -> Result<Vec<Spec>> {
    let specs = names.iter().map(|name| read(name, edits)).flatten_ok().collect::<Result<Vec<_>>>()?;
    if let Some(twice) = specs.iter().duplicates_by(|spec| spec.name.to_lowercase()).next() {
        return Err(Error::Input(format!(
            "two specs are called `{}`, and would write into one folder; leave one out, or rename it",
            twice.name
        )));
    }
    Ok(specs)
}

impl Spec {
    /// Those that are about it.
    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.papers.iter().flat_map(|paper| &paper.claims).filter(|claim| claim.cells.spec.take(&[&self.name]))
    }

    /// Whether a claim with this `test` is about it.
    pub fn is_tested_by(&self, test: Test) -> bool {
        self.claims().any(|claim| claim.test == test)
    }

    /// A warning for each claim that needs records which the spec does not keep.
    fn unrecorded(&self) -> Vec<String> {
        let warning = |claim: &Claim| {
            let (key, patterns) = match claim.test {
                Test::Monotone | Test::Settles | Test::SameTime => ("objective", &self.extras.objective),
                Test::Separates => ("embedding", &self.extras.embedding),
                Test::Ahead | Test::Within | Test::Wins | Test::Better | Test::SameObjective => return None,
            };
            let is_kept = self.data.iter().flat_map(|data| &data.noise).any(|noise| patterns.has(noise));
            let (id, name) = (&claim.id, &self.name);
            (!is_kept)
                .then(|| format!("the claim `{id}` gets no verdict unless {name} has `{key} = true` under `[record]`"))
        };
        self.claims().filter_map(warning).collect()
    }
}

/// The spec that `name_or_path` means, or all specs of that paper, each with its claims and with `edits` applied.
fn read(name_or_path: &str, edits: &[String]) -> Result<Vec<Spec>> {
    let Some(file) = PaperFile::find(name_or_path)? else { return Ok(vec![with_claims(name_or_path, edits, None)?]) };
    let paper = file.read()?;
    file.specs()?.iter().map(|spec| with_claims(spec, edits, Some(&paper))).collect()
}

/// What results of format 1, which kept no claims, would record today. Only a built-in spec had any.
pub fn of_format_1(spec: &Outline) -> Result<Vec<Paper>> {
    if !is_built_in(spec)? {
        return Ok(Vec::new());
    }
    let spec = Spec::shipped(&spec.name, &[])?;
    let written = spec.outline()?;
    Ok(add_papers(spec, written, PAPERS.names().filter_map(PaperFile::built_in))?.papers)
}

fn with_claims(name_or_path: &str, edits: &[String], given: Option<&Paper>) -> Result<Spec> {
    let mut spec = Spec::load(name_or_path, edits)?;
    // `--set` may take away what a claim is about. Then the claim is not run, but it is no mistake.
    let written = Spec::load(name_or_path, &[]).and_then(|spec| spec.outline()).or_else(|_| spec.outline())?;
    spec.papers.extend(given.cloned());
    let others = PAPERS.names().filter(|name| given.is_none_or(|paper| paper.name != *name));
    add_papers(spec, written, others.map(PaperFile::named).flatten_ok().collect::<Result<Vec<_>>>()?)
}

/// Adds those of `files` that list the spec, and then its own claims. `written` is the spec without any edits.
fn add_papers(mut spec: Spec, written: Outline, files: impl IntoIterator<Item = PaperFile>) -> Result<Spec> {
    for file in files {
        if file.listed().iter().any(|item| item.value == spec.name.as_str()) && is_built_in(&written)? {
            spec.papers.push(file.read()?);
        }
    }
    let own = |outline: Outline| read_paper(&spec.name, &spec.own, &spec.document, &[outline]);
    let own = own(written).or_else(|_| own(spec.outline()?))?;
    spec.papers.push(own);
    spec.warnings.extend(spec.unrecorded());
    Ok(spec)
}

/// Whether `spec` is the built-in one of its name, perhaps cut down or with its published table.
fn is_built_in(spec: &Outline) -> Result<bool> {
    if SPECS.find(&spec.name).is_none() {
        return Ok(false);
    }
    let built_in = Spec::shipped(&spec.name, &[])?.outline()?;
    let same_data = spec.data.iter().all(|(name, table)| {
        let same = |other: &toml::Table| ["source", "order"].iter().all(|key| table.get(*key) == other.get(*key));
        built_in.data.get(name).is_some_and(same)
    });
    let same_model = |name: &String| built_in.models.contains(name) && built_in.kind(name) == spec.kind(name);
    let same_noise = |[_, noise, _]: &[&str; 3]| built_in.contests().iter().any(|[_, other, _]| other == noise);
    let is_part = same_data && spec.models.iter().all(same_model) && spec.contests().iter().all(same_noise);
    Ok(spec.published == built_in.published && (spec.published.is_some() || is_part && spec.task == built_in.task))
}

/// The title, claims and assumptions that `document` has `given`, which are about `specs`.
fn read_paper(name: &str, given: &written::Paper, document: &Document, specs: &[Outline]) -> Result<Paper> {
    let mut paper = Paper {
        name: name.to_owned(),
        origin: document.origin.clone(),
        title: given.title.clone().unwrap_or_else(|| name.to_owned()),
        specs: specs.iter().map(|spec| spec.name.clone()).collect(),
        headline: given.headline.clone(),
        assumptions: given.assumptions.clone(),
        ..Paper::default()
    };
    for (sentence, node) in given.headline.iter().zip(Node::root(document).get("headline").items()) {
        let parts = headline::parts(sentence).map_err(|error| node.error(error.to_string()))?;
        paper.qualifiers.extend(parts.into_iter().filter_map(|(_, blank)| Some(qualifier(blank?.id, &node))));
    }
    for (claim, node) in given.claim.iter().zip(Node::root(document).get("claim").items()) {
        let (claim, contests) = claim_check::read(claim.clone(), &node, specs)?;
        if paper.contests.insert(claim.id.clone(), contests).is_some() {
            return Err(node.get("id").error(format!("two claims are called `{}`; rename one", claim.id)));
        }
        for (item, id) in node.get("qualified_by").items().iter().zip(&claim.qualified_by) {
            paper.qualifiers.push(qualifier(id, item));
        }
        paper.claims.push(claim);
    }
    Ok(paper)
}

fn qualifier(id: &str, node: &Node) -> Qualifier {
    Qualifier { id: id.to_owned(), refusal: node.error(format!("no claim is called `{id}`")).to_string() }
}

struct PaperFile {
    path: PathBuf,
    document: Document,
}

impl PaperFile {
    /// The paper that `name_or_path` means, unless it means a spec.
    fn find(name_or_path: &str) -> Result<Option<Self>> {
        let path = Some(PathBuf::from(name_or_path)).filter(|path| path.is_file());
        match path.or_else(|| SPECS.in_working_folder(name_or_path)) {
            Some(path) => Ok(Self::at(path)),
            None => Self::named(name_or_path.strip_suffix(".toml").unwrap_or(name_or_path)),
        }
    }

    /// A TOML file that lists `specs`. What is wrong with any other file is said of it as a spec.
    fn at(path: PathBuf) -> Option<Self> {
        path.extension().filter(|ending| ending.eq_ignore_ascii_case("toml"))?;
        let document = Document::parse(&path.to_string_lossy(), &std::fs::read_to_string(&path).ok()?).ok()?;
        document.root.get("specs").is_some().then_some(Self { path, document })
    }

    /// The paper of that name in `configs/papers/`, or else the built-in one.
    fn named(name: &str) -> Result<Option<Self>> {
        let Some(path) = PAPERS.in_working_folder(name) else { return Ok(Self::built_in(name)) };
        let text = read_text(&path, "a paper")?;
        Ok(Some(Self { document: Document::parse(&path.to_string_lossy(), &text)?, path }))
    }

    fn built_in(name: &str) -> Option<Self> {
        let (name, text) = PAPERS.find(name)?;
        Some(Self { path: name.into(), document: Document::parse(&format!("{name} (built in)"), text).ok()? })
    }

    /// Each is a file beside the paper's or in the folder above, or else a built-in spec.
    fn specs(&self) -> Result<Vec<String>> {
        let locate = |Name(name): &Name, item: &Node| {
            let (folder, file) = (folder_of(&self.path), format!("{name}.toml"));
            let is_plain = folder.file_name().is_some() && !folder.is_symlink();
            let above = if is_plain { folder.with_file_name(&file) } else { folder.join("..").join(&file) };
            let mut paths = [self.path.with_file_name(name), self.path.with_file_name(&file), above].into_iter();
            let path = paths.find(|path| self.path.is_file() && path.is_file() && *path != self.path);
            let found = path.map_or(name.clone(), |path| path.to_string_lossy().into_owned());
            if !Path::new(&found).is_file() && SPECS.find(&found).is_none() && SPECS.in_working_folder(&found).is_none()
            {
                let remedy = suggest(&found, SPECS.names());
                return Err(item.error(format!("`{found}` is neither a spec beside this file nor built in; {remedy}")));
            }
            Ok(found)
        };
        let root = Node::root(&self.document);
        root.get("specs").list(&root.parsed::<written::Paper>()?.specs, locate, String::clone)
    }

    fn listed(&self) -> Vec<Node<'_>> {
        Node::root(&self.document).get("specs").items()
    }

    fn read(&self) -> Result<Paper> {
        let given: written::Paper = Node::root(&self.document).parsed()?;
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let is_built_in = PAPERS.has(&name, &self.document.text);
        // A built-in paper's claims are about its specs as they are built in. An edit may take away what one is about.
        let specs: Vec<Spec> = match is_built_in {
            true => given.specs.iter().map(|Name(spec)| Spec::shipped(spec, &[])).try_collect()?,
            false => self.specs()?.iter().map(|spec| Spec::load(spec, &[])).try_collect()?,
        };
        let outlines: Vec<Outline> = specs.iter().map(Spec::outline).try_collect()?;
        let paper = read_paper(&name, &given, &self.document, &outlines)?;
        let file = self.path.canonicalize().ok().filter(|_| !is_built_in);
        let file = file.map(|path| path.to_string_lossy().into_owned());
        Ok(Paper { file, citation: Some(given.citation), ..paper })
    }
}
