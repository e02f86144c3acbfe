//! Is the source free of the tests' own answers, and of comments that stand in for deleted code?

use crate::copied;
use crate::prove::{Case, Judged, Trial};

pub fn judge<'a>(case: &'a Case<'a>, _: &mut [Trial<'a>]) -> Judged {
    let found = copied::inspect(case.work, &case.rights);
    Ok(super::findings::ruling(case, found, "no new code copies the answers of the tests"))
}
