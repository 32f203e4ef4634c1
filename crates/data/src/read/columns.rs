//! The roles that a table's columns can have: as the keys say, or else by their headings, or else by what they hold.

use std::sync::LazyLock;

use itertools::{Itertools, iproduct};
use ndarray::{Array2, Axis};
use regex_lite::Regex;

use super::container::Value;
use super::layout::row_shape;
use super::reading::{Asked, LISTED, Listing, Part, Reading, prefer};
use super::tabular::{Cells, Table};
use super::{labels, spelling, table};
use crate::classes::Label;
use crate::error::{Result, bad_input};
use crate::load::{Load, Pick, SampleAxis};
use crate::sides::{self, Side};
use crate::text::printable;

/// The headings of a first column that only numbers the rows.
const INDEX_HEADINGS: [&str; 4] = ["", "no", "no.", "#"];
/// The headings of a column that divides the rows.
const SPLIT_HEADINGS: [&str; 5] = ["split", "set", "subset", "fold", "usage"];
/// The fewest headings such as `pixel7` that mark their columns as an image.
const NUMBERED: usize = 25;

/// How much a column looks like classes.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Likeness {
    /// Fractions, or hardly a value twice.
    None,
    /// As a pixel at the border: one value, or one that fills most rows among many, or several that occur once.
    Faint,
    Clear,
}

