//! Commands that need a run. They are only read here; the front end has them carried out.

use jeden_home::OperationError;

use super::scope::{Refusal, Result, Scope, unquoted};
use super::session;
use super::view::{Errand, ProofWishes, View};

pub(super) fn ask(_: &mut Scope<'_>, arguments: &str) -> Result<View> {
    match unquoted(arguments) {
        "" => Err(Refusal::Misuse),
        question => Ok(View::Errand(Errand::Ask(question.to_owned()))),
    }
}

pub(super) fn plan(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    match unquoted(arguments) {
        "" if scope.session.is_some() => session::todo(scope, "list"),
        "" => Err(Refusal::Misuse),
        request => Ok(View::Errand(Errand::Plan(request.to_owned()))),
    }
}

pub(super) fn compact(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    scope.session()?;
    Ok(View::Errand(Errand::Compact { focus: unquoted(arguments).to_owned() }))
}

pub(super) fn prove(_: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let words = shlex::split(arguments).ok_or_else(|| OperationError::usage("a quote is not closed"))?;
    let (mut words, mut wishes) = (words.into_iter(), ProofWishes::default());
    while let Some(word) = words.next() {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) => (flag, Some(value.to_owned())),
            None => (word.as_str(), words.next()),
        };
        let value = value.filter(|value| !value.trim().is_empty()).ok_or(Refusal::Misuse)?;
        match flag {
            "--base" => wishes.base = Some(value),
            "--check" => wishes.checks.push(value),
            "--may-change" => wishes.may_change.push(value),
            _ => return Err(Refusal::Misuse),
        }
    }
    Ok(View::Errand(Errand::Prove(wishes)))
}
