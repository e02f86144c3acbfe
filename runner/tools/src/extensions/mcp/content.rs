//! What a server returned, as a model can take it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{Result, failed};
use crate::image::{IMAGE_LIMIT, whole_image};
use crate::processes::without_colours;

/// Renders the result of a tool, a resource or a prompt. Their blocks share a few fields, which is all that is read.
pub(super) fn outcome(result: impl Serialize) -> Result<ToolOutcome> {
    let result = serde_json::to_value(result).map_err(failed)?;
    let mut outcome = ToolOutcome::default();
    let blocks = ["content", "contents", "messages"].into_iter().filter_map(|key| result[key].as_array()).flatten();
    let mut lines: Vec<_> = blocks.map(|block| render(block, &mut outcome)).collect();
    let data = result.get("structuredContent").filter(|data| !lines.iter().any(|text| repeats(text, data)));
    lines.extend(data.map(Value::to_string));
    if lines.is_empty() {
        lines.push("The result is empty.".into());
    }
    if result["isError"] == true {
        outcome.status = ToolStatus::Failed;
        lines.insert(0, "Failed:".into());
    }
    Ok(ToolOutcome { text: without_colours(&lines.join("\n")), ..outcome })
}

/// Servers often give their data once more as text, for older clients. Some only summarise it there.
fn repeats(text: &str, data: &Value) -> bool {
    serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *data) || *data == json!({"result": text})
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
