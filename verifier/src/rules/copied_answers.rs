//! Is the source free of the tests' own answers, and of comments that stand in for deleted code?

use crate::prove::{Case, Judged, Ruling, Trial};

pub fn judge<'a>(_: &'a Case<'a>, _: &mut [Trial<'a>]) -> Judged {
    Ok(Ruling::not_applied("the source is not searched for them yet"))
}
