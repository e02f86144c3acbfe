//! JUnit XML, from any runner.

use jeden_contracts::proof::{Census, Runner};
use roxmltree::{Document, Node, ParsingOptions};

use super::evidence::{Reading, Report};
use super::tally::{add_failure, counted_by_name, empty, merge};
use super::text::is_assertion;

/// The reports that a run wrote, and one that it printed.
pub fn read(reports: &[Report], output: &str) -> Reading {
    let mut censuses = Vec::new();
    let mut unread = Vec::new();
    for report in reports {
        match report.text.as_deref().map_err(String::clone).and_then(parse) {
            Ok(census) => censuses.extend(census),
            Err(cause) => unread.push(format!("the report {} could not be read: {cause}", report.path)),
        }
    }
    match embedded(output).map(parse) {
        Some(Ok(census)) => censuses.extend(census),
        Some(Err(cause)) => unread.push(format!("the report in the output could not be read: {cause}")),
        None => {}
    }
    Reading { census: censuses.into_iter().reduce(merge), unread }
}

fn embedded(output: &str) -> Option<&str> {
    let start = output.find("<testsuite")?;
    let close = if output[start..].starts_with("<testsuites") { "</testsuites>" } else { "</testsuite>" };
    output.get(start..output.rfind(close)? + close.len())
}

/// `None` for a document of another kind, such as a coverage report.
fn parse(xml: &str) -> Result<Option<Census>, String> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(xml, options).map_err(|error| error.to_string())?;
    if !document.root_element().tag_name().name().starts_with("testsuite") {
        return Ok(None);
    }
    let mut census = empty(Runner::Junit);
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |tag| case.children().find(|child| child.has_tag_name(tag));
        let parts = [case.attribute("classname"), case.attribute("name")];
        let name = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("::");
        match child("error").or_else(|| child("failure")) {
            Some(fault) if is_before_any_test(case, fault) => census.unloaded.push(name),
            Some(fault) => add_failure(&mut census, name, is_crash(fault)),
            None if child("skipped").is_some() => census.skips += 1,
            None => census.passed.push(name),
        }
    }
    Ok(Some(counted_by_name(census)))
}

/// A module or class that could not be set up is reported as a test, which is gone once it can be.
fn is_before_any_test(case: Node<'_, '_>, fault: Node<'_, '_>) -> bool {
    let name = case.attribute("name").unwrap_or_default();
    fault.attribute("message") == Some("collection failure")
        || ["", "initializationError", "classMethod"].contains(&name)
        || (name.contains('.') && !name.contains(' ') && case.attribute("classname") == Some(name))
}

/// Gradle and pytest call every fault a failure, and name its class.
fn is_crash(fault: Node<'_, '_>) -> bool {
    let described = fault.attribute("type").or(fault.attribute("message")).unwrap_or_default();
    let class = described.split([':', ' ']).next().unwrap_or_default();
    let is_thrown = class.ends_with("Exception") || class.ends_with("Error");
    fault.has_tag_name("error") || (is_thrown && !is_assertion(class))
}
