//! The end of verified work: a signed receipt, and no more need for the scratch views.

use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use jeden_attest::{SigningKey, signature_path};
use jeden_changes::vouching::Proved;
use jeden_contracts::change::Change;
use jeden_contracts::completion::Assurance;
use jeden_contracts::proof::CheckResult;
use jeden_contracts::receipt::{self, Accepted, LedgerHead, Outcome, Receipt, Statement, Subject, TreeDigest};
use jeden_home::OperationError;
use jeden_home::secrets::redact_json;
use jeden_proof::hidden_files;
use jeden_verifier::controller::active_terms;
use jeden_verifier::receipt::abridged;
use jeden_verifier::work::{Request, WorkState};
use jeden_workspace::{Handover, Repository, Snapshot, Tracker};

use crate::run::halt::Stop;
use crate::run::kit::Kit;
use crate::run::state::Run;

/// A receipt that a crash or a full disk prevented is written by the next invocation.
pub fn conclude(run: &mut Run<'_>, handover: Option<&Handover>) -> Result<Option<Stop>, OperationError> {
    if !run.state().is_complete() {
        return Ok(None);
    }
    let tampering = run.audit()?;
    if tampering.is_some() || run.state().receipt.is_some() {
        return Ok(tampering);
    }
    let path = write_receipt(run, handover).map_err(|cause| {
        let again = if run.kit.runner.only_judges() { "jeden prove" } else { "jeden todo continue" };
        OperationError::Machine(format!(
            "the work is verified, but its receipt could not be written: {cause}. `{again}` tries again"
        ))
    })?;
    run.journal.change(|_| Change::Receipted { path })?;
    // They are only a cache.
    let _ = jeden_workspace::remove_all(&run.journal.session.views_path());
    Ok(None)
}

fn write_receipt(run: &Run<'_>, handover: Option<&Handover>) -> Result<PathBuf, Box<dyn Error>> {
    let (kit, state, session) = (run.kit, run.state(), &*run.journal.session);
    let (workspace, head) = (kit.runner.workspace(), session.head());
    let Proved { tree, changed } = Proved::find(state, &kit.tracker)?.ok_or("the session holds no proof")?;
    let git_tree = match handover {
        _ if !changed.is_empty() => None,
        Some(handover) => Some(handover.tree().to_owned()),
        None => git_tree(kit),
    };
    let predicate = Receipt {
        jeden: env!("CARGO_PKG_VERSION").to_owned(),
        session: session.id().to_owned(),
        assurance: state.grade().map(Assurance::of),
        grade: state.grade(),
        requests: state
            .accepted_requests()
            .filter_map(|request| accepted(&kit.tracker, state, request, &tree).transpose())
            .collect::<Result<_, _>>()?,
        excluded: (kit.withheld_paths().iter())
            .filter_map(|path| Some(path.strip_prefix(workspace).ok()?.into()))
            .collect(),
        sandbox: kit.sandbox.level().name().to_owned(),
        ledger: LedgerHead { sequence: head.sequence, checksum: head.checksum },
        usage: session.projection().usage.clone(),
    };
    let name = workspace.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let statement = Statement {
        statement_type: receipt::STATEMENT_TYPE.to_owned(),
        subject: [Subject { name, digest: TreeDigest { sha256: tree.tree_digest(), git_tree } }],
        predicate_type: receipt::PREDICATE_TYPE.to_owned(),
        predicate,
    };
    let mut document = serde_json::to_value(&statement)?;
    // A receipt is made to be passed on.
    redact_json(&kit.redactor, &mut document["predicate"]["requests"]);
    let text = format!("{document:#}\n");
    let signature = SigningKey::load_or_create(&kit.runner.home().signing_key())?.sign(text.as_bytes())?;

    let last = state.accepted_requests().next_back().map(|request| request.id.to_string()).unwrap_or_default();
    let path = session.path().join(format!("receipt-{last}.json"));
    write_synced(&path, &text)?;
    write_synced(&signature_path(&path), &signature)?;
    Ok(path)
}

/// Git's name for the workspace as it is now. A receipt holds without it, so a failure is only told.
fn git_tree(kit: &Kit<'_>) -> Option<String> {
    jeden_workspace::checkout_around(kit.runner.workspace())?;
    let open = if kit.runner.only_judges() { Repository::open } else { Repository::confined };
    let found = open(kit.sandbox.policy()).and_then(|repository| {
        let tree = repository.present_tree(&kit.withheld_paths())?;
        Ok((!repository.has_edited_submodule()?).then_some(tree))
    });
    match found {
        Ok(Some(tree)) => return Some(tree),
        Ok(None) => kit.reporter.warn("the receipt names no git tree, because a submodule has uncommitted edits"),
        Err(jeden_workspace::Error::NoRepository { .. }) => {}
        Err(error) => kit.reporter.warn(format!("the receipt names no git tree: {error}")),
    }
    None
}

fn accepted(
    tracker: &Tracker,
    state: &WorkState,
    request: &Request,
    subject: &Snapshot,
) -> Result<Option<Accepted>, jeden_workspace::Error> {
    let Some(frozen) = &request.frozen else { return Ok(None) };
    let outcome = |result: &CheckResult| {
        let baseline = frozen.baseline.runs.iter().find(|run| run.check == result.run.check)?;
        let (baseline, last) = (abridged(baseline), abridged(&result.run));
        Some(Outcome { check: last.check, baseline, last, turned_green: result.turned_green })
    };
    let proofs = || request.proof.iter();
    let mut exceptions = frozen.exceptions.clone();
    for proof in proofs() {
        exceptions.extend_from_slice(&proof.exceptions);
        let own_tree = tracker.load(proof.tree)?.tree_digest();
        if own_tree != subject.tree_digest() {
            let (id, tree) = (request.id, own_tree.short());
            exceptions.push(format!("request {id} was verified on tree {tree}, and not again after later work"));
        }
    }
    let hidden_files = frozen.terms.hidden_files.map(|id| tracker.load(id)).transpose()?;
    Ok(Some(Accepted {
        id: request.id,
        prompt: request.prompt.clone(),
        answers: request.answers.clone(),
        assurance: request.grade.map(Assurance::of),
        tasks: state.tasks_of(request.id).cloned().collect(),
        terms: active_terms(state, request),
        baseline_tree: tracker.load(frozen.baseline.snapshot)?.tree_digest(),
        base_commit: request.given.base_commit().map(str::to_owned),
        hidden_tree: hidden_files.as_ref().map(hidden_files::digest),
        results: proofs().flat_map(|proof| &proof.results).filter_map(outcome).collect(),
        struck: request.struck.clone(),
        changed_pins: proofs().flat_map(|proof| proof.changed_pins.clone()).collect(),
        exceptions,
        grade: request.grade,
        rules: proofs().flat_map(|proof| proof.rules.clone()).collect(),
        approved: request.approved.clone(),
        unnoticed: proofs().flat_map(|proof| proof.unnoticed.clone()).collect(),
    }))
}

fn write_synced(path: &Path, text: &str) -> Result<(), String> {
    let written =
        File::create(path).and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_data()));
    written.map_err(|error| format!("{}: {error}", path.display()))
}
