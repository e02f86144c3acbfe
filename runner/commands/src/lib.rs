//! Commands that do no work on a request. Each gives a typed result that any front end can render.

pub mod doctor;
pub mod files;
pub mod slash;
pub mod trial;
