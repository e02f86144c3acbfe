//! Every built-in tool.

use std::sync::Arc;

use crate::generate_image::GenerateImage;
use crate::setup::Setup;
use crate::tool::{Callable, builtin};
use crate::{archives, artifacts, binary, files, front_door, git, image, network, processes, search, session, sqlite};

pub(crate) const MORE_TOOLS: &str = "more_tools";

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
        builtin::<session::Todo>(),
    ]
}

/// The tools that are named up front and described on request.
pub(crate) fn others() -> Vec<Arc<dyn Callable>> {
    vec![
        builtin::<front_door::Read>(),
        builtin::<front_door::Write>(),
        builtin::<files::Edit>(),
        builtin::<search::SearchText>(),
        builtin::<image::ReadImage>(),
        builtin::<binary::ReadBinaryFile>(),
        #[cfg(feature = "documents")]
        builtin::<crate::documents::ReadDocument>(),
        builtin::<archives::ReadArchive>(),
        builtin::<archives::WriteArchive>(),
        builtin::<sqlite::ReadSqlite>(),
        builtin::<sqlite::WriteSqlite>(),
        #[cfg(feature = "ast")]
        builtin::<crate::syntax::AstSearch>(),
        #[cfg(feature = "ast")]
        builtin::<crate::syntax::AstRewrite>(),
        builtin::<git::GitStatus>(),
        builtin::<git::GitDiff>(),
        builtin::<git::GitLog>(),
        builtin::<git::GitShow>(),
        builtin::<processes::RunProcess>(),
        builtin::<processes::ReadProcess>(),
        builtin::<processes::StopProcess>(),
        builtin::<processes::PythonEval>(),
        builtin::<processes::NodeEval>(),
        builtin::<processes::ListPackageScripts>(),
        builtin::<processes::RunPackageScript>(),
        builtin::<network::FetchUrl>(),
        #[cfg(feature = "documents")]
        builtin::<network::FetchReadableUrl>(),
        builtin::<network::SshExec>(),
        builtin::<artifacts::SaveArtifact>(),
        builtin::<artifacts::ListArtifacts>(),
        builtin::<artifacts::ReadArtifact>(),
        builtin::<session::AskUser>(),
        builtin::<session::DelegateTask>(),
        builtin::<session::ReadSkill>(),
        builtin::<session::Memory>(),
        builtin::<session::RecallConversation>(),
    ]
}

/// The tools of the services that are configured. A custom tool of the same name keeps its place.
pub(crate) fn of_services(setup: &Setup, custom: &[Arc<dyn Callable>]) -> Vec<Arc<dyn Callable>> {
    let offered = setup.media.iter().map(|_| builtin::<GenerateImage>());
    offered.filter(|tool| custom.iter().all(|own| own.name() != tool.name())).collect()
}

/// Whether a custom tool may not take this name.
pub(crate) fn is_reserved(name: &str) -> bool {
    name == MORE_TOOLS || name.starts_with("mcp_") || everyday().iter().chain(&others()).any(|tool| tool.name() == name)
}
