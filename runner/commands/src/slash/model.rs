//! Which model a session talks to.

use jeden_contracts::transcript::Record;
use jeden_home::routing;
use jeden_model::{Client, Policy};

use super::scope::{Refusal, Result, Scope, unquoted};
use super::view::{ModelChoice, View};

pub(super) fn run(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let settings = scope.home.sources(scope.workspace).load()?.settings;
    let name = unquoted(arguments);
    if name.contains(|letter: char| letter.is_whitespace() || letter.is_control()) {
        return Err(Refusal::Misuse);
    }
    if !name.is_empty() {
        scope.session()?.append(Record::ModelChosen { model: (name != "reset").then(|| name.to_owned()) })?;
    }
    let chosen = scope.model.filter(|_| name.is_empty()).map(str::to_owned);
    let chosen = chosen.or_else(|| scope.session.as_ref()?.projection().model.clone());
    let client = routing::endpoint(scope.home, &settings).ok();
    let client = client.map(|endpoint| Client::new(endpoint, Policy { retries: 0, ..Policy::default() }));
    let catalog = client.as_ref().and_then(|client| client.catalog().ok());
    Ok(View::Model(ModelChoice {
        model: routing::model(chosen.as_ref(), &settings).ok(),
        changed: !name.is_empty(),
        offered: catalog.into_iter().flat_map(|catalog| catalog.keys().cloned()).collect(),
    }))
}
