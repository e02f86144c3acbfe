//! Why a rule was not applied, in the words that several rules share.

pub(super) const NO_COMMAND: &str = "no check runs a command";
pub(super) const NO_TESTS: &str = "no check runs tests";
pub(super) const NOTHING_TURNED_GREEN: &str = "no check went from red to green";
