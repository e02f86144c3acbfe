//! The files of hidden checks, as one text that can travel to a worker.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jeden_contracts::Digest;
use jeden_home::OperationError;
use jeden_workspace::TemporaryFolder;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

const MOST_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct PackedFile {
    path: PathBuf,
    mode: u32,
    base64: String,
}

pub fn pack(folder: &Path) -> Result<String, OperationError> {
    let refuse = |fault: String| OperationError::Usage(format!("cannot send {} to workers: {fault}", folder.display()));
    let (mut files, mut bytes) = (Vec::new(), 0);
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let (found, real) =
            entry.and_then(|it| Ok((it.metadata()?, it.into_path()))).map_err(|it| refuse(it.to_string()))?;
        if !found.is_file() {
            continue;
        }
        bytes += found.len();
        if bytes > MOST_BYTES {
            return Err(refuse("it holds over 16 MiB; keep only the hidden tests in it".to_owned()));
        }
        let base64 = BASE64_STANDARD.encode(fs::read(&real).map_err(|error| refuse(error.to_string()))?);
        let path = real.strip_prefix(folder).unwrap_or(&real).to_owned();
        files.push(PackedFile { path, mode: found.permissions().mode() & 0o777, base64 });
    }
    serde_json::to_string(&files).map_err(|error| refuse(error.to_string()))
}

/// `folder` appears whole, or not at all.
pub fn unpack(text: &str, folder: &Path) -> Result<(), OperationError> {
    let draft = TemporaryFolder::new(folder.parent().unwrap_or(folder))?;
    let root = draft.path().join("files");
    let write = |PackedFile { path, mode, base64 }| -> Result<(), Box<dyn std::error::Error>> {
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(format!("{} is not inside it", path.display()).into());
        }
        let file = root.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&root))?;
        fs::write(&file, BASE64_STANDARD.decode(base64)?)?;
        Ok(fs::set_permissions(file, fs::Permissions::from_mode(mode & 0o777))?)
    };
    fs::create_dir(&root).map_err(OperationError::machine)?;
    let files: Vec<PackedFile> = serde_json::from_str(text).map_err(OperationError::machine)?;
    let cannot = |error| OperationError::Machine(format!("cannot unpack a hidden folder: {error}"));
    files.into_iter().try_for_each(write).map_err(cannot)?;
    fs::rename(root, folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(cannot(error.into())) })
}

/// Its place on the shelf.
pub fn key(text: Digest) -> String {
    format!("hidden-{}", text.short())
}