impl Table {
    /// The columns that a key names: by a heading, a number or a range, or by several of those.
    fn pick(&self, text: &str) -> Result<Vec<usize>> {
        let (text, count) = (text.trim(), self.columns.len());
        let ways: [&dyn Fn(&str) -> bool; 2] = [&|own| own == text, &|own| own.to_lowercase() == text.to_lowercase()];
        if let Some(headed) = ways.iter().find_map(|is_it| self.columns.iter().position(|own| is_it(&own.heading))) {
            return Ok(vec![headed]);
        }
        if text.contains(',') {
            return text.split(',').map(|part| self.pick(part)).flatten_ok().collect();
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match [first, last].map(|end| end.trim().parse::<usize>()) {
            [Ok(first @ 1..), Ok(last)] if first <= last && last <= count => Ok((first - 1..last).collect()),
            _ => Err(bad_input!(
                "`{text}` is no file, and no column is headed so; give a heading, a number from 1 to {count}, or a range such as 2-{count}"
            )),
        }
    }

    /// A heading such as `pixel7`, in its two parts.
    fn numbered(&self, column: usize) -> Option<(&str, usize)> {
        let heading = &self.columns[column].heading;
        let word = heading.trim_end_matches(|letter: char| letter.is_ascii_digit());
        Some((word, heading[word.len()..].parse().ok()?))
    }

    /// Whether a column's heading is a word, such as `Outcome`, as a pixel's is not.
    fn is_worded(&self, column: usize) -> bool {
        let heading = &self.columns[column].heading;
        heading.len() > 2 && !heading.contains(|letter: char| letter.is_ascii_digit())
    }

    /// The numbers in `columns`, a row for each sample.
    fn matrix(&self, columns: &[usize]) -> Option<Array2<f64>> {
        let numbers: Vec<&[f64]> =
            columns.iter().map(|&column| self.columns[column].numbers()).collect::<Option<_>>()?;
        Some(Array2::from_shape_fn((self.lines.len(), columns.len()), |(row, column)| numbers[column][row]))
    }

    fn is_one_hot(&self, columns: &[usize]) -> bool {
        columns.len() > 1 && self.matrix(columns).and_then(|matrix| labels::one_hot(matrix.view())).is_some()
    }

    /// For each row, the first with the same cell in `column`.
    fn grouping(&self, column: usize) -> Vec<usize> {
        match &self.columns[column].cells {
            Cells::Numbers(numbers) => labels::grouping(&Vec::from_iter(numbers.iter().map(|value| value.to_bits()))),
            Cells::Text(texts) => labels::grouping(texts),
            Cells::Packed(..) => (0..self.lines.len()).collect(),
        }
    }

    fn distinct(&self, column: usize) -> usize {
        self.grouping(column).into_iter().enumerate().filter(|(row, first)| row == first).count()
    }

    fn likeness(&self, columns: &[usize]) -> Likeness {
        let &[column] = columns else { return Likeness::Clear };
        let (rows, sizes) = (self.lines.len(), self.grouping(column).into_iter().counts().into_values().collect_vec());
        let unfit = match &self.columns[column].cells {
            Cells::Numbers(numbers) => numbers.iter().filter(|value| value.fract() != 0.0).count(),
            Cells::Text(texts) => texts.iter().filter(|text| text.is_empty()).count(),
            Cells::Packed(..) => rows,
        };
        let single = sizes.iter().filter(|&&size| size == 1).count();
        let has_background = sizes.len() > 3 && sizes.iter().any(|size| 4 * size > 3 * rows);
        match () {
            _ if 2 * unfit >= rows || 2 * single > rows.max(8) => Likeness::None,
            _ if sizes.len() == 1 || single > 2 || has_background => Likeness::Faint,
            _ => Likeness::Clear,
        }
    }

    /// Whether a column only numbers the rows, or is empty.
    fn is_index(&self, column: usize) -> bool {
        let own = &self.columns[column];
        let is_first = || self.columns[..column].iter().all(|before| before.is_blank());
        let is_headed = || {
            self.columns.iter().any(|any| !any.heading.is_empty())
                && INDEX_HEADINGS.contains(&&*own.heading.to_lowercase())
        };
        let counts_up = |numbers: &[f64]| numbers.len() > 9 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        // As a case's number stands before its diagnosis.
        let leads_text = |numbers: &[f64]| {
            let is_before = self.columns.get(column + 1).is_some_and(|next| next.text().is_some());
            is_before && own.heading.is_empty() && numbers.len() > 9 && numbers.iter().all(|value| value.fract() == 0.0)
        };
        is_first()
            && (own.is_blank()
                || (is_headed() || own.numbers().is_some_and(leads_text)) && self.distinct(column) == self.lines.len()
                || own.numbers().is_some_and(counts_up))
    }

    /// Whether a column has whole numbers under a heading such as `id` or `patientID`, and so measures nothing.
    fn identifies(&self, column: usize) -> bool {
        static HEADING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i:^(?:index|idx|unnamed: 0.*|id[ _.-].*|(?:.*[ _.-])?id)$)|[a-z]I[Dd]$")
                .expect("a valid expression")
        });
        let own = &self.columns[column];
        HEADING.is_match(&own.heading) && own.numbers().is_some_and(|all| all.iter().all(|value| value.fract() == 0.0))
    }

    /// Whether its heading calls a column the classes. A `y` beside an `x` is a coordinate.
    fn heads_classes(&self, heading: &str) -> bool {
        let has_x =
            || self.columns.iter().any(|column| column.heading.eq_ignore_ascii_case("x") && column.numbers().is_some());
        table::heads_classes(heading, None) && !(heading.eq_ignore_ascii_case("y") && has_x())
    }

    /// Whether a column tells the sides: mostly by their names, or as a mask under a heading such as `is_train`.
    fn tells_sides(&self, column: usize) -> bool {
        let own = &self.columns[column];
        let is_told = match &own.cells {
            Cells::Text(texts) => 2 * texts.iter().filter(|text| Side::named(text).is_some()).count() > texts.len(),
            Cells::Numbers(numbers) => {
                numbers.iter().all(|value| [0.0, 1.0].contains(value))
                    && matches!(Side::named(&own.heading), Some(Side::Train | Side::Test))
            }
            Cells::Packed(..) => false,
        };
        let named =
            || own.text().is_none_or(|texts| texts.iter().filter_map(|text| Side::named(text)).unique().count() > 1);
        is_told && named() && self.distinct(column) > 1 && !self.heads_classes(&own.heading)
    }

    /// The labels that `data`, a run of numbers with no telling heading, may have at either end. An empty option is none.
    fn end_options(&self, data: &[usize], load: &Load) -> Vec<Vec<usize>> {
        let fits = |labels: usize| row_shape(data.len() - labels, load).is_some();
        let mut options = Vec::new();
        for run in [data.to_vec(), data.iter().rev().copied().collect()].iter().filter(|run| run.len() > 2) {
            // The widths at which each row has had one 1, and nothing else but 0.
            let (mut sums, mut widths) = (vec![0.0; self.lines.len()], Vec::new());
            for (width, &column) in (1..run.len() - 1).zip(run) {
                let numbers = self.columns[column].numbers().unwrap_or_default();
                sums.iter_mut()
                    .zip(numbers)
                    .for_each(|(sum, value)| *sum += if [0.0, 1.0].contains(value) { *value } else { 2.0 });
                if sums.iter().any(|&sum| sum > 1.0) {
                    break;
                }
                widths.extend((width > 1 && sums.iter().all(|&sum| sum == 1.0)).then_some(width));
            }
            prefer(&mut widths, |&width| fits(width));
            let width = widths.first().copied().filter(|&width| fits(width) || !fits(1)).unwrap_or(1);
            options.push(run[..width].iter().copied().sorted().collect_vec());
        }
        let inner = data.get(1..data.len().saturating_sub(1)).unwrap_or_default();
        let spread = inner.iter().step_by(inner.len().div_ceil(15).max(1)).map(|&column| self.distinct(column));
        let spread = spread.sorted().collect_vec();
        // Labels stand out by far fewer values than a typical column has.
        let stands_out = |labels: &[usize]| {
            labels.len() > 1 || (2..=spread[spread.len() / 2] / 2).contains(&self.distinct(labels[0]))
        };
        // Many small classes show by far more values than any column has.
        let is_clear = |labels: &Vec<usize>| {
            self.likeness(labels) == Likeness::Clear || self.distinct(labels[0]) > 2 * spread[spread.len() - 1]
        };
        options.retain(|labels| self.likeness(labels) > Likeness::None || !fits(0) && fits(1) && is_clear(labels));
        if !fits(0) && options.iter().any(|labels| fits(labels.len())) {
            options.retain(|labels| fits(labels.len()));
            prefer(&mut options, is_clear);
            let is_sure = |labels: &Vec<usize>| is_clear(labels) || stands_out(labels) || self.distinct(labels[0]) == 1;
            if load.shape.is_empty() && !options.iter().any(is_sure) {
                options.push(Vec::new());
            }
            return options;
        }
        if !fits(0) && !load.shape.is_empty() {
            // The error about that shape should count the pixels without the labels.
            return self.end_options(data, &Load::default());
        }
        options.retain(|labels| match (fits(0), self.likeness(labels) == Likeness::Clear) {
            _ if !load.shape.is_empty() => false,
            (true, is_clear) => is_clear && (stands_out(labels) || self.is_worded(labels[0])),
            (false, is_clear) => is_clear || stands_out(labels),
        });
        if fits(0) || !options.iter().any(|labels| stands_out(labels)) {
            options.push(Vec::new());
        }
        options
    }
}

