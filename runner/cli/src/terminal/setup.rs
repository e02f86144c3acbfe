//! The first-use screen: from nothing to an endpoint that has answered. Nothing is stored before it has.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{env, io};

use jeden_commands::slash::View;
use jeden_commands::trial::{Service, Trial};
use jeden_config::Layer;

use super::console::Console;
use super::dialog::Item;
use super::layout::wrapped;
use super::screen::Screen;
use crate::error::Result;
use crate::output::style::{BAD, BOLD, DIM, GOOD, NAME, WARN, printable};
use crate::surroundings;

const PROVIDERS: [(&str, &str, Service); 9] = [
    ("OpenAI", "https://api.openai.com/v1", Service::OpenAi),
    ("Anthropic", "https://api.anthropic.com", Service::Anthropic),
    ("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", Service::OpenAi),
    ("OpenRouter", "https://openrouter.ai/api/v1", Service::OpenAi),
    ("Ollama", "http://127.0.0.1:11434/v1", Service::OpenAi),
    ("llama.cpp", "http://127.0.0.1:8080/v1", Service::OpenAi),
    ("Brama gateway", "", Service::Gateway),
    ("Another OpenAI-compatible server", "", Service::OpenAi),
    ("Another Anthropic-compatible server", "", Service::Anthropic),
];

/// Variables to store in the user's `.env`, or to remove from it.
type Changes = BTreeMap<&'static str, Option<String>>;

pub fn model(console: &Console) -> Option<String> {
    let configured = || console.home.sources(&console.workspace).load().ok()?.settings.model;
    let chosen = || console.session.as_ref()?.projection().model.clone();
    console.flags.work.model.clone().or_else(chosen).or_else(configured).filter(|name| !name.trim().is_empty())
}

pub fn is_needed(console: &Console) -> bool {
    let has_sound_settings = console.home.sources(&console.workspace).load().is_ok();
    has_sound_settings && (Trial::new(console.home.environment()).is_err() || model(console).is_none())
}

/// For where there is no terminal to ask at.
pub fn in_words(console: &Console) -> String {
    let endpoint = Trial::new(console.home.environment());
    format!(
        "endpoint: {}\nmodel: {}\nworkspace: {}\nRun jeden at a terminal to be led through these.",
        endpoint.map_or_else(|error| error.to_string(), |found| format!("{}, in {}", found.address(), found.api())),
        model(console).unwrap_or_else(|| "none; set JEDEN_MODEL".into()),
        console.workspace.display()
    )
}

pub fn first_use(console: &mut Console) -> Result<()> {
    let (mut screen, name) = (Screen::enter()?, NAME.bold());
    screen.print(&wrapped(&format!(
        "\n{name}Welcome to jeden.{name:#} Say what you want. It agrees on criteria, does the work, and calls it done \
         only when that has been checked. It asks before it changes a file or runs a command.\n\n"
    )));
    if connect(&mut screen, console)? {
        adopt(&mut screen, console)?;
    }
    screen.print("\n");
    Ok(())
}

pub fn endpoint(console: &mut Console) -> Result<()> {
    connect(&mut Screen::enter()?, console).map(drop)
}

fn connect(screen: &mut Screen, console: &mut Console) -> Result<bool> {
    // These addresses win over anything stored, so if the shell has one there is nothing to ask for.
    let is_fixed = [Service::Gateway, Service::OpenAi].iter().any(|service| is_exported(service.url_variable()));
    while let Some(changes) = if is_fixed { Some(Changes::new()) } else { ask_endpoint(screen)? } {
        match try_out(screen, console, &changes) {
            Ok(Some(model)) => return store(screen, console, &changes, &model).map(|()| true),
            Ok(None) => {}
            Err(error) => screen.print(&wrapped(&format!("{BAD}✗{BAD:#} {}\n\n", printable(&error.to_string())))),
        }
        if is_fixed {
            break;
        }
    }
    screen.print(&wrapped(&format!("{DIM}Nothing was changed. /setup starts again.{DIM:#}")));
    Ok(false)
}

