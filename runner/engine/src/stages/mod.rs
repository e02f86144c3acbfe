//! The stages before and after the work. None decides anything: each asks the controller.

pub mod ask;
mod commands_run;
mod exam;
mod inspection;
mod intake;
mod observe;
pub mod planning;
mod proposal;
mod review;
pub mod verification;
