//! What a server returned, as a model can take it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use serde::Serialize;
use serde_json::Value;

use crate::error::{Result, failed};
use crate::image::{IMAGE_LIMIT, whole_image};

/// Renders the result of a tool, a resource or a prompt. Their blocks share a few fields, which is all that is read.
pub(super) fn outcome(result: impl Serialize) -> Result<ToolOutcome> {
    let result = serde_json::to_value(result).map_err(failed)?;
    let mut outcome = ToolOutcome::default();
    let blocks = ["content", "contents", "messages"].into_iter().filter_map(|key| result[key].as_array()).flatten();
    let mut lines: Vec<_> = blocks.map(|block| render(block, &mut outcome)).collect();
    if lines.is_empty() {
        lines.push(result.get("structuredContent").map_or("The result is empty.".into(), Value::to_string));
    }
    if result["isError"] == true {
        outcome.status = ToolStatus::Failed;
        lines.insert(0, "Failed:".into());
    }
    Ok(ToolOutcome { text: lines.join("\n"), ..outcome })
}

fn render(block: &Value, outcome: &mut ToolOutcome) -> String {
    if let Some(role) = block["role"].as_str() {
        return format!("{role}: {}", render(&block["content"], outcome));
    }
    let block = block.get("resource").unwrap_or(block);
    let Some(encoded) = block["data"].as_str().or(block["blob"].as_str()) else {
        return block["text"].as_str().map_or_else(|| block.to_string(), str::to_owned);
    };
    let bytes = BASE64_STANDARD.decode(encoded).unwrap_or_default();
    let kind = block["mimeType"].as_str().unwrap_or("binary data");
    match whole_image(&bytes).ok().filter(|_| bytes.len() as u64 <= IMAGE_LIMIT) {
        Some((image, size)) => {
            outcome.images.push(image);
            format!("[{kind}, {}x{}; the image is attached]", size.width, size.height)
        }
        None if kind.starts_with("text/") => String::from_utf8_lossy(&bytes).into_owned(),
        None => format!("[{kind}, {} bytes, which cannot be shown]", bytes.len()),
    }
}
