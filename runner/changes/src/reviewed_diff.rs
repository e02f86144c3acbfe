//! What a request changed, marked with what the proof found.

use std::path::Path;

use jeden_contracts::completion::RequestStatus;
use jeden_contracts::diff::{Diff, FileDiff};
use jeden_contracts::proof::Proof;
use jeden_contracts::text::counted;
use jeden_contracts::{Digest, RequestId};
use jeden_home::OperationError;
use jeden_ledger::Session;
use jeden_verifier::pinning::is_test_path;
use jeden_workspace::{Change, ChangeKind, Tracker, diff};

const MOST_FILES: usize = 300;
/// However long the files before it are, each gets this many lines.
const FEWEST_LINES: usize = 20;
const UNCHECKED: &str = "No check has run on these changes as they are now.";

/// The snapshots that a request's diff is made from. It stays the same for as long as they do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Trees {
    base: Digest,
    /// The last that was checked.
    checked: Option<Digest>,
    /// What the last invocation left of work that is still open.
    left: Option<Digest>,
}

impl Trees {
    /// `None` until there is work to show.
    pub fn of(session: &Session, id: RequestId) -> Option<Self> {
        let (projection, request) = (session.projection(), session.work().request(id)?);
        let is_open = matches!(request.status, RequestStatus::Open | RequestStatus::Paused);
        let checked = projection.latest_proof(id).map(|proof| proof.tree);
        let is_unchecked_but_latest = checked.is_none() && session.work().requests.last() == Some(request);
        let left =
            projection.periods.last().and_then(|period| period.left).filter(|_| is_open || is_unchecked_but_latest);
        let base = request.frozen.as_ref()?.baseline.snapshot;
        (checked.is_some() || left.is_some_and(|left| left != base)).then_some(Self { base, checked, left })
    }
}

/// It is read from the session's store, never from the workspace, and shortened to about `most_lines`. `clean` sees
/// each file's diff whole, before any of it is cut.
pub fn reviewed_diff(
    session: &Session,
    id: RequestId,
    most_lines: usize,
    clean: &dyn Fn(&str) -> String,
) -> Result<Diff, OperationError> {
    let Some(Trees { base, checked, left }) = Trees::of(session, id) else { return Ok(Diff::default()) };
    let tracker = Tracker::open(session.path(), session.store_path())?;
    let base = tracker.load(base)?;
    let since_base = |tree| tracker.load(tree).map(|tree| diff(&base, &tree));
    let (checked, left) = (checked.map(since_base).transpose()?, left.map(since_base).transpose()?);
    let of_the_project =
        |changes: &[Change]| -> Vec<Change> { changes.iter().filter(|it| !it.is_ignored()).cloned().collect() };
    let later = left.filter(|left| checked.as_deref().map(of_the_project) != Some(of_the_project(left)));
    let proof = session.projection().latest_proof(id).filter(|_| later.is_none());
    let (ignored, changes): (Vec<_>, Vec<_>) = later.or(checked).into_iter().flatten().partition(Change::is_ignored);

    let (mut files, mut room) = (Vec::new(), most_lines);
    for change in changes.iter().take(MOST_FILES) {
        let path = change.path.to_string_lossy().into_owned();
        let mut file =
            FileDiff { path, change: change.kind.to_string(), role: role(change, proof), ..FileDiff::default() };
        file.read(&clean(&String::from_utf8_lossy(&tracker.patch(change)?)), (room / 4).max(FEWEST_LINES));
        file.mark_unnoticed(proof.map_or(&[], |proof| &proof.unnoticed));
        room = room.saturating_sub(file.lines.len());
        files.push(file);
    }
    let more = changes.len() - files.len();
    let ignored_paths: Vec<_> = ignored.iter().map(|change| change.path.to_string_lossy()).collect();
    let remarks = [
        (proof.is_none() && !files.is_empty()).then(|| UNCHECKED.to_owned()),
        (more > 0).then(|| format!("Shortened by {}. `jeden diff` has all of it.", counted(more, "file"))),
        (!ignored.is_empty()).then(|| {
            format!("Changed too, and ignored by git: {}.", jeden_verifier::census::name::list(&ignored_paths))
        }),
    ];
    Ok(Diff { files, remarks: remarks.into_iter().flatten().collect() })
}

fn role(change: &Change, proof: Option<&Proof>) -> Option<&'static str> {
    let is_pinned = proof.is_some_and(|proof| proof.changed_pins.iter().any(|pin| Path::new(pin) == change.path));
    match (is_test_path(&change.path.to_string_lossy()), change.kind) {
        (true, ChangeKind::Added) => Some("new test"),
        (true, ChangeKind::Modified) => Some("changed test"),
        (true, ChangeKind::Deleted) => Some("removed test"),
        (false, _) => is_pinned.then_some("changed tests or test settings"),
    }
}
