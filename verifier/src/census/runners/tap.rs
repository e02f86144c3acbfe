//! node-tap. Its files, suites and tests are all subtests, and only assertions are plain results.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::tally::{add_failure, counted_by_name, empty};
use crate::census::text::{TapPoint, indent, is_script};

pub struct Tap;

#[derive(Default)]
struct Subtest<'a> {
    title: &'a str,
    depth: usize,
    has_subtests: bool,
    has_failed_subtest: bool,
    assertions: usize,
    has_failed_assertion: bool,
    has_thrown: bool,
}

impl TestRunner for Tap {
    fn id(&self) -> Runner {
        Runner::Tap
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let lines = printed.lines;
        let start = lines.iter().position(|line| line.starts_with("TAP version"))?;
        let end = lines.iter().rposition(|line| line.starts_with("# time="))?;
        let mut census = empty(Runner::Tap);
        let mut root = Subtest { title: "the tests", ..Subtest::default() };
        let mut open: Vec<Subtest<'_>> = Vec::new();
        for line in lines.get(start..end)? {
            let (depth, text) = (indent(line), line.trim_start());
            if let Some(title) = text.strip_prefix("# Subtest: ") {
                open.push(Subtest { title, depth, ..Subtest::default() });
            } else if text.starts_with("tapCaught: ") || text.starts_with("expired: ") {
                open.last_mut().unwrap_or(&mut root).has_thrown = true;
            } else if let Some(point) = TapPoint::parse(text) {
                let finished = open.pop_if(|subtest| subtest.depth == depth);
                if point.is_excused {
                    census.skips += 1;
                    continue;
                }
                if let Some(subtest) = &finished {
                    record(&mut census, &open, subtest, point.passed);
                }
                open.last_mut().unwrap_or(&mut root).note(finished.is_some(), point.passed);
            }
        }
        if root.assertions > 0 {
            record(&mut census, &[], &root, !root.has_failed_assertion);
        }
        Some(counted_by_name(census))
    }

    fn programs(&self) -> &'static str {
        "tap"
    }

    fn fails_otherwise(&self, line: &str) -> bool {
        line.starts_with("# ERROR: incomplete ") || line.starts_with("ERROR: incomplete ")
    }

    fn cut_short(&self, output: &str) -> Option<&'static str> {
        output.lines().any(|line| line.starts_with("Bail out!")).then_some("drop --bail")
    }
}

impl Subtest<'_> {
    fn note(&mut self, is_subtest: bool, passed: bool) {
        if is_subtest {
            self.has_subtests = true;
            self.has_failed_subtest |= !passed;
        } else {
            self.assertions += 1;
            self.has_failed_assertion |= !passed;
        }
    }
}

fn record(census: &mut Census, outer: &[Subtest<'_>], subtest: &Subtest<'_>, passed: bool) {
    let name = outer.iter().chain([subtest]).map(|subtest| subtest.title).collect::<Vec<_>>().join(" > ");
    let name = name.replace("\\#", "#");
    let is_file = is_script(subtest.title);
    let is_test = !subtest.has_subtests && (!is_file || (subtest.assertions > 0 && !subtest.has_thrown));
    match (is_test, passed) {
        (true, true) => census.passed.push(name),
        (true, false) => add_failure(census, name, subtest.has_thrown || !subtest.has_failed_assertion),
        (false, false) if subtest.has_failed_assertion || !subtest.has_failed_subtest => census.unloaded.push(name),
        (false, _) => {}
    }
}
