//! Recognises the folders that hold no source: what package managers and compilers write.

use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FolderKind {
    /// Installed packages. A scratch view borrows the workspace's.
    Dependencies,
    /// A compiler's output, which it checks against file times. A scratch view keeps its own.
    Build,
    /// Anything else that tools remember. A scratch view starts without it.
    Cache,
    /// A `.git` folder or file.
    Repository,
}

impl FolderKind {
    pub(crate) fn of(folder: &Path) -> Option<Self> {
        Self::by_name(folder.file_name()?.as_encoded_bytes())
            .or_else(|| Self::by_content(folder, |name| folder.join(name).exists()))
    }

    pub(crate) fn by_name(name: &[u8]) -> Option<Self> {
        match name {
            b".git" => Some(Self::Repository),
            b"node_modules" | b".pnpm-store" | b".tox" | b".nox" => Some(Self::Dependencies),
            b"__pycache__" | b".pytest_cache" | b".mypy_cache" | b".ruff_cache" | b".hypothesis" | b".gradle"
            | b".next" | b".turbo" | b".parcel-cache" | b".nyc_output" => Some(Self::Cache),
            _ => None,
        }
    }

    /// Judges a folder by the names that it holds. Anyone can plant those, so this applies only to a folder whose files
    /// were not tracked before.
    pub(crate) fn by_content(folder: &Path, holds: impl Fn(&str) -> bool) -> Option<Self> {
        let environment = holds("pyvenv.cfg") && holds("bin") && holds("lib") || holds("conda-meta") && holds("bin");
        let built = || ["CACHEDIR.TAG", ".rustc_info.json", "debug", "release"].into_iter().any(&holds);
        let cargo_target = holds("CACHEDIR.TAG") && holds(".rustc_info.json")
            || folder.ends_with("target") && built() && folder.with_file_name("Cargo.toml").exists();
        environment.then_some(Self::Dependencies).or(cargo_target.then_some(Self::Build))
    }
}
