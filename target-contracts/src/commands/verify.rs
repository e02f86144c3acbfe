use std::path::Path;
use std::process::ExitCode;

use jeden_attest::{AllowedSigners, verify_file};

use super::find_run;
use crate::error::{Error, Result};
use crate::evidence::trace::{TRACE, Trace};
use crate::{console, evidence};

pub fn verify(manifest: Option<&Path>, run: &Path, allowed_signers: Option<&Path>) -> Result<ExitCode> {
    let allowed =
        allowed_signers.map(AllowedSigners::load).transpose().map_err(|cause| Error::Usage(cause.to_string()))?;
    let run = find_run(manifest, run)?;
    let signer = verify_file(&run.join(TRACE)).map_err(|cause| Error::Tool(format!("{TRACE}: {cause}")))?.signer;
    let trace = Trace::load(&run)?;
    let mut faults = evidence::faults(&run, &trace, &signer)?;
    let trust = match allowed.as_ref().map(|allowed| allowed.principal_of(&signer)) {
        Some(Some(principal)) => principal,
        Some(None) => {
            faults.push(format!("the signer {signer} is not among the allowed signers"));
            "not allowed"
        }
        None => "any key is accepted; --allowed-signers checks whose it is",
    };
    if !faults.is_empty() {
        faults.iter().for_each(console::error);
        return Ok(ExitCode::FAILURE);
    }
    console::say(format_args!("{} is as it was signed", run.display()));
    console::say(format_args!("signer  {signer} ({trust})"));
    console::say(format_args!("source  {}", trace.source()));
    console::say(format_args!("result  {} ({})", trace.status.label(), trace.counts()));
    Ok(ExitCode::SUCCESS)
}
