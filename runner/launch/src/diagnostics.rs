//! Diagnostics, on stderr so that they never mix with a result or a protocol.

use std::{env, io};

use jeden_home::OperationError;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// `JEDEN_LOG` is a level for jeden's own crates, or a list such as `jeden_model=debug,hyper_util=trace`.
pub fn start() -> Result<(), OperationError> {
    let wanted = env::var("JEDEN_LOG").ok().filter(|text| !text.is_empty()).unwrap_or_else(|| "warn".to_owned());
    let filter = match wanted.parse::<LevelFilter>() {
        Ok(level) => Some(Targets::new().with_target("jeden", level)),
        Err(_) => wanted.parse().ok().filter(|_| wanted.contains('=')),
    };
    let fault = || format!("JEDEN_LOG is `{wanted}`; set it to debug, trace, or a list such as jeden_model=debug");
    let filter = filter.ok_or_else(|| OperationError::Usage(fault()))?;
    // Temporal's SDK turns on the feature that would colour a log, even in a file.
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(false).log_internal_errors(false);
    // The end of a span says how long it took.
    let lines = lines.with_span_events(FmtSpan::CLOSE);
    tracing_subscriber::registry().with(lines).with(filter).init();
    Ok(())
}
