//! The engine's end of the line to the thread that owns the screen.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jeden_contracts::event::Event;
use jeden_engine::{Approval, ApprovalRequest, Frontend};

use super::ending::{CLOSED, LOOK_EVERY};

/// The lines that were sent during a turn, and that the executor has not had yet.
#[derive(Default)]
pub struct Unread(Mutex<Vec<String>>);

impl Unread {
    pub fn lines(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub enum Message {
    Event(Event),
    Approve { tool: String, detail: String, flag: Option<String>, reply: Sender<Approval> },
    Ask { question: String, options: Vec<String>, reply: Sender<Option<String>> },
}

pub struct Relay<'a> {
    pub messages: Sender<Message>,
    pub unread: &'a Unread,
}

impl Frontend for Relay<'_> {
    fn event(&self, event: Event) {
        let _ = self.messages.send(Message::Event(event));
    }

    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        let (reply, answer) = mpsc::channel();
        let (tool, detail, flag) = (request.tool.into(), request.detail.into(), request.flag.map(str::to_owned));
        let _ = self.messages.send(Message::Approve { tool, detail, flag, reply });
        await_reply(&answer).unwrap_or(Approval::NobodyToAsk)
    }

    fn ask(&self, question: &str, options: &[String]) -> Option<String> {
        let (reply, answer) = mpsc::channel();
        let _ = self.messages.send(Message::Ask { question: question.to_owned(), options: options.to_vec(), reply });
        await_reply(&answer)?
    }

    fn take_interjections(&self) -> Vec<String> {
        std::mem::take(&mut self.unread.lines())
    }
}

fn await_reply<T>(answer: &Receiver<T>) -> Option<T> {
    loop {
        match answer.recv_timeout(LOOK_EVERY) {
            Err(RecvTimeoutError::Timeout) if !CLOSED.is_cancelled() => {}
            reply => return reply.ok(),
        }
    }
}
