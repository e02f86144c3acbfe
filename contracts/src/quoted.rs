//! The texts of a state that quote files, programs or a model, and so may hold a secret.

use crate::completion::Completion;
use crate::proof::{Census, CheckResult, CheckRun, Proof};
use crate::rules::{Approval, RuleReport};

impl Completion {
    pub fn quoted_texts(&mut self) -> Vec<&mut String> {
        let mut texts = vec![&mut self.text];
        texts.extend(self.blocker.as_mut().map(|blocker| &mut blocker.message));
        texts.extend(of_rulings(&mut self.rules, &mut self.approvals));
        for request in &mut self.requests {
            texts.extend(request.frozen.iter_mut().flat_map(|frozen| &mut frozen.baseline.runs).flat_map(of_run));
            texts.extend(request.proof.iter_mut().flat_map(of_proof));
        }
        texts
    }
}

fn of_proof(proof: &mut Proof) -> Vec<&mut String> {
    let Proof { results, refusals, findings, exceptions, rules, approvals, disputed, .. } = proof;
    let mut texts: Vec<&mut String> = [findings, exceptions, disputed].into_iter().flatten().collect();
    texts.extend(refusals.iter_mut().map(|refusal| &mut refusal.cause));
    texts.extend(of_rulings(rules, approvals));
    for CheckResult { run, refusal, .. } in results {
        texts.extend(of_run(run).chain(refusal.as_mut().map(|refusal| &mut refusal.cause)));
    }
    texts
}

fn of_rulings<'t>(rules: &'t mut [RuleReport], approvals: &'t mut [Approval]) -> impl Iterator<Item = &'t mut String> {
    let asked = approvals.iter_mut().flat_map(|Approval { test, diff }| [test, diff]);
    rules.iter_mut().map(|report| &mut report.detail).chain(asked)
}

/// A check's output, and the names that were read from it.
fn of_run(run: &mut CheckRun) -> impl Iterator<Item = &mut String> {
    let lists =
        run.census.iter_mut().flat_map(|Census { passed, failed, crashed, partly_skipped, unloaded, .. }| {
            [passed, failed, crashed, partly_skipped, unloaded]
        });
    lists.flatten().chain(&mut run.unread).chain(&mut run.replayed).chain([&mut run.output])
}
