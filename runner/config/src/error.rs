use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{}:{line}:{column}: {problem}; correct the file, which was left as it is", path.display())]
    Malformed { path: PathBuf, line: usize, column: usize, problem: String },
    #[error("{variable}: {problem}; correct or unset the variable")]
    Variable { variable: String, problem: String },
    #[error("{key}: {problem}")]
    Value { key: String, problem: String },
    #[error("unknown setting `{key}`; {advice}")]
    UnknownKey { key: String, advice: String },
    #[error("a project may not set {key} to that value; set it for the user instead")]
    NotForProjects { key: String },
    #[error("cannot change {key} in {} without disturbing the rest of the file; edit it by hand", path.display())]
    Uneditable { path: PathBuf, key: String },
    #[error("cannot use {} as a workspace: {problem}", path.display())]
    Workspace { path: PathBuf, problem: String },
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read { path: path.to_owned(), cause }
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}
