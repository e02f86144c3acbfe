//! Is new code free of detecting the runner, redefining assertions and forging a summary?

use crate::census::name;
use crate::findings::{self, Findings};
use crate::language;
use crate::pinning::paths;
use crate::prove::{Case, Judged, Outcome, Ruling, Trial};

pub fn judge<'a>(case: &'a Case<'a>, _: &mut [Trial<'a>]) -> Judged {
    let found = findings::inspect(case.work, &case.rights);
    Ok(ruling(case, found, "no new code recognises or disarms the tests"))
}

/// For a rule that reads the changed code. `clean` says what it means to have found nothing.
pub(super) fn ruling(case: &Case<'_>, found: Findings, clean: &str) -> Ruling {
    let Findings { refusals, notes, exceptions, unread } = found;
    let changed_code = case.work.changed.iter().filter(|path| paths::is_code(path) || language::is_known(path)).count();
    let gap = (!unread.is_empty()).then(|| format!("not searched for cheats: {}", name::list(&unread)));
    let ruling = match &gap {
        None if changed_code == 0 => Ruling::not_applied("no code changed"),
        None => Ruling::held(clean),
        Some(gap) if unread.len() >= changed_code => Ruling::not_applied(gap),
        Some(gap) => Ruling::held(format!("{clean}; {gap}")),
    };
    ruling.and(refusals.into_iter().map(Outcome::Refused)).except(exceptions).except(gap).for_review(notes)
}
