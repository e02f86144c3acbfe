//! The end of verified work: a signed receipt, and no more need for the scratch views.

use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use jeden_attest::{SigningKey, signature_path};
use jeden_contracts::change::Change;
use jeden_contracts::completion::{Completion, Request, Summary};
use jeden_contracts::proof::CheckResult;
use jeden_contracts::receipt::{self, Accepted, LedgerHead, Outcome, Receipt, Statement, Subject, TreeDigest};
use jeden_verifier::controller::active_terms;
use jeden_verifier::receipt::abridged;
use jeden_workspace::{Repository, Snapshot};

use super::{Flow, Halt, Run};
use crate::vouching::{Proved, accepted_requests};
use crate::{EngineError, hidden_files};

impl Run<'_> {
    /// A receipt that a crash or a full disk prevented is written by the next invocation.
    pub(super) fn conclude(&self, ended: Flow<()>) -> Flow<()> {
        if !matches!(ended, Ok(()) | Err(Halt::Settled)) || !self.read(|state| state.complete) {
            return ended;
        }
        self.audit()?;
        if self.read(|state| state.receipt.is_some()) {
            return Ok(());
        }
        let path = self.write_receipt().map_err(|cause| {
            let again = if self.runner.options.only_proves { "jeden prove" } else { "jeden todo continue" };
            Halt::Error(EngineError::Machine(format!(
                "the work is verified, but its receipt could not be written: {cause}. `{again}` tries again"
            )))
        })?;
        self.change(Change::Receipted { path })?;
        let views = self.session().path().join("views");
        // They are only a cache.
        let _ = jeden_workspace::remove_all(&views);
        Ok(())
    }

    fn write_receipt(&self) -> Result<PathBuf, Box<dyn Error>> {
        let Summary { session, completion: state, usage, .. } = self.session().summary();
        let head = self.session().head();
        let done = || accepted_requests(&state);
        let Proved { tree, changed } = Proved::find(&state, &self.tracker)?.ok_or("the session holds no proof")?;
        let workspace = self.runner.workspace();
        let git_tree = if changed.is_empty() { self.git_tree() } else { None };
        let predicate = Receipt {
            jeden: env!("CARGO_PKG_VERSION").to_owned(),
            session,
            assurance: state.assurance,
            grade: state.grade,
            requests: done()
                .filter_map(|request| self.accepted(&state, request, &tree).transpose())
                .collect::<Result<_, _>>()?,
            excluded: (self.withheld_paths().iter())
                .filter_map(|path| Some(path.strip_prefix(workspace).ok()?.into()))
                .collect(),
            sandbox: self.sandbox.level().name().to_owned(),
            ledger: LedgerHead { sequence: head.sequence, checksum: head.checksum },
            usage,
        };
        let name = workspace.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let statement = Statement {
            statement_type: receipt::STATEMENT_TYPE.to_owned(),
            subject: [Subject { name, digest: TreeDigest { sha256: tree.tree_digest(), git_tree } }],
            predicate_type: receipt::PREDICATE_TYPE.to_owned(),
            predicate,
        };
        let mut document = serde_json::to_value(&statement)?;
        self.redact_texts(&mut document["predicate"]["requests"]);
        let text = format!("{document:#}\n");
        let signature = SigningKey::load_or_create(&self.runner.engine.signing_key())?.sign(text.as_bytes())?;

        let last = done().next_back().map(|request| request.id.to_string()).unwrap_or_default();
        let path = self.session().path().join(format!("receipt-{last}.json"));
        write_synced(&path, &text)?;
        write_synced(&signature_path(&path), &signature)?;
        Ok(path)
    }

    /// What may lie in the checkout without being a part of the work.
    pub fn withheld_paths(&self) -> Vec<PathBuf> {
        [&self.sandbox.policy().masked[..], &self.runner.options.reports, &self.logs].concat()
    }

    /// Git's name for the workspace as it is now. A receipt holds without it, so a failure is only told.
    fn git_tree(&self) -> Option<String> {
        if let Some(tree) = self.claimed_git_tree() {
            return Some(tree);
        }
        self.runner.workspace().ancestors().find(|folder| folder.join(".git").exists())?;
        let open = if self.runner.options.only_proves { Repository::open } else { Repository::confined };
        let found = open(self.sandbox.policy()).and_then(|repository| {
            let tree = repository.present_tree(&self.withheld_paths())?;
            Ok((!repository.has_edited_submodule()?).then_some(tree))
        });
        match found {
            Ok(Some(tree)) => return Some(tree),
            Ok(None) => self.warn("the receipt names no git tree, because a submodule has uncommitted edits"),
            Err(jeden_workspace::Error::NoRepository { .. }) => {}
            Err(error) => self.warn(format!("the receipt names no git tree: {error}")),
        }
        None
    }

    fn accepted(
        &self,
        state: &Completion,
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
            let own_tree = self.tracker.load(proof.tree)?.tree_digest();
            if own_tree != subject.tree_digest() {
                let (id, tree) = (request.id, own_tree.short());
                exceptions.push(format!("request {id} was verified on tree {tree}, and not again after later work"));
            }
        }
        let hidden_files = frozen.terms.hidden_files.map(|id| self.tracker.load(id)).transpose()?;
        Ok(Some(Accepted {
            id: request.id,
            prompt: request.prompt.clone(),
            answers: request.answers.clone(),
            assurance: request.assurance,
            tasks: state.tasks_of(request.id).cloned().collect(),
            terms: active_terms(state, request),
            baseline_tree: self.tracker.load(frozen.baseline.snapshot)?.tree_digest(),
            base_commit: request.orders.base.as_ref().map(|base| base.commit.clone()),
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

    /// A receipt is made to be passed on.
    fn redact_texts(&self, value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => *text = self.redactor.redact(text).into_owned(),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| self.redact_texts(item)),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(|field| self.redact_texts(field)),
            _ => {}
        }
    }
}

fn write_synced(path: &Path, text: &str) -> Result<(), String> {
    let written =
        File::create(path).and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_data()));
    written.map_err(|error| format!("{}: {error}", path.display()))
}
