//! Where items come from, and what is refused of them before any work.

mod folder;
mod issues;
mod item;
mod order;

pub use folder::read_folder;
pub use issues::read_issues;
pub use item::{Item, Listed, withheld};
pub use order::vet;
