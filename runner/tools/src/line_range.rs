//! Other agents' readers take `offset` and `limit`, or a first and a last line. Models send these out of habit.
//!
//! They become a selector here, so that no request has to describe them.

use serde_json::{Map, Value};

use crate::input::folded;

const FIRST: &[&str] = &["offset", "start", "startline", "linestart", "fromline", "line"];
const LAST: &[&str] = &["end", "endline", "lineend", "toline"];
const COUNT: &[&str] = &["limit", "count", "maxlines", "numlines"];
/// `[FIRST, LAST]`.
const PAIR: &[&str] = &["viewrange", "linerange", "range"];

/// Moves those inputs into `selector`, if the schema has one. A selector that names lines itself wins.
pub(crate) fn fold_into_selector(input: &mut Value, schema: &Value) -> Result<(), String> {
    let Some(fields) = input.as_object_mut().filter(|_| schema["properties"].get("selector").is_some()) else {
        return Ok(());
    };
    let pair = take(fields, PAIR).map(|(name, pair)| match pair.as_array().map(Vec::as_slice) {
        Some([first, last]) => Ok(((name.clone(), first.clone()), (name, last.clone()))),
        _ => Err(format!("`{name}` must be a first and a last line")),
    });
    let (first, last) = pair.transpose()?.unzip();
    let mut number = |names, paired| take(fields, names).or(paired).map(whole_number).transpose();
    let Some(range) = range(number(FIRST, first)?, number(LAST, last)?, number(COUNT, None)?)? else { return Ok(()) };
    let selector = match fields.get("selector").and_then(Value::as_str).unwrap_or_default() {
        lines if lines.contains(|letter: char| letter.is_ascii_digit()) => return Ok(()),
        "" => range,
        mode => format!("{range},{mode}"),
    };
    fields.insert("selector".into(), selector.into());
    Ok(())
}

/// A first line of 0 is the top, and a last line or a count below 1 is no bound.
fn range(first: Option<i64>, last: Option<i64>, count: Option<i64>) -> Result<Option<String>, String> {
    let start = first.unwrap_or(1).max(1);
    Ok(match (first, last, count) {
        (Some(..=-1), ..) => return Err("lines count from 1 at the top; none can be counted from the end".into()),
        (_, Some(last @ 1..), _) => Some(format!("{start}-{last}")),
        (_, _, Some(count @ 1..)) => Some(format!("{start}+{count}")),
        (Some(1..), ..) => Some(format!("{start}-")),
        _ => None,
    })
}

fn take(fields: &mut Map<String, Value>, names: &[&str]) -> Option<(String, Value)> {
    let is_given = |value: &Value| !value.is_null() && value != "";
    let key = fields.iter().find(|(key, value)| names.contains(&folded(key).as_str()) && is_given(value))?.0.clone();
    fields.shift_remove_entry(&key)
}

fn whole_number((name, value): (String, Value)) -> Result<i64, String> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let whole = number.filter(|number| number.fract() == 0.0);
    whole.map(|whole| whole as i64).ok_or_else(|| format!("`{name}` must be a whole number"))
}
