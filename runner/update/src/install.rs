//! Swaps a binary so that its path holds a whole one at every moment.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::read::GzDecoder;
use jeden_process::Command;
use semver::Version;

use crate::Error;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const HEALTH_CHECK_LIMIT: Duration = Duration::from_secs(30);

pub(crate) struct Installation {
    binary: PathBuf,
    /// Locked, so that two updates take turns.
    folder: File,
}

impl Installation {
    /// A link is followed: the file that it leads to is the one to replace.
    pub fn lock(path: &Path) -> Result<Self, Error> {
        let lock = || {
            let binary = path.canonicalize()?;
            let folder = File::open(binary.with_file_name("."))?;
            folder.lock()?;
            Ok(Self { binary, folder })
        };
        lock().map_err(|cause| Error::Install { path: path.to_owned(), cause })
    }

    pub fn version(&self) -> Result<Version, Error> {
        version_of(&self.binary).map_err(|cause| Error::UnknownVersion { path: self.binary.clone(), cause })
    }

    pub fn replace(&self, artifact: &[u8], version: &Version) -> Result<(), Error> {
        let failed = |cause| Error::Install { path: self.binary.clone(), cause };
        let mut scratch = tempfile::Builder::new();
        let scratch = scratch.prefix(".jeden-update-").tempdir_in(self.binary.with_file_name(".")).map_err(failed)?;
        let (new, previous) = (scratch.path().join("jeden"), scratch.path().join("previous"));
        if !self.unpack(artifact, &new).map_err(failed)? {
            return Err(Error::Refused("the release's archive holds no `jeden`".into()));
        }
        check_health(&new, version).map_err(Error::Unhealthy)?;

        fs::hard_link(&self.binary, &previous)
            .or_else(|_| fs::copy(&self.binary, &previous).map(drop))
            .map_err(failed)?;
        self.put_in_place(&new).map_err(failed)?;
        check_health(&self.binary, version).or_else(|cause| {
            self.put_in_place(&previous).map_err(failed)?;
            Err(Error::RolledBack(cause))
        })
    }

    fn put_in_place(&self, binary: &Path) -> io::Result<()> {
        fs::rename(binary, &self.binary)?;
        self.folder.sync_all()
    }

    /// The artifact is a release archive or the binary itself. Returns whether it held the binary.
    fn unpack(&self, artifact: &[u8], destination: &Path) -> io::Result<bool> {
        let mut file = File::create(destination)?;
        if artifact.starts_with(&GZIP_MAGIC) {
            let mut archive = tar::Archive::new(GzDecoder::new(artifact));
            let is_binary =
                |path: &Path| path.ends_with("bin/jeden") || (path.ends_with("jeden") && path.iter().count() <= 2);
            let mut files =
                archive.entries()?.map_while(Result::ok).filter(|entry| entry.header().entry_type().is_file());
            let Some(mut entry) = files.find(|entry| entry.path().is_ok_and(|path| is_binary(&path))) else {
                return Ok(false);
            };
            io::copy(&mut entry, &mut file)?;
        } else {
            file.write_all(artifact)?;
        }
        file.set_permissions(fs::metadata(&self.binary)?.permissions())?;
        file.sync_all()?;
        Ok(true)
    }
}

fn check_health(binary: &Path, expected: &Version) -> Result<(), String> {
    let version = version_of(binary)?;
    if version == *expected { Ok(()) } else { Err(format!("it says that it is {version}, not {expected}")) }
}

fn version_of(binary: &Path) -> Result<Version, String> {
    let command = Command::new(binary).arg("--version").timeout(HEALTH_CHECK_LIMIT);
    let output = command.run(&|| false).map_err(|cause| cause.to_string())?;
    if !output.success() {
        return Err(format!("`--version` {} {}", output.ending, output.stderr.text()).trim_end().to_owned());
    }
    let text = output.stdout.text();
    let version = text.strip_prefix("jeden ").and_then(|rest| rest.split_whitespace().next()?.parse().ok());
    version.ok_or_else(|| format!("`--version` printed {:?}", text.trim()))
}
