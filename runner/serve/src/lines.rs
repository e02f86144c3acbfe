//! One JSON value to a line, in both directions.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Mutex, mpsc};
use std::thread;

use jeden_contracts::text::without_bom;
use jeden_engine::CancellationToken;
use serde::Serialize;
use serde_json::Value;

use crate::fault::{Code, Fault};
use crate::locked;

pub const MAX_FRAME_BYTES: usize = 1 << 20;

/// The next frame, or `None` at the end. A bad line is consumed whole, so the one after it is read as usual.
pub fn read_frame(reader: &mut impl BufRead, max_bytes: usize) -> io::Result<Option<Result<Value, Fault>>> {
    loop {
        let mut line = Vec::new();
        if reader.take(max_bytes as u64 + 2).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let ended = line.pop_if(|byte| *byte == b'\n').is_some();
        if ended {
            line.pop_if(|byte| *byte == b'\r');
        }
        if line.len() > max_bytes {
            if !ended {
                reader.skip_until(b'\n')?;
            }
            let message = format!("the line is over {} MiB; put the details in a file and name that", max_bytes >> 20);
            return Ok(Some(Err(Fault::new(Code::MalformedFrame, message))));
        }
        let text = without_bom(line.as_slice()).trim_ascii();
        if !text.is_empty() {
            let malformed = |error| Fault::new(Code::MalformedJson, format!("{error}; send one JSON object per line"));
            return Ok(Some(serde_json::from_slice(text).map_err(malformed)));
        }
    }
}

pub fn write_frame(writer: &mut impl Write, frame: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(frame)?;
    line.push(b'\n');
    writer.write_all(&line)?;
    writer.flush()
}

/// The frames of `input`, until it ends or `stop` is cancelled.
pub fn frames<R: Read + Send + 'static>(
    input: R,
    max_bytes: usize,
    stop: &CancellationToken,
) -> io::Result<impl Iterator<Item = Result<Value, Fault>> + use<R>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    let (stopped, token) = (sender.clone(), stop.clone());
    // A read cannot be interrupted, so it has a thread of its own, which nobody waits for.
    thread::Builder::new().name("input".into()).spawn(move || {
        let mut reader = BufReader::new(input);
        while sender.send(read_frame(&mut reader, max_bytes).ok().flatten()).is_ok() {}
    })?;
    thread::Builder::new().name("stop".into()).spawn(move || wait_for(&token).map(|()| stopped.send(None)))?;
    let stop = stop.clone();
    Ok(receiver.into_iter().map_while(move |frame| frame.filter(|_| !stop.is_cancelled())))
}

pub fn wait_for(token: &CancellationToken) -> io::Result<()> {
    tokio::runtime::Builder::new_current_thread().build()?.block_on(token.cancelled());
    Ok(())
}

/// Lets several threads write whole frames.
pub struct Outbox {
    writer: Mutex<Box<dyn Write + Send>>,
    hung_up: CancellationToken,
}

impl Outbox {
    /// `hung_up` is cancelled when the reader has gone.
    pub fn new(writer: impl Write + Send + 'static, hung_up: CancellationToken) -> Self {
        Self { writer: Mutex::new(Box::new(writer)), hung_up }
    }

    pub fn send(&self, frame: &impl Serialize) {
        if write_frame(&mut *locked(&self.writer), frame).is_err() {
            self.hung_up.cancel();
        }
    }
}
