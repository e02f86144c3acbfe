//! Replaces a `jeden` binary with the release that a signed manifest names.
//!
//! Nothing that was downloaded is unpacked or run before the signature and the digest hold.

mod error;
mod fetch;
mod install;
mod manifest;

use std::path::PathBuf;

pub use error::Error;
use jeden_attest::AllowedSigners;
use jeden_contracts::Digest;
pub use semver::Version;

use crate::fetch::Location;
use crate::install::Installation;
pub use crate::manifest::{Manifest, host_triple};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_ARTIFACT_BYTES: u64 = 1 << 30;

pub struct Update {
    /// A path or an HTTPS address.
    pub manifest: String,
    pub signers: AllowedSigners,
    pub channel: String,
    pub target_triple: String,
    /// The binary to replace.
    pub target: PathBuf,
    pub check_only: bool,
}

pub struct Outcome {
    pub previous: Version,
    pub offered: Version,
    pub installed: bool,
}

impl Update {
    pub fn run(&self) -> Result<Outcome, Error> {
        let location = Location::parse(&self.manifest)?;
        let manifest = Manifest::open(&location.read(MAX_MANIFEST_BYTES)?, &self.signers, &self.channel)?;
        let installation = Installation::lock(&self.target)?;
        let previous = installation.version()?;
        manifest.check_fit(&self.channel, &self.target_triple, &previous)?;
        let installed = !self.check_only && manifest.version > previous;
        if installed {
            let artifact = location.join(&manifest.artifact_url)?.read(manifest.size.min(MAX_ARTIFACT_BYTES))?;
            if artifact.len() as u64 != manifest.size || Digest::of(&artifact) != manifest.sha256 {
                return Err(Error::Refused("the download does not have the digest that was signed; try again".into()));
            }
            installation.replace(&artifact, &manifest.version)?;
        }
        Ok(Outcome { previous, offered: manifest.version, installed })
    }
}
