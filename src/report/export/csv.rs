//! CSV.

use crate::report::table::{Column, Table};

/// `table.csv`: the means alone.
pub fn table(table: &Table) -> String {
    let header = std::iter::once(table.corner.to_owned()).chain(table.columns.iter().map(Column::name));
    let rows =
        table.rows.iter().zip(&table.cells).map(|(row, cells)| {
            std::iter::once(row.clone()).chain(cells.iter().map(|cell| decimals(cell.mean))).collect()
        });
    text(header, rows)
}

/// Four decimals, or nothing.
pub fn decimals(value: Option<f64>) -> String {
    value.map(|value| format!("{value:.4}")).unwrap_or_default()
}

pub fn text(header: impl IntoIterator<Item = impl AsRef<[u8]>>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header).expect("memory takes it");
    for row in rows {
        writer.write_record(row).expect("a row is as long as the header");
    }
    String::from_utf8(writer.into_inner().expect("memory takes it")).expect("text went in")
}
