//! Calls that models make as they would in other agents, turned into the calls that they mean here.

use serde_json::{Value, json};

use crate::files::{BEGIN_PATCH, TypedPatch};
use crate::input;

/// A tool's name and its input.
pub(crate) type Step = (&'static str, Value);

/// Also takes a patch that stands in place of the JSON, as it does where `apply_patch` is a free-form tool.
pub(crate) fn parse_arguments(arguments: &str) -> Result<Value, String> {
    if arguments.trim_start().starts_with(BEGIN_PATCH) { Ok(arguments.into()) } else { input::parse(arguments) }
}

/// The calls to make instead of this one, each only if the one before succeeded.
pub(crate) fn translate(tool: &str, input: &Value) -> Option<Vec<Step>> {
    let is_patch = |text: &Value| text.as_str().is_some_and(|text| text.trim_start().starts_with(BEGIN_PATCH));
    match tool {
        "apply_patch" if is_patch(input) => Some(vec![("apply_patch", json!({"input": input}))]),
        "edit" if is_patch(&input["patch"]) => Some(vec![("apply_patch", json!({"input": input["patch"]}))]),
        "run_command" => command(input),
        "run_process" => {
            let words = [vec![input["command"].as_str()?.to_owned()], words(&input["args"])?].concat();
            TypedPatch::in_words(&words).map(|typed| steps_of(typed, input))
        }
        _ => None,
    }
}

fn command(input: &Value) -> Option<Vec<Step>> {
    let key = ["command", "cmd"].into_iter().find(|key| !input[key].is_null())?;
    if let Some(line) = input[key].as_str() {
        return TypedPatch::find(line).map(|typed| steps_of(typed, input));
    }
    let words = words(&input[key])?;
    if let Some(typed) = TypedPatch::in_words(&words) {
        return Some(steps_of(typed, input));
    }
    let mut input = input.clone();
    input[key] = shlex::try_join(words.iter().map(String::as_str)).ok()?.into();
    Some(vec![("run_command", input)])
}

/// The other fields of the input go along, so that one such as `workdir` is refused and not dropped.
fn steps_of(typed: TypedPatch, input: &Value) -> Vec<Step> {
    let with = |key: &str, value: String| {
        let mut fields = input.as_object().cloned().unwrap_or_default();
        fields.retain(|name, _| !["command", "cmd", "args"].contains(&name.as_str()));
        fields.insert(key.to_owned(), value.into());
        Value::Object(fields)
    };
    let mut steps = vec![("apply_patch", with("input", typed.patch))];
    steps.extend(typed.rest.map(|rest| ("run_command", with("command", rest))));
    steps
}

fn words(list: &Value) -> Option<Vec<String>> {
    serde_json::from_value(list.clone()).ok()
}
