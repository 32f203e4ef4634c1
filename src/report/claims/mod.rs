//! Verdicts on the claims that the results record.

mod caveats;
mod compare;
mod fitting;
mod headline;
mod question;
#[cfg(test)]
mod simulation;
mod verdict;
mod wins;

pub use headline::{Headline, Quote, refutation};
use itertools::Itertools;
use question::Question;
pub use verdict::{Evidence, Finding, Judged, Verdict, Verdicts};

use super::recorded::Results;
use super::scores::Whose;
use super::table::grouped;
use crate::error::Result;
use crate::report::{cautions, terms};
use crate::spec::claim::{Claim, Paper, Test};

/// The papers that `specs` belong to, each with its specs among them. Those with a citation come first.
pub fn papers(specs: &[Results]) -> Vec<(&Paper, Vec<&Results>)> {
    let members = specs.iter().flat_map(|spec| spec.manifest.spec.papers.iter().map(move |paper| (paper, spec)));
    let papers = grouped(members, |(paper, _)| (&paper.name, &paper.citation)).into_iter();
    let papers = papers.map(|(_, members)| (members[0].0, members.into_iter().map(|(_, spec)| spec).collect()));
    papers.sorted_by_key(|(paper, _)| paper.citation.is_none()).collect()
}

/// Every claim about a spec in `folder`, and then a ranking of the models in each spec that has no claims.
pub fn judge(folder: &[Results]) -> Result<Verdicts> {
    let mut judged = Vec::new();
    for (paper, members) in papers(folder) {
        for claim in &paper.claims {
            let specs = members.iter().copied().filter(|spec| claim.cells.spec.take(&[&spec.name])).collect_vec();
            if !specs.is_empty() {
                judged.push(answer(&Question::new(claim, specs, folder), paper)?);
            }
        }
    }
    for spec in folder.iter().filter(|spec| asks_nothing(spec)) {
        let Some((claim, paper)) = best_model(spec) else { continue };
        let question = Question::new(&claim, vec![spec], folder);
        let mut answer = answer(&question, &paper)?;
        // This model was picked from all by its score, so the ranking's test decides.
        if caveats::tie_in_ranking(&question, &answer.ours).is_some() {
            answer.ours.verdict = Verdict::Unclear;
        }
        judged.extend(answer.was_run().then_some(Judged { published: None, ..answer }));
    }
    let mut verdicts = Verdicts(judged);
    for index in 0..verdicts.0.len() {
        // The claims that do not bear it out.
        let against =
            verdicts.qualifiers(&verdicts.0[index]).into_iter().filter(|other| other.ours.verdict != Verdict::Holds);
        verdicts.0[index].questioned_by = against.map(|other| other.id.clone()).collect();
    }
    Ok(verdicts)
}

