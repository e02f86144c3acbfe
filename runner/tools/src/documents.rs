//! `read_document`.

use jeden_contracts::Digest;
use jeden_contracts::tool::ToolOutcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Result, refused};
use crate::files::{FILE_LIMIT, Text, extension, locate};
use crate::outcome::opened;
use crate::parser;
use crate::tool::{Effect, Tool};

/// Reads a PDF, docx, spreadsheet (xlsx, xls, ods), HTML page or Jupyter notebook as plain text
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadDocument {
    pub path: String,
    /// Lines of the extracted text, as for read_file.
    pub selector: Option<String>,
}

impl Tool for ReadDocument {
    const NAME: &str = "read_document";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let (place, selector) = locate(&self.path, self.selector.as_deref(), cx.jail())?;
        let bytes = cx.jail().read(&place, FILE_LIMIT)?;
        let sha256 = Digest::of(&bytes);
        let format = match extension(&place).as_str() {
            _ if bytes.starts_with(b"%PDF-") => Some("pdf"),
            "pdf" => Some("pdf"),
            "docx" | "docm" => Some("docx"),
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Some("sheet"),
            "html" | "htm" | "xhtml" => Some("html"),
            "ipynb" => Some("notebook"),
            _ => None,
        };
        let unknown = || refused(format!("{place} is no PDF, docx, spreadsheet, HTML page, notebook or text"));
        let text = match format {
            Some(format) => parser::parse(format, bytes, &place.to_string(), cx)?,
            None => Text::decode(&bytes).ok_or_else(unknown)?.as_str().into_owned(),
        };
        Ok(opened(&place, sha256, format!("[{place} as text, sha256 {sha256}]\n{}", selector.apply(&text)?)))
    }
}
