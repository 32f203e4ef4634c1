//! A file that the page carries within itself, so that it can be taken from a page that was sent alone.

use base64::Engine;

pub struct Attachment {
    pub file: String,
    /// What the link says.
    pub format: String,
    pub address: String,
}

impl Attachment {
    pub fn new(name: &str, ending: &str, bytes: &[u8]) -> Self {
        let (format, media) = match ending {
            "svg" => ("SVG", "image/svg+xml"),
            "pdf" => ("PDF", "application/pdf"),
            "tex" => ("LaTeX", "text/x-tex"),
            _ => ("CSV", "text/csv"),
        };
        let address = format!("data:{media};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes));
        Self { file: format!("{name}.{ending}"), format: format.to_owned(), address }
    }
}
