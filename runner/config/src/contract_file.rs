//! Reads a contract file as its author meant it, or refuses it.
//!
//! Shell commands are full of characters that mean something else to YAML, and a parser drops what it takes for a tag,
//! an anchor, a comment or an overridden key without a word. In a contract that weakens a check.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jsonc_parser::{CollectOptions, ast};
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span};

use crate::Result;
use crate::document::{Document, JSON_SYNTAX};

const QUOTE_IT: &str = "put the whole value in single quotes";
/// Below the top level, these alone may be left empty.
const MAY_BE_EMPTY: [&str; 2] = ["criteria", "kind"];

/// JSON if the file's name or its text says so, else YAML.
pub fn read_contract_file(path: &Path) -> Result<Value> {
    let document = Document::require(path)?;
    let tree = document.parse()?.ok_or_else(|| document.malformed((1, 1), "the file is empty"))?;
    let vetted = if document.is_json() { vet_json(&document.text) } else { vet_yaml(&document.text) };
    vetted.map_err(|Misreading { offset, problem }| document.malformed(document.position(offset), problem))?;
    Ok(tree)
}

struct Misreading {
    offset: usize,
    problem: String,
}

type Vetted = std::result::Result<(), Misreading>;

fn vet_json(text: &str) -> Vetted {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSON_SYNTAX);
    parsed.ok().and_then(|parsed| parsed.value).iter().try_for_each(refuse_repeated_keys)
}

fn refuse_repeated_keys(value: &ast::Value<'_>) -> Vetted {
    match value {
        ast::Value::Array(array) => array.elements.iter().try_for_each(refuse_repeated_keys),
        ast::Value::Object(object) => {
            let mut seen = BTreeSet::new();
            for property in &object.properties {
                let key = property.name.as_str();
                if !seen.insert(key) {
                    let problem = format!("the key `{key}` stands twice, and only the last would count; join the two");
                    return Err(Misreading { offset: property.range.start, problem });
                }
                refuse_repeated_keys(&property.value)?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The collection that a YAML node stands in.
enum Parent {
    Sequence,
    /// With the key, and its offset, whose value comes next.
    Mapping(Option<(String, usize)>),
}

fn vet_yaml(text: &str) -> Vetted {
    let mut parents: Vec<Parent> = Vec::new();
    let mut unused_anchors: BTreeMap<usize, usize> = BTreeMap::new();
    // The text has been parsed once already, so there is no error to meet.
    for (event, span) in Parser::new_from_str(text).map_while(std::result::Result::ok) {
        let offset = span.start.byte_offset().unwrap_or_default();
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            let problem = format!("YAML takes `{}` for a tag, and drops it; {QUOTE_IT}", tag.original());
            return Err(Misreading { offset, problem });
        }
        if let Some(anchor) = event.alias_id() {
            unused_anchors.remove(&anchor);
        }
        if let Some((value, style)) = event.scalar() {
            unused_anchors.extend(event.anchor_id().map(|anchor| (anchor, offset)));
            if matches!(style, ScalarStyle::Plain { .. }) {
                refuse_empty_value(value, &parents)?;
                refuse_cut_value(value, span, text)?;
            }
        }
        follow(&mut parents, &event, offset);
    }
    match unused_anchors.into_values().next() {
        Some(offset) => Err(Misreading {
            offset,
            problem: format!("YAML takes the word that begins with `&` for an anchor, and drops it; {QUOTE_IT}"),
        }),
        None => Ok(()),
    }
}

/// Keeps track of where the next node stands.
fn follow(parents: &mut Vec<Parent>, event: &Event<'_>, offset: usize) {
    if event.is_node()
        && let Some(Parent::Mapping(key)) = parents.last_mut()
    {
        let text = event.scalar().map(|(text, _)| text.to_owned()).unwrap_or_default();
        *key = if key.is_some() { None } else { Some((text, offset)) };
    }
    match event {
        Event::SequenceStart { .. } => parents.push(Parent::Sequence),
        Event::MappingStart { .. } => parents.push(Parent::Mapping(None)),
        Event::SequenceEnd { .. } | Event::MappingEnd { .. } => drop(parents.pop()),
        _ => {}
    }
}

/// An emptied list at the top means what it says. Further down, a key without a value is a part of a check gone missing.
fn refuse_empty_value(value: &str, parents: &[Parent]) -> Vetted {
    let is_null = matches!(value, "" | "~" | "null" | "Null" | "NULL");
    match parents {
        [_, .., Parent::Mapping(Some((key, offset)))] if is_null && !MAY_BE_EMPTY.contains(&key.as_str()) => {
            let problem = format!(
                "YAML reads no value for `{key}`; give it one, in single quotes if it holds `#` or `,` or is `null`, \
                 or leave the key out"
            );
            Err(Misreading { offset: *offset, problem })
        }
        _ => Ok(()),
    }
}

/// `# a remark` after a value is a comment. `#12`, or a `#` between quotes, is more likely the rest of the value.
fn refuse_cut_value(value: &str, span: Span, text: &str) -> Vetted {
    let Some(written) = span.byte_range().filter(|range| !range.is_empty()) else { return Ok(()) };
    let rest_of_line = text.get(written.end..).and_then(|rest| rest.lines().next()).unwrap_or_default();
    let Some(comment) = rest_of_line.trim_start().strip_prefix('#') else { return Ok(()) };

    let is_joined = comment.trim_start_matches('#').starts_with(|next: char| !next.is_whitespace());
    let closes_a_quote = |quote: char| value.matches(quote).count() % 2 == 1 && comment.matches(quote).count() % 2 == 1;
    if is_joined || closes_a_quote('"') || closes_a_quote('\'') {
        let problem = format!("YAML takes `#{comment}` for a comment, and drops it; {QUOTE_IT}");
        return Err(Misreading { offset: written.start, problem });
    }
    Ok(())
}
