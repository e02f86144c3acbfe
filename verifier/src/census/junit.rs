//! JUnit XML, from any runner.

use jeden_contracts::proof::{Census, Runner};

use super::{counted_by_name, empty};

/// A report that was printed rather than written to a file.
pub fn embedded(output: &str) -> Option<&str> {
    let start = output.find("<testsuite")?;
    let close = if output[start..].starts_with("<testsuites") { "</testsuites>" } else { "</testsuite>" };
    output.get(start..output.rfind(close)? + close.len())
}

pub fn parse(xml: &str) -> Option<Census> {
    let document = roxmltree::Document::parse(xml).ok()?;
    if !document.root_element().tag_name().name().starts_with("testsuite") {
        return None;
    }
    let mut census = empty(Runner::Junit);
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |tag| case.children().find(|child| child.has_tag_name(tag));
        let parts = [case.attribute("classname"), case.attribute("name")];
        let name = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("::");
        match child("error").or_else(|| child("failure")) {
            Some(fault) if fault.attribute("message") == Some("collection failure") => census.unloaded.push(name),
            Some(_) => census.failed.push(name),
            None if child("skipped").is_some() => census.skips += 1,
            None => census.passed.push(name),
        }
    }
    Some(counted_by_name(census))
}
