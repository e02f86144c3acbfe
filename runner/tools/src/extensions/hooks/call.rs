//! A tool call as one hook is shown it, and the hook's changes to its input.

use serde_json::{Map, Value, json};

use super::hook::Hook;
use super::likeness::{Field, Likeness};
use super::matcher::meets_condition;
use crate::context::Context;

pub(super) struct ShownCall<'a> {
    likeness: &'a Likeness,
    /// Set for a hook that knows the call by the other agent's name.
    foreign_name: Option<&'static str>,
    facts: Value,
}

impl<'a> ShownCall<'a> {
    /// `None` if the hook is not concerned.
    pub fn to(hook: &Hook, input: &Value, likeness: &'a Likeness, cx: &Context<'_>) -> Option<Self> {
        let by_our_name = [cx.tool].into_iter().chain(likeness.own_name).any(|name| hook.matcher.takes(name));
        let foreign_name = hook.matcher.foreign_name(likeness).filter(|_| hook.is_copied || !by_our_name);
        let is_met = |condition: &String| meets_condition(condition, likeness, cx.jail().root());
        if !(by_our_name || foreign_name.is_some()) || !hook.condition.as_ref().is_none_or(is_met) {
            return None;
        }
        let mut tool_input = input.clone();
        if let Some(fields) = tool_input.as_object_mut() {
            for Field { name, value, .. } in &likeness.fields {
                if foreign_name.is_some() || fields.get(*name).is_none_or(Value::is_null) {
                    fields.insert((*name).to_owned(), value.clone());
                }
            }
        }
        // A guard on our own names looks for a path in `input`, which a patch for several files has none of.
        let mut own_input = input.clone();
        if let Some(path) = likeness.field("path").filter(|_| cx.tool == "apply_patch") {
            own_input["path"] = path.clone();
        }
        let facts = json!({
            "tool": cx.tool,
            "tool_name": foreign_name.unwrap_or(cx.tool),
            "input": own_input,
            "tool_input": tool_input,
            "tool_use_id": cx.call_id,
        });
        Some(Self { likeness, foreign_name, facts })
    }

    pub fn is_foreign(&self) -> bool {
        self.foreign_name.is_some()
    }

    pub fn facts(&self) -> Value {
        self.facts.clone()
    }

    /// Takes over the fields that a hook has changed. The error names one that stands for no single input.
    pub fn update(&self, input: &mut Value, changed: Map<String, Value>) -> Result<(), String> {
        let shown = &self.facts["tool_input"];
        for (name, value) in changed.into_iter().filter(|(name, value)| shown[name] != *value) {
            let field = self.likeness.fields.iter().find(|field| field.name == name && field.value == shown[&name]);
            match field {
                None => _ = input.as_object_mut().map(|fields| fields.insert(name, value)),
                Some(field) => *source_of(field, input).ok_or(name)? = value,
            }
        }
        Ok(())
    }
}

fn source_of<'v>(field: &Field, input: &'v mut Value) -> Option<&'v mut Value> {
    let is_one_replacement = input["replacements"].as_array().is_some_and(|list| list.len() == 1);
    let pointer = match field.name {
        "old_string" if is_one_replacement => "/replacements/0/old",
        "new_string" if is_one_replacement => "/replacements/0/new",
        _ => field.source?,
    };
    input.pointer_mut(pointer)
}
