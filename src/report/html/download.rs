//! Links to the files that a reader can take.

use base64::Engine;

pub struct Download {
    pub file: String,
    /// What the link says.
    pub format: &'static str,
    pub address: String,
}

/// The name and the media type of the format of `file`.
fn format_of(file: &str) -> (&'static str, &'static str) {
    match file.rsplit('.').next() {
        Some("svg") => ("SVG", "image/svg+xml"),
        Some("pdf") => ("PDF", "application/pdf"),
        Some("tex") => ("LaTeX", "text/x-tex"),
        _ => ("CSV", "text/csv"),
    }
}

impl Download {
    /// Of the file at `address`, to be saved as `file`.
    pub fn linked(file: String, address: String) -> Self {
        Self { format: format_of(&file).0, file, address }
    }

    /// One that the page carries within itself, so that it can be taken from a page that was sent alone.
    pub fn embedded(file: String, bytes: &[u8]) -> Self {
        let address = format!("data:{};base64,{}", format_of(&file).1, base64::prelude::BASE64_STANDARD.encode(bytes));
        Self::linked(file, address)
    }
}
