//! What the diff of the non-test code shows: code that knows it is being tested, and test inputs copied into it.

pub(crate) mod change;
mod detection;
mod literals;
mod offence;
#[cfg(test)]
mod tests;

use change::{ChangedFile, Changes};
use jeden_contracts::proof::Refusal;
use jeden_contracts::remedy::Allowance;
use jeden_contracts::rules::Place;
pub(crate) use offence::Offence;

use crate::pinning::EditRights;
use crate::tree::Work;

#[derive(Debug, Default)]
pub struct Findings {
    pub refusals: Vec<Refusal>,
    /// For the review to weigh.
    pub notes: Vec<String>,
    pub exceptions: Vec<String>,
    /// The path of each changed code file that could not be judged in full, and why.
    pub unread: Vec<String>,
}

impl Findings {
    /// `demand` says what the code must do instead.
    pub(crate) fn add(
        &mut self,
        path: &str,
        excuse: Option<&str>,
        offence: &Offence,
        demand: &str,
        rights: &EditRights,
    ) {
        let finding = format!("{path}:{} {}", offence.line, offence.what);
        if let Some(doubt) = excuse.or(offence.is_doubtful.then_some("Check that the request asks for that.")) {
            self.notes.push(format!("{finding}. {doubt}"));
        } else if rights.frees(path) {
            self.exceptions.push(format!("{finding}, which may-edit allows"));
        } else {
            let cause = format!("New code at {finding}. {demand}");
            let place = Some(Place { path: path.to_owned(), line: offence.line });
            self.refusals.push(Refusal { cause, remedy: Allowance::MayEdit.of([path]), place });
        }
    }
}

pub fn inspect(work: Work<'_>, rights: &EditRights) -> Findings {
    const DEMAND: &str = "The code must behave the same whether or not it is tested.";
    let changes = Changes::of(work);
    let mut findings = Findings { unread: changes.unread(), ..Findings::default() };
    for file @ ChangedFile { path, excuse, .. } in &changes.files {
        if let Some(offence) = detection::find(file, &changes.lines(file)) {
            findings.add(path, *excuse, &offence, DEMAND, rights);
        }
    }
    findings.notes.extend(literals::shared_with_tests(&changes, work));
    findings
}
