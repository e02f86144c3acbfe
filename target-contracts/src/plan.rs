//! Which tests there are, and which of them this run takes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::arguments::Selection;
use crate::cargo::{self, Executable};
use crate::error::{Error, Result};
use crate::journal::{Environment, Invocation, Journal};
use crate::settings::{Area, Settings};
use crate::stage;

const LISTING_LIMIT: Duration = Duration::from_secs(120);

/// One staged test executable.
pub struct Suite {
    pub name: String,
    program: PathBuf,
    cwd: PathBuf,
    environment: Environment,
    /// Whether it takes libtest's arguments. If not, the whole program is one test.
    pub lists_tests: bool,
}

pub struct Case<'a> {
    pub origin: Origin<'a>,
    pub name: String,
    pub ignored: bool,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Executable(&'a Suite),
    /// The doctests of a library, by the name of their suite.
    Documentation(&'a str),
}

impl Case<'_> {
    pub fn suite_name(&self) -> &str {
        match self.origin {
            Origin::Executable(suite) => &suite.name,
            Origin::Documentation(name) => name,
        }
    }
}

pub struct Planned<'a> {
    pub number: usize,
    pub case: Case<'a>,
    pub area: Option<&'a Area>,
    /// Why it is not to run.
    pub skipped: Option<String>,
}

impl Suite {
    pub fn new(executable: &Executable, program: PathBuf, environment: Environment) -> Result<Self> {
        Ok(Self {
            name: executable.suite(),
            cwd: executable.package.manifest_path.parent().map(Into::into).unwrap_or_default(),
            lists_tests: cargo::uses_libtest(executable)? || stage::contains(&program, "libtest_mimic")?,
            program,
            environment,
        })
    }

    pub fn invocation(&self, arguments: &[&str], timeout: Duration) -> Invocation {
        let program = self.program.to_string_lossy();
        let mut invocation = Invocation::new([&*program].iter().chain(arguments).copied(), &self.cwd);
        invocation.environment.extend(self.environment.clone());
        Invocation { timeout: Some(timeout), ..invocation }
    }

    pub fn cases(&self, journal: &Journal) -> Result<Vec<Case<'_>>> {
        let origin = Origin::Executable(self);
        if !self.lists_tests {
            return Ok(vec![Case { origin, name: "main".to_owned(), ignored: false }]);
        }
        let all = self.list(journal, "list", &["--list", "--format=terse"])?;
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let ignored = self.list(journal, "ignored", &["--list", "--format=terse", "--ignored"])?;
        Ok(all.into_iter().map(|name| Case { origin, ignored: ignored.contains(&name), name }).collect())
    }

    fn list(&self, journal: &Journal, label: &str, arguments: &[&str]) -> Result<BTreeSet<String>> {
        let log = format!("{label}-{}", self.program.file_name().unwrap_or_default().display());
        let output = journal.ask(&log, &self.invocation(arguments, LISTING_LIMIT))?;
        if !output.success() {
            let (name, ending) = (&self.name, output.ending);
            return Err(Error::Build(format!(
                "{name} {ending} when asked for its tests: {}",
                output.stderr.text().trim()
            )));
        }
        let name = |line: &str| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")).map(str::to_owned);
        Ok(output.stdout.text().lines().filter_map(name).collect())
    }
}

/// Keeps every test of this partition, so that one which is left out shows as skipped.
pub fn plan<'a>(cases: Vec<Case<'a>>, selection: &Selection, settings: &'a Settings) -> Vec<Planned<'a>> {
    // Tests that run are dealt out apart from those that don't, which keeps the shares even under any filter.
    let mut dealt = [0, 0];
    let mut planned = Vec::new();
    for (index, case) in cases.into_iter().enumerate() {
        let id = format!("{} {}", case.suite_name(), case.name);
        let area = settings.areas.iter().find(|(_, area)| id.contains(&area.filter));
        let skipped = selection.reason_to_skip(&case, &id, area);
        let turn = &mut dealt[usize::from(skipped.is_some())];
        if selection.partition.is_none_or(|partition| *turn % partition.count == partition.share - 1) {
            planned.push(Planned { number: index + 1, case, area: area.map(|(_, area)| area), skipped });
        }
        *turn += 1;
    }
    planned
}

impl Selection {
    pub fn check(&self, settings: &Settings) -> Result<()> {
        let Some(unknown) = self.skip_area.iter().find(|name| !settings.areas.contains_key(*name)) else {
            return Ok(());
        };
        let known: Vec<_> = settings.areas.keys().map(String::as_str).collect();
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Err(Error::Usage(format!("there is no area `{unknown}`: the settings name {known}; --skip takes any filter")))
    }

    fn reason_to_skip(&self, case: &Case, id: &str, area: Option<(&String, &Area)>) -> Option<String> {
        let matches =
            |filter: &&String| if self.exact { **filter == case.name || *filter == id } else { id.contains(*filter) };
        if let Some((area, _)) = area.filter(|(name, _)| self.skip_area.contains(name)) {
            Some(format!("left out by --skip-area {area}"))
        } else if let Some(filter) = self.skip.iter().find(matches) {
            Some(format!("left out by --skip {filter}"))
        } else if !self.filters.is_empty() && !self.filters.iter().any(|filter| matches(&filter)) {
            Some("matched no filter".to_owned())
        } else {
            let includes_ignored = self.include_ignored || area.is_some_and(|(_, area)| area.include_ignored);
            (case.ignored && !includes_ignored).then(|| "ignored".to_owned())
        }
    }
}
