//! A model that answers at once. Unlike the tests' endpoint it parses no request, so its own time is the same for all.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use jeden_tests::{DONE, Value, approval, delta, ending, json, plan};

const CLAIM: &str = "It is done.";

pub struct Script {
    pub tool: [&'static str; 2],
    pub command: String,
    pub steps: usize,
    /// Fresh memory for each long request would add the endpoint's own page faults to the agent's time.
    pub keeps_bodies: bool,
}

/// One request of the agent's main loop.
pub struct Exchange {
    pub asked: Instant,
    pub answered: Instant,
}

pub struct Model {
    pub url: String,
    seen: Arc<Mutex<(Vec<Exchange>, Vec<String>)>>,
}

impl Model {
    pub fn start(script: Script) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), seen: Arc::default() };
        let (seen, script) = (model.seen.clone(), Arc::new(script));
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let (seen, script) = (seen.clone(), script.clone());
                thread::spawn(move || serve(&connection, &script, &seen));
            }
        });
        model
    }

    pub fn finish(self) -> (Vec<Exchange>, Vec<String>) {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

fn serve(mut connection: &TcpStream, script: &Script, seen: &Mutex<(Vec<Exchange>, Vec<String>)>) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let (mut reader, mut body) = (BufReader::new(connection), Vec::new());
    loop {
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(first_line) = head.first() else { return Ok(()) };
        let header = |name| {
            head.iter()
                .filter_map(|line| line.split_once(": "))
                .find(|it| it.0.eq_ignore_ascii_case(name))
                .map(|it| it.1)
        };
        body.resize(header("content-length").map_or(0, |length| length.parse().unwrap()), 0);
        reader.read_exact(&mut body)?;
        let asked = Instant::now();
        if !first_line.starts_with("POST") {
            connection.write_all(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n")?;
            continue;
        }

        let (exchanges, bodies) = &mut *seen.lock().unwrap();
        let (stage, plan) = (header("x-jeden-stage").unwrap_or("execution"), plan(["notes.txt exists"]));
        let stream = match stage {
            "intake" => in_chat(json!({"content": plan.to_string()}), "stop"),
            "review" => in_chat(json!({"content": approval(&plan, &observations(&body)).to_string()}), "stop"),
            _ if first_line.contains("/responses") => script.in_responses(exchanges.len()),
            _ => script.in_chat(exchanges.len()),
        };
        let answer = format!(
            "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {}\r\n\r\n{stream}",
            stream.len()
        );
        exchanges.extend((stage == "execution").then(|| Exchange { asked, answered: Instant::now() }));
        connection.write_all(answer.as_bytes())?;
        bodies.extend(script.keeps_bodies.then(|| String::from_utf8(body.clone()).unwrap()));
    }
}

impl Script {
    /// `None` once all steps are taken. Each differs by a comment, or the agents would see a loop.
    fn arguments(&self, step: usize) -> Option<String> {
        (step < self.steps).then(|| json!({self.tool[1]: format!("{} # {step}", self.command)}).to_string())
    }

    fn in_chat(&self, step: usize) -> String {
        let Some(arguments) = self.arguments(step) else { return in_chat(json!({"content": CLAIM}), "stop") };
        let function = json!({"name": self.tool[0], "arguments": arguments});
        in_chat(
            json!({"tool_calls": [{"index": 0, "id": format!("call_{step}"), "type": "function", "function": function}]}),
            "tool_calls",
        )
    }

    fn in_responses(&self, step: usize) -> String {
        let item = match self.arguments(step) {
            Some(arguments) => {
                json!({"type": "function_call", "call_id": format!("call_{step}"), "name": self.tool[0], "arguments": arguments})
            }
            None => {
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": CLAIM}]})
            }
        };
        let done = json!({"type": "response.output_item.done", "item": item});
        let completed = json!({"type": "response.completed", "response": {"id": format!("response_{step}")}});
        [done, completed].map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).concat()
    }
}

fn in_chat(message: Value, reason: &str) -> String {
    delta(message) + &ending(reason) + DONE
}

fn observations(body: &[u8]) -> Vec<String> {
    let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok();
    String::from_utf8_lossy(body)
        .split("obs-")
        .skip(1)
        .filter_map(number)
        .map(|number| format!("obs-{number}"))
        .collect()
}
