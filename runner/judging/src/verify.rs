//! Whether a receipt holds for a tree.

use std::fs;
use std::path::{Path, PathBuf};

use jeden_attest::{AllowedSigners, Signer, SigningKey, signature_path};
use jeden_contracts::Digest;
use jeden_contracts::completion::Assurance;
use jeden_contracts::receipt::Statement;
use jeden_contracts::rules::Grade;
use jeden_home::{Home, OperationError};
use jeden_proof::hidden_files;
use jeden_verifier::receipt;
use jeden_workspace::Snapshot;
use serde::Serialize;

use crate::rerun::{Repetition, Rerun, RerunMethod, repeat};
use crate::scratch::{Scratch, Watcher};

const OTHER_HIDDEN_FILES: &str =
    "--hidden-dir holds other files than those that the receipt names; give the folder as it was for the run";

#[derive(Debug, Clone, Default)]
pub struct VerifyOptions {
    pub allowed_signers: Option<PathBuf>,
    pub rerun: bool,
    /// A receipt does not carry the files of hidden checks.
    pub hidden_dir: Option<PathBuf>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    pub holds: bool,
    /// Why it does not.
    pub fault: Option<String>,
    /// The fingerprint of the key.
    pub signer: Option<String>,
    /// The signer's name in the allowed signers, or that it is the user's own key.
    pub principal: Option<String>,
    pub tree: Option<Digest>,
    /// The git tree that the receipt names, to be matched with a commit's.
    pub git_tree: Option<String>,
    pub assurance: Option<Assurance>,
    pub grade: Option<Grade>,
    pub requests: Vec<String>,
    pub exceptions: Vec<String>,
    pub reruns: Vec<Rerun>,
    /// How much `--rerun` did.
    pub rerun: Option<RerunMethod>,
}

/// A receipt that does not hold is a result, not an error.
pub fn verify(
    home: &Home,
    workspace: &Path,
    path: &Path,
    options: &VerifyOptions,
    watcher: Watcher<'_>,
) -> Result<Verification, OperationError> {
    let allowed = options.allowed_signers.as_deref().map(AllowedSigners::load).transpose();
    let allowed = allowed.map_err(|error| OperationError::Usage(error.to_string()))?;
    let mut found = Verification::default();
    let refuse = |found, fault: String| Ok(Verification { fault: Some(fault), ..found });
    let (statement, signer) = match open(path) {
        Ok(opened) => opened,
        Err(fault) => return refuse(found, fault),
    };
    found.signer = Some(signer.to_string());
    let is_own = || SigningKey::load(&home.signing_key()).is_ok_and(|key| key.signer() == signer);
    found.principal = match &allowed {
        Some(allowed) => allowed.principal_of(&signer).map(str::to_owned),
        None => is_own().then(|| "your own key".to_owned()),
    };
    if allowed.is_some() && found.principal.is_none() {
        return refuse(
            found,
            format!("its signer is not among the allowed signers; the key is {}", signer.public_key()),
        );
    }
    let requests = &statement.predicate.requests;
    found.git_tree.clone_from(&statement.subject[0].digest.git_tree);
    found.grade = statement.predicate.grade;
    found.assurance = statement.predicate.assurance;
    found.requests = requests.iter().map(|request| request.prompt.clone()).collect();
    found.exceptions = requests.iter().flat_map(|request| request.exceptions.clone()).collect();

    // The receipt may have been copied into the checkout.
    let copies = [path.to_owned(), signature_path(path)].into_iter().filter_map(|path| path.canonicalize().ok());
    let excluded = statement.predicate.excluded.iter().map(|path| workspace.join(path));
    let scratch = Scratch::new(home, workspace, excluded.chain(copies).collect(), watcher)?;
    let tree = scratch.tracker.snapshot().map_err(OperationError::machine)?;
    found.tree = Some(tree.tree_digest());
    if let Err(fault) = receipt::holds_for(&statement, tree.tree_digest()) {
        return refuse(found, fault.to_string());
    }
    let hidden = options.hidden_dir.as_ref().map(|folder| scratch.tracker.import(folder)).transpose();
    let hidden = hidden.map_err(OperationError::machine)?;
    for request in requests.iter().filter(|_| options.rerun) {
        let own_files = hidden.as_ref().filter(|files| hidden_files::are_named_by(request, files));
        if request.terms.hidden_files.is_some() && hidden.is_some() && own_files.is_none() {
            found.fault.get_or_insert_with(|| OTHER_HIDDEN_FILES.to_owned());
        }
        let Repetition { method, reruns, fault } =
            repeat(&scratch, request, &tree, own_files.map(Snapshot::id), watcher)?;
        found.reruns.extend(reruns);
        (found.rerun, found.fault) = (Some(method), found.fault.or(fault));
    }
    if let Some(Rerun { check, .. }) = found.reruns.iter().find(|rerun| rerun.passed.is_none()) {
        found
            .fault
            .get_or_insert(format!("the check {check} could not be run again; give its files with --hidden-dir"));
    }
    Ok(Verification { holds: found.fault.is_none(), ..found })
}

fn open(path: &Path) -> Result<(Statement, Signer), String> {
    let read = |path: &Path| fs::read(path).map_err(|error| format!("{} cannot be read: {error}", path.display()));
    let (bytes, signature) = (read(path)?, read(&signature_path(path))?);
    let signer =
        jeden_attest::verify(&bytes, &String::from_utf8_lossy(&signature)).map_err(|error| error.to_string())?;
    Ok((receipt::read(&bytes).map_err(|fault| fault.to_string())?, signer))
}
