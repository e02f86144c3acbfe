//! The JSON Schemas of the published types. A test keeps `schemas/` in step with them.

use schemars::{Schema, schema_for};

use crate::answer::{Action, DeliveryReport, Plan, Review};
use crate::completion::Summary;
use crate::contract::Contract;
use crate::event::Event;
use crate::receipt::Statement;
use crate::terms::Exam;
use crate::transcript::Record;

/// Each schema, under the stem of its file name.
pub fn published() -> Vec<(&'static str, Schema)> {
    vec![
        ("contract", Contract::strict_schema()),
        ("intake", schema_for!(Plan)),
        ("exam", schema_for!(Exam)),
        ("execution", schema_for!(Action)),
        ("delivery-report", schema_for!(DeliveryReport)),
        ("review", schema_for!(Review)),
        ("summary", schema_for!(Summary)),
        ("event", schema_for!(Event)),
        ("receipt", schema_for!(Statement)),
        ("record", schema_for!(Record)),
    ]
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    #[test]
    fn the_committed_schemas_are_current() {
        for (name, schema) in super::published() {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/{name}.schema.json"));
            let current = serde_json::to_string_pretty(&schema).unwrap() + "\n";
            if env::var_os("UPDATE_SCHEMAS").is_some() {
                fs::write(&path, &current).unwrap();
            }
            assert!(fs::read_to_string(&path).is_ok_and(|committed| committed == current), "{name}: npm run schemas");
        }
    }
}
