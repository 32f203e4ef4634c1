//! The test `wins`: in what share of the cells a model is best.

use itertools::Itertools;

use super::compare::advantages;
use super::question::{HALF, Question};
use super::verdict::{Finding, Verdict, pooled_and_each};
use crate::report::scores::{Whose, paired};
use crate::report::stats::{Estimate, Lack, TIE, share_interval};
use crate::report::table::{Cell, grouped};
use crate::spec::claim::Claim;

/// The cell of the claim's model, and then those of its rivals.
type Contest<'a> = Vec<&'a Cell>;

/// Whether the first of `cells` wins, once `credit` is added to its advantage over the rival at each position.
fn is_won(claim: &Claim, cells: &[&Cell], credit: impl Fn(usize) -> f64) -> bool {
    let merit = |cell: &Cell| cell.mean.map_or(f64::NAN, |mean| cell.metric.merit(mean));
    let bar = merit(cells[0]) + if claim.ties { TIE } else { -TIE };
    let ahead = cells[1..].iter().enumerate().filter(|(position, rival)| merit(rival) > bar + credit(*position));
    ahead.count() < claim.top.unwrap_or(1)
}

fn count_won(claim: &Claim, contests: &[Contest]) -> usize {
    contests.iter().filter(|cells| is_won(claim, cells, |_| 0.0)).count()
}

/// For each rival, half the width of the interval of the mean advantage over it in `contests`.
fn margins(question: &Question, contests: &[&Contest]) -> Vec<Result<f64, Lack>> {
    let margin = |(position, rival): (usize, &&str)| {
        let lead = paired(contests.iter().map(|cells| (cells[0], cells[position + 1])));
        let estimate = lead.picked_among(question.choices([question.model(), rival])).estimate();
        estimate.ok_or(Lack::OneSeed)?.interval.map(|(low, high)| (high - low) / 2.0)
    };
    question.rivals.iter().enumerate().map(margin).collect()
}

/// The shares of `contests` that are won if every advantage is at the low end of its interval, and at the high end.
///
/// The cells of one source share images and splits, so chance moves them together, and as far as it moves their mean.
/// Judged `alone`, each moves as far as its own interval says. One that neither seeds nor images vary stays.
fn extremes(question: &Question, contests: &[Contest], alone: bool) -> Result<(f64, f64), Lack> {
    let (mut counts, mut varies) = ([0, 0], false);
    for (_, contests) in grouped(contests, |cells| (&cells[0].source, cells[0].metric.name)) {
        let shared = margins(question, &contests);
        for cells in contests {
            let own = margins(question, &[cells]);
            if own.contains(&Err(Lack::OneSeed)) {
                return Err(Lack::OneSeed);
            }
            varies |= own.iter().any(Result::is_ok);
            let margin = |rival: usize| if alone { own[rival] } else { own[rival].and(shared[rival]) }.unwrap_or(0.0);
            for (count, sign) in counts.iter_mut().zip([-1.0, 1.0]) {
                *count += usize::from(is_won(question.claim, cells, |rival| sign * margin(rival)));
            }
        }
    }
    varies.then(|| counts.map(|count| count as f64 / contests.len() as f64).into()).ok_or(Lack::NoVariation)
}

/// The share of `contests` that are won. Its interval spans the [`extremes`], and Wilson's for what chance does to
/// each cell apart. That needs no adding where `every` cell is judged alone.
fn share_won(question: &Question, contests: &[Contest], every: bool, side: Whose) -> Estimate {
    let won = count_won(question.claim, contests);
    let wilson = share_interval(won, contests.len());
    let interval = match side {
        Whose::Published => Err(Lack::Published),
        Whose::Ours if every => extremes(question, contests, true),
        Whose::Ours => extremes(question, contests, false).map(|(low, high)| (low.min(wilson.0), high.max(wilson.1))),
    };
    let seeds = contests.iter().flat_map(|cells| cells[0].by_seed.iter().map(|(seed, _)| (&cells[0].source, seed)));
    Estimate { value: won as f64 / contests.len() as f64, interval, p: None, clusters: seeds.unique().count() }
}

pub fn wins(question: &Question, side: Whose) -> Finding {
    let (claim, needed) = (question.claim, question.claim.share.unwrap_or(HALF));
    let scores = question.metrics().into_iter().map(|metric| question.scores(&claim.cells, metric, side)).collect_vec();
    let contests = scores.iter().flat_map(|scores| scores.contests(&question.entrants())).collect_vec();
    let every = needed == 1.0;
    let share = share_won(question, &contests, every, side);
    // No interval lies above 1, but one may lie above all cells less a half.
    let verdict = Verdict::above(&share, if every { 1.0 - HALF / contests.len() as f64 } else { needed });
    let by_dataset = grouped(contests.iter().cloned(), |cells| &cells[0].dataset);
    let each =
        by_dataset.iter().map(|(name, all)| format!("{name} {}/{}", count_won(claim, all), all.len())).join(", ");
    let interval = match share.interval {
        Ok((low, high)) => format!(" [{:.1}%, {:.1}%]", 100.0 * low, 100.0 * high),
        Err(lack) => lack.remark().to_owned(),
    };
    let won = count_won(claim, &contests);
    let number = format!("{won} of {} cells", contests.len());
    let summary = format!("{number}, {:.1}%{interval} ({each})", 100.0 * share.value);
    let leads = advantages(question, &claim.cells, side);
    let leads = leads.iter().flat_map(|(name, lead)| pooled_and_each(name, lead));
    Finding {
        number,
        deciding: Some(share),
        estimates: leads.chain([("the share of cells won".to_owned(), share)]).collect(),
        ..Finding::new(verdict, summary)
    }
}
