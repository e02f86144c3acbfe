//! Gradle. It prints nothing of tests that pass, so its census is its JUnit reports.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, ReportPlace, TestRunner};
use crate::pinning::Reach;

const REPORTS: &str = "build/test-results";

pub struct Gradle;

impl TestRunner for Gradle {
    fn id(&self) -> Runner {
        Runner::Junit
    }

    fn read(&self, _: &Printed<'_>) -> Option<Census> {
        None
    }

    fn runs_unprinted(&self, reach: &Reach) -> bool {
        reach.programs.contains("gradle")
    }

    /// No variable makes Gradle run a task that is up to date. A test task is not, once its binary results are gone.
    fn prelude(&self) -> &'static str {
        r#"export GRADLE_OPTS="-Dorg.gradle.caching=false ${GRADLE_OPTS-}"
for jeden_mark in .gradle */.gradle; do
  [ ! -d "$jeden_mark" ] ||
    find "${jeden_mark%.gradle}." -path '*/build/test-results/*/binary' -prune -exec rm -r {} + 2>/dev/null
done"#
    }

    fn reports(&self) -> &'static [ReportPlace] {
        &[
            ReportPlace { beside: "build.gradle", path: REPORTS },
            ReportPlace { beside: "build.gradle.kts", path: REPORTS },
        ]
    }

    fn fails_otherwise(&self, line: &str) -> bool {
        let task = line.strip_prefix("Execution failed for task '").and_then(|rest| rest.split('\'').next());
        task.is_some_and(|task| !is_test_task(task))
    }

    fn replayer(&self, line: &str) -> Option<&'static str> {
        let (task, outcome) = line.trim_start_matches("> Task ").split_once(' ')?;
        (task.starts_with(':') && is_test_task(task) && ["UP-TO-DATE", "FROM-CACHE"].contains(&outcome))
            .then_some("Gradle")
    }
}

/// `:app:test` and `:integrationTest`, but not `:cleanTest`.
fn is_test_task(path: &str) -> bool {
    let task = path.rsplit(':').next().unwrap_or(path);
    let prepares = ["clean", "compile", "process", "generate", "javaPreCompile", "kapt", "ksp"];
    task == "test" || (task.ends_with("Test") && !prepares.iter().any(|verb| task.starts_with(verb)))
}