fn answer(question: &Question, paper: &Paper) -> Result<Judged> {
    let Question { claim, specs, .. } = question;
    let planned = paper.contests.get(&claim.id).copied().unwrap_or(0);
    let find = |side: Whose| -> Result<Finding> {
        let decided = question.decided(side);
        let finding = match claim.test {
            // Fewer than half of its cells cannot speak for a claim.
            _ if 2 * decided < planned.max(1) => {
                Finding::new(Verdict::NotRun, format!("only {decided} of its {planned} cells have all their seeds"))
            }
            Test::Ahead | Test::Within | Test::Better => compare::above(question, side),
            Test::Wins => wins::wins(question, side),
            _ if side == Whose::Published => Finding::default(),
            Test::Monotone => fitting::never_rises(question)?,
            Test::Settles => fitting::settles_early(question)?,
            Test::SameTime => fitting::costs_alike(question)?,
            Test::SameObjective => fitting::objectives_agree(question),
            Test::Separates => fitting::separates(question)?,
        };
        // A published table may have a cell that cannot be read.
        let partial = question.decided(Whose::Ours).max(decided) < planned;
        let number = format!("{}{}", finding.number, if partial { " (partial)" } else { "" });
        Ok(Finding { partial, number, ..finding })
    };
    let stated =
        claim.stated.as_ref().map(|place| Finding::new(Verdict::Stated, format!("shown in {place}, without numbers")));
    let published = Some(find(Whose::Published)?).filter(|finding| finding.verdict != Verdict::NotRun).or(stated);
    let mut ours = find(Whose::Ours)?;
    let departures = specs.iter().filter_map(|spec| cautions::departures(&spec.manifest.departures, &spec.name));
    let departures = departures.collect_vec();
    let (mut doubts, mut caveats): (Vec<_>, Vec<_>) = (Vec::new(), Vec::new());
    if ours.verdict != Verdict::NotRun {
        (doubts, caveats) = caveats::doubts(question).into_iter().unzip();
        if let Some(tie) = caveats::tie_in_ranking(question, &ours) {
            doubts.push("a tie in the ranking".to_owned());
            caveats.insert(0, tie);
        }
        if !departures.is_empty() {
            doubts.push(cautions::DEPARTS.to_owned());
        }
    } else if ours.summary.is_empty() {
        ours.summary = "the records that it needs are missing: see `[record]` in the spec".to_owned();
    }
    caveats.extend(departures.into_iter().chain(ours.caveat.take()).chain(claim.caveat.clone()));
    // The user's own paper is run as a whole, and so needs no names.
    let is_absent = |name: &&String| paper.file.is_none() && specs.iter().all(|spec| spec.name != **name);
    let absent = paper.specs.iter().filter(|name| claim.cells.spec.take(&[name])).filter(is_absent).collect_vec();
    Ok(Judged {
        id: claim.id.clone(),
        group: paper.title.clone(),
        paper: paper.name.clone(),
        statement: claim.text.clone(),
        rule: question.rule(),
        command: question.command(&absent),
        citation: paper.citation.clone(),
        specs: question.places(),
        evidence: match claim.test {
            Test::Monotone | Test::Settles => Evidence::Figure("objective"),
            Test::SameTime => Evidence::Figure("time"),
            Test::Separates => Evidence::Figure("embedding"),
            Test::SameObjective => Evidence::Fits,
            Test::Ahead | Test::Within | Test::Wins | Test::Better => Evidence::Table,
        },
        quantities: question.quantities(),
        ours,
        published,
        caveats,
        doubts,
        qualified_by: claim.qualified_by.clone(),
        questioned_by: Vec::new(),
    })
}

/// Whether no claim is about `spec`, or about a model that it adds to a published table.
fn asks_nothing(spec: &Results) -> bool {
    let compared = spec.table.planned().filter(|cell| cell.published.is_some()).map(|cell| &cell.model).collect_vec();
    let adds_model = spec.published.is_some() && spec.table.planned().any(|cell| !compared.contains(&&cell.model));
    let papers = &spec.manifest.spec.papers;
    papers.iter().all(|paper| paper.claims.is_empty() && paper.citation.is_none())
        || adds_model && papers.iter().any(|paper| paper.citation.is_some())
}

/// The claim that the best model of `spec` is clearly the best, unless the spec is meant for something else.
fn best_model(spec: &Results) -> Option<(Claim, Paper)> {
    let ranking = spec.rankings().first().filter(|_| spec.is_contest())?;
    let (metric, best) = (ranking.metric, &ranking.standings[0].model);
    // By the name of its sweep, an entry gets the wider interval of a model that was picked.
    let named = |model: &String| spec.manifest.spec.sweep_of(model).unwrap_or(model).to_owned();
    let rivals = spec.entries().iter().filter(|model| ranking.behind(model).is_some()).map(named).collect_vec();
    let most = if metric.higher_is_better { "highest" } else { "lowest" };
    let claim = Claim {
        id: format!("{}{}", crate::spec::qualifiers::BEST_IN, spec.name),
        text: format!(
            "In {}, {} has the {most} {} on average",
            spec.name,
            spec.proper_name(best),
            terms::metric_title(metric)
        ),
        model: vec![named(best)],
        against: rivals,
        metric: vec![metric.name.to_owned()],
        ..Claim::default()
    };
    let contests = [(claim.id.clone(), spec.manifest.spec.contests().len())].into();
    let paper = Paper {
        name: spec.name.clone(),
        title: "Which model is best".into(),
        specs: vec![spec.name.clone()],
        contests,
        ..Paper::default()
    };
    (!claim.against.is_empty()).then_some((claim, paper))
}
