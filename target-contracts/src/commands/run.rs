//! A run from start to seal. However it ends, it leaves a signed trace.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, panic, thread};

use jeden_attest::{SigningKey, digest_file};
use jeden_secrets::{Redactor, Secrets};
use jiff::Timestamp;

use crate::arguments::RunOptions;
use crate::cargo::{Executable, Report, Scope, TestEnvironment, Workspace};
use crate::doctests::Doctests;
use crate::error::{Error, Result};
use crate::evidence::trace::{self, Role, Status, Trace, Verdict};
use crate::evidence::{self, Store};
use crate::execute::{Executor, in_parallel};
use crate::journal::Journal;
use crate::plan::{self, Suite};
use crate::{console, source, stage};

pub fn run(manifest: Option<&Path>, options: &RunOptions) -> Result<ExitCode> {
    let workspace = Workspace::find(manifest)?;
    let scope = workspace.scope(&options.build.packages)?;
    options.selection.check(&workspace.settings)?;
    let key = signing_key()?;

    let (clock, started_at) = (Instant::now(), Timestamp::now());
    let store = Store::create(&workspace.runs_folder(), started_at, redactor(&workspace))?;
    let journal = Journal::new(&store)?;
    let mut trace = Trace {
        version: trace::VERSION,
        harness: concat!("target-contracts ", env!("CARGO_PKG_VERSION")).to_owned(),
        arguments: env::args_os().skip(1).map(|word| store.redact_text(&word.to_string_lossy())).collect(),
        started_at,
        signer: key.signer().to_string(),
        ..Trace::default()
    };
    evidence::write_trace(&store, &key, &trace)?;

    let jobs = options.jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
    let run = Run { workspace: &workspace, scope, options, key: &key, journal: &journal, jobs };
    let (status, problem) = run.perform(&mut trace).unwrap_or_else(|error| {
        let status = match error {
            _ if journal.interrupted() => Status::Interrupted,
            Error::Build(_) => Status::BuildFailed,
            _ => Status::Error,
        };
        (status, Some(error.to_string()))
    });
    trace.status = status;
    trace.problem = problem.map(|problem| store.redact_text(&problem));
    trace.commands = journal.into_commands();
    trace.seconds = clock.elapsed().as_secs_f64();
    // Only these endings come after the digests were compared again; a binary that changed stays as it was found.
    if matches!(status, Status::Passed | Status::Failed | Status::NoTests) {
        evidence::share_binaries(&workspace.runs_folder(), store.folder(), &trace.binaries);
    }
    evidence::seal(&store, &key, &mut trace)?;
    console::summary(&trace, store.folder());
    Ok(ExitCode::from(status.exit_code()))
}

struct Run<'a> {
    workspace: &'a Workspace,
    scope: Scope<'a>,
    options: &'a RunOptions,
    key: &'a SigningKey,
    journal: &'a Journal<'a>,
    jobs: NonZeroUsize,
}

impl Run<'_> {
    fn perform(&self, trace: &mut Trace) -> Result<(Status, Option<String>)> {
        let report = self.build(trace)?;
        let doctests = Doctests::list(self.workspace, self.journal, &self.scope, &self.options.build)?;
        let suites = self.stage(&report, trace)?;
        let cases = in_parallel(self.jobs, &suites, |suite| suite.cases(self.journal))?;
        let planned = plan::plan(
            cases.into_iter().flatten().chain(doctests.cases()).collect(),
            &self.options.selection,
            &self.workspace.settings,
        );
        let executor = Executor {
            journal: self.journal,
            workspace: self.workspace,
            doctests: &doctests,
            jobs: self.jobs,
            timeout: self.options.timeout,
        };
        trace.tests = executor.run_all(&planned)?;
        trace.models =
            Vec::from_iter(trace.tests.iter().filter_map(|test| test.model.clone()).collect::<BTreeSet<_>>());
        self.conclude(trace)
    }

    fn build(&self, trace: &mut Trace) -> Result<Report> {
        thread::scope(|threads| {
            let toolchain = threads.spawn(|| self.workspace.toolchain(self.journal));
            let source = source::capture(self.journal, &self.workspace.metadata)?;
            (trace.source_revision, trace.source_note) = (source.revision, source.note.map(str::to_owned));
            trace.source_patch = digest_file(&self.journal.store.folder().join(source::PATCH)).ok();
            let report = self.workspace.build(self.journal, &self.scope, &self.options.build);
            trace.toolchain = toolchain.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;
            report
        })
    }

    fn stage(&self, report: &Report, trace: &mut Trace) -> Result<Vec<Suite>> {
        let products = report.products(&self.scope, self.workspace.settings.products.as_deref())?;
        let tests = report.tests(&self.scope)?;
        let stage = |executable: &Executable, role| stage::stage(self.journal, self.key, executable, role);
        trace.binaries = in_parallel(self.jobs, &products, |product| {
            let mut binary = stage(product, Role::Product)?;
            binary.original = stage::original_in_use(product, binary.sha256, &tests)?;
            Ok(binary)
        })?;
        trace.binaries.extend(in_parallel(self.jobs, &tests, |test| stage(test, Role::Test))?);
        console::step(
            "Signed",
            format_args!("{} product and {} test binaries as {}", products.len(), tests.len(), trace.signer),
        );

        let run = self.journal.store.folder();
        let environment = TestEnvironment::new(self.workspace, &trace.toolchain, report)?;
        let staged = tests.iter().zip(&trace.binaries[products.len()..]);
        staged
            .map(|(test, binary)| {
                Suite::new(test, run.join(&binary.path), environment.of(test, &run.join(stage::PRODUCTS))?)
            })
            .collect()
    }

    fn conclude(&self, trace: &Trace) -> Result<(Status, Option<String>)> {
        let run = self.journal.store.folder();
        let changed = in_parallel(self.jobs, &trace.binaries, |binary| Ok(stage::changed(run, binary)))?.concat();
        Ok(if !changed.is_empty() {
            let problem =
                format!("changed after signing: {}; run again with nothing else writing there", changed.join(", "));
            (Status::BinaryChanged, Some(problem))
        } else if self.journal.interrupted() {
            return Err(Error::Interrupted);
        } else if trace.tests.iter().any(|test| test.status.is_failure()) {
            (Status::Failed, None)
        } else if trace.tests.iter().any(|test| test.status == Verdict::Passed) {
            (Status::Passed, None)
        } else {
            (Status::NoTests, Some("no test ran, which proves nothing; check the filters and the partition".to_owned()))
        })
    }
}

fn signing_key() -> Result<SigningKey> {
    let given = env::var_os("JEDEN_SIGNING_KEY").filter(|path| !path.is_empty()).map(PathBuf::from);
    let path = given.or_else(|| Some(env::home_dir()?.join(".jeden/signing_key")));
    let path =
        path.ok_or_else(|| Error::Usage("there is no home folder; set JEDEN_SIGNING_KEY to a path".to_owned()))?;
    SigningKey::load_or_create(&path).map_err(|cause| Error::Usage(cause.to_string()))
}

fn redactor(workspace: &Workspace) -> Redactor {
    let mut secrets = Secrets::default();
    let variables = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    secrets.discover(variables.filter(|(name, _)| name != "JEDEN_SIGNING_KEY"));
    secrets.discover_folder(workspace.metadata.workspace_root.as_ref());
    if let Some(home) = env::home_dir() {
        secrets.discover_file(&home.join(".jeden/.env"));
    }
    secrets.redactor()
}