impl Listing for Table {
    fn readings(&mut self, asked: &Asked) -> Result<Vec<Reading>> {
        let load = asked.load;
        let given = [Pick::name(&load.images), asked.labels(), Pick::name(&load.sides)];
        let [images, labels, sides] = given.map(|text| text.map(|text| self.pick(text)).transpose());
        let (images, labels, sides) = (images?, labels?, sides?);
        let mut is_free = vec![true; self.columns.len()];
        [&images, &labels, &sides].into_iter().flatten().flatten().for_each(|&column| is_free[column] = false);
        let mut free =
            Vec::from_iter((0..self.columns.len()).filter(|&column| is_free[column] && !self.is_index(column)));
        let mut take = |is_it: &dyn Fn(usize) -> bool| Vec::from_iter(free.extract_if(.., |column| is_it(*column)));
        let singly = |columns: &[usize]| Vec::from_iter(columns.iter().map(|&column| vec![column]));

        let told = take(&|column| self.tells_sides(column));
        take(&|column| {
            self.columns[column].numbers().is_some()
                && SPLIT_HEADINGS.contains(&&*self.columns[column].heading.to_lowercase())
        });
        let mut headed = singly(&take(&|column| self.heads_classes(&self.columns[column].heading)));
        let is_flag = |column| self.numbered(column).is_some_and(|(word, _)| self.heads_classes(word));
        let flags = Vec::from_iter((0..self.columns.len()).filter(|&column| is_free[column] && is_flag(column)));
        headed.extend(self.is_one_hot(&flags).then(|| take(&is_flag)));
        let packed = take(&|column| matches!(self.columns[column].cells, Cells::Packed(..)));
        // Such as remarks that nobody made.
        let is_empty = |numbers: &[f64]| numbers.iter().all(|value| value.is_nan());
        take(&|column| self.is_worded(column) && self.columns[column].numbers().is_some_and(is_empty));
        take(&|column| self.identifies(column) && self.distinct(column) == self.lines.len());
        let mut others = take(&|column| self.columns[column].text().is_some() || self.identifies(column));

        // Where the images are known, all other numbers may be labels. Otherwise only those at an end may.
        let numbered = free.iter().filter_map(|&column| Some((self.numbered(column)?.0, column))).into_group_map();
        let is_image = |columns: &Vec<usize>| {
            columns.len() >= NUMBERED.max(free.len() / 2 + 1) && row_shape(columns.len(), load).is_some()
        };
        let known = match (images, numbered.into_values().find(is_image)) {
            (Some(images), _) => vec![images],
            (None, _) if !packed.is_empty() => singly(&packed),
            (None, numbered) => Vec::from_iter(numbered),
        };
        if let Some(images) = known.first() {
            others.extend(free.drain(..).filter(|column| images.binary_search(column).is_err()));
        }
        let numbers = Vec::from_iter(others.iter().copied().filter(|&column| self.columns[column].numbers().is_some()));
        let mut options = if self.is_one_hot(&numbers) { vec![numbers] } else { singly(&others) };
        options.retain(|labels| {
            self.likeness(labels) > Likeness::None && (labels.len() > 1 || self.distinct(labels[0]) > 1)
        });
        prefer(&mut options, |labels| self.likeness(labels) == Likeness::Clear);
        let is_turned = load.sample_axis == Some(SampleAxis::Last);
        let mut options = match labels {
            Some(labels) => vec![labels],
            None if asked.is_unlabelled() || is_turned => Vec::new(),
            None if !headed.is_empty() => headed,
            None if options.is_empty() => self.end_options(&free, load),
            None => {
                let fits = |labels: usize| row_shape(free.len() - labels, load).is_some();
                let rivals = |labels: &Vec<usize>| {
                    labels.first().is_some_and(|&first| !fits(0) && fits(labels.len()) || self.is_worded(first))
                };
                let ends = self.end_options(&free, load).into_iter().filter(rivals);
                options.into_iter().chain(ends.filter(|labels| self.likeness(labels) == Likeness::Clear)).collect()
            }
        };
        // Such as `class_id` and `class_name`.
        let grouping = |labels: &Vec<usize>| match labels[..] {
            [column] if !free.contains(&column) => (self.grouping(column), Vec::new()),
            _ => (Vec::new(), labels.clone()),
        };
        options = options.into_iter().unique_by(grouping).collect();
        options.resize(options.len().max(1), Vec::new());

        let mut side_options = if load.sides.is_none() { singly(&told) } else { Vec::from_iter(sides) };
        side_options.resize(side_options.len().max(1), Vec::new());
        let known = if known.is_empty() { vec![free] } else { known };
        let reading = |(images, labels, sides): (&Vec<usize>, &Vec<usize>, &Vec<usize>)| {
            let is_kept = |column: &usize| load.images.is_some() || !labels.contains(column);
            let part = Part { images: images.iter().copied().filter(is_kept).collect(), labels: labels.clone() };
            Reading { parts: vec![part], sides: sides.clone(), axis: load.sample_axis, has_labels: !labels.is_empty() }
        };
        Ok(iproduct!(&known, &options, &side_options).take(LISTED * LISTED).map(reading).collect())
    }

