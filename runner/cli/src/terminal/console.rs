//! What a line means, and the session that it acts on. The terminal and the text mode share both.

use std::path::{Path, PathBuf};

use jeden_commands::slash::{self, COMMANDS, Errand, ModelChoice, Need, Scope, View};
use jeden_contracts::completion::Summary;
use jeden_contracts::job::RunOptions;
use jeden_contracts::terms::GivenTerms;
use jeden_home::Home;
use jeden_home::operator::{self, Act, Intervention};
use jeden_ledger::Session;
use jeden_tools::KeptServers;
use jeden_turns::{Setting, Turn};

use super::guests::Guests;
use crate::error::{CliError, Result};
use crate::flags::RunFlags;
use crate::surroundings;

/// Name, arguments and purpose of the commands that only the terminal has, or has more of.
const OWN_COMMANDS: [[&str; 3]; 7] = [
    ["/setup", "[workspace [PATH]]", "Choose an endpoint and a model, or a default workspace"],
    ["/onboarding", "reset", "Go through the first-use screen again"],
    ["/new", "", "Start a new session"],
    ["/open", "ID", "Go on in an earlier session"],
    ["/answer", "TEXT", "Supply what blocked work is waiting for, and go on"],
    ["/share", "[rotate]", "Show the links of a shared session, or replace them"],
    ["/exit", "", "Leave; open work is retained"],
];

pub fn commands() -> Vec<[&'static str; 3]> {
    let shared = COMMANDS.iter().map(|command| command.synopsis).map(|it| [it.name, it.arguments, it.about]);
    let mut all: Vec<_> = shared.filter(|[name, ..]| OWN_COMMANDS.iter().all(|[own, ..]| own != name)).collect();
    all.extend(OWN_COMMANDS);
    all.sort_unstable();
    all
}

pub enum Action {
    Run(Errand),
    /// What a guest wants run. Its words attach no file.
    RunForGuest(Errand),
    Show(Box<View>),
    Help,
    Setup,
    Onboard,
    Leave,
}

pub struct Console {
    pub home: Home,
    pub workspace: PathBuf,
    pub flags: RunFlags,
    /// That of `--model`, which `/model` displaces for one session only.
    pub given_model: Option<String>,
    /// What each request is held to.
    pub given: GivenTerms,
    /// A person sits at the terminal.
    pub attended: bool,
    /// None until something needs one, so that a look around leaves nothing behind.
    pub session: Option<Session>,
    /// The MCP servers of that session.
    pub servers: KeptServers,
    pub guests: Guests,
}

impl Console {
    pub fn open(cwd: Option<&Path>, session: Option<&str>, flags: RunFlags, given: GivenTerms) -> Result<Self> {
        let home = surroundings::home()?;
        let session = session.map(|name| home.open_session(name)).transpose()?;
        let workspace = surroundings::workspace_of(session.as_ref(), cwd)?;
        let (servers, guests) = Default::default();
        let given_model = flags.work.model.clone();
        Ok(Self { home, workspace, flags, given_model, given, attended: false, session, servers, guests })
    }

