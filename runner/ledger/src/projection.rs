//! Everything that follows from a transcript's records.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jeden_contracts::change::Change;
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Usage;
use jeden_contracts::proof::Proof;
use jeden_contracts::transcript::{Attachment, Record, Step, Touch, Turn};
use jeden_contracts::{Digest, RequestId};
use jeden_verifier::controller;
use jeden_verifier::work::WorkState;

#[derive(Debug, Default)]
pub struct Projection {
    pub work: WorkState,
    pub usage: Usage,
    pub periods: Vec<WorkPeriod>,
    /// Whether `jeden apply` has taken the work since the last work period began.
    pub is_applied: bool,
    /// The execution conversation as the model now sees it. Inspections always start afresh, so none is kept.
    pub context: Vec<Turn>,
    /// The digest of each file as the executor last read or wrote it. It outlasts compaction.
    pub seen: BTreeMap<PathBuf, Digest>,
    /// The last final answer to each request of this conversation. It outlasts compaction, but not a rewind.
    pub answers: BTreeMap<RequestId, String>,
    /// What the next request will carry, by id.
    pub tray: BTreeMap<usize, Attachment>,
    /// What requests have carried since the executor was last told anything.
    pub submitted: Vec<Attachment>,
    /// The questions that were answered without a pursuit, oldest first. They do not outlast a rewind.
    pub asides: Vec<Aside>,
    pub latest_question: Option<String>,
    /// The model that the operator chose for this session.
    pub model: Option<String>,
    attached: usize,
    /// The last proof of each request, where a later answer or amendment has taken it out of the work's state.
    displaced_proofs: BTreeMap<RequestId, Proof>,
}

#[derive(Debug, Clone)]
pub struct Aside {
    /// The last request before it.
    pub after: Option<RequestId>,
    pub question: String,
    pub answer: String,
    /// The executor has been told nothing since.
    pub is_news: bool,
}

/// The snapshots between which one invocation worked.
#[derive(Debug, Clone)]
pub struct WorkPeriod {
    pub found: Digest,
    /// Missing while it works, and after its process died.
    pub left: Option<Digest>,
    pub touches: Vec<Touch>,
}

impl WorkPeriod {
    fn at(found: Digest) -> Self {
        Self { found, left: None, touches: Vec::new() }
    }

    /// Its own steps that changed something, with the paths of each.
    pub fn steps(&self) -> impl Iterator<Item = (&Step, &[String])> {
        self.touches.iter().filter_map(|touch| Some((touch.by.step()?, &touch.paths[..])))
    }
}

impl Projection {
    pub fn is_at_work(&self) -> bool {
        self.open_period().is_some()
    }

    pub fn open_period(&self) -> Option<&WorkPeriod> {
        self.periods.last().filter(|period| period.left.is_none())
    }

    /// The request's proof, or else the last that it had. That one decides nothing, but a person still needs to see it.
    pub fn latest_proof(&self, id: RequestId) -> Option<&Proof> {
        self.work.request(id)?.proof.as_ref().or_else(|| self.displaced_proofs.get(&id))
    }

    pub(crate) fn apply(&mut self, record: Record) {
        if let Record::CompletionChanged(Change::Frozen { frozen, .. }) = &record
            && self.periods.is_empty()
        {
            self.periods.push(WorkPeriod::at(frozen.baseline.snapshot));
        }
        match record {
            Record::CompletionChanged(change) => {
                if matches!(change, Change::Requested { .. }) {
                    self.submitted.extend(std::mem::take(&mut self.tray).into_values());
                }
                if matches!(change, Change::Claimed { .. } | Change::Amended { .. }) {
                    let unaccepted = self.work.requests.iter().filter(|request| request.grade.is_none());
                    self.displaced_proofs.extend(unaccepted.filter_map(|it| Some((it.id, it.proof.clone()?))));
                }
                self.note_answer(&change);
                controller::apply(&mut self.work, change);
            }
            Record::Attached(attachment) => {
                self.attached += 1;
                self.tray.retain(|_, earlier| earlier.path != attachment.path);
                self.tray.insert(self.attached, attachment);
            }
            Record::Asked { question } => {
                self.tray.clear();
                self.latest_question = Some(question);
            }
            Record::Replied { text: answer } => {
                let (after, question) = (self.work.requests.last().map(|last| last.id), self.latest_question.clone());
                self.asides.extend(question.map(|question| Aside { after, question, answer, is_news: true }));
            }
            Record::ModelChosen { model } => self.model = model,
            Record::Detached { ids } => self.tray.retain(|id, _| !ids.contains(id)),
            Record::Prompt(prompt) => {
                if prompt.stage == Stage::Execution {
                    self.submitted.clear();
                    self.asides.iter_mut().for_each(|aside| aside.is_news = false);
                }
                self.add_turn(Turn::Prompt(prompt));
            }
            Record::Reply(reply) => {
                self.usage.add(&reply.spend);
                self.add_turn(Turn::Reply(reply));
            }
            Record::ToolResult(result) => {
                if result.stage == Stage::Execution {
                    self.seen.extend(result.outcome.seen.iter().map(|file| (file.path.clone(), file.sha256)));
                }
                self.add_turn(Turn::ToolResult(result));
            }
            Record::Delegated { usage, .. } => self.usage.add_since(&usage, &Usage::default()),
            Record::ContextReplaced { turns, .. } => self.context = turns,
            Record::Rewound { turns, seen, .. } => {
                (self.context, self.seen) = (turns, seen);
                self.asides.clear();
                self.forget_requests_left_behind();
            }
            Record::WorkspaceFound { snapshot } => {
                self.is_applied = false;
                self.periods.push(WorkPeriod::at(snapshot));
            }
            Record::WorkspaceTouched(touch) => {
                if let Some(period) = self.periods.last_mut() {
                    period.touches.push(touch);
                }
            }
            Record::Applied { .. } => self.is_applied = true,
            Record::WorkspaceLeft { snapshot } => {
                self.periods.last_mut().into_iter().for_each(|period| period.left = Some(snapshot))
            }
            Record::SessionStarted(_)
            | Record::Checkpoint { .. }
            | Record::Interjected { .. }
            | Record::GuestActed { .. }
            | Record::SystemPrompt { .. }
            | Record::CompletionRejected { .. }
            | Record::ContractViolation { .. } => {}
        }
    }

    /// A request joins the conversation once it is planned, so one that a hook kept from the models never does.
    fn note_answer(&mut self, change: &Change) {
        match (change, self.work.open_requests().last()) {
            (Change::Frozen { request, .. }, _) => _ = self.answers.entry(*request).or_default(),
            (Change::Claimed { text, .. }, Some(latest)) => _ = self.answers.insert(latest.id, text.clone()),
            _ => {}
        }
    }

    fn forget_requests_left_behind(&mut self) {
        let is_told = |prompt: &str| {
            self.context.iter().any(|turn| matches!(turn, Turn::Prompt(told) if told.content.contains(prompt)))
        };
        self.answers.retain(|id, _| self.work.request(*id).is_some_and(|request| is_told(&request.prompt)));
    }

    fn add_turn(&mut self, turn: Turn) {
        if turn.stage() == Stage::Execution {
            self.context.push(turn);
        }
    }
}
