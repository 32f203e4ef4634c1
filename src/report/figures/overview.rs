//! The picture of a main result: some numbers, each with its interval.

use itertools::Itertools;

use super::axis::Axis;
use super::figure::Figure;
use super::look::Look;
use super::panel::{Anchor, FAINT, FONT, GREY, INK, LINE, Panel, Shape, Text, WIDTH, number, text_width, wrapped};
use crate::csv_text;
use crate::report::claims::{Headline, Quote};
use crate::report::recorded::Results;
use crate::report::stats::Estimate;
use crate::report::table::grouped;
use crate::report::terms;

const LEFT: f64 = 16.0;
const RIGHT: f64 = WIDTH - 16.0;
const MOST_ROWS: usize = 10;

struct Row {
    name: String,
    /// Its number, as the text beside the figure has it.
    number: String,
    estimate: Estimate,
}

/// The numbers of `headline`, on one axis for each thing that they measure.
pub fn of_headline(headline: &Headline, specs: &[Results]) -> Option<Figure> {
    let quotes = headline.quotes().filter(|quote| quote.claim.ours.deciding.is_some()).collect_vec();
    let row = |&Quote { claim, words }: &Quote| {
        let name = words.unwrap_or(&claim.statement).to_owned();
        Some(Row { name, number: claim.ours.number.clone(), estimate: claim.ours.deciding? })
    };
    let groups =
        grouped(quotes.iter().copied(), |quote| quote.claim.quantities.last()).into_iter().map(|(_, quotes)| {
            let is_shared =
                |(level, _): &(usize, _)| quotes.iter().map(|quote| &quote.claim.quantities[*level]).all_equal();
            let quantity =
                quotes[0].claim.quantities.iter().enumerate().find(is_shared).map(|(_, words)| words.clone());
            (quantity.unwrap_or_default(), quotes.into_iter().filter_map(row).collect())
        });
    let about = quotes.iter().flat_map(|quote| &quote.claim.specs).map(|place| &specs[*place]);
    figure("The headline's numbers.", groups.collect(), &about.collect_vec())
}

/// The spec's best model against the next ones.
pub fn of_ranking(spec: &Results) -> Option<Figure> {
    let ranking = spec.rankings().first()?;
    let best = spec.proper_name(&ranking.standings[0].model);
    let rows = ranking.standings.iter().filter_map(|standing| {
        let pair = ranking.behind(&standing.model)?;
        let tie = if standing.place == 1 { " (a tie)" } else { "" };
        let name = format!("over {}{tie}", spec.proper_name(&standing.model));
        Some(Row { name, number: pair.advantage.brief(), estimate: pair.advantage })
    });
    let quantity = format!("lead of {best} in {}", terms::metric_title(ranking.metric));
    let mut caption =
        format!("How far {best}, which has the best mean in “{}”, is ahead of the next models.", spec.title());
    if ranking.leaders().len() > 1 && ranking.pairs.len() > 1 {
        caption += " Ties go by a test that corrects for the number of pairs.";
    }
    figure(&caption, vec![(quantity, rows.take(MOST_ROWS).collect())], &[spec])
}

/// A panel for each quantity. `specs` are those that the numbers come from.
fn figure(caption: &str, groups: Vec<(String, Vec<Row>)>, specs: &[&Results]) -> Option<Figure> {
    let rows = || groups.iter().flat_map(|(_, rows)| rows);
    let mut caption = caption.to_owned();
    if rows().any(|row| row.estimate.interval.is_ok()) {
        let is_narrow = specs.iter().any(|spec| spec.seeds_only().is_some());
        caption += " A bar is a 95% interval";
        caption += if is_narrow { ", which covers seeds only, and not the sample of images." } else { "." };
    }
    let data = rows().map(|Row { name, estimate, .. }| {
        let (low, high) = estimate.interval.ok().unzip();
        let numbers = [Some(estimate.value), low, high].map(|value| value.map(number).unwrap_or_default());
        [name.clone()].into_iter().chain(numbers).collect()
    });
    let csv = csv_text::table(["comparison", "estimate", "low", "high"], data);
    let panels = groups.iter().map(|(quantity, rows)| forest(quantity, rows));
    rows().next().map(|_| Figure { caption, panels: panels.collect(), csv })
}

fn forest(quantity: &str, rows: &[Row]) -> Panel {
    let ends = |estimate: &Estimate| estimate.interval.map_or([estimate.value; 2], |(low, high)| [low, high]);
    let axis = Axis::linear(quantity).around(rows.iter().flat_map(|row| ends(&row.estimate)).chain([0.0]));
    let place = |value: f64| axis.place(value, LEFT, RIGHT);
    let mut panel = Panel { title: quantity.to_owned(), height: 6.0, shapes: Vec::new() };
    for Row { name, number, estimate } in rows {
        for line in wrapped(name, FONT, RIGHT - LEFT) {
            panel.write(Text::new(&line, (LEFT, panel.height + 8.0), FONT, Anchor::Start, RIGHT - LEFT));
            panel.height += LINE - 1.0;
        }
        let (y, [low, high]) = (panel.height + 11.0, ends(estimate).map(place));
        panel.rule([(LEFT, y), (RIGHT, y)], FAINT);
        panel.rule([(place(0.0), y - 8.0), (place(0.0), y + 8.0)], INK);
        panel.shapes.push(Shape::Line {
            points: vec![(low, y), (high, y)],
            colour: Look(0).colour(),
            width: 2.5,
            dashes: &[],
        });
        panel.shapes.push(Look(0).marker((place(estimate.value), y), 3.5));
        let half = text_width(number, FONT - 1.0).min(RIGHT - LEFT) / 2.0;
        let at = (place(estimate.value).min(RIGHT - half).max(LEFT + half), y + 16.0);
        panel.write(Text {
            colour: Look(0).colour(),
            ..Text::new(number, at, FONT - 1.0, Anchor::Middle, RIGHT - LEFT)
        });
        panel.height += 39.0;
    }
    let y = panel.height + 2.0;
    panel.rule([(LEFT, y), (RIGHT, y)], GREY);
    for (value, name) in axis.ticks() {
        panel.rule([(place(value), y), (place(value), y + 3.0)], GREY);
        panel.write(Text::new(&name, (place(value), y + 11.0), FONT - 1.0, Anchor::Middle, 50.0));
    }
    panel.height += 22.0;
    panel.write_centred(quantity, FONT);
    panel.height += 6.0;
    panel
}
