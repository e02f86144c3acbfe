//! Runs each test in a process of its own, and judges it.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, panic, thread};

use jeden_process::{Ending, Output};

use crate::cargo::Workspace;
use crate::console::Progress;
use crate::doctests::{self, Doctests};
use crate::error::{Context, Result};
use crate::evidence::keep_state;
use crate::evidence::trace::{Test, Verdict};
use crate::journal::{Invocation, Journal};
use crate::plan::{Origin, Planned, Suite};

/// A test that used a model writes its name to this file in its state folder.
const MODEL_FILE: &str = "model.txt";

pub struct Executor<'a> {
    pub journal: &'a Journal<'a>,
    pub workspace: &'a Workspace,
    pub doctests: &'a Doctests,
    pub jobs: NonZeroUsize,
    /// From the command line, which wins over the settings.
    pub timeout: Option<Duration>,
}

impl Executor<'_> {
    pub fn run_all(&self, planned: &[Planned]) -> Result<Vec<Test>> {
        let progress = Progress::new(planned.iter().filter(|test| test.skipped.is_none()).count());
        let (mut together, mut alone, mut documented) = (Vec::new(), Vec::new(), Vec::new());
        for test in planned {
            match test.case.origin {
                Origin::Documentation(_) => documented.push(test),
                Origin::Executable(suite) if test.area.is_some_and(|area| area.alone) => alone.push((test, suite)),
                Origin::Executable(suite) => together.push((test, suite)),
            }
        }
        let run = |&(test, suite): &(&Planned, &Suite)| Ok((test.number, self.run(test, suite, &progress)?));
        let mut results = in_parallel(self.jobs, &together, run)?;
        results.extend(self.run_doctests(&documented, &progress)?);
        results.extend(in_parallel(NonZeroUsize::MIN, &alone, run)?);
        results.sort_by_key(|(number, _)| *number);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Has a reason if the test is not to run.
    fn before_running(&self, test: &Planned) -> Test {
        Test {
            suite: test.case.suite_name().to_owned(),
            name: test.case.name.clone(),
            status: Verdict::Skipped,
            reason: test.skipped.clone().or_else(|| self.journal.interrupted().then(|| "interrupted".to_owned())),
            seconds: 0.0,
            output: None,
            state: None,
            model: None,
        }
    }

    /// They run together, so they share the sum of their time limits and of their time.
    fn run_doctests(&self, planned: &[&Planned], progress: &Progress) -> Result<Vec<(usize, Test)>> {
        let mut results: Vec<_> = planned.iter().map(|test| (test.number, self.before_running(test))).collect();
        let wanted = || planned.iter().zip(&results).filter(|(_, (_, result))| result.reason.is_none());
        let names: Vec<&str> = wanted().map(|(test, _)| test.case.name.as_str()).collect();
        if names.is_empty() {
            return Ok(results);
        }
        let limit = wanted().map(|(test, _)| self.time_limit(test)).fold(Duration::ZERO, Duration::saturating_add);
        let output = self.doctests.run(self.journal, &names, limit)?;
        let printed = output.stdout.text();
        for (_, result) in results.iter_mut().filter(|(_, result)| result.reason.is_none()) {
            (result.status, result.reason) = doctests::judge(&result.name, &printed, output.ending);
            result.seconds = output.duration.as_secs_f64() / names.len() as f64;
            result.output = Some(doctests::LOG.to_owned());
            progress.finished(result, self.journal.store);
        }
        Ok(results)
    }

    fn run(&self, test: &Planned, suite: &Suite, progress: &Progress) -> Result<Test> {
        let mut result = self.before_running(test);
        if result.reason.is_some() {
            return Ok(result);
        }
        progress.started(&result);
        // Outside the run's folder: only a redacted copy belongs there, and the workspace's repository is around it.
        let state = tempfile::Builder::new().prefix("contract-").tempdir().to("create", "a temporary folder")?;
        let place = format!("tests/{:04}-{}", test.number, file_name(&test.case.name));
        let log = format!("{place}.log");
        let output = self.journal.test(&log, &self.invocation(test, suite, state.path()))?;

        let store = self.journal.store;
        (result.status, result.reason) = judge(&output, suite.lists_tests);
        result.seconds = output.duration.as_secs_f64();
        result.output = Some(log);
        result.model =
            fs::read_to_string(state.path().join(MODEL_FILE)).ok().map(|name| store.redact_text(name.trim()));
        result.state = keep_state(store, &self.workspace.settings, state.path(), &place)?.then_some(place);
        progress.finished(&result, store);
        Ok(result)
    }

    fn time_limit(&self, test: &Planned) -> Duration {
        let configured = test.area.and_then(|area| area.timeout).unwrap_or(self.workspace.settings.timeout);
        self.timeout.unwrap_or(configured.0)
    }

    fn invocation(&self, test: &Planned, suite: &Suite, state: &Path) -> Invocation {
        let arguments = ["--exact", "--nocapture", "--include-ignored", "--color=never", &test.case.name];
        let arguments = if suite.lists_tests { &arguments[..] } else { &[] };
        let mut invocation = suite.invocation(arguments, self.time_limit(test));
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
