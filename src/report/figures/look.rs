//! How a series is told from the others: by colour, marker and dashes at once, so that grey serves too.

use std::f64::consts::TAU;

use super::panel::{Colour, Position, Shape};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, with grey for their yellow.
const COLOURS: [Colour; 8] = [0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x000000, 0x56b4e9, 0x808080];
const DASHES: [&[f64]; 5] = [&[], &[7.0, 3.0], &[2.0, 2.5], &[8.0, 2.5, 2.0, 2.5], &[4.0, 4.0]];
/// The corners of each marker, the turn to the first of them, and how far in every other corner lies. A disc has none.
const MARKERS: [(u8, f64, f64); 7] =
    [(0, 0.0, 1.0), (4, 0.125, 1.0), (3, 0.0, 1.0), (4, 0.0, 1.0), (3, 0.5, 1.0), (10, 0.0, 0.45), (8, 0.125, 0.35)];

/// The three lists have no common divisor, so that 280 looks differ.
#[derive(Clone, Copy)]
pub struct Look(pub usize);

impl Look {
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
