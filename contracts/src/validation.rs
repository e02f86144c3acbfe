//! Compiles the schemas that answers and contracts are read against.

use jsonschema::Validator;
use schemars::{JsonSchema, Schema, schema_for};

pub fn validator<T: JsonSchema>() -> Validator {
    compile(&schema_for!(T))
}

pub fn compile(schema: &Schema) -> Validator {
    jsonschema::validator_for(schema.as_value()).expect("a derived schema is valid")
}
