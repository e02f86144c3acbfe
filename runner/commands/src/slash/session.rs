use std::path::Path;

use jeden_changes::vouching::present_summary;
use jeden_contracts::change::{Control, Target};
use jeden_contracts::transcript::{Attached, Record};
use jeden_home::OperationError;
use jeden_home::attachments;
use jeden_home::operator::{self, Act, Intervention};
use jeden_ledger::Session;
use jeden_services::billing::PlatformBilling;
use tokio_util::sync::CancellationToken;

use super::scope::{Refusal, Result, Scope, first_word, notice, unquoted};
use super::view::{Errand, TrayItem, View};

pub(super) fn todo(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let home = scope.home;
    let session = scope.session()?;
    let (action, rest) = match first_word(arguments) {
        ("" | "list", "") => return Ok(View::Tasks(Box::new(present_summary(home, session)?))),
        ("continue", "") => return Ok(View::Errand(Errand::Continue)),
        ("answer", text) => {
            let act = Act::Answer { text: unquoted(text).to_owned() };
            return intervene(session, None, act);
        }
        ("pause", rest) => (Control::Pause, rest),
        ("resume", rest) => (Control::Resume, rest),
        ("cancel", rest) => (Control::Cancel, rest),
        _ => return Err(Refusal::Misuse),
    };
    // A mistyped id must not be taken for a reason, and so for every request.
    let (id, reason) = first_word(rest);
    let target = (!id.is_empty()).then(|| id.parse::<Target>()).transpose().map_err(OperationError::Usage)?;
    let reason = if reason.is_empty() { "no reason given" } else { unquoted(reason) }.to_owned();
    intervene(session, target, Act::Control { action, reason })
}

fn intervene(session: &mut Session, target: Option<Target>, act: Act) -> Result<View> {
    Ok(View::Tasks(Box::new(operator::intervene(session, &Intervention { target, revision: None, act })?)))
}

pub(super) fn checkpoint(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let session = scope.session()?;
    if arguments == "list" {
        return Ok(View::Checkpoints { checkpoints: session.checkpoints()? });
    }
    let _lease = session.lease()?;
    Ok(View::Checkpoint(session.checkpoint(unquoted(arguments))?))
}

pub(super) fn rewind(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    if arguments.is_empty() {
        return Err(Refusal::Misuse);
    }
    Ok(View::Rewound(scope.session()?.rewind(unquoted(arguments))?))
}

pub(super) fn attach(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    if arguments.is_empty() {
        return Err(Refusal::Misuse);
    }
    let attachment = scope.home.attachment(scope.workspace, Path::new(unquoted(arguments)))?;
    attachments::attach(scope.session()?, vec![attachment])?;
    attachments(scope, "")
}

pub(super) fn attachments(scope: &mut Scope<'_>, _: &str) -> Result<View> {
    let tray = scope.session()?.projection().tray.iter().map(|(&id, file)| {
        let media_type = match &file.content {
            Attached::Text(_) => "text/plain".to_owned(),
            Attached::Image(image) => image.media_type.clone(),
        };
        TrayItem { id, path: file.path.clone(), media_type, bytes: file.bytes }
    });
    Ok(View::Attachments { attachments: tray.collect() })
}

pub(super) fn detach(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let (session, name) = (scope.session()?, unquoted(arguments));
    let tray = session.projection().tray.iter();
    let named = tray.filter(|(id, file)| name == "all" || name == id.to_string() || Path::new(name) == file.path);
    let ids: Vec<_> = named.map(|(&id, _)| id).collect();
    match name {
        "" => return Err(Refusal::Misuse),
        _ if !ids.is_empty() => session.append(Record::Detached { ids })?,
        "all" => return notice("Nothing is attached.".into()),
        _ => {
            return Err(OperationError::Usage(format!("there is no attachment {name}; /attachments lists them")).into());
        }
    }
    attachments(scope, "")
}

pub(super) fn list(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let (sessions, workspace) = (scope.home.sessions(), Some(scope.workspace));
    Ok(match unquoted(arguments) {
        "" => View::Sessions(sessions.list(workspace)?),
        text => View::Hits(sessions.search(text, workspace)?),
    })
}

pub(super) fn usage(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    if !matches!(arguments, "" | "show") {
        return Err(Refusal::Misuse);
    }
    let workspace =
        scope.home.sessions().spending(scope.workspace, None, |_, _| {}).map_err(OperationError::machine)?;
    let billing = PlatformBilling::from_env(scope.home.environment()).transpose();
    let allowances = billing.map(|service| service?.allowances(&CancellationToken::new()));
    Ok(View::Usage {
        billing_error: allowances.as_ref().and_then(|found| found.as_ref().err()).map(ToString::to_string),
        subscriptions: allowances.and_then(|found| found.ok()),
        workspace,
        this_session: scope.session.as_ref().map(|session| session.projection().usage.clone()),
    })
}
