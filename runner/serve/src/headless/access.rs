//! Who a certificate is. The files are read at every call, so an edit needs no restart, and a broken file admits nobody.

use std::fs;
use std::path::{Path, PathBuf};

use jeden_contracts::text::without_bom;
use rustls::pki_types::CertificateDer;
use serde::{Deserialize, Serialize};
use webpki::EndEntityCert;

use crate::fault::{Code, Fault};

/// One entry of the identity map.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Identity {
    pub san: String,
    pub principal: String,
    pub tenant: String,
    /// Sessions of the host that work inside these folders are open to it too.
    #[serde(default)]
    pub workspaces: Vec<PathBuf>,
}

/// What a verified certificate says.
pub struct Caller {
    /// URIs first, then DNS names.
    names: Vec<String>,
    serial: String,
}

impl Caller {
    pub fn of(certificate: &CertificateDer<'_>) -> Option<Self> {
        let leaf = EndEntityCert::try_from(certificate).ok()?;
        let names = leaf.valid_uri_names().chain(leaf.valid_dns_names()).map(str::to_owned).collect();
        Some(Self { names, serial: serial(&hex::encode(leaf.serial()))? })
    }
}

pub struct Gate {
    identities: PathBuf,
    revoked: Option<PathBuf>,
}

impl Gate {
    pub fn new(identities: PathBuf, revoked: Option<PathBuf>) -> Result<Self, String> {
        let gate = Self { identities, revoked };
        gate.identities().and(gate.revoked())?;
        Ok(gate)
    }

    pub fn admit(&self, caller: &Caller) -> Result<Identity, Fault> {
        let identities = self.identities().unwrap_or_default();
        let is_valid = self.revoked().is_ok_and(|revoked| !revoked.contains(&caller.serial));
        let identity = caller.names.iter().find_map(|name| identities.iter().find(|identity| identity.san == *name));
        let refusal = "this certificate is revoked, or not in a readable identity map; ask the host's operator";
        identity.filter(|_| is_valid).cloned().ok_or_else(|| Fault::new(Code::AccessDenied, refusal))
    }

    fn identities(&self) -> Result<Vec<Identity>, String> {
        let path = self.identities.display();
        let identities = jeden_config::read_json(&self.identities).map_err(|error| error.to_string())?;
        let identities: Vec<Identity> =
            identities.ok_or_else(|| format!("{path} is missing or empty; list the clients in it"))?;
        for (index, Identity { san, tenant, workspaces, .. }) in identities.iter().enumerate() {
            let fault = match workspaces.iter().find(|folder| !folder.is_absolute()) {
                Some(folder) => format!("the workspace {} must be an absolute path", folder.display()),
                None if tenant.is_empty() => "the tenant is empty; name one".to_owned(),
                None if identities[..index].iter().any(|other| other.san == *san) => "it is listed twice".to_owned(),
                None => continue,
            };
            return Err(format!("{path}: {san}: {fault}"));
        }
        Ok(identities)
    }

    fn revoked(&self) -> Result<Vec<String>, String> {
        self.revoked.as_deref().map_or(Ok(Vec::new()), read_serials)
    }
}

fn read_serials(path: &Path) -> Result<Vec<String>, String> {
    let text = fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let lines = without_bom(text.as_str()).lines().map(|line| line.split('#').next().unwrap_or(line).trim());
    let entries = lines.zip(1..).filter(|(line, _)| !line.is_empty());
    let fault = |number| format!("{}:{number}: give one serial number to a line, in hexadecimal", path.display());
    entries.map(|(line, number)| serial(line).ok_or_else(|| fault(number))).collect()
}

/// One spelling for the many that tools print, such as `serial=0A1B` and `0a:1b`.
fn serial(text: &str) -> Option<String> {
    let digits = text.trim_start_matches("serial=").trim_start_matches("0x").replace(':', "").to_lowercase();
    digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| digits.trim_start_matches('0').to_owned())
}
