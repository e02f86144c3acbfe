//! tape. It reports each assertion, under a comment that names its test.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use super::node;
use crate::census::tally::{add_failure, counted_by_name, empty};
use crate::census::text::TapPoint;

pub struct Tape;

impl TestRunner for Tape {
    fn id(&self) -> Runner {
        Runner::Node
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let lines = printed.lines;
        node::total(lines, "tests ").and(node::total(lines, "pass ")).filter(|_| !node::has_printed(lines))?;
        let mut census = empty(Runner::Node);
        for part in lines.chunk_by(|_, next| !next.starts_with("# ")) {
            let title = part[0].strip_prefix("# ").unwrap_or("the tests");
            let points = part.iter().filter_map(|line| TapPoint::parse(line)).filter(|point| !point.is_excused);
            let results: Vec<bool> = points.map(|point| point.passed).collect();
            if title.starts_with("SKIP ") {
                census.skips += 1;
            } else if results.contains(&false) {
                let has_thrown = part.iter().any(|line| line.trim_start() == "operator: error");
                add_failure(&mut census, title.to_owned(), has_thrown);
            } else if !results.is_empty() {
                census.passed.push(title.to_owned());
            }
        }
        Some(counted_by_name(census))
    }

    fn programs(&self) -> &'static str {
        "tape"
    }
}
