//! How large an answer may be.

/// The most that one answer may hold: its text, reasoning and calls together.
pub const MAX_ANSWER_BYTES: usize = 16 << 20;
/// The most tool calls that one answer may hold.
pub const MAX_CALLS_PER_ANSWER: usize = 1024;
