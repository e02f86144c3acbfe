//! One thing that new code should not do.

/// What some new code does.
pub(crate) struct Offence {
    pub line: usize,
    /// Words that follow a place, such as "detects the test runner".
    pub what: String,
    /// Honest code does it too.
    pub is_doubtful: bool,
}
