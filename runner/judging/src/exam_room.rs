//! An exam written from a change would test what it does, rather than what it should. So its author reads the base.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use jeden_engine::Kit;
use jeden_home::OperationError;
use jeden_tools::{ExtensionSources, Registry, Setup};
use jeden_workspace::jail::Jail;
use jeden_workspace::{Entry, Mode, Policy, Sandbox, Snapshot, TemporaryFolder};

/// The copy of the base lasts as long as the result.
pub fn show_the_exam_only(kit: &mut Kit<'_>, base: &Snapshot) -> Result<TemporaryFolder, OperationError> {
    let home = kit.runner.home();
    let folder = TemporaryFolder::new(&home.temporary_folder())?;
    let root = folder.path().to_owned();
    // Ignored files may have been built from the change.
    for entry in base.entries().iter().filter(|entry| entry.stored && !entry.ignored) {
        write_entry(&root, entry, &kit.tracker.read(entry)?).map_err(OperationError::machine)?;
    }
    let jail = Jail::new(&root, &Vec::new()).map_err(OperationError::machine)?;
    let sandbox = Sandbox::new(Policy { workspace: root, ..kit.sandbox.policy().clone() });
    let setup = Setup::new(jail, sandbox, kit.redactor.clone()).with_parser(home.parser.clone());
    kit.exam_tools = Some(Registry::load(setup, &ExtensionSources::default(), &kit.cancel)?);
    Ok(folder)
}

fn write_entry(root: &Path, entry: &Entry, content: &[u8]) -> std::io::Result<()> {
    let path = root.join(&entry.path);
    fs::create_dir_all(path.parent().unwrap_or(root))?;
    match entry.mode {
        Mode::Symlink => std::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(content), path),
        Mode::File | Mode::Executable => fs::write(path, content),
    }
}