fn is_exported(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

fn ask_endpoint(screen: &mut Screen) -> io::Result<Option<Changes>> {
    let items = PROVIDERS.map(|(name, address, _)| Item::new(name, address));
    while let Some(chosen) = screen.pick("Where does your model run?", &items)? {
        let (_, usual_address, service) = PROVIDERS[chosen];
        let Some(address) = ask_address(screen, service, usual_address)? else { continue };
        // What was stored for the last endpoint must not outrank this one, or choose its format.
        let stale = Service::ALL.map(Service::url_variable).into_iter().chain(["JEDEN_API"]);
        let mut changes: Changes = stale.filter(|name| !is_exported(name)).map(|name| (name, None)).collect();
        let variable = service.key_variable();
        if is_exported(variable) {
            let question = format!("{variable} is set in your shell. Send it to {}?", printable(&address));
            if !screen.confirm(&question, "to use another key, unset it first")? {
                continue;
            }
        } else {
            let question = format!("{BOLD}Its key{BOLD:#} {DIM}(leave it empty if none is needed){DIM:#}");
            let Some(key) = screen.ask_secret(&question)? else { continue };
            changes.insert(variable, (!key.is_empty()).then_some(key));
        }
        changes.insert(service.url_variable(), Some(address));
        return Ok(Some(changes));
    }
    Ok(None)
}

fn ask_address(screen: &mut Screen, service: Service, usual: &str) -> io::Result<Option<String>> {
    let variable = service.url_variable();
    let Some(exported) = env::var(variable).ok().filter(|address| !address.is_empty()) else {
        return screen.ask(&format!("{BOLD}The endpoint's address{BOLD:#}"), usual);
    };
    let question = format!("{variable} is set in your shell. Use {}?", printable(&exported));
    Ok(screen.confirm(&question, "to use another address, unset it first")?.then_some(exported))
}

/// The model that the user chose, once it has answered.
fn try_out(
    screen: &mut Screen,
    console: &Console,
    changes: &Changes,
) -> Result<Option<String>, Box<dyn std::error::Error>> {
    let mut environment = console.home.environment().clone();
    environment.retain(|name, _| !changes.contains_key(name.as_str()));
    environment.extend(changes.iter().filter_map(|(name, value)| Some((name.to_string(), value.clone()?))));
    let trial = Arc::new(Trial::new(&environment)?);

    let lister = trial.clone();
    let list = move |_| lister.models().iter().map(|name| Item::new(name, "")).collect();
    let Some::<Vec<Item>>(mut models) = screen.wait_for("asking for its models", list)? else { return Ok(None) };
    let listed = models.len();
    models.push(Item::new("Another…", ""));
    let chosen = match if listed == 0 { Some(0) } else { screen.pick("Which model?", &models)? } {
        Some(index) if index < listed => Some(models.swap_remove(index).label),
        Some(_) => screen.ask(&format!("{BOLD}The model's name{BOLD:#}"), "")?.filter(|name| !name.is_empty()),
        None => None,
    };
    let Some(model) = chosen else { return Ok(None) };

    let greet = move |cancel| trial.greet(&model, &cancel).map(|()| model);
    Ok(screen.wait_for("waiting for a first answer", greet)?.transpose()?)
}

fn store(screen: &mut Screen, console: &mut Console, changes: &Changes, model: &str) -> Result<()> {
    let mut told = format!("{GOOD}✓{GOOD:#} {} answers.\n", printable(model));
    if !changes.is_empty() {
        let changes: Vec<_> = changes.iter().map(|(name, value)| (*name, value.as_deref())).collect();
        jeden_config::store_in_env_file(console.home.folder(), &changes)?;
        told += &format!("  {DIM}The address and the key are in ~/.jeden/.env, which only you can read.{DIM:#}\n");
    }
    console.home.sources(&console.workspace).set(Layer::User, &[("model", model)])?;
    console.home = surroundings::home()?;
    console.flags.work.model = None;
    if self::model(console).as_deref() != Some(model) {
        console.flags.work.model = Some(model.to_owned());
        told += &format!(
            "{WARN}note:{WARN:#} JEDEN_MODEL, the project's settings or /model will win again once you leave.\n"
        );
    }
    screen.print(&wrapped(&told));
    Ok(())
}

fn adopt(screen: &mut Screen, console: &mut Console) -> Result<()> {
    let question =
        format!("\n{BOLD}A default workspace?{BOLD:#} jeden works there when it is started outside any project.");
    let here = console.workspace.display().to_string();
    let choices = [Item::new("Not now", ""), Item::new("This folder", &here), Item::new("Another folder", "")];
    loop {
        let path = match screen.choose(&question, &choices)? {
            Some(1) => here.clone(),
            Some(2) => screen.ask(&format!("{BOLD}Its path{BOLD:#}"), "")?.unwrap_or_default(),
            _ => return Ok(()),
        };
        match console.home.adopt_workspace(&console.workspace, Path::new(&path)) {
            Ok(report) => {
                if let Some(folder) = report.workspace.clone().filter(|_| console.session.is_none()) {
                    console.workspace = folder;
                }
                screen.print(&wrapped(&printable(&View::Workspace(report).to_string())));
                return Ok(());
            }
            Err(error) => screen.print(&wrapped(&format!("{BAD}✗{BAD:#} {}", printable(&error.to_string())))),
        }
    }
}
