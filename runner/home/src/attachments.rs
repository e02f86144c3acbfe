//! Files for the next turn. The tray is part of the ledger, so it outlasts the process and goes along to a child.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use jeden_contracts::transcript::{Attached, Attachment, Record};
use jeden_ledger::Session;
use jeden_workspace::jail::Jail;

use crate::error::OperationError;
use crate::home::Home;

pub const MAX_FILES: usize = 8;
const MAX_IMAGE_BYTES: u64 = 512 * 1024;
const MAX_TEXT_BYTES: usize = 256 * 1024;

impl Home {
    /// Reads a file of the workspace as it is now.
    pub fn attachment(&self, workspace: &Path, path: &Path) -> Result<Attachment, OperationError> {
        let read = Jail::new(workspace, &self.record_paths()).and_then(|jail| {
            let place = jail.resolve(path)?;
            Ok((jail.read(&place, MAX_IMAGE_BYTES)?, place))
        });
        let (bytes, place) = read.map_err(|error| refusal(path, error))?;
        attachment_of(place.as_path(), &bytes)
    }
}

/// A text or an image, under a name that need not be a file's.
pub fn attachment_of(path: &Path, bytes: &[u8]) -> Result<Attachment, OperationError> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    let content = match jeden_tools::whole_image(bytes) {
        Ok(_) if bytes.len() as u64 > MAX_IMAGE_BYTES => {
            return Err(refusal(path, "an image may have 512 KiB; crop it or scale it down"));
        }
        Ok((image, _)) => Attached::Image(image),
        Err(fault) if is_damaged || text.contains('\0') => {
            return Err(refusal(path, format!("it is not UTF-8 text, and {fault}")));
        }
        Err(_) if text.len() > MAX_TEXT_BYTES => {
            return Err(refusal(
                path,
                "a text may have 256 KiB; name the file in the request, and it is read in parts",
            ));
        }
        Err(_) => Attached::Text(text.into_owned()),
    };
    Ok(Attachment { path: path.to_owned(), bytes: bytes.len(), content })
}

fn refusal(path: &Path, fault: impl Display) -> OperationError {
    OperationError::Usage(format!("cannot attach {}: {fault}", path.display()))
}

/// Puts all of these files in the tray or none, each in place of an earlier reading of it.
pub fn attach(session: &mut Session, files: Vec<Attachment>) -> Result<(), OperationError> {
    session.refresh()?;
    let paths: BTreeSet<_> = session.projection().tray.values().chain(&files).map(|file| &file.path).collect();
    if paths.len() > MAX_FILES {
        return Err(OperationError::Usage(format!(
            "a turn takes at most {MAX_FILES} attachments; `/detach` removes some"
        )));
    }
    Ok(files.into_iter().try_for_each(|file| session.append(Record::Attached(file)))?)
}
