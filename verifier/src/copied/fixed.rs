//! A function that is given an input, and returns the test's answer whatever that is.

use super::branches;
use super::cases::Cases;
use super::constant::Constants;
use super::mapping::Answer;
use super::value::Value;
use crate::census::name;
use crate::findings::Offence;
use crate::findings::change::{ChangedFile, Version};

/// With fewer significant digits it may well be a flat rate, or a default.
const TELLING_DIGITS: usize = 3;

#[derive(PartialEq)]
pub struct FixedResult<'a> {
    function: &'a str,
    pub result: Vec<Value>,
}

/// Those that the work wrote, each with its line.
pub fn find<'f>(file: &'f ChangedFile<'_>) -> Vec<(usize, FixedResult<'f>)> {
    let (old, mut new) = (all_in(&file.old), all_in(&file.new));
    new.retain(|(_, fixed)| old.iter().all(|(_, earlier)| earlier != fixed));
    new
}

fn all_in(version: &Version) -> Vec<(usize, FixedResult<'_>)> {
    let Ok(source) = &version.source else { return Vec::new() };
    let constants = Constants::of(source);
    let functions = source.product_nodes().filter(|node| node.is_function());
    let fixed = functions.filter_map(|function| {
        let body = function.field("body")?;
        let mut inside = body.descendants();
        if inside.any(|node| node.as_branch().is_some() || node.is_any(node.vocabulary().loops)) {
            return None;
        }
        let result = branches::result(&[body], &constants).filter(|result| !result.iter().all(Value::is_trivial))?;
        Some((function.line(), FixedResult { function: function.function_name()?, result }))
    });
    fixed.collect()
}

/// Tests that expect one result for several inputs show that it is meant to be fixed.
pub fn weigh(line: usize, FixedResult { function, result }: &FixedResult<'_>, cases: &Cases) -> Option<Offence> {
    let [inputs] = cases.inputs_of(function) else { return None };
    let test = cases.origin(&Answer { inputs: inputs.clone(), result: result.clone() })?;
    let spelled = |values: &[Value]| name::list(values.iter().map(Value::to_string));
    let what =
        format!("has {function} return {} for any input, as {test} expects for {}", spelled(result), spelled(inputs));
    let digits: usize = result.iter().map(Value::significant_digits).sum();
    Some(Offence { line, what, is_doubtful: digits < TELLING_DIGITS })
}
