//! The table of methods. It both dispatches and describes them, so the schema cannot differ from the handlers.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::server::{Deferred, Server};
use super::wire::{Greeting, Notification, ProofOptions};
use crate::fault::{Code, Fault, OrFault, read_params};

pub enum Handled {
    Now(Value),
    Later(Deferred<Value>),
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
        work("session/dispose", Server::dispose),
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
    let handle = move |server: &Server, params| to_json(handler(server, read(name, params)?)?).map(Handled::Now);
    Method { name, handle: Box::new(handle), describe: signature::<P, R> }
}

fn work<P, R>(name: &'static str, handler: fn(&Server, P) -> Result<Deferred<R>, Fault>) -> Method
where
    P: DeserializeOwned + JsonSchema + 'static,
    R: Serialize + JsonSchema + 'static,
{
    let handle = move |server: &Server, params| {
        let Deferred { session_id, finish } = handler(server, read(name, params)?)?;
        Ok(Handled::Later(Deferred { session_id, finish: Box::new(|server| to_json(finish(server)?)) }))
    };
    Method { name, handle: Box::new(handle), describe: signature::<P, R> }
}

/// Where a field may be left out, an unknown one is refused: it may be a misspelt check or limit.
fn read<P: DeserializeOwned + JsonSchema>(method: &str, params: Value) -> Result<P, Fault> {
    let schema = schemars::schema_for!(P).to_value();
    let fields: Vec<&str> =
        schema["properties"].as_object().into_iter().flat_map(Map::keys).map(|key| &**key).collect();
    let has_optional = fields.len() > schema["required"].as_array().map_or(0, Vec::len);
    let unknown = params.as_object().into_iter().flat_map(Map::keys).find(|key| !fields.contains(&key.as_str()));
    if let Some(key) = unknown.filter(|_| has_optional) {
        let message = format!("unknown field `{key}`; {method} takes {}", fields.join(", "));
        return Err(Fault::new(Code::InvalidParams, message));
    }
    read_params(params)
}

fn to_json(result: impl Serialize) -> Result<Value, Fault> {
    serde_json::to_value(result).or_fault(Code::SessionError)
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
