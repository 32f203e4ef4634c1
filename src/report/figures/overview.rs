//! The picture of a report's main result: some differences, each with its interval.

use super::axis::Axis;
use super::figure::Figure;
use super::look::Look;
use super::panel::{Anchor, FAINT, FONT, GREY, INK, LINE, Panel, Shape, Text, WIDTH, number, text_width};
use crate::csv_text;
use crate::report::claims::{Judged, Verdicts};
use crate::report::recorded::Results;
use crate::report::stats::Estimate;
use crate::report::terms;

const LEFT: f64 = 16.0;
const RIGHT: f64 = WIDTH - 16.0;
const MOST_ROWS: usize = 10;

/// A claim beside those that qualify it, or else the first spec's best model against the others.
pub fn draw(specs: &[Results], verdicts: &Verdicts) -> Option<Figure> {
    let qualified = verdicts.leading().map(|claim| [vec![claim], verdicts.qualifiers(claim)].concat());
    qualified.and_then(|claims| of_claims(&claims, specs)).or_else(|| specs.iter().find_map(of_ranking))
}

/// `caption`, and what the intervals of `specs` leave out.
fn captioned<'a>(caption: &str, specs: impl IntoIterator<Item = &'a Results>) -> String {
    Vec::from_iter([caption].into_iter().chain(specs.into_iter().find_map(Results::seeds_only))).join(" ")
}

fn of_claims(claims: &[&Judged], specs: &[Results]) -> Option<Figure> {
    let row = |claim: &&Judged| {
        let (name, estimate) = claim.ours.weakest.as_ref()?;
        Some((format!("{}: {} ({name})", claim.statement, claim.ours.label()), *estimate, Look(0)))
    };
    let caption = "The first claim, and the checks that qualify it. Each mark is the claim's weakest comparison, named in \
                   brackets, and its bar is the 95% interval. Right of zero, the claim's model is ahead.";
    let caption = captioned(caption, claims.iter().flat_map(|claim| &claim.specs).map(|place| &specs[*place]));
    forest("A claim and its checks", "advantage", &caption, claims.iter().filter_map(row).collect())
}

fn of_ranking(spec: &Results) -> Option<Figure> {
    let ranking = spec.rankings().into_iter().next()?;
    let best = spec.proper_name(&ranking.standings[0].model);
    let rows = ranking.standings.iter().filter_map(|standing| {
        let name = format!("{best} against {}", spec.proper_name(&standing.model));
        Some((name, ranking.behind(&standing.model)?.advantage, Look(spec.model_position(&standing.model)?)))
    });
    let caption = format!(
        "How far {best}, the best model in {}, is ahead of the next ones. Each bar is a 95% interval; where it crosses \
         zero, or is missing, the order is not certain.",
        spec.name
    );
    let caption = captioned(&caption, [spec]);
    forest(
        &spec.name,
        &format!("advantage in {}", terms::metric_title(ranking.metric)),
        &caption,
        rows.take(MOST_ROWS).collect(),
    )
}

/// `text` in lines that fit between the edges.
fn wrapped(text: &str) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if text_width(&format!("{line} {word}"), FONT - 1.0) < RIGHT - LEFT => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

fn forest(title: &str, quantity: &str, caption: &str, rows: Vec<(String, Estimate, Look)>) -> Option<Figure> {
    let ends = |estimate: &Estimate| estimate.interval.map_or([estimate.value; 2], |(low, high)| [low, high]);
    let axis = Axis::linear(quantity).around(rows.iter().flat_map(|(_, estimate, _)| ends(estimate)).chain([0.0]));
    let (mut panel, place) = (Panel::new(title), |value: f64| axis.place(value, LEFT, RIGHT));
    for (name, estimate, look) in &rows {
        for line in wrapped(name) {
            panel.write(Text::new(&line, (LEFT, panel.height + 8.0), FONT - 1.0, Anchor::Start, RIGHT - LEFT));
            panel.height += LINE - 2.0;
        }
        let y = panel.height + 11.0;
        panel.rule([(LEFT, y), (RIGHT, y)], FAINT);
        panel.rule([(place(0.0), y - 8.0), (place(0.0), y + 8.0)], INK);
        let points = ends(estimate).map(|end| (place(end), y)).into();
        panel.shapes.push(Shape::Line { points, colour: look.colour(), width: 2.5, dashes: &[] });
        panel.shapes.push(look.marker((place(estimate.value), y), 3.5));
        panel.height += 24.0;
    }
    let y = panel.height + 2.0;
    panel.rule([(LEFT, y), (RIGHT, y)], GREY);
    for (value, name) in axis.ticks() {
        panel.rule([(place(value), y), (place(value), y + 3.0)], GREY);
        panel.write(Text::new(&name, (place(value), y + 11.0), FONT - 1.0, Anchor::Middle, 50.0));
    }
    panel.write(Text::new(quantity, (WIDTH / 2.0, y + 28.0), FONT, Anchor::Middle, RIGHT - LEFT));
    panel.height += 42.0;

    let data = rows.iter().map(|(name, estimate, _)| {
        let (low, high) = estimate.interval.ok().unzip();
        let numbers = [Some(estimate.value), low, high].map(|value| value.map(number).unwrap_or_default());
        [name.clone()].into_iter().chain(numbers).collect()
    });
    let csv = csv_text::table(["comparison", "estimate", "low", "high"], data);
    (!rows.is_empty()).then(|| Figure { caption: caption.to_owned(), panels: vec![panel], csv })
}
