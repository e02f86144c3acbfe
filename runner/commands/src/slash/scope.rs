//! What a command acts on, and how it reads its arguments.

use std::path::Path;

use jeden_home::{Home, OperationError};
use jeden_ledger::Session;

use super::view::View;

pub type Result<T> = std::result::Result<T, Refusal>;

pub enum Refusal {
    /// The arguments fit none of the command's forms.
    Misuse,
    Error(OperationError),
}

impl<E: Into<OperationError>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

pub struct Scope<'a> {
    pub home: &'a Home,
    pub workspace: &'a Path,
    pub session: Option<&'a mut Session>,
    /// The model that the front end was started with. It is to drop that once a command has chosen one.
    pub model: Option<&'a str>,
}

impl Scope<'_> {
    pub(super) fn session(&mut self) -> Result<&mut Session> {
        let none = || OperationError::Usage("that command needs a session, and there is none yet".into());
        let session = self.session.as_deref_mut().ok_or_else(none)?;
        session.refresh()?;
        Ok(session)
    }
}

pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The rest of a line is one argument, so quotes around it are optional.
pub fn unquoted(text: &str) -> &str {
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

pub fn notice(message: String) -> Result<View> {
    Ok(View::Notice { message })
}