    pub fn interpret(&mut self, line: &str) -> Result<Action> {
        if !slash::is_command(line) {
            return Ok(Action::Run(Errand::Request(line.to_owned())));
        }
        let notice = |message: &str| View::Notice { message: message.to_owned() };
        let view = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["/" | "/help"] => return Ok(Action::Help),
            ["/exit" | "/quit"] => return Ok(Action::Leave),
            ["/setup"] => return Ok(Action::Setup),
            ["/onboarding", "reset"] => return Ok(Action::Onboard),
            ["/new"] => {
                self.switch_to(None);
                notice("The next request starts a new session.")
            }
            ["/open", name] => {
                let mut session = self.home.open_session(name)?;
                let summary = jeden_changes::vouching::present_summary(&self.home, &mut session)?;
                self.workspace = surroundings::workspace_of(Some(&session), None)?;
                self.switch_to(Some(session));
                View::Tasks(Box::new(summary))
            }
            ["/answer", _, ..] => {
                let act = Act::Answer { text: line.trim().trim_start_matches("/answer").trim().to_owned() };
                self.session.as_ref().ok_or_else(|| CliError::Usage("no work is waiting for an answer".into()))?;
                operator::intervene(self.writable_session()?, &Intervention { target: None, revision: None, act })?;
                View::Errand(Errand::Continue)
            }
            ["/share"] => notice(self.guests.command(false)?),
            ["/share", "rotate"] => notice(self.guests.command(true)?),
            [name @ ("/exit" | "/onboarding" | "/new" | "/open" | "/share" | "/answer"), ..] => {
                let arguments = OWN_COMMANDS.iter().find(|[own, ..]| *own == name).map_or("", |command| command[1]);
                return Err(CliError::Usage(format!("usage: {name} {arguments}")));
            }
            ["/todo", ..] if self.session.is_none() => notice(super::tasks::NONE),
            ["/plan"] if self.session.is_none() => notice(super::tasks::NONE),
            _ if self.session.is_none() && slash::need_of(line) == Need::EarlierSession => {
                notice("Nothing has been done in this session yet; `/open ID` goes on in an earlier one.")
            }
            _ => self.run_shared(line)?,
        };
        Ok(match view {
            View::Errand(errand) => Action::Run(errand),
            view => Action::Show(Box::new(view)),
        })
    }

    fn switch_to(&mut self, session: Option<Session>) {
        (self.session, self.servers) = (session, KeptServers::default());
        self.flags.work.model.clone_from(&self.given_model);
    }

    fn run_shared(&mut self, line: &str) -> Result<View> {
        if matches!(slash::need_of(line), Need::EarlierSession | Need::AnySession) {
            self.writable_session()?;
        }
        let (session, model) = (self.session.as_mut(), self.flags.work.model.as_deref());
        let view = slash::run(Scope { home: &self.home, workspace: &self.workspace, session, model }, line)?;
        if let View::Model(ModelChoice { changed: true, .. }) = view {
            self.flags.work.model = self.session.as_ref().and_then(|session| session.projection().model.clone());
        }
        Ok(view)
    }

    /// Fails if the settings would refuse every turn, and else gives their warnings.
    pub fn check_settings(&self) -> Result<Vec<String>> {
        Ok(jeden_turns::check_settings(&self.home, &self.workspace, self.flags.options())?)
    }

    pub fn prepare(&mut self, errand: Errand) -> Result<Turn> {
        Ok(self.prepare_bare(errand)?.with_mentions())
    }

    /// Settings are read anew, so that a change holds from the next turn on.
    fn prepare_bare(&mut self, errand: Errand) -> Result<Turn> {
        let mut home = self.guests.guarding(self.home.clone());
        home.kept_servers = Some(self.servers.clone());
        let options = RunOptions { attended: self.attended, ..self.flags.options() };
        let (given, session) = (self.given.clone(), self.session.as_ref());
        let turn = Turn::prepare(Setting { home: &home, workspace: &self.workspace, options, given, session }, errand)?;
        if turn.needs_session() {
            self.writable_session()?;
        }
        Ok(turn)
    }

    /// A shared conversation always has a session, since its ledger takes the guests' acts.
    pub fn guests_wish(&mut self) -> Result<Option<Action>> {
        if self.session.is_none() && self.guests.are_invited() {
            self.writable_session()?;
        }
        let Some(session) = &mut self.session else { return Ok(None) };
        Ok(self.guests.errand(&self.home, session)?.map(Action::RunForGuest))
    }

    pub fn prepare_for_guest(&mut self, errand: Errand) -> Result<Turn> {
        self.prepare_bare(errand).inspect_err(|_| self.guests.tell_of_refusal())
    }

    fn writable_session(&mut self) -> Result<&mut Session> {
        let session = match self.session.take() {
            Some(session) => {
                // A refusal must not turn the next request into a new session.
                let folder = session.path().to_string_lossy().into_owned();
                let keep = |_: &_| self.session = self.home.open_session(&folder).ok();
                self.home.continuable(session, &self.workspace).inspect_err(keep)?
            }
            None => self.home.sessions().create(&self.workspace)?,
        };
        Ok(self.session.insert(session))
    }

    pub fn summary(&mut self) -> Result<Option<Summary>> {
        Ok(self.session.as_mut().map(Session::current_summary).transpose()?)
    }
}
