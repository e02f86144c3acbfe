//! The table of methods. It both dispatches and describes them, so the schema cannot differ from the handlers.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::server::{Server, Started};
use super::wire::{Greeting, Notification, PromptResult, ProofOptions};
use crate::fault::{Code, Fault, OrFault, read_params};

pub enum Handled {
    Now(Value),
    /// The reply waits for the work.
    Later(Started),
}

type Handler = Box<dyn Fn(&Server, Value) -> Result<Handled, Fault>>;

pub struct Method {
    pub name: &'static str,
    pub handle: Handler,
    describe: fn(&mut SchemaGenerator) -> Value,
}

pub fn all() -> Vec<Method> {
    vec![
        quick("initialize", Server::initialize),
        quick("shutdown", Server::shutdown),
        quick("session/new", Server::new_session),
        quick("session/open", Server::open),
        quick("session/load", Server::open),
        work("session/prompt", Server::prompt),
        work("session/pursue", Server::pursue),
        quick("session/cancel", Server::cancel),
        quick("session/status", Server::status),
        quick("session/dispose", Server::dispose),
        quick("session/completion/get", Server::completion),
        quick("session/completion/add", Server::add),
        quick("session/completion/control", Server::control),
        quick("session/completion/answer", Server::answer),
        work("session/completion/continue", Server::carry_on),
        quick("session/permission_response", Server::permission_response),
        quick("session/input_response", Server::input_response),
        quick("config/contracts/get", Server::contracts),
        quick("config/contracts/set", Server::set_contracts),
        quick("config/communication/get", Server::communication),
        quick("config/communication/set", Server::set_communication),
        quick("workspace/status", Server::workspace_status),
        quick("workspace/discover", Server::discover_workspace),
        quick("workspace/adopt", Server::adopt_workspace),
    ]
}

fn quick<P, R>(name: &'static str, handler: fn(&Server, P) -> Result<R, Fault>) -> Method
where
    P: DeserializeOwned + JsonSchema + 'static,
    R: Serialize + JsonSchema + 'static,
{
    let handle = move |server: &Server, params| {
        serde_json::to_value(handler(server, read_params(params)?)?).map(Handled::Now).or_fault(Code::SessionError)
    };
    Method { name, handle: Box::new(handle), describe: signature::<P, R> }
}

fn work<P>(name: &'static str, handler: fn(&Server, P) -> Result<Started, Fault>) -> Method
where
    P: DeserializeOwned + JsonSchema + 'static,
{
    let handle = move |server: &Server, params| handler(server, read_params(params)?).map(Handled::Later);
    Method { name, handle: Box::new(handle), describe: signature::<P, PromptResult> }
}

fn signature<P: JsonSchema, R: JsonSchema>(generator: &mut SchemaGenerator) -> Value {
    let properties = json!({"params": generator.subschema_for::<P>(), "result": generator.subschema_for::<R>()});
    json!({"type": "object", "properties": properties, "required": ["params", "result"]})
}

/// The whole protocol: the greeting, each method's parameters and result, the notifications and the errors.
pub fn schema() -> Schema {
    let mut generator = SchemaGenerator::default();
    let methods: Map<_, _> =
        all().iter().map(|method| (method.name.to_owned(), (method.describe)(&mut generator))).collect();
    // It is only ever flattened into others, but an SDK wants it by name.
    generator.subschema_for::<ProofOptions>();
    schemars::json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": "jeden rpc",
        "type": "object",
        "properties": {
            "greeting": generator.subschema_for::<Greeting>(),
            "methods": {"type": "object", "properties": methods},
            "notification": generator.subschema_for::<Notification>(),
            "error": generator.subschema_for::<Fault>(),
        },
        "$defs": generator.take_definitions(true),
    })
}
