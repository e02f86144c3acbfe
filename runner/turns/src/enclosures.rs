//! Files that come with a line. One that cannot be attached is left out with a warning, and the turn goes on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jeden_contracts::transcript::Attachment;
use jeden_home::attachments::{MAX_FILES, attach};
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;

#[derive(Debug, Clone)]
pub enum Enclosure {
    /// To be read from the workspace.
    File(PathBuf),
    Content(Attachment),
}

/// Puts them in the tray, and says why any is not there. Nothing that `home` withholds is read.
pub(crate) fn put_in_tray(
    enclosures: Vec<Enclosure>,
    home: &Home,
    workspace: &Path,
    session: &mut Session,
) -> Result<Vec<String>, OperationError> {
    let mut taken: BTreeSet<_> = session.projection().tray.values().map(|file| file.path.clone()).collect();
    let (mut files, mut warnings) = (Vec::new(), Vec::new());
    for enclosure in enclosures {
        let read = match enclosure {
            Enclosure::File(path) => home.attachment(workspace, &path),
            Enclosure::Content(file) => Ok(file),
        };
        match read {
            Ok(file) if taken.len() < MAX_FILES || taken.contains(&file.path) => {
                taken.insert(file.path.clone());
                files.push(file);
            }
            Ok(file) => warnings.push(format!("cannot attach {}: a turn takes {MAX_FILES} files", file.path.display())),
            Err(error) => warnings.push(error.to_string()),
        }
    }
    attach(session, files)?;
    Ok(warnings)
}
