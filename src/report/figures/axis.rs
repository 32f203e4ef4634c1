//! An axis: its scale, its extent and its ticks.

use std::ops::Range;

use super::panel::number;

const MOST_TICKS: usize = 7;
/// Of more categories, only some are named.
const MOST_NAMED: usize = 22;

#[derive(Clone)]
pub struct Axis {
    pub name: String,
    scale: Scale,
    /// In logarithms for a logarithmic scale.
    extent: Range<f64>,
}

#[derive(Clone)]
enum Scale {
    Linear,
    Logarithmic,
    /// At 0, 1, 2 and so on. Each has a name for the figure's data, and a title for a reader.
    Categories(Vec<(String, String)>),
}

impl Axis {
    pub fn linear(name: &str) -> Self {
        Self { name: name.to_owned(), scale: Scale::Linear, extent: 0.0..1.0 }
    }

    pub fn logarithmic(name: &str) -> Self {
        Self { scale: Scale::Logarithmic, ..Self::linear(name) }
    }

    pub fn of_categories(names: Vec<String>) -> Self {
        Self::of_titled_categories(names.into_iter().map(|name| (name.clone(), name)).collect())
    }

    pub fn of_titled_categories(names: Vec<(String, String)>) -> Self {
        Self { scale: Scale::Categories(names), ..Self::linear("") }
    }

    pub fn categories(&self) -> &[(String, String)] {
        if let Scale::Categories(names) = &self.scale { names } else { &[] }
    }

    pub fn category(&self, value: f64) -> Option<&str> {
        self.categories().get(value as usize).map(|(name, _)| name.as_str())
    }

    /// Whether `value` has a place on this scale.
    pub fn shows(&self, value: f64) -> bool {
        self.position(value).abs() < 1e300
    }

    /// This axis, extended a little beyond `values`.
    pub fn around(&self, values: impl Iterator<Item = f64>) -> Self {
        let positions = values.filter(|value| self.shows(*value)).map(|value| self.position(value));
        let (low, high) =
            positions.map(|at| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        if let Scale::Categories(names) = &self.scale {
            return Self { extent: -0.5..names.len() as f64 - 0.5, ..self.clone() };
        }
        let is_wide = high - low > 1e-4 * high.abs().max(1e-30);
        let margin = if is_wide { 0.04 * (high - low) } else { 0.05 * high.abs().max(0.1) };
        Self { extent: low - margin..high + margin, ..self.clone() }
    }

    fn position(&self, value: f64) -> f64 {
        if matches!(self.scale, Scale::Logarithmic) { value.log10() } else { value }
    }

    /// Where `value` lies, if the axis runs `from` one place `to` another.
    pub fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        from + (to - from) * (self.position(value) - self.extent.start) / (self.extent.end - self.extent.start)
    }

    pub fn range(&self) -> Range<f64> {
        let value =
            |position: f64| if matches!(self.scale, Scale::Logarithmic) { 10f64.powf(position) } else { position };
        value(self.extent.start)..value(self.extent.end)
    }

    /// The values that are marked, with their names.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let name = |value: f64| match value.abs() {
            size if size == 0.0 || (1e-4..1e5).contains(&size) => number(value + 0.0).replace('-', "−"),
            _ => format!("{:e}", number(value).parse::<f64>().expect("a printed number reads back")),
        };
        match &self.scale {
            Scale::Categories(names) => {
                let titles = names.iter().enumerate().map(|(index, (_, title))| (index as f64, title.clone()));
                titles.step_by(names.len().div_ceil(MOST_NAMED).max(1)).collect()
            }
            Scale::Linear | Scale::Logarithmic => {
                self.round_values().into_iter().map(|value| (value, name(value))).collect()
            }
        }
    }

    /// The multiples of the smallest step of 1, 2 or 5 times a power of ten that are few enough.
    fn even_steps(&self) -> Vec<f64> {
        let Range { start, end } = self.range();
        let least = (end - start) / (MOST_TICKS - 1) as f64;
        let steps = [1.0, 2.0, 5.0, 10.0].map(|multiple| multiple * 10f64.powf(least.log10().floor()));
        let step = steps.into_iter().find(|step| *step >= least).unwrap_or(least);
        let multiples = (0..MOST_TICKS).map(|index| ((start / step).ceil() + index as f64) * step);
        multiples.filter(|tick| *tick <= end).collect()
    }

    fn round_values(&self) -> Vec<f64> {
        match self.scale {
            Scale::Linear | Scale::Categories(_) => self.even_steps(),
            Scale::Logarithmic => {
                let decades = self.extent.start.floor() as i32..=self.extent.end.ceil() as i32;
                let multiples: &[f64] =
                    if self.extent.end - self.extent.start > 2.5 { &[1.0] } else { &[1.0, 2.0, 5.0] };
                let all =
                    decades.flat_map(|decade| multiples.iter().map(move |multiple| multiple * 10f64.powi(decade)));
                let inside: Vec<f64> = all.filter(|tick| self.extent.contains(&tick.log10())).collect();
                let step = inside.len().div_ceil(MOST_TICKS);
                if inside.len() < 3 { self.even_steps() } else { inside.into_iter().step_by(step).collect() }
            }
        }
    }
}
