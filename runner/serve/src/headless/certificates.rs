//! A private CA, with certificates for one server and its clients.

use std::error::Error;
use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use jeden_home::OperationError;
use jiff::Timestamp;
use jiff::tz::Offset;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, SanType,
};

use super::access::Identity;
use super::files::Files;

/// The longest life that Apple's clients accept for a server's certificate, less a margin.
const DAYS: u32 = 820;

type Contents = Vec<(String, String)>;

/// Writes a set into a new or empty folder. Each client is a tenant of its own.
pub fn issue(folder: &Path, hosts: &[String], clients: &[String]) -> Result<Files, OperationError> {
    let refuse = |fault: &dyn std::fmt::Display| {
        OperationError::Usage(format!("cannot make certificates in {}: {fault}", folder.display()))
    };
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(refuse(&"it is not empty, and no key is ever overwritten; name a new folder"));
    }
    let contents = make(hosts, clients).map_err(|error| refuse(&error))?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| refuse(&error))?;
    for (name, text) in contents {
        let file = File::options().write(true).create_new(true).mode(0o600).open(folder.join(name));
        file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| refuse(&error))?;
    }
    Ok(Files {
        certificate: folder.join("server.pem"),
        key: folder.join("server.key"),
        client_ca: folder.join("ca.pem"),
        identities: folder.join("identities.json"),
        revoked: Some(folder.join("revoked.txt")),
    })
}

fn make(hosts: &[String], clients: &[String]) -> Result<Contents, Box<dyn Error>> {
    let (mut authority, key) = (params("jeden CA", &[])?, KeyPair::generate()?);
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    let mut contents =
        vec![("ca.pem".into(), authority.self_signed(&key)?.pem()), ("ca.key".into(), key.serialize_pem())];
    let issuer = Issuer::new(authority, key);
    contents.extend(sign("server", params("jeden server", hosts)?, ExtendedKeyUsagePurpose::ServerAuth, &issuer)?);

    let mut identities = Vec::new();
    for name in clients {
        let is_plain = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
        if !is_plain || contents.iter().any(|(file, _)| file.eq_ignore_ascii_case(&format!("{name}.pem"))) {
            return Err(
                format!("`{name}` cannot name a client; use letters, digits and `-`, and a name not taken").into()
            );
        }
        let (san, mut client) = (format!("urn:jeden:client:{name}"), params(name, &[])?);
        client.subject_alt_names.push(SanType::URI(san.as_str().try_into()?));
        contents.extend(sign(name, client, ExtendedKeyUsagePurpose::ClientAuth, &issuer)?);
        identities.push(Identity { san, principal: name.clone(), tenant: name.clone(), workspaces: Vec::new() });
    }
    contents.push(("identities.json".into(), serde_json::to_string_pretty(&identities)? + "\n"));
    contents.push(("revoked.txt".into(), "# One serial to a line: openssl x509 -noout -serial -in NAME.pem\n".into()));
    Ok(contents)
}

fn params(name: &str, hosts: &[String]) -> Result<CertificateParams, Box<dyn Error>> {
    let day = std::time::Duration::from_secs(24 * 60 * 60);
    let today = Offset::UTC.to_datetime(Timestamp::now());
    let today = rcgen::date_time_ymd(today.year().into(), today.month().try_into()?, today.day().try_into()?);
    let mut params = CertificateParams::new(hosts)?;
    (params.not_before, params.not_after) = (today - day, today + day * DAYS);
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    Ok(params)
}

fn sign(
    name: &str,
    mut params: CertificateParams,
    purpose: ExtendedKeyUsagePurpose,
    issuer: &Issuer<'_, KeyPair>,
) -> Result<Contents, rcgen::Error> {
    params.is_ca = IsCa::ExplicitNoCa;
    params.use_authority_key_identifier_extension = true;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![purpose];
    let key = KeyPair::generate()?;
    let certificate = params.signed_by(&key, issuer)?.pem();
    Ok(vec![(format!("{name}.pem"), certificate), (format!("{name}.key"), key.serialize_pem())])
}
