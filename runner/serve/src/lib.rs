//! Front ends for programs. Each is a thin layer over the engine's operations and events, so the completion checks are
//! the same in all of them. Nothing here knows how a stage works.

pub mod acp;
pub mod events;
mod fault;
mod finished;
pub mod headless;
mod hosting;
mod lanes;
mod lines;
mod questions;
pub mod rpc;
pub mod web;
mod withheld;

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Nothing behind this crate's locks is left half-changed by a panic.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For tokens that nobody can guess.
fn random_hex<const BYTES: usize>() -> io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}
