//! A GoogleTest program that is started by itself.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::tally::{add_failure, counted_by_name, empty};
use crate::census::text::count;

const RULE: &str = "[==========] ";
const START: &str = "[ RUN      ] ";

pub struct Gtest;

impl TestRunner for Gtest {
    fn id(&self) -> Runner {
        Runner::Gtest
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let banners: Vec<&str> = printed.lines.iter().filter_map(|line| line.strip_prefix(RULE)).collect();
        let (endings, openings): (Vec<&str>, Vec<&str>) = banners.iter().partition(|text| text.contains(" ran."));
        if !banners.iter().any(|text| text.contains(" test suite") || text.contains(" test case")) {
            return None;
        }
        let mut census = empty(Runner::Gtest);
        for section in printed.lines.chunk_by(|_, next| !next.starts_with(START)) {
            let Some(test) = section[0].strip_prefix(START) else { continue };
            // A test's own output may leave the verdict in the middle of a line.
            let ended = |verdict: &str| section.iter().any(|line| has_verdict(line, verdict, test));
            let name = test.replacen('.', "::", 1);
            if ended("[       OK ] ") {
                census.passed.push(name);
            } else if ended("[  SKIPPED ] ") {
                census.skips += 1;
            } else {
                let has_thrown =
                    section.iter().any(|line| line.contains("C++ exception") && line.contains("thrown in"));
                add_failure(&mut census, name, has_thrown || !ended("[  FAILED  ] "));
            }
        }
        if openings.len() > endings.len() && census.crashed.is_empty() {
            census.unloaded.push("a test program, which ended before its summary".to_owned());
        }
        let mut census = counted_by_name(census);
        // `--gtest_brief` names only failures.
        let passes = printed.lines.iter().filter_map(|line| line.strip_prefix("[  PASSED  ] "));
        census.ran =
            census.ran.max(passes.map(|text| count(text, &["test", "tests"])).sum::<usize>() + census.failures);
        Some(census)
    }
}

fn has_verdict(line: &str, verdict: &str, test: &str) -> bool {
    line.split_once(verdict).is_some_and(|(_, rest)| rest.split([' ', ',']).next() == Some(test))
}
