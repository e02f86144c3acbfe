//! What a prompt needs to know of this machine, this project and this session.

pub mod earlier_turns;
pub mod instructions;
pub mod surroundings;
