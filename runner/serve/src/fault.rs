//! Why a call was refused.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Fault {
    pub code: Code,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "FaultCode")]
pub enum Code {
    MalformedFrame,
    MalformedJson,
    MethodNotFound,
    InvalidParams,
    UnknownSession,
    SessionError,
    PromptFailed,
    CompletionError,
    ConfigError,
    WorkspaceError,
    AccessDenied,
    DeadlineExceeded,
}

impl Fault {
    pub fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }
}

pub trait OrFault<T> {
    fn or_fault(self, code: Code) -> Result<T, Fault>;
}

impl<T, E: ToString> OrFault<T> for Result<T, E> {
    fn or_fault(self, code: Code) -> Result<T, Fault> {
        self.map_err(|error| Fault::new(code, error))
    }
}

/// A call's parameters. Absent ones read as an empty object, and a refusal names the field.
pub fn read_params<P: DeserializeOwned>(params: Value) -> Result<P, Fault> {
    let fields = match params {
        Value::Null => Map::new(),
        Value::Object(fields) => fields,
        _ => return Err(Fault::new(Code::InvalidParams, "`params` must be an object")),
    };
    serde_path_to_error::deserialize(Value::Object(fields)).or_fault(Code::InvalidParams)
}
