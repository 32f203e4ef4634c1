//! Where the panels of a figure lie in its file.

use super::panel::{Panel, Position, WIDTH};

/// A figure that is no higher than this, for its width, leaves room for its caption on a page.
const TALLEST: f64 = 1.45;

pub struct Sheet {
    pub width: f64,
    pub height: f64,
    /// The top left one of each panel.
    pub corners: Vec<Position>,
}

impl Sheet {
    /// Rows of two panels, or of as many more as keep it from being too high. Three make one row.
    pub fn new(panels: &[Panel]) -> Self {
        let fewest = if panels.len() == 3 { 3 } else { 2 };
        let mut sheets = (fewest..panels.len()).map(|across| Self::in_rows_of(across, panels));
        let fitting = sheets.find(|sheet| sheet.height <= TALLEST * sheet.width);
        fitting.unwrap_or_else(|| Self::in_rows_of(panels.len().max(1), panels))
    }

    fn in_rows_of(across: usize, panels: &[Panel]) -> Self {
        let mut sheet = Self { width: across as f64 * WIDTH, height: 0.0, corners: Vec::new() };
        for row in panels.chunks(across) {
            sheet.corners.extend((0..row.len()).map(|index| (index as f64 * WIDTH, sheet.height)));
            sheet.height += row.iter().map(|panel| panel.height.ceil()).fold(0.0, f64::max);
        }
        sheet
    }
}
