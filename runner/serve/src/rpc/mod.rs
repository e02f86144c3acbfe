//! `jeden rpc`: calls and events as lines of JSON, over a pair of pipes.

mod methods;
mod server;
pub(crate) mod wire;

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::thread;

use jeden_engine::CancellationToken;
use jeden_home::Home;
use serde_json::{Map, Value};

pub use self::methods::schema;
use self::methods::{Handled, Method};
pub(crate) use self::server::retained;
use self::server::{Deferred, Server};
use self::wire::{CAPABILITIES, Greeting, PROTOCOL, VERSION};
use crate::fault::{Code, Fault, OrFault};
use crate::lanes::Lanes;
use crate::lines::{self, MAX_FRAME_BYTES};

/// Serves until `shutdown`, `stop` or the end of the input. Only the last lets the runs under way finish.
///
/// Relative paths, and the project's settings, are taken from `folder`.
pub fn serve(
    home: Home,
    folder: PathBuf,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    stop: &CancellationToken,
) -> io::Result<()> {
    let stop = stop.child_token();
    let frames = lines::frames(input, MAX_FRAME_BYTES, &stop)?;
    let (server, methods) = (&Server::new(home, folder, output, stop), methods::all());
    server.outbox.send(&Greeting { r#type: "ready", protocol: PROTOCOL, version: VERSION, capabilities: CAPABILITIES });
    thread::scope(|scope| {
        let mut lanes = Lanes::new(scope);
        for frame in frames {
            let id = frame.as_ref().map_or(Value::Null, |frame| frame["id"].clone());
            match frame.and_then(|frame| handle(server, &methods, frame)) {
                Ok(Handled::Now(result)) => server.reply(id, Ok(result)),
                Ok(Handled::Later(Deferred { session_id, finish })) => {
                    lanes.queue(session_id, move || server.reply(id, finish(server)));
                }
                Err(fault) => server.reply(id, Err(fault)),
            }
        }
        server.stop_asking();
    });
    Ok(())
}

fn handle(server: &Server, methods: &[Method], mut frame: Value) -> Result<Handled, Fault> {
    let Some(name) = frame["method"].as_str() else {
        return Err(Fault::new(Code::MalformedFrame, "a call is an object with `id`, `method` and `params`"));
    };
    let unknown = || format!("there is no method `{name}`; `jeden rpc --schema` lists them");
    let method = methods.iter().find(|method| method.name == name);
    let method = method.ok_or_else(|| Fault::new(Code::MethodNotFound, unknown()))?;

    let mut params = frame["params"].take();
    if let Some(flat) = params.as_object_mut()
        && let Some(nested) = flat.remove("options")
    {
        let fields = serde_json::from_value::<Option<Map<_, _>>>(nested).map_err(|error| format!("options: {error}"));
        flat.extend(fields.or_fault(Code::InvalidParams)?.unwrap_or_default());
    }
    (method.handle)(server, params)
}
