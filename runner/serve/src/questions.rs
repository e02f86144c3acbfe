//! What jobs have asked their client, and are waiting to hear.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use crate::hosting::WaitLimit;
use crate::locked;

pub struct Questions<A> {
    prefix: &'static str,
    state: Mutex<State<A>>,
}

struct State<A> {
    asked: u64,
    waiting: HashMap<String, Sender<A>>,
    is_closed: bool,
}

impl<A> Questions<A> {
    /// Each token starts with `prefix`.
    pub fn new(prefix: &'static str) -> Self {
        Self { prefix, state: Mutex::new(State { asked: 0, waiting: HashMap::new(), is_closed: false }) }
    }

    /// Has `send` put the question under a new token, and waits. `None` means that no answer will come.
    pub fn ask(&self, wait_limit: &WaitLimit, send: impl FnOnce(String)) -> Option<A> {
        let (sender, receiver) = mpsc::channel();
        let token = self.register(sender)?;
        send(token.clone());
        let answer = loop {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Err(RecvTimeoutError::Timeout) if !wait_limit.is_over() => {}
                answer => break answer.ok(),
            }
        };
        locked(&self.state).waiting.remove(&token);
        answer
    }

    fn register(&self, sender: Sender<A>) -> Option<String> {
        let mut state = Some(locked(&self.state)).filter(|state| !state.is_closed)?;
        state.asked += 1;
        let token = format!("{}-{}", self.prefix, state.asked);
        state.waiting.insert(token.clone(), sender);
        Some(token)
    }

    /// Whether anybody was waiting for it.
    pub fn answer(&self, token: &str, answer: A) -> bool {
        locked(&self.state).waiting.remove(token).is_some_and(|sender| sender.send(answer).is_ok())
    }

    /// The client can answer no more.
    pub fn close(&self) {
        let mut state = locked(&self.state);
        state.is_closed = true;
        state.waiting.clear();
    }
}
