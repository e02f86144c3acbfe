use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::document::JSON_SYNTAX;

pub(super) fn set(text: &str, path: &[&str], value: &Value) -> Option<String> {
    let root = CstRootNode::parse(text, &JSON_SYNTAX).ok()?;
    let (last, parents) = path.split_last()?;
    let parent = parents.iter().fold(root.object_value_or_set(), |object, name| object.object_value_or_set(name));
    match parent.get(last) {
        Some(member) => member.set_value(input(value)),
        None => drop(parent.append(last, input(value))),
    }
    Some(root.to_string())
}

pub(super) fn remove(text: &str, path: &[&str]) -> Option<String> {
    let root = CstRootNode::parse(text, &JSON_SYNTAX).ok()?;
    remove_from(&root.object_value()?, path)?;
    Some(root.to_string())
}

/// A group that the removal leaves with neither members nor comments goes too.
fn remove_from(object: &CstObject, path: &[&str]) -> Option<()> {
    let (name, rest) = path.split_first()?;
    let member = object.get(name)?;
    if !rest.is_empty() {
        let group = member.object_value()?;
        remove_from(&group, rest)?;
        if !group.properties().is_empty() || group.children().iter().any(|child| child.is_comment()) {
            return Some(());
        }
    }
    member.remove();
    Some(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(name, member)| (name.clone(), input(member))).collect())
        }
    }
}
