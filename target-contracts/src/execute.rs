//! Runs each test in a process of its own, and judges it.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, panic, thread};

use jeden_process::{Ending, Output};

use crate::cargo::Workspace;
use crate::console::Progress;
use crate::error::{Context, Result};
use crate::evidence::keep_state;
use crate::evidence::trace::{Test, Verdict};
use crate::journal::{Invocation, Journal};
use crate::plan::Planned;

/// A test that used a model writes its name to this file in its state folder.
const MODEL_FILE: &str = "model.txt";

pub struct Executor<'a> {
    pub journal: &'a Journal<'a>,
    pub workspace: &'a Workspace,
    pub jobs: NonZeroUsize,
    /// From the command line, which wins over the settings.
    pub timeout: Option<Duration>,
}

impl Executor<'_> {
    pub fn run_all(&self, planned: &[Planned]) -> Result<Vec<Test>> {
        let progress = Progress::new(planned.iter().filter(|test| test.skipped.is_none()).count());
        let run = |test: &&Planned| self.run(test, &progress).map(|result| (test.number, result));
        let (alone, together): (Vec<_>, Vec<_>) =
            planned.iter().partition(|test| test.area.is_some_and(|area| area.alone));
        let mut results = in_parallel(self.jobs, &together, run)?;
        results.extend(in_parallel(NonZeroUsize::MIN, &alone, run)?);
        results.sort_by_key(|(number, _)| *number);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn run(&self, test: &Planned, progress: &Progress) -> Result<Test> {
        let skipped = test.skipped.clone().or_else(|| self.journal.interrupted().then(|| "interrupted".to_owned()));
        let mut result = Test {
            suite: test.case.suite.name.clone(),
            name: test.case.name.clone(),
            status: Verdict::Skipped,
            reason: skipped,
            seconds: 0.0,
            output: None,
            state: None,
            model: None,
        };
        if result.reason.is_some() {
            return Ok(result);
        }
        progress.started(&result);
        // Outside the run's folder: only a redacted copy belongs there, and the workspace's repository is around it.
        let state = tempfile::Builder::new().prefix("contract-").tempdir().to("create", "a temporary folder")?;
        let place = format!("tests/{:04}-{}", test.number, file_name(&test.case.name));
        let log = format!("{place}.log");
        let output = self.journal.test(&log, &self.invocation(test, state.path()))?;

        let store = self.journal.store;
        (result.status, result.reason) = judge(&output, test.case.suite.lists_tests);
        result.seconds = output.duration.as_secs_f64();
        result.output = Some(log);
        result.model =
            fs::read_to_string(state.path().join(MODEL_FILE)).ok().map(|name| store.redact_text(name.trim()));
        result.state = keep_state(store, &self.workspace.settings, state.path(), &place)?.then_some(place);
        progress.finished(&result, store);
        Ok(result)
    }

    fn invocation(&self, test: &Planned, state: &Path) -> Invocation {
        let configured = test.area.and_then(|area| area.timeout).unwrap_or(self.workspace.settings.timeout);
        let arguments = ["--exact", "--nocapture", "--include-ignored", "--color=never", &test.case.name];
        let arguments = if test.case.suite.lists_tests { &arguments[..] } else { &[] };
        let mut invocation = test.case.suite.invocation(arguments, self.timeout.unwrap_or(configured.0));
        invocation.environment.insert("CONTRACT_STATE_DIR".into(), state.into());
        if let Some((program, arguments)) = test.area.and_then(|area| area.wrapper.split_first()) {
            let root = &self.workspace.metadata.workspace_root;
            let program = if program.contains('/') { root.join(program).into() } else { program.clone() };
            invocation.argv.splice(..0, [program].into_iter().chain(arguments.iter().cloned()));
        }
        invocation
    }
}

fn judge(output: &Output, prints_verdict: bool) -> (Verdict, Option<String>) {
    match output.ending {
        Ending::Exited(0) if !prints_verdict => (Verdict::Passed, None),
        // Status 0 alone is also what a test gives that calls `exit` half-way, or a name that selects nothing.
        Ending::Exited(0) => match output.stdout.text().rsplit_once("test result: ok. ") {
            Some((_, counts)) if counts.starts_with("1 passed") => (Verdict::Passed, None),
            Some((_, counts)) if counts.starts_with("0 passed; 0 failed; 1 ignored") => {
                (Verdict::Skipped, Some("ignored".to_owned()))
            }
            _ => (Verdict::Failed, Some("exited with status 0 without reporting that it passed".to_owned())),
        },
        Ending::Exited(_) | Ending::Signalled(_) | Ending::OverLimit(_) => {
            (Verdict::Failed, Some(output.ending.to_string()))
        }
        Ending::TimedOut => (Verdict::TimedOut, Some("reached its time limit; --timeout raises it".to_owned())),
        Ending::Cancelled => (Verdict::Interrupted, Some("interrupted".to_owned())),
    }
}

fn file_name(test: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' };
    test.replace("::", ".").chars().map(plain).take(100).collect()
}

/// Maps `items` on up to `jobs` threads and keeps their order. After an error no further item is begun.
pub fn in_parallel<'a, T: Sync, R: Send>(
    jobs: NonZeroUsize,
    items: &'a [T],
    work: impl Fn(&'a T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let give_up = |_: &_| next.store(items.len(), Ordering::Relaxed);
        indices.map_while(|index| Some((index, work(items.get(index)?).inspect_err(give_up)))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.get().min(items.len())).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
