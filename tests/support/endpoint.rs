//! An endpoint on loopback that plays a script, in whichever format it is asked.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::formats::Provider;
use crate::step::Response;
use crate::{Ending, Format, Request, Step, http_json, refusal, wait_until};

pub struct Endpoint {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    scripts: HashMap<String, VecDeque<Step>>,
    catalog: Option<Step>,
    requests: Vec<Arc<Request>>,
    provider: Provider,
    forgetful: bool,
    closed: bool,
}

impl Endpoint {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = endpoint.state.clone();
        thread::spawn(move || {
            for (number, connection) in listener.incoming().flatten().enumerate() {
                if state.lock().unwrap().closed {
                    return;
                }
                let state = state.clone();
                // A client that goes away in mid-request is part of many tests.
                thread::spawn(move || connection.set_nodelay(true).and_then(|()| serve(connection, number, &state)));
            }
        });
        endpoint
    }

    /// `http://127.0.0.1:PORT`, without `/v1`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Plays the scripts on a connection that was accepted elsewhere, such as one inside TLS.
    pub fn serve(&self, connection: impl Read + Write + Send + 'static) {
        let state = self.state.clone();
        thread::spawn(move || serve(connection, 0, &state));
    }

    /// Replaces the script of a stage: `intake`, `exam`, `execution`, `review`, `compaction` or `ask`. Its last step
    /// repeats.
    pub fn script(&self, stage: &str, steps: impl IntoIterator<Item = Step>) -> &Self {
        self.state.lock().unwrap().scripts.insert(stage.to_owned(), steps.into_iter().collect());
        self
    }

    /// Puts steps ahead of a stage's script.
    pub fn first(&self, stage: &str, steps: impl IntoIterator<Item = Step>) -> &Self {
        let rest = self.state.lock().unwrap().scripts.remove(stage).unwrap_or_default();
        self.script(stage, steps.into_iter().chain(rest))
    }

    /// Serves this at `/v1/models`, which is otherwise a 404.
    pub fn catalog(&self, listing: &Value) -> &Self {
        self.state.lock().unwrap().catalog = Some(http_json(200, listing));
        self
    }

    /// Stops recording, for runs whose requests would not fit in memory.
    pub fn forget_requests(&self) -> &Self {
        self.state.lock().unwrap().forgetful = true;
        self
    }

    /// Every model call so far, in order.
    pub fn requests(&self) -> Vec<Arc<Request>> {
        self.recorded(|request| request.method == "POST")
    }

    pub fn catalog_requests(&self) -> Vec<Arc<Request>> {
        self.recorded(|request| request.method == "GET")
    }

    pub fn seen(&self, stage: &str) -> Vec<Arc<Request>> {
        self.recorded(|request| request.stage == stage)
    }

    #[track_caller]
    pub fn last(&self, stage: &str) -> Arc<Request> {
        let Some(request) = self.seen(stage).pop() else { panic!("no {stage} request in {:?}", self.stages()) };
        request
    }

    /// Why requests in Messages or Responses were refused as malformed.
    pub fn faults(&self) -> Vec<String> {
        self.state.lock().unwrap().provider.faults.clone()
    }

    /// The stage of every model call so far.
    pub fn stages(&self) -> Vec<String> {
        self.requests().iter().map(|request| request.stage.clone()).collect()
    }

    #[track_caller]
    pub fn wait_for(&self, stage: &str, count: usize) {
        wait_until(&format!("{stage} request {count} arrives"), || self.seen(stage).len() >= count);
    }

    fn recorded(&self, wanted: impl Fn(&Request) -> bool) -> Vec<Arc<Request>> {
        self.state.lock().unwrap().requests.iter().filter(|request| wanted(request)).cloned().collect()
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.state.lock().unwrap().closed = true;
        // Wakes the thread that is waiting to accept.
        _ = TcpStream::connect(self.address);
    }
}

impl State {
    fn next_step(&mut self, request: &Arc<Request>) -> Step {
        if !self.forgetful {
            self.requests.push(request.clone());
        }
        let path = request.target.split('?').next().unwrap_or_default();
        let no_route = || refusal(404, "not_found", &format!("no route {path}"));
        if path.ends_with("/models") {
            return self.catalog.clone().unwrap_or_else(no_route);
        }
        let Some(format) = Format::of_path(path) else { return no_route() };
        if let Some(refusal) = self.provider.vet(format, request) {
            return refusal;
        }
        let script = self.scripts.entry(request.stage.clone()).or_default();
        let step = if script.len() > 1 { script.pop_front() } else { script.front().cloned() };
        let unscripted = || refusal(400, "unscripted", &format!("no script for stage {:?}", request.stage));
        self.provider.translated(format, request, step.unwrap_or_else(unscripted))
    }
}

fn serve(connection: impl Read + Write, number: usize, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(connection);
    loop {
        let request = Arc::new(read_request(&mut reader, number)?);
        let step = state.lock().unwrap().next_step(&request);
        let response = step.play(&request);
        reader.get_mut().write_all(encode(&response).as_bytes())?;
        match response.ending {
            Ending::Clean => {}
            Ending::Reset | Ending::HangUp => return Ok(()),
            Ending::Stall => return io::copy(&mut reader, &mut io::sink()).map(drop),
            Ending::KeepAlive => loop {
                reader.get_mut().write_all(chunk(": still here\n\n").as_bytes())?;
                thread::sleep(Duration::from_millis(20));
            },
        }
    }
}

fn read_request(reader: &mut impl BufRead, connection: usize) -> io::Result<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut slots = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut slots);
    parsed.parse(&head).map_err(io::Error::other)?;
    let pair = |header: &httparse::Header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into());
    let headers: BTreeMap<String, String> = parsed.headers.iter().map(pair).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    Ok(Request {
        method: parsed.method.unwrap_or_default().to_owned(),
        target: parsed.path.unwrap_or_default().to_owned(),
        stage: headers.get("x-jeden-stage").cloned().unwrap_or_default(),
        headers,
        raw: String::from_utf8(body).map_err(io::Error::other)?,
        received: Instant::now(),
        connection,
        parsed: OnceLock::new(),
        as_chat: OnceLock::new(),
    })
}

fn encode(response: &Response) -> String {
    let headers: String = response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let body = if response.body.is_empty() { String::new() } else { chunk(&response.body) };
    let end = if matches!(response.ending, Ending::Clean | Ending::HangUp) { chunk("") } else { String::new() };
    format!("HTTP/1.1 {} Scripted\r\n{headers}transfer-encoding: chunked\r\n\r\n{body}{end}", response.status)
}

fn chunk(data: &str) -> String {
    format!("{:x}\r\n{data}\r\n", data.len())
}
