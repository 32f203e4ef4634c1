//! A figure: panels with a caption, and their data.

use super::chart::{Chart, Point};
use super::panel::{Panel, number};
use super::{pdf, svg};
use crate::csv_text;

pub const ENDINGS: [&str; 3] = ["svg", "pdf", "csv"];

pub struct Figure {
    pub caption: String,
    pub panels: Vec<Panel>,
    pub csv: String,
}

impl Figure {
    /// The panels of each chart that has a point; none if no chart has. `header` names the columns of the data:
    /// panel, series, x and y, and then `spread` or `label` where points have them.
    pub fn of_charts(caption: impl Into<String>, header: &str, mut charts: Vec<Chart>) -> Option<Self> {
        charts.retain(|chart| chart.series.iter().any(|series| !series.points.is_empty()));
        let mut rows = Vec::new();
        for chart in &charts {
            for series in &chart.series {
                for Point { x, y, spread, label } in &series.points {
                    let further = header.split(',').skip(4).map(|column| match column {
                        "spread" => spread.map(number).unwrap_or_default(),
                        _ => label.clone(),
                    });
                    let x = chart.x.category(*x).map_or_else(|| number(*x), str::to_owned);
                    rows.push(
                        [chart.name.clone(), series.name.clone(), x, number(*y)].into_iter().chain(further).collect(),
                    );
                }
            }
        }
        let panels: Vec<Panel> = charts.iter().flat_map(Chart::panels).collect();
        (!panels.is_empty()).then(|| Self {
            caption: caption.into(),
            panels,
            csv: csv_text::table(header.split(','), rows),
        })
    }

    fn svg(&self) -> String {
        svg::file(&self.caption, &self.panels)
    }

    /// Each panel as an image of its own.
    pub fn panel_svgs(&self) -> Vec<String> {
        self.panels.chunks(1).map(|panel| svg::file(&panel[0].title, panel)).collect()
    }

    /// Its files, by their endings.
    pub fn files(&self) -> [(&'static str, Vec<u8>); 3] {
        let [svg, pdf, csv] = ENDINGS;
        [(svg, self.svg().into_bytes()), (pdf, pdf::file(&self.panels)), (csv, self.csv.clone().into_bytes())]
    }

    pub fn pdf_lacks_letters(&self) -> bool {
        !pdf::can_set(&self.panels)
    }
}
