//! What judging a claim gives.

use crate::report::differences::Differences;
use crate::report::stats::{Estimate, TIE};
use crate::report::table::grouped;
use crate::text::listed;

/// In order of precedence: a claim of several parts gets the first verdict that one of them has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Fails,
    Unclear,
    Holds,
    /// The paper says so, and prints no numbers.
    Stated,
    #[default]
    NotRun,
}

pub struct Verdicts(pub Vec<Judged>);

pub struct Judged {
    pub id: String,
    /// The title of its paper or spec, and the name.
    pub group: String,
    pub paper: String,
    /// That of its paper. A spec's own claim has none.
    pub citation: Option<String>,
    /// The places in the folder of the specs that it is about.
    pub specs: Vec<usize>,
    pub evidence: Evidence,
    /// What its number is, as an axis would say it: from the most exact words to the most general.
    pub quantities: [String; 3],
    pub statement: String,
    pub rule: String,
    /// What computes the results behind it.
    pub command: String,
    pub ours: Finding,
    pub published: Option<Finding>,
    pub caveats: Vec<String>,
    /// In a few words each, the caveats that put the verdict itself in doubt.
    pub doubts: Vec<String>,
    pub qualified_by: Vec<String>,
    /// The ids of those of them that do not hold.
    pub questioned_by: Vec<String>,
}

/// Where a reader sees what a claim is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// In the tables of its specs.
    Table,
    /// In their figures of this kind.
    Figure(&'static str),
    /// In its finding's own list of fits.
    Fits,
}

#[derive(Default)]
pub struct Finding {
    pub verdict: Verdict,
    /// Whether some of the results that the claim is about are missing.
    pub partial: bool,
    pub summary: String,
    pub estimates: Vec<(String, Estimate)>,
    /// The number that decides, as a headline quotes it, and its estimate where it has one.
    pub number: String,
    pub deciding: Option<Estimate>,
    /// The fits that it compares, under a row of headings, where it has no estimates.
    pub fits: Vec<Vec<String>>,
    pub caveat: Option<String>,
}

impl Verdict {
    pub fn of(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Fails }
    }

    /// Whether the quantity is above `threshold`: unclear if its interval reaches both sides.
    pub fn above(estimate: &Estimate, threshold: f64) -> Self {
        match estimate.range() {
            (low, _) if low > threshold + TIE => Self::Holds,
            (_, high) if high < threshold - TIE => Self::Fails,
            _ => Self::Unclear,
        }
    }
}

impl Verdicts {
    /// The claims that have results, by their group.
    pub fn groups(&self) -> Vec<(&String, Vec<&Judged>)> {
        grouped(self.0.iter().filter(|claim| claim.was_run()), |claim| &claim.group)
    }

    /// The claim of this `id` that has results. One of that `group` goes first.
    pub fn find(&self, id: &str, group: &str) -> Option<&Judged> {
        self.0.iter().filter(|claim| claim.id == id && claim.was_run()).min_by_key(|claim| claim.group != group)
    }

    /// The claims in the folder that qualify `claim` and have results.
    pub fn qualifiers<'a>(&'a self, claim: &Judged) -> Vec<&'a Judged> {
        claim.qualified_by.iter().filter_map(|id| self.find(id, &claim.group)).collect()
    }

    pub fn not_run(&self) -> Vec<&Judged> {
        self.0.iter().filter(|claim| !claim.was_run()).collect()
    }
}

impl Judged {
    pub fn was_run(&self) -> bool {
        self.ours.verdict != Verdict::NotRun
    }

    /// Whether it holds, but a reader must be told more.
    pub fn is_qualified(&self) -> bool {
        self.ours.verdict == Verdict::Holds && !(self.questioned_by.is_empty() && self.caveats.is_empty())
    }

    /// Its doubts, and the claims that question it, in one line.
    pub fn doubts_text(&self) -> String {
        let others = (!self.questioned_by.is_empty()).then(|| format!("see {}", listed(&self.questioned_by)));
        Vec::from_iter(self.doubts.iter().cloned().chain(others)).join("; ")
    }

