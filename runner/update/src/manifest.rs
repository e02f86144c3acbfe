//! The release manifest, version 2: compact JSON with sorted keys, in a DSSE envelope.

use std::env::consts::ARCH;

use jeden_attest::{AllowedSigners, Envelope, SigningKey};
use jeden_contracts::Digest;
use jeden_contracts::text::without_bom;
use jiff::Timestamp;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::Error;

const PAYLOAD_TYPE: &str = "application/vnd.jeden.release-manifest.v2+json";

/// The fields are declared in the order that they are written.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// Absolute, or taken from the manifest's own place.
    pub artifact_url: String,
    pub channel: String,
    pub expires_at: Timestamp,
    pub key_id: String,
    /// The oldest version that may update straight to this one.
    pub minimum_version: Version,
    pub provenance_ref: String,
    pub published_at: Timestamp,
    pub sbom_ref: String,
    pub schema_version: u32,
    pub sha256: Digest,
    pub size: u64,
    pub target_triple: String,
    pub version: Version,
}

impl Manifest {
    pub const SCHEMA_VERSION: u32 = 2;

    pub fn seal(&self, key: &SigningKey) -> serde_json::Result<Envelope> {
        Ok(Envelope::seal(key, PAYLOAD_TYPE, &serde_json::to_vec(self)?))
    }

    pub(crate) fn open(document: &[u8], signers: &AllowedSigners, channel: &str) -> Result<Self, Error> {
        let unreadable = |cause| Error::Refused(format!("this is not a release manifest ({cause})"));
        let document = without_bom(document);
        let envelope: Envelope = serde_json::from_slice(document).map_err(unreadable)?;
        let untrusted = || Error::Refused(format!("no key that you trust for `{channel}` signed this as a release"));
        serde_json::from_slice(&envelope.open(PAYLOAD_TYPE, signers, channel).ok_or_else(untrusted)?)
            .map_err(unreadable)
    }

    pub(crate) fn check_fit(&self, channel: &str, target_triple: &str, installed: &Version) -> Result<(), Error> {
        let fault = if self.schema_version != Self::SCHEMA_VERSION {
            format!("the manifest has schema version {}; install this release by hand", self.schema_version)
        } else if self.channel != channel {
            format!("the release is for the channel `{}`, not `{channel}`", self.channel)
        } else if self.target_triple != target_triple {
            format!("the release is for {}, not {target_triple}", self.target_triple)
        } else if self.expires_at < Timestamp::now() {
            format!("the manifest expired at {}; get a current one", self.expires_at)
        } else if *installed < self.minimum_version {
            format!("the release needs {} or later installed first", self.minimum_version)
        } else {
            return Ok(());
        };
        Err(Error::Refused(fault))
    }
}

pub fn host_triple() -> String {
    let system = if cfg!(target_os = "macos") {
        "apple-darwin"
    } else if cfg!(target_env = "musl") {
        "unknown-linux-musl"
    } else {
        "unknown-linux-gnu"
    };
    format!("{ARCH}-{system}")
}
