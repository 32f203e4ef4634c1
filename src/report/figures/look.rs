//! How a series is told from the others: by colour, marker and dashes at once, so that grey serves too.

use std::f64::consts::TAU;

use super::panel::{Colour, Position, Shape};
use crate::report::recorded::Results;

/// So many series can share a chart, and be told apart at a glance.
pub const DISTINCT: usize = 8;
/// The first ones differ most, also for colour-blind readers. Five of those are Okabe and Ito's.
const COLOURS: [Colour; 20] = [
    0x0072b2, 0xe69f00, 0x009e73, 0xb2182b, 0x000000, 0xcc79a7, 0x808080, 0x6a1fb0, 0x56b4e9, 0x8fc31f, 0xff4d00,
    0x7a4a12, 0x00d9d0, 0x14206e, 0xf032e6, 0x6b7500, 0xd9cf00, 0xb3a2f0, 0x0b5132, 0xff9d8a,
];
const DASHES: [&[f64]; 7] =
    [&[], &[7.0, 3.0], &[2.0, 2.5], &[8.0, 2.5, 2.0, 2.5], &[4.0, 4.0], &[12.0, 3.0], &[6.0, 2.0, 1.5, 2.0, 1.5, 2.0]];
/// The corners of each marker, the turn to the first of them, and how far in every other corner lies. A disc has none.
const MARKERS: [(u8, f64, f64); 9] = [
    (0, 0.0, 1.0),
    (4, 0.125, 1.0),
    (3, 0.0, 1.0),
    (4, 0.0, 1.0),
    (3, 0.5, 1.0),
    (10, 0.0, 0.45),
    (8, 0.125, 0.35),
    (3, 0.25, 1.0),
    (8, 0.0, 0.35),
];

/// The lengths of the three lists have no common divisor, so that 1,260 looks differ.
#[derive(Clone, Copy)]
pub struct Look(pub usize);

/// Gives the entries of each spec different looks, of the [`DISTINCT`] ones if those suffice. A model keeps the look
/// that it had first, unless an earlier model of the report has that too.
pub fn assign(specs: &mut [Results]) {
    let mut first = Vec::<(String, usize)>::new();
    for spec in specs {
        let entries = spec.entries();
        let mut looks = vec![None; entries.len()];
        for (model, look) in &first {
            if let Some(index) =
                entries.iter().position(|entry| entry == model).filter(|_| !looks.contains(&Some(*look)))
            {
                looks[index].get_or_insert(*look);
            }
        }
        let mut free = Vec::from_iter((0..entries.len()).filter(|look| !looks.contains(&Some(*look)))).into_iter();
        let looks = Vec::from_iter(looks.into_iter().filter_map(|look| look.or_else(|| free.next())));
        first.extend(entries.iter().cloned().zip(looks.iter().copied()).filter(|(_, look)| *look < DISTINCT));
        spec.looks = looks;
    }
}

impl Look {
    /// That of `model`, if it is one of the spec's entries or sweeps.
    pub fn of(spec: &Results, model: &str) -> Option<Self> {
        let stands_for = |entry: &str| entry == model || spec.manifest.spec.sweep_of(entry) == Some(model);
        spec.entries().iter().zip(&spec.looks).find(|(entry, _)| stands_for(entry)).map(|(_, look)| Self(*look))
    }

    pub fn colour(self) -> Colour {
        COLOURS[self.0 % COLOURS.len()]
    }

    pub fn line(self, points: Vec<Position>) -> Shape {
        Shape::Line { points, colour: self.colour(), width: 1.6, dashes: DASHES[self.0 % DASHES.len()] }
    }

    pub fn marker(self, centre: Position, radius: f64) -> Shape {
        let (corners, turn, inner) = MARKERS[self.0 % MARKERS.len()];
        let corner = |index: u8| {
            let (sine, cosine) = (TAU * (turn + f64::from(index) / f64::from(corners))).sin_cos();
            // Pointed shapes look smaller than a disc of their radius.
            let reach = radius * if inner < 1.0 { 1.6 } else { 1.35 } * if index % 2 == 1 { inner } else { 1.0 };
            (centre.0 + reach * sine, centre.1 - reach * cosine)
        };
        match corners {
            0 => Shape::Disc { centre, radius, colour: self.colour() },
            _ => Shape::Area { points: (0..corners).map(corner).collect(), colour: self.colour(), is_veil: false },
        }
    }
}
