//! Files for the next turn. The tray is part of the ledger, so it outlasts the process and goes along to a child.

use std::path::Path;

use jeden_contracts::chat::Stage;
use jeden_contracts::transcript::{Attached, Attachment, Prompt, Record};
use jeden_ledger::Session;
use jeden_workspace::jail::Jail;

use crate::run::Run;
use crate::{Engine, EngineError};

const MAX_FILES: usize = 8;
const MAX_IMAGE_BYTES: u64 = 512 * 1024;
const MAX_TEXT_BYTES: usize = 256 * 1024;

impl Engine {
    /// Reads a file of the workspace as it is now.
    pub fn attachment(&self, workspace: &Path, path: &Path) -> Result<Attachment, EngineError> {
        let refuse = |fault: String| EngineError::Usage(format!("cannot attach {}: {fault}", path.display()));
        let read = Jail::new(workspace, &self.record_paths()).and_then(|jail| {
            let place = jail.resolve(path)?;
            Ok((jail.read(&place, MAX_IMAGE_BYTES)?, place))
        });
        let (bytes, place) = read.map_err(|error| refuse(error.to_string()))?;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        let content = match jeden_tools::whole_image(&bytes) {
            Ok((image, _)) => Attached::Image(image),
            Err(fault) if is_damaged || text.contains('\0') => {
                return Err(refuse(format!("it is not UTF-8 text, and {fault}")));
            }
            Err(_) if text.len() > MAX_TEXT_BYTES => {
                return Err(refuse(
                    "a text may have 256 KiB; name the file in the request, and it is read in parts".into(),
                ));
            }
            Err(_) => Attached::Text(text.into_owned()),
        };
        Ok(Attachment { path: place.as_path().to_owned(), bytes: bytes.len(), content })
    }
}

/// Puts a file in the tray, in place of an earlier reading of it.
pub fn attach(session: &mut Session, attachment: Attachment) -> Result<(), EngineError> {
    session.refresh()?;
    if session.projection().tray.values().filter(|other| other.path != attachment.path).count() >= MAX_FILES {
        return Err(EngineError::Usage(format!(
            "a turn takes at most {MAX_FILES} attachments; `/detach` removes some"
        )));
    }
    Ok(session.append(Record::Attached(attachment))?)
}

impl Run<'_> {
    /// A request names its attachments, so that intake and the review can read them too.
    pub fn naming_attachments(&self, prompt: String) -> String {
        let paths: Vec<_> =
            self.session().projection().tray.values().map(|file| file.path.display().to_string()).collect();
        if paths.is_empty() { prompt } else { format!("{prompt}\n\nAttached: {}", paths.join(", ")) }
    }

    /// The attachments of requests that the executor has yet to see, with their texts in about `budget` bytes.
    pub fn unseen_attachments(&self, budget: usize) -> Option<Prompt> {
        let files = self.session().projection().submitted.clone();
        let mut prompt = Prompt { stage: Stage::Execution, content: String::new(), images: Vec::new() };
        for Attachment { path, content, .. } in &files {
            let shown = match content {
                Attached::Text(text) => self.quote(text, budget / files.len()),
                Attached::Image(image) => {
                    prompt.images.push(image.clone());
                    format!("image {} of this message", prompt.images.len())
                }
            };
            prompt.content += &format!("The operator attached {}:\n{shown}\n", path.display());
        }
        (!files.is_empty()).then_some(prompt)
    }
}
