use serde_json::Value;
use yaml_edit::{Mapping, YamlFile};

pub(super) fn set(text: &str, path: &[&str], value: &Value) -> Option<String> {
    let text = if text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
    let file: YamlFile = text.parse().ok()?;
    let (last, parents) = path.split_last()?;
    let mut mapping = file.ensure_document().as_mapping()?;
    for name in parents {
        if mapping.get_mapping(*name).is_none() {
            mapping.set(*name, Mapping::new_pending_block());
        }
        mapping = mapping.get_mapping(*name)?;
    }
    // JSON's spelling of a value is valid YAML, in block and flow style alike.
    let spelled: YamlFile = format!("value: {value}").parse().ok()?;
    mapping.set(*last, spelled.document()?.get("value")?);
    Some(file.to_string())
}

pub(super) fn remove(text: &str, path: &[&str]) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    let (last, parents) = path.split_last()?;
    let root = file.document()?.as_mapping()?;
    parents.iter().try_fold(root, |mapping, name| mapping.get_mapping(*name))?.remove(*last)?;
    Some(file.to_string())
}
