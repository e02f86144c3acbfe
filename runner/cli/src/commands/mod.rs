//! One module for each command.

mod acp;
mod apply;
mod ask;
mod backlog;
mod baseline;
mod changes;
mod collab_relay;
mod config;
mod doctor;
mod export;
mod headless;
mod join;
mod prove;
mod prune;
mod pursue;
mod release;
mod resume;
mod rpc;
mod run;
mod sessions;
mod stats;
mod todo;
mod tools;
mod update;
mod verify;
mod workspace;

use std::process::ExitCode;

use clap::Subcommand;

use crate::error::Result;
use crate::output::Format;

// Only the chosen command's flags are built. A doc comment on a struct of flags would then replace the summary here.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Work on an objective, unattended, until it is verified
    Pursue(pursue::Pursue),
    /// Judge a change by any author against its base, with no model
    Prove(prove::Prove),
    /// Work through many requests, and land only what is proved
    #[command(subcommand)]
    Backlog(backlog::Backlog),
    /// Answer one prompt, under the task contract and with a delivery report
    Run(run::Run),
    /// Answer a question by reading alone; nothing verifies the answer
    Ask(ask::Ask),
    /// List, continue and steer retained work
    Todo(todo::Todo),
    /// See what a check gives today and what would be pinned, with no model
    Baseline(baseline::Baseline),
    /// Check that a receipt holds for this tree
    Verify(verify::Verify),
    /// Show what a session changed
    Diff(changes::Diff),
    /// Put back what a session changed
    Undo(changes::Undo),
    /// Bring a session's work into the checkout, whole or not at all
    Apply(apply::Apply),
    /// Remove finished sessions, their worktrees, and what no session needs
    Prune(prune::Prune),
    /// Continue a session in a child of it; grants must be given anew
    Resume(resume::Resume),
    #[command(flatten)]
    Records(sessions::Records),
    /// Show and change settings
    Config(config::Config),
    /// Choose the default workspace
    #[command(subcommand)]
    Workspace(workspace::Workspace),
    /// Show this workspace's tokens and cost, by model and by day
    Stats(stats::Stats),
    /// Try the endpoint, the model, the sandbox and the storage, and say how to fix each
    Doctor(doctor::Doctor),
    /// List the tools that a model can call
    Tools(tools::Tools),
    /// Serve a program: JSON calls and events on stdin and stdout
    Rpc(rpc::Rpc),
    /// Serve an editor, over the Agent Client Protocol
    Acp(acp::Acp),
    /// Serve remote clients, over mutual TLS
    Headless(headless::Headless),
    /// Follow a shared session by its link, and act as far as its role allows
    Join(join::Join),
    /// Carry shared sessions, without being able to read them
    CollabRelay(collab_relay::CollabRelay),
    /// Install the release that a signed manifest offers
    Update(update::Update),
    #[command(subcommand, hide = true)]
    Release(release::Release),
}

impl Command {
    /// `whole` describes the program's whole command line.
    pub fn run(self, format: Format, whole: fn() -> clap::Command) -> Result<ExitCode> {
        match self {
            Self::Pursue(command) => command.run(format),
            Self::Prove(command) => command.run(format),
            Self::Backlog(command) => command.run(format),
            Self::Run(command) => command.run(format),
            Self::Ask(command) => command.run(format),
            Self::Stats(command) => command.run(format),
            Self::Doctor(command) => command.run(format),
            Self::Tools(command) => command.run(format),
            Self::Rpc(command) => command.run(),
            Self::Acp(command) => command.run(),
            Self::Headless(command) => command.run(),
            Self::Join(command) => command.run(format),
            Self::CollabRelay(command) => command.run(),
            Self::Update(command) => command.run(format),
            Self::Release(command) => command.run(whole),
            Self::Todo(command) => command.run(format),
            Self::Baseline(command) => command.run(format),
            Self::Verify(command) => command.run(format),
            Self::Diff(command) => command.run(format),
            Self::Undo(command) => command.run(format),
            Self::Apply(command) => command.run(format),
            Self::Prune(command) => command.run(format),
            Self::Resume(command) => command.run(format),
            Self::Records(command) => command.run(format),
            Self::Config(command) => command.run(format),
            Self::Workspace(command) => command.run(format),
        }
    }
}