    fn items(&self) -> Vec<usize> {
        (0..self.columns.len()).collect()
    }

    fn key(&self, items: &[usize]) -> String {
        let runs = items.iter().map(|&column| (column + 1, column + 1));
        let runs = runs.coalesce(|run, next| if run.1 + 1 == next.0 { Ok((run.0, next.1)) } else { Err((run, next)) });
        let spell = |(first, last): (usize, usize)| {
            let ways = [self.columns[first - 1].heading.clone(), first.to_string()];
            let is_it = |way: &String| {
                first == last
                    && !way.is_empty()
                    && !way.contains(',')
                    && self.pick(way).is_ok_and(|found| found == [first - 1])
            };
            ways.into_iter().find(is_it).unwrap_or_else(|| format!("{first}-{last}"))
        };
        runs.map(spell).join(",")
    }

    fn describe(&self, items: &[usize]) -> String {
        match items {
            [only] if self.columns[*only].heading.is_empty() => format!("column {}", only + 1),
            [only] => format!("column {} (`{}`)", only + 1, printable(&self.columns[*only].heading)),
            _ => format!("columns {}", printable(&self.key(items))),
        }
    }

    fn shape(&self, items: &[usize]) -> Result<Option<Vec<usize>>> {
        let width = |&column: &usize| match &self.columns[column].cells {
            Cells::Numbers(_) => Ok(1),
            Cells::Packed(width, _) if items.len() == 1 => Ok(*width),
            Cells::Packed(..) | Cells::Text(_) => {
                Err(bad_input!("{} has cells that are no numbers; leave it out of `images`", self.describe(&[column])))
            }
        };
        match items.iter().map(width).sum::<Result<usize>>()? {
            0 => Err(bad_input!("no column is left for the images; name theirs with images = \"FIRST-LAST\"")),
            width => Ok(Some(vec![self.lines.len(), width])),
        }
    }

