//! Which source a run was: a revision, and a patch from it to the work tree.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;
use jeden_process::Output;
use jeden_process::git::Git;

use crate::error::{Context, Error, Result};
use crate::evidence::is_private_key;
use crate::journal::{Invocation, Journal, answer};

pub const PATCH: &str = "source.patch";

#[derive(Default)]
pub struct Source {
    pub revision: Option<String>,
    /// Why there is no revision.
    pub note: Option<&'static str>,
}

pub fn capture(journal: &Journal, metadata: &Metadata) -> Result<Source> {
    let without_revision = |note| Ok(Source { revision: None, note: Some(note) });
    let mut git = Checkout { journal, cwd: metadata.workspace_root.clone().into(), index: None };
    let places =
        match git.run("locate", &["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-path", "index"]) {
            Err(Error::Process(_)) => return without_revision("outside git: git is not installed"),
            other => other?,
        };
    if !places.success() && places.stderr.text().contains("not a git repository") {
        return without_revision("outside git: the workspace is in no repository");
    }
    let places = answer(&places, "git rev-parse")?;
    let (top, index) = places.split_once('\n').unwrap_or((&places, ""));
    if git.run("check-ignore", &["check-ignore", "Cargo.toml"])?.success() {
        return without_revision("outside git: the repository around the workspace ignores it");
    }

    let scratch = tempfile::tempdir().to("create", "a temporary folder")?;
    git.cwd = top.into();
    git.index = Some(copy_index(Path::new(index), scratch.path())?);
    git.add_untracked(metadata, scratch.path())?;
    let revision = answer(&git.run("revision", &["rev-parse", "--verify", "--quiet", "HEAD"])?, "git rev-parse").ok();
    let base = match &revision {
        Some(revision) => revision.clone(),
        None => git.answer("empty-tree", &["hash-object", "-t", "tree", "/dev/null"])?,
    };
    let patch = scratch.path().join(PATCH);
    git.answer("diff", &["diff-index", "--patch", "--binary", &format!("--output={}", patch.display()), &base])?;
    journal.store.write(PATCH, &fs::read(&patch).to("read", &patch)?)?;
    let note = revision.is_none().then_some("no commit yet: the patch holds the whole tree");
    Ok(Source { revision, note })
}

/// The user's own index is never written.
fn copy_index(index: &Path, scratch: &Path) -> Result<PathBuf> {
    let copy = scratch.join("index");
    if let Ok(modified) = fs::metadata(index).and_then(|index| index.modified()) {
        fs::copy(index, &copy).to("copy", index)?;
        // Git compares this time with each file's to know which entries it cannot trust.
        File::open(&copy).and_then(|copy| copy.set_modified(modified)).to("write", &copy)?;
    }
    Ok(copy)
}

struct Checkout<'a> {
    journal: &'a Journal<'a>,
    cwd: PathBuf,
    index: Option<PathBuf>,
}

impl Checkout<'_> {
    fn run(&self, name: &str, arguments: &[&str]) -> Result<Output> {
        let index = self.index.as_ref().map(|index| ("GIT_INDEX_FILE", index));
        Git::default().envs([("LC_ALL", "C")]).envs(index).run_by(arguments, |git| {
            let words = [git.get_program()].into_iter().chain(git.get_args());
            let mut invocation = Invocation::new(words.map(OsStr::to_string_lossy), &self.cwd);
            invocation.environment.extend(git.get_envs().map(|(name, value)| (name.into(), value.into())));
            self.journal.ask(&format!("git-{name}"), &invocation)
        })
    }

    fn answer(&self, name: &str, arguments: &[&str]) -> Result<String> {
        answer(&self.run(name, arguments)?, &format!("git {}", arguments[0]))
    }

    fn add_untracked(&self, metadata: &Metadata, scratch: &Path) -> Result<()> {
        let build_folders = [&metadata.target_directory].into_iter().chain(&metadata.build_directory);
        let inside = build_folders.filter_map(|folder| folder.strip_prefix(&self.cwd).ok());
        let excludes: Vec<String> = inside.map(|folder| format!("--exclude=/{folder}")).collect();
        let mut arguments = vec!["ls-files", "-z", "--others", "--exclude-standard"];
        arguments.extend(excludes.iter().map(String::as_str));
        let listing = self.run("untracked", &arguments)?;
        answer(&listing, "git ls-files")?;

        let names = listing.stdout.head.split(|byte| *byte == 0);
        let names: Vec<&[u8]> = names.filter(|name| !name.is_empty() && self.belongs_in_patch(name)).collect();
        if !names.is_empty() {
            let list = scratch.join("untracked");
            fs::write(&list, names.join(&0)).to("write", &list)?;
            let list = format!("--pathspec-from-file={}", list.display());
            self.answer("add", &["--literal-pathspecs", "add", "--intent-to-add", "--pathspec-file-nul", &list])?;
        }
        Ok(())
    }

    fn belongs_in_patch(&self, name: &[u8]) -> bool {
        let path = self.cwd.join(OsStr::from_bytes(name));
        let reason = match name {
            [.., b'/'] => "another repository",
            _ if is_private_key(&path) => "a private key",
            _ => return true,
        };
        self.journal.store.leave_out(format!("{PATCH}: {}", String::from_utf8_lossy(name)), reason);
        false
    }
}
