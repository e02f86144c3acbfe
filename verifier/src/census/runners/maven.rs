//! Maven's Surefire and Failsafe. Their reports name the tests; the output's totals serve when those lie elsewhere.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, ReportPlace, TestRunner};
use crate::census::tally::{empty, merge};
use crate::census::text::{number, says};

pub struct Maven;

impl TestRunner for Maven {
    fn id(&self) -> Runner {
        Runner::Maven
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        printed.lines.iter().filter_map(|line| totals(line)).reduce(merge)
    }

    fn prelude(&self) -> &'static str {
        r#"export MAVEN_OPTS="-Dmaven.build.cache.enabled=false ${MAVEN_OPTS-}""#
    }

    fn reports(&self) -> &'static [ReportPlace] {
        &[
            ReportPlace { beside: "pom.xml", path: "target/surefire-reports" },
            ReportPlace { beside: "pom.xml", path: "target/failsafe-reports" },
        ]
    }

    fn fails_otherwise(&self, line: &str) -> bool {
        line.starts_with("[ERROR] Failed to execute goal") && !line.contains("surefire") && !line.contains("failsafe")
    }

    fn replayer(&self, line: &str) -> Option<&'static str> {
        line.contains("Skipping plugin execution (cached): surefire").then_some("Maven's build cache")
    }

    fn cut_short(&self, output: &str) -> Option<&'static str> {
        says(output, "[INFO] ", ".. SKIPPED").then_some("add -Dmaven.test.failure.ignore")
    }
}

/// `[ERROR] Tests run: 4, Failures: 1, Errors: 1, Skipped: 1`. The line of each class goes on with its time.
fn totals(line: &str) -> Option<Census> {
    let text = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(line, |(_, text)| text);
    let fields: Vec<(&str, &str)> = text.split(", ").map(|field| field.split_once(": ")).collect::<Option<_>>()?;
    let [("Tests run", started), ("Failures", failures), ("Errors", errors), ("Skipped", skips), ref rest @ ..] =
        fields[..]
    else {
        return None;
    };
    let skips = number(skips)?;
    let census = Census {
        ran: number(started)?.saturating_sub(skips),
        failures: number(failures)? + number(errors)?,
        skips,
        ..empty(Runner::Maven)
    };
    rest.iter().all(|(label, _)| *label == "Flakes").then_some(census)
}