    /// Headings such as `pixel7` give the columns' order. Those that measure, such as `0.25` or `700`, do not.
    fn values(&mut self, items: &[usize]) -> Result<Value> {
        let mut columns = items.to_vec();
        let starts_count = |(word, number): (&str, usize)| {
            number <= 1 && !word.ends_with(['.', ',']) || word.ends_with(char::is_alphabetic)
        };
        if columns.iter().map(|&column| self.numbered(column).map(|(word, _)| word)).all_equal()
            && columns.iter().any(|&column| self.numbered(column).is_some_and(starts_count))
        {
            columns.sort_by_key(|&column| self.numbered(column));
        }
        let matrix = match &self.columns[items[0]].cells {
            Cells::Packed(width, numbers) => Array2::from_shape_vec((self.lines.len(), *width), numbers.clone()).ok(),
            Cells::Numbers(_) | Cells::Text(_) => self.matrix(&columns),
        };
        Ok(Value::Numbers(matrix.expect("their shape has been checked").into_dyn()))
    }

    fn labels(&mut self, items: &[usize], notes: &mut Vec<String>) -> Result<Vec<Label>> {
        let fault = |row: usize, cause: &str| {
            let (line, place) = (self.lines[row], self.describe(items));
            bad_input!(
                "line {line}: the label in {place} is {cause}; correct it, or set `labels` to another column or to false"
            )
        };
        if let (Some(texts), 1) = (self.columns[items[0]].text(), items.len()) {
            let mut names = texts.to_vec();
            notes.extend(spelling::unify(&mut names));
            let label = |(row, name): (usize, String)| {
                if table::number(&name).is_some_and(f64::is_nan) {
                    Err(fault(row, "missing"))
                } else {
                    Ok(Label::Name(name))
                }
            };
            return names.into_iter().enumerate().map(label).collect();
        }
        let matrix = self.matrix(items).ok_or_else(|| fault(0, "no class"))?;
        let label = |row: usize| match items.len() {
            1 => Label::whole(matrix[(row, 0)]).ok_or_else(|| fault(row, "missing, or no whole number")),
            _ => labels::one_hot(matrix.row(row).insert_axis(Axis(0)))
                .and_then(|mut one| one.pop())
                .ok_or_else(|| fault(row, "not one-hot")),
        };
        (0..self.lines.len()).map(label).collect()
    }

    fn sides(&mut self, items: &[usize], _: usize) -> Result<Vec<Side>> {
        let (column, place) = (&self.columns[items[0]], self.describe(items));
        let marked = if Side::in_name(&column.heading) == Some(Side::Test) { Side::Test } else { Side::Train };
        let side = |row: usize| match &column.cells {
            Cells::Text(texts) => Side::named(&texts[row]),
            Cells::Numbers(mask) if [0.0, 1.0].contains(&mask[row]) => {
                Some(if mask[row] == 1.0 { marked } else { marked.other() })
            }
            Cells::Numbers(_) | Cells::Packed(..) => None,
        };
        let remedy = "write `train` or `test`, or do without by sides = false under [load] (--sides false)";
        match (0..self.lines.len()).find(|&row| side(row).is_none()) {
            Some(row) => Err(bad_input!("line {}: {place} names no side; {remedy}", self.lines[row])),
            None => sides::complete((0..self.lines.len()).map(side))
                .ok_or_else(|| bad_input!("{place} lacks a side; {remedy}")),
        }
    }

    fn sample_name(&self, index: usize) -> String {
        self.lines.get(index).map_or_else(|| format!("image {}", index + 1), |line| format!("line {line}"))
    }

    fn is_matlab(&self) -> bool {
        false
    }
}
