//! The controller as pure functions. A model may propose and may veto; only this code accepts.

pub mod census;
pub mod controller;
pub mod evidence;
pub mod exam;
pub mod place;
