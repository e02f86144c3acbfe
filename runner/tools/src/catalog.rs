//! Every built-in tool.

use std::sync::Arc;

use crate::tool::{Callable, builtin};
use crate::{artifacts, files, processes, search, todo};

/// The tools that every request describes.
pub(crate) fn everyday() -> Vec<Arc<dyn Callable>> {
    vec![
        builtin::<search::ListDir>(),
        builtin::<search::GlobPaths>(),
        builtin::<search::GrepRegex>(),
        builtin::<search::SearchFiles>(),
        builtin::<files::ReadFile>(),
        builtin::<files::WriteFile>(),
        builtin::<files::ApplyPatch>(),
        builtin::<files::EditFile>(),
        builtin::<files::DeleteFile>(),
        builtin::<files::MoveFile>(),
        builtin::<processes::RunCommand>(),
        builtin::<todo::Todo>(),
    ]
}

/// The tools that are named up front and described on request.
pub(crate) fn others() -> Vec<Arc<dyn Callable>> {
    vec![
        builtin::<processes::RunProcess>(),
        builtin::<processes::PythonEval>(),
        builtin::<processes::NodeEval>(),
        builtin::<processes::ListPackageScripts>(),
        builtin::<processes::RunPackageScript>(),
        builtin::<artifacts::SaveArtifact>(),
        builtin::<artifacts::ListArtifacts>(),
        builtin::<artifacts::ReadArtifact>(),
    ]
}