    /// Our verdict, as every page says it.
    pub fn label(&self) -> String {
        format!("{}{}", self.ours.label(), if self.is_qualified() { ", with caveats" } else { "" })
    }

    /// Its evidence under a row of headings: each of our estimates beside any published one, or else its fits.
    pub fn side_by_side(&self) -> Vec<Vec<String>> {
        if self.ours.estimates.is_empty() {
            return self.ours.fits.clone();
        }
        let published = self.published.as_ref().filter(|finding| !finding.estimates.is_empty());
        let row = |(name, ours): &(String, Estimate)| {
            let theirs = published.map(|finding| {
                let same = finding.estimates.iter().find(|(other, _)| other == name);
                same.map(|(_, estimate)| estimate.to_string()).unwrap_or_default()
            });
            [name.clone(), ours.to_string()].into_iter().chain(theirs).collect()
        };
        let headings = ["Quantity", "Ours [95% interval]"].into_iter().chain(published.map(|_| "Published"));
        [headings.map(str::to_owned).collect()].into_iter().chain(self.ours.estimates.iter().map(row)).collect()
    }
}

impl Finding {
    pub fn new(verdict: Verdict, summary: String) -> Self {
        Self { verdict, summary, ..Self::default() }
    }

    /// That each of `all` things passes, of which `count` do. The summary is these `things` and the `rest`.
    pub fn of_count(count: usize, all: usize, things: &str, rest: &str) -> Self {
        let number = format!("{count} of {all} {things}");
        Self { number: number.clone(), ..Self::new(Verdict::of(count == all), format!("{number} {rest}")) }
    }

    /// That every one of `estimates` is above `threshold`. The summary shows the lowest.
    pub fn all_above(estimates: Vec<(String, Estimate)>, threshold: f64) -> Self {
        let verdict = |estimate: &Estimate| Verdict::above(estimate, threshold);
        let weakest = estimates.iter().min_by(|(_, left), (_, right)| {
            verdict(left).cmp(&verdict(right)).then(left.value.total_cmp(&right.value))
        });
        let Some((name, estimate)) = weakest else { return Self::default() };
        let among = if estimates.len() > 1 {
            format!(", the weakest of {} comparisons", estimates.len())
        } else {
            String::new()
        };
        Self {
            verdict: verdict(estimate),
            summary: format!("{name} is {estimate}{among}"),
            number: estimate.brief(),
            deciding: Some(*estimate),
            estimates,
            ..Self::default()
        }
    }

    pub fn label(&self) -> String {
        let verdict = match self.verdict {
            Verdict::Fails => "does not hold",
            Verdict::Unclear => "unclear",
            Verdict::Holds => "holds",
            Verdict::Stated => "stated",
            Verdict::NotRun => return "not run".to_owned(),
        };
        if self.partial { format!("{verdict} (partial)") } else { verdict.to_owned() }
    }

    /// The summary and the estimates that it leaves out, in one line.
    pub fn evidence(&self) -> String {
        let estimates = self.estimates.iter().map(|(name, estimate)| format!("{name} is {estimate}"));
        let further = estimates.filter(|text| !self.summary.contains(text));
        Vec::from_iter(std::iter::once(self.summary.clone()).chain(further)).join("; ")
    }
}

pub fn pooled(name: &str, differences: &Differences) -> Vec<(String, Estimate)> {
    Vec::from_iter(differences.estimate().map(|estimate| (name.to_owned(), estimate)))
}

pub fn each_dataset(name: &str, differences: &Differences) -> Vec<(String, Estimate)> {
    differences.by_dataset().map(|(dataset, estimate)| (format!("{name} on {dataset}"), estimate)).collect()
}

pub fn pooled_and_each(name: &str, differences: &Differences) -> Vec<(String, Estimate)> {
    let each = Some(each_dataset(name, differences)).filter(|each| each.len() > 1);
    [pooled(name, differences), each.unwrap_or_default()].concat()
}
