//! What a guest types.

use anstream::eprintln;
use jeden_commands::slash;
use jeden_contracts::completion::Status;
use jeden_contracts::guest::{GuestAct, GuestRole};
use jeden_contracts::text::without_bom;
use jeden_share::{Act, Guest, Standing};

const COMMANDS: [(GuestAct, &str); 5] = [
    (GuestAct::Answer, "/answer TEXT"),
    (GuestAct::Say, "/say TEXT"),
    (GuestAct::Request, "/request TEXT"),
    (GuestAct::Stop, "/stop"),
    (GuestAct::Rotate, "/rotate"),
];

pub fn help(role: GuestRole) -> String {
    let allowed = COMMANDS.iter().filter(|(act, _)| role.may(*act)).map(|(_, usage)| format!("{usage} · "));
    format!("{}Ctrl-C leaves", String::from_iter(allowed))
}

pub fn act_on(line: &str, guest: &mut Guest, standing: &Standing) -> Result<(), String> {
    let line = without_bom(line).trim();
    let (command, text) = match standing.status {
        _ if line.is_empty() => return Ok(()),
        _ if slash::is_command(line) => line.split_once(char::is_whitespace).unwrap_or((line, "")),
        Status::Blocked => ("/answer", line),
        Status::Running => ("/say", line),
        _ => ("/request", line),
    };
    let text = text.trim().to_owned();
    match (command, standing.blocked_at) {
        ("/answer", Some(revision)) => guest.act(Act::Answer { revision, text }),
        ("/answer", None) => Err("the work is not blocked; /say tells the executor while it works".into()),
        ("/say", _) => guest.act(Act::Say { text }),
        ("/request", _) => guest.act(Act::Request { text }),
        ("/stop", _) => guest.act(Act::Stop),
        ("/rotate", _) => guest.rotate(),
        ("/" | "/help", _) => {
            eprintln!("{}", help(guest.role()));
            Ok(())
        }
        _ => Err(format!("a guest has no {command}; there is {}", help(guest.role()))),
    }
}
