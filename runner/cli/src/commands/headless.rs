//! `jeden headless`

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::eprintln;
use clap::{Args, Subcommand};
use jeden_serve::headless::{self, Daemon, Files};

use crate::error::{CliError, Result};
use crate::flags::LimitFlags;
use crate::{output, signals, surroundings};

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
pub struct Headless {
    #[command(subcommand)]
    setup: Option<Setup>,
    #[command(flatten)]
    listen: Option<Listen>,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Debug, Args)]
struct Listen {
    /// HOST:PORT; port 0 takes a free one
    addr: String,
    /// The server's certificate chain, in PEM
    cert: PathBuf,
    /// The server's private key
    key: PathBuf,
    /// The CA that clients' certificates must come from
    client_ca: PathBuf,
    /// The identity map, in JSON
    map: PathBuf,
    /// Serial numbers to refuse, one to a line
    revoked_serials: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
enum Setup {
    /// Make a CA, certificates and an identity map, and print the command that serves with them
    Init {
        /// A new folder for them
        dir: PathBuf,
        /// A name or address that clients reach the server by
        #[arg(long, value_name = "HOST", default_values = ["localhost", "127.0.0.1", "::1"])]
        host: Vec<String>,
        /// A client to make a certificate for; each is a tenant of its own
        #[arg(long, value_name = "NAME", default_value = "client")]
        client: Vec<String>,
    },
}

impl Headless {
    pub fn run(self) -> Result<ExitCode> {
        match (self.setup, self.listen) {
            (Some(Setup::Init { dir, host, client }), _) => print_command(headless::issue(&dir, &host, &client)?)?,
            (None, Some(listen)) => listen.serve(self.limits)?,
            (None, None) => return Err(CliError::Usage("give an address and files, or `init DIR`".into())),
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Listen {
    fn serve(self, limits: LimitFlags) -> Result<()> {
        let Self { addr, cert: certificate, key, client_ca, map: identities, revoked_serials: revoked } = self;
        let files = Files { certificate, key, client_ca, identities, revoked };
        let daemon = Daemon::bind(surroundings::home()?, &addr, files, limits.into(), signals::cancel_on_signal()?)?;
        eprintln!("listening on {}", daemon.address()?);
        output::view::warn(daemon.warnings());
        Ok(daemon.serve()?)
    }
}

fn print_command(Files { certificate, key, client_ca, identities, revoked }: Files) -> Result<()> {
    let paths = [certificate, key, client_ca, identities].into_iter().chain(revoked);
    let paths: Vec<String> = paths.map(|path| path.display().to_string()).collect();
    let words = ["jeden", "headless", "127.0.0.1:8443"].into_iter().chain(paths.iter().map(String::as_str));
    eprintln!("Give each client its NAME.pem and NAME.key, and ca.pem. To serve:");
    Ok(output::print(&(output::shell_line(words) + "\n"))?)
}
