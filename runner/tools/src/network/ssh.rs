//! A command on another host, through the user's own OpenSSH client, keys and known hosts.

use std::path::Path;

use jeden_contracts::tool::ToolOutcome;
use jeden_process::Command;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Address, HostRule, pin};
use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::processes::{self, OUTPUT_LIMIT};
use crate::tool::{Effect, Tool};

/// No prompt, and no connection but the one that was authorized.
const OPTIONS: [&str; 9] = [
    "-oBatchMode=yes",
    "-oCanonicalizeHostname=no",
    "-oClearAllForwardings=yes",
    "-oConnectTimeout=15",
    "-oControlPath=none",
    "-oForwardAgent=no",
    "-oPermitLocalCommand=no",
    "-oProxyCommand=none",
    "-oUpdateHostKeys=no",
];

/// Runs a shell command over SSH, on a host that the operator allows
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SshExec {
    /// [USER@]HOST[:PORT], or a Host of ~/.ssh/config.
    host: String,
    command: String,
    port: Option<u16>,
    user: Option<String>,
    timeout_ms: Option<i64>,
}

impl Tool for SshExec {
    const NAME: &str = "ssh_exec";
    const EFFECT: Effect = Effect::Run;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let target = self.host.trim_start_matches("ssh://");
        let (user, host) = target.rsplit_once('@').map_or((None, target), |(user, host)| (Some(user), host));
        let HostRule { host, port } = host.parse().map_err(refused)?;
        let user = user.or(self.user.as_deref()).filter(|user| !user.is_empty());
        if user.is_some_and(|user| !user.chars().all(|letter| letter.is_alphanumeric() || "._-@".contains(letter))) {
            return Err(refused("the user name may hold only letters, digits and . _ - @"));
        }
        let config = cx.setup.environment.get("HOME").map(|home| Path::new(home).join(".ssh/config"));
        let ssh = Command::new("ssh")
            .args(OPTIONS)
            .args(config.filter(|config| config.is_file()).map(|config| format!("-F{}", config.display())))
            .args(port.or(self.port).filter(|port| *port > 0).map(|port| format!("-p{port}")))
            .args(user.map(|user| format!("-l{user}")));
        let (address, key_name) = configured(ssh.clone(), &host, cx)?;
        let pinned = pin(&address, &self.command, cx)?;
        let ip = pinned.iter().find(|found| found.is_ipv4()).or(pinned.first()).map(|found| found.ip());
        let timeout = processes::timeout(self.timeout_ms);
        let ssh = ssh.args(ip.map(|ip| format!("-oHostName={ip}"))).arg(format!("-oHostKeyAlias={key_name}"));
        let ssh = ssh.args(["-T", "--", &host, &self.command]);
        Ok(processes::report(&cx.run_as_user(ssh.merge_stderr().keep(OUTPUT_LIMIT).timeout(timeout))?, timeout))
    }
}

/// Where the user's configuration sends a host, and the name under which its key is known.
fn configured(ssh: Command, host: &str, cx: &Context<'_>) -> Result<(Address, String)> {
    let output = cx.run_as_user(ssh.args(["-G", "--", host]).timeout(processes::timeout(None)))?;
    let settings = output.stdout.text();
    let setting = |name: &str| settings.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    let (Some(name), Some(Ok(port))) = (setting("hostname"), setting("port").map(str::parse)) else {
        return Err(failed(format!("ssh {}: {}", output.ending, output.stderr.text().trim())));
    };
    let usual = if port == 22 { name.to_owned() } else { format!("[{name}]:{port}") };
    let host = name.parse::<HostRule>().map_err(refused)?.host;
    Ok((Address { host, port }, setting("hostkeyalias").map_or(usual, str::to_owned)))
}
