//! One session of an item, in a worktree of its own on one tip of the branch.

use std::fs;
use std::path::PathBuf;

use jeden_attest::signature_path;
use jeden_contracts::CheckId;
use jeden_contracts::change::Control;
use jeden_contracts::completion::{Request, Summary};
use jeden_contracts::contract::Contract;
use jeden_contracts::job::{NewRequest, Operation};
use jeden_contracts::receipt::Statement;
use jeden_contracts::terms::{EarlierReview, FrozenCheck, GivenTerms, ItemTerms};
use jeden_contracts::transcript::Isolation;
use jeden_engine::{Kit, Runner};
use jeden_home::operator::{self, Act, Intervention};
use jeden_home::{OperationError, sandbox};
use jeden_isolation::Isolator;
use jeden_ledger::Session;
use jeden_reports::markdown::Markdown;
use jeden_workspace::{Checkout, diff, remove_all};

use super::claim::Claim;
use super::crew::{Crew, Headlines};
use super::handing_on::HandingOn;
use super::neighbours;
use crate::board::{Backlog, Result};
use crate::items::Item;
use crate::night::Night;
use crate::record::{Acceptance, LatestSession, Objection, Plan, Record, Spent, Work};
use crate::{hidden, message};

pub struct Sitting {
    pub runner: Runner,
    pub session: Session,
    pub isolation: Isolation,
    pub tip: String,
    /// `None` if the session has its request already.
    request: Option<NewRequest>,
}

/// How a session ended.
pub struct Ending {
    pub summary: Summary,
    pub neighbours: Neighbours,
}

pub enum Neighbours {
    NotAsked,
    Content,
    Object(Objection),
}

impl Sitting {
    /// Makes the worktree and the session, and enters them in the record in place of the last ones. `runner` is for the
    /// checkout.
    pub fn begin(claim: &mut Claim<'_>, runner: &Runner, request: NewRequest, tip: &str) -> Result<Self> {
        claim.record.session.iter().for_each(|latest| dismiss(claim.backlog, &latest.id));
        let isolator = Isolator::at(runner, &request, tip)?;
        let (runner, isolation) = isolator.isolate(None)?;
        let session = runner.home().sessions().create_isolated(runner.workspace(), isolation.clone(), None)?;
        let may_go_on = claim.record.acceptance().is_none();
        let latest = LatestSession { id: session.id().to_owned(), may_go_on, revision: 0, counted: Spent::default() };
        claim.write(|record| record.session = Some(latest.clone()))?;
        if claim.holds() {
            isolator.keep();
        }
        Ok(Self { runner, session, isolation, tip: tip.to_owned(), request: Some(request) })
    }

    pub fn resume(runner: Runner, session: Session, isolation: Isolation, tip: String) -> Self {
        Self { runner, session, isolation, tip, request: None }
    }

    /// What the worktree's branch holds.
    pub fn tree(&self, backlog: &Backlog) -> Result<String> {
        backlog.repository.tree_of(&format!("refs/heads/{}", self.isolation.branch))
    }

    /// The work as one commit on the tip, with its receipt if it is proved.
    pub fn work(&self, backlog: &Backlog, item: &Item, ending: &Ending, is_finished: bool) -> Result<Work> {
        let (tree, redactor) = (self.tree(backlog)?, self.runner.redactor());
        let acceptance = acceptance(ending, &tree, &self.runner)?;
        let message = match acceptance.as_ref().zip(plan(&ending.summary)) {
            Some((acceptance, plan)) => message::of_proved_work(item, acceptance, &plan.terms, &redactor),
            None => message::of_unproved_work(item, &redactor),
        };
        let commit = backlog.repository.commit(&tree, &self.tip, &message)?;
        Ok(Work { commit, base: self.tip.clone(), session: self.session.id().to_owned(), is_finished, acceptance })
    }

    /// `executor` makes the session's executor from its runner. It is returned with the ending, for what it has seen.
    pub fn run<'s>(
        &'s mut self,
        backlog: &Backlog,
        (night, name): (&Night, &str),
        crew: &Crew<'_>,
        executor: impl FnOnce(&'s Runner) -> HandingOn<'s>,
    ) -> Result<(Ending, HandingOn<'s>)> {
        let Self { runner, session, request, tip, .. } = self;
        let (headlines, _lease) = (Headlines::new(crew, name), session.lease()?);
        let kit = Kit::new(runner, session, request.as_ref(), &headlines, &crew.cancel)?;
        if let Some(given) =
            request.as_mut().map(|it| &mut it.given).filter(|it| it.tasks.is_none() && it.checks.is_empty())
        {
            // Without the project's tests, nothing would show that it fails together with another item.
            given.checks.extend(kit.prover.suggest(&kit.tracker.snapshot()?));
        }
        let (operation, mut executor) = (request.take().map_or(Operation::Continue, Operation::from), executor(runner));
        let summary = jeden_engine::run_with(&kit, session, operation, &mut executor)?;

        let mut verdict = Neighbours::NotAsked;
        // Work on an older tip, and work that leaves git-ignored files behind, is proved again from its commit anyway.
        if let Some(request) = summary.completion.requests.first().filter(|_| summary.completion.complete)
            && backlog.tip()? == *tip
            && (executor.executor.is_none() || !changes_ignored_files(request, &kit)?)
        {
            verdict =
                neighbours::objection(backlog, night, request, &kit)?.map_or(Neighbours::Content, Neighbours::Object);
        }
        Ok((Ending { summary, neighbours: verdict }, executor))
    }
}

