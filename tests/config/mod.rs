//! Settings, context files, contracts, communication modes and workspace adoption.

mod communication;
mod context;
mod contracts;
mod files;
mod instructions;
mod workspace;

use serde_json::Value;

use crate::support::*;

fn setting(world: &World, key: &str) -> Value {
    world.jeden(&["config", "get", key, "--json"]).assert_ok().json()
}

fn user_file(world: &World) -> std::path::PathBuf {
    world.home.join(".jeden/config.yml")
}
