//! `jeden collab-relay`

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Duration;

use anstream::eprintln;
use clap::Args;
use jeden_share::{Bounds, Relay};

use crate::error::{CliError, Result};
use crate::flags::duration;
use crate::signals;

#[derive(Debug, Args)]
pub struct CollabRelay {
    /// HOST:PORT; port 0 takes a free one
    #[arg(default_value = "127.0.0.1:8877")]
    addr: String,
    /// The most rooms that are open at once
    #[arg(long, value_name = "N", default_value = "64")]
    max_rooms: NonZeroUsize,
    /// The most events that a host may write to its room
    #[arg(long, value_name = "N", default_value = "50000")]
    max_events: NonZeroUsize,
    /// The most bytes that a host may write to its room
    #[arg(long, value_name = "N", default_value = "33554432")]
    max_bytes: NonZeroUsize,
    /// Close a room that nobody has written to for this long
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "1h")]
    max_idle: Duration,
}

impl CollabRelay {
    pub fn run(self) -> Result<ExitCode> {
        let Self { addr, max_rooms, max_events, max_bytes, max_idle: idle } = self;
        let bounds = Bounds { rooms: max_rooms.get(), events: max_events.get(), bytes: max_bytes.get(), idle };
        let relay = Relay::bind(&addr, bounds)
            .map_err(|error| CliError::Usage(format!("cannot listen on {addr}: {error}; give another HOST:PORT")))?;
        let stop = signals::cancel_on_signal()?;
        eprintln!("listening on http://{}", relay.address()?);
        relay.serve(&stop)?;
        Ok(ExitCode::SUCCESS)
    }
}
