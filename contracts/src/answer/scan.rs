//! Finds the one JSON object in a model's text, or says what became of it.

use serde_json::Deserializer;

use super::normalise::Object;
use super::unusable::Unusable;
use crate::text::without_bom;

/// The only object in `answer`; among several, the only one that has one of `keys`.
pub fn one_object(answer: &str, keys: &[&str], spent_budget: Option<u32>) -> Result<Object, Unusable> {
    let text = without_reasoning(answer);
    let mut objects: Vec<Object> = Vec::new();
    let mut aside = None;
    let mut from = 0;
    while let Some(start) = next_object(text, from) {
        let extent = Extent::of(&text[start..]);
        from = start + extent.length;
        let span = &text[start..from];
        match Deserializer::from_str(span).into_iter::<Object>().next() {
            Some(Ok(object)) => objects.push(object),
            Some(Err(error)) if error.is_eof() => {
                let fault = format!("stopped mid-JSON after {} bytes: {} is never closed", answer.len(), extent.open);
                return Err(Unusable::at(fault, text, text.len()).cut_by(spent_budget));
            }
            Some(Err(error)) if keys.iter().any(|key| span.contains(&format!("\"{key}\""))) => {
                return Err(malformed(span, &error).cut_by(spent_budget));
            }
            // Prose around the answer may quote something that only looks like JSON.
            Some(Err(error)) => aside = aside.or_else(|| Some(malformed(span, &error))),
            None => {}
        }
    }

    objects.dedup();
    if objects.len() > 1 {
        objects.retain(|object| keys.iter().any(|key| object.contains_key(*key)));
    }
    match <[Object; 1]>::try_from(objects) {
        Ok([object]) => Ok(object),
        Err(objects) => Err(match (objects.len(), aside) {
            (0, Some(aside)) => aside,
            (0, None) if text.trim().is_empty() => Unusable::new("is empty", answer),
            (0, None) => Unusable::new("is prose, not the JSON object that was asked for", text),
            (count, _) => Unusable::new(format!("holds {count} different JSON objects where one was asked for"), text),
        }
        .cut_by(spent_budget)),
    }
}

pub fn without_reasoning(answer: &str) -> &str {
    let text = without_bom(answer.trim_ascii_start()).trim_ascii_start();
    if ["<think>", "<thinking>", "<reasoning>"].iter().any(|tag| text.starts_with(tag)) {
        let closed = ["</think>", "</thinking>", "</reasoning>"].iter().find_map(|tag| text.split_once(tag));
        return closed.map_or("", |(_, rest)| rest);
    }
    // Some chat templates supply the opening tag themselves. The line break shows that this is not in a JSON string.
    text.split_once("</think>\n").map_or(text, |(_, rest)| rest)
}

/// The next brace that opens an object with a key, or that ends the text.
fn next_object(text: &str, from: usize) -> Option<usize> {
    let mut braces = text[from..].match_indices('{').map(|(offset, _)| from + offset);
    braces.find(|&brace| matches!(text[brace + 1..].trim_start().chars().next(), Some('"') | None))
}

fn malformed(span: &str, error: &serde_json::Error) -> Unusable {
    let line_start: usize = span.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = line_start + error.column();
    let message = error.to_string();
    let cause = match message.split(" at line ").next().unwrap_or_default() {
        cause if cause.starts_with("control character") => "a string holds a raw line break or tab; write \\n or \\t",
        "recursion limit exceeded" => "it is nested more than 127 levels deep",
        cause => cause,
    };
    Unusable::at(format!("stops being JSON after {offset} bytes: {cause}"), span, offset)
}

/// How far a JSON value reaches, judged by its brackets and quotes alone.
struct Extent {
    length: usize,
    /// What is still open at its end.
    open: &'static str,
}

impl Extent {
    fn of(text: &str) -> Self {
        let mut brackets = Vec::new();
        let (mut in_string, mut escaped) = (false, false);
        for (offset, byte) in text.bytes().enumerate() {
            match byte {
                _ if escaped => escaped = false,
                b'\\' if in_string => escaped = true,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b'{' | b'[' => brackets.push(byte),
                b'}' | b']' if brackets.len() == 1 => return Self { length: offset + 1, open: "a JSON object" },
                b'}' | b']' => drop(brackets.pop()),
                _ => {}
            }
        }
        let open = match brackets.last() {
            _ if in_string => "a JSON string",
            Some(b'[') => "a JSON array",
            _ => "a JSON object",
        };
        Self { length: text.len(), open }
    }
}
