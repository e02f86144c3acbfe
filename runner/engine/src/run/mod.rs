//! What the stages of one invocation share.

pub mod budget;
pub mod halt;
pub mod hooks;
pub mod journal;
pub mod kit;
pub mod reporter;
pub mod state;
