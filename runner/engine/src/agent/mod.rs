//! A model at work in one conversation: the loop, the model call, and the tools.

pub mod conversation;
pub mod dialogue;
pub mod model_call;
mod recall;
pub mod stall;
pub mod tool_calls;
mod tool_host;
