//! One signature covers a run: the trace names the digest of each binary and of `SHA256SUMS`, which names the rest.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use jeden_attest::{Signer, SigningKey, digest_file, verify_file};
use jeden_contracts::Digest;
use walkdir::WalkDir;

use super::trace::{TRACE, Trace};
use super::{Store, reports};
use crate::error::{Context, Result};

const CHECKSUMS: &str = "SHA256SUMS";
const ALLOWED_SIGNERS: &str = "allowed_signers";

pub fn write_trace(store: &Store, key: &SigningKey, trace: &Trace) -> Result<()> {
    let path = store.prepare(TRACE)?;
    fs::write(&path, serde_json::to_vec_pretty(trace).to("write", &path)?).to("write", &path)?;
    key.sign_file(&path)?;
    Ok(())
}

pub fn seal(store: &Store, key: &SigningKey, trace: &mut Trace) -> Result<()> {
    (trace.left_out, trace.redacted) = (store.left_out(), store.redacted());
    reports::write(store, trace)?;
    let signers = store.prepare(ALLOWED_SIGNERS)?;
    fs::write(&signers, key.signer().allowed_signers_line("target-contracts")).to("write", &signers)?;

    let run = store.folder();
    let mut checksums = String::new();
    for name in files_to_list(run, trace)? {
        checksums += &format!("{}  {name}\n", digest_file(&run.join(&name))?);
    }
    trace.checksums = Some(Digest::of(&checksums));
    fs::write(run.join(CHECKSUMS), checksums).to("write", run.join(CHECKSUMS))?;
    write_trace(store, key, trace)
}

/// Each way in which the folder differs from what `signer` sealed.
pub fn faults(run: &Path, trace: &Trace, signer: &Signer) -> Result<Vec<String>> {
    let Some(sealed) = trace.checksums else {
        return Ok(vec!["the run is still going or was killed, so its evidence is not sealed".to_owned()]);
    };
    let mut faults = Vec::new();
    for binary in &trace.binaries {
        match verify_file(&run.join(&binary.path)) {
            Ok(signed) if signed.digest == binary.sha256 && signed.signer == *signer => {}
            Ok(_) => faults.push(format!("{}: it is not the binary that this run signed", binary.path)),
            Err(cause) => faults.push(format!("{}: {cause}", binary.path)),
        }
    }
    let Some(checksums) = fs::read_to_string(run.join(CHECKSUMS)).ok().filter(|text| Digest::of(text) == sealed) else {
        faults.push(format!("{CHECKSUMS}: changed or missing"));
        return Ok(faults);
    };
    let mut present = files_to_list(run, trace)?;
    for (digest, name) in checksums.lines().filter_map(|line| line.split_once("  ")) {
        if !present.remove(name) {
            faults.push(format!("{name}: missing"));
        } else if digest_file(&run.join(name))?.to_string() != digest {
            faults.push(format!("{name}: changed"));
        }
    }
    faults.extend(present.iter().map(|name| format!("{name}: added after the run")));
    Ok(faults)
}

fn files_to_list(run: &Path, trace: &Trace) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for entry in WalkDir::new(run).min_depth(1) {
        let entry = entry.to("list", run)?;
        if entry.file_type().is_file() {
            names.extend(entry.path().strip_prefix(run).map(|name| name.display().to_string()));
        }
    }
    names.remove(CHECKSUMS);
    for signed in trace.binaries.iter().map(|binary| binary.path.as_str()).chain([TRACE]) {
        names.remove(signed);
        names.remove(&format!("{signed}.sig"));
    }
    Ok(names)
}