fn changes_ignored_files(request: &Request, kit: &Kit<'_>) -> Result<bool> {
    let Some((frozen, proof)) = request.frozen.as_ref().zip(request.proof.as_ref()) else { return Ok(false) };
    let (base, head) = (kit.tracker.load(frozen.baseline.snapshot)?, kit.tracker.load(proof.tree)?);
    Ok(diff(&base, &head).iter().any(|change| change.old.iter().chain(&change.new).any(|side| side.ignored)))
}

/// The item's request, for a new session on this tip.
pub fn request_on(tip: &str, record: &Record, backlog: &Backlog) -> Result<NewRequest> {
    let Record { item, waivers, .. } = record;
    let mut request = item.request();
    let mut frozen = None;
    if let Some(Plan { tasks, terms }) = record.plan.clone() {
        let GivenTerms { hidden_dir, require, no_review, keep_exam, .. } = request.given;
        let (tasks, exam) = (Some(tasks), Some(false));
        request.given = GivenTerms { hidden_dir, require, no_review, keep_exam, tasks, exam, ..GivenTerms::default() };
        let terms = frozen.insert(terms);
        for check in record.objection.iter().flat_map(|objection| &objection.checks) {
            if terms.checks.iter().all(|own| own.check != *check) {
                let id = terms.checks.iter().map(|own| own.id.0).max().unwrap_or(0) + 1;
                terms.checks.push(FrozenCheck::ordered(CheckId(id), check.clone()));
            }
        }
    }
    let granted = frozen.as_ref().map(|terms| terms.allowed.clone()).unwrap_or_default();
    let new = waivers.allowed.beyond(&granted);
    request.given.may_edit.extend(new.may_edit);
    request.given.may_change.extend(new.may_change);
    request.given.known_failing.extend(new.known_failing);
    request.given.hidden_dir = request.given.hidden_dir.or(hidden_folder(backlog, item)?);
    request.given.item = Some(Box::new(ItemTerms {
        name: item.name.clone(),
        branch: backlog.place.branch.clone(),
        tip: tip.to_owned(),
        is_foreign: item.issue.is_some(),
        answers: waivers.answers.clone(),
        frozen,
        review: None,
    }));
    Ok(request)
}

/// What the session has frozen, with the operator's amendments.
pub fn plan(summary: &Summary) -> Option<Plan> {
    let request = summary.completion.requests.first()?;
    Some(Plan {
        tasks: Contract::of(&summary.completion, request)?.tasks,
        terms: request.frozen.as_ref()?.terms.clone(),
    })
}

/// Removes a session's worktree and its branch, if they are on this machine. What cannot go now is left to `prune`.
pub fn dismiss(backlog: &Backlog, id: &str) {
    let Ok(mut session) = backlog.home.sessions().open_exactly(id) else { return };
    let Some(isolation) = session.state().isolation.clone() else { return };
    let (Some(_), Ok(_lease)) = (backlog.repository.resolve(&isolation.branch), session.lease()) else { return };

    let act = Act::Control { action: Control::Cancel, reason: "its backlog has gone on without it".to_owned() };
    let _ = operator::intervene(&mut session, &Intervention { target: None, revision: None, act });
    let _ = remove_all(&session.views_path());
    let settings = jeden_config::SandboxSettings::default();
    let policy = sandbox::policy(&backlog.home, &isolation.origin, &settings, &Default::default(), Vec::new());
    if Checkout::at(&policy, "HEAD").and_then(|checkout| checkout.remove_worktree(isolation.folder())).is_ok() {
        let _ = backlog.repository.text(&["update-ref", "-d", &format!("refs/heads/{}", isolation.branch)]);
    }
}

/// `None` unless the session is complete, and its receipt is for this very tree.
fn acceptance(Ending { summary, neighbours }: &Ending, tree: &str, runner: &Runner) -> Result<Option<Acceptance>> {
    let state = &summary.completion;
    let (Some(path), Some(grade), Some(request)) = (&state.receipt, state.grade, state.requests.first()) else {
        return Ok(None);
    };
    let read = |path: &PathBuf| {
        fs::read_to_string(path)
            .map_err(|error| OperationError::Machine(format!("cannot read {}: {error}", path.display())))
    };
    let (receipt, signature) = (read(path)?, read(&signature_path(path))?);
    let statement: Statement = serde_json::from_str(&receipt).map_err(OperationError::machine)?;
    // A request that the operator added to the session is no part of the item.
    if statement.subject[0].digest.git_tree.as_deref() != Some(tree) || state.requests.len() > 1 {
        return Ok(None);
    }
    Ok(Some(Acceptance {
        session: summary.session.clone(),
        grade,
        receipt,
        signature,
        summary: runner.redactor().redact(&Markdown(summary).to_string()).into_owned(),
        review: review(request, &summary.session),
        suits_its_neighbours: matches!(neighbours, Neighbours::Content),
    }))
}

fn review(Request { given, struck, approved, .. }: &Request, session: &str) -> Option<EarlierReview> {
    let own = || EarlierReview { session: session.to_owned(), struck: struck.clone(), approved: approved.clone() };
    if given.no_review { given.earlier_review().cloned() } else { Some(own()) }
}

fn hidden_folder(backlog: &Backlog, item: &Item) -> Result<Option<PathBuf>> {
    let Some(key) = item.hidden_files.map(hidden::key) else { return Ok(None) };
    let folder = backlog.folder.join(&key);
    if !folder.is_dir() {
        let gone = || OperationError::usage("the item's hidden files are gone from the remote; run the backlog again");
        hidden::unpack(&backlog.shelf.read(&[key])?.pop().flatten().ok_or_else(gone)?.text, &folder)?;
    }
    Ok(Some(folder))
}
