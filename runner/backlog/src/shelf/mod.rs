//! Where a backlog's records lie.
//!
//! They hold hidden checks, and an executor can read the repository of its worktree. So neither shelf stores a record
//! there.

mod folder;
mod interface;
mod remote;

pub use folder::FolderShelf;
pub use interface::{Advance, Shelf, Write};
pub use remote::RemoteShelf;
