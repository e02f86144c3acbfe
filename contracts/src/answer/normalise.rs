//! Edits that fold different spellings of one answer into its schema's spelling.

use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

/// Drops nulls, which mean the same as a missing field, and turns `snake_case` keys into `camelCase`.
pub fn tidy(object: &mut Object) {
    object.retain(|_, value| !value.is_null());
    let snake: Vec<String> = object.keys().filter(|key| key.contains('_')).cloned().collect();
    for key in snake {
        alias(object, &camel_case(&key), &[&key]);
    }
}

/// Gives `key` the value of its first alias, unless it has its own.
pub fn alias(object: &mut Object, key: &str, aliases: &[&str]) {
    if !object.contains_key(key)
        && let Some(value) = aliases.iter().find_map(|alias| object.shift_remove(*alias))
    {
        object.insert(key.to_owned(), value);
    }
}

/// Reads a lone string as a list of one.
pub fn listify(object: &mut Object, key: &str) {
    if let Some(value) = object.get_mut(key).filter(|value| value.is_string()) {
        *value = Value::Array(vec![value.take()]);
    }
}

/// Reads `Done` as `done`, and `not applicable` as `not_applicable`.
pub fn keyword(object: &mut Object, key: &str) {
    if let Some(Value::String(word)) = object.get_mut(key) {
        *word = word.trim().to_lowercase().replace([' ', '-'], "_");
    }
}

/// The objects listed under `key`, each tidied.
pub fn entries<'a>(object: &'a mut Object, key: &str) -> Vec<&'a mut Object> {
    let list = object.get_mut(key).and_then(Value::as_array_mut);
    let mut entries: Vec<_> = list.into_iter().flatten().filter_map(Value::as_object_mut).collect();
    entries.iter_mut().for_each(|entry| tidy(entry));
    entries
}

fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    let mut camel = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        camel.extend(letters);
    }
    camel
}
