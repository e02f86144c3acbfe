//! Pursuits that work in a git worktree and leave a branch: one alone, or several in a race.

mod isolator;
mod race;

pub use isolator::Isolator;
pub use race::Race;
