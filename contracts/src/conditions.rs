//! Who did an invocation's work, and within what bounds. It is kept so that the operator can be told what a later
//! invocation would do differently. No invocation takes anything from it.

use serde::{Deserialize, Serialize};

use crate::job::RunOptions;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Conditions {
    pub executor: Option<String>,
    /// `None` if no stage asks one.
    pub model: Option<String>,
    pub review_model: Option<String>,
    pub no_network: bool,
    pub requires_sandbox: bool,
    pub max_cost: Option<f64>,
}

impl Conditions {
    /// An empty name stands for no model.
    pub fn new(options: &RunOptions, model: &str, review_model: &str) -> Self {
        let named = |name: &str| (!model.is_empty()).then(|| name.to_owned());
        Self {
            executor: options.executor.clone(),
            model: named(model),
            review_model: named(review_model),
            no_network: options.confinement.no_network,
            requires_sandbox: options.confinement.required,
            max_cost: options.limits.max_cost,
        }
    }

    /// Who does the work, for the middle of a sentence.
    pub fn worker(&self) -> String {
        match (&self.executor, &self.model) {
            (Some(command), _) => format!("the executor `{command}`"),
            (None, Some(model)) => format!("the model {model}"),
            (None, None) => "nobody".to_owned(),
        }
    }

    /// A sentence for each hand that has changed since `earlier`, and for each bound that no longer holds.
    pub fn departures_from(&self, earlier: &Self) -> Vec<String> {
        let mut found = Vec::new();
        let (worker, earlier_worker) = (self.worker(), earlier.worker());
        if worker != earlier_worker && (earlier.executor.is_some() || earlier.model.is_some()) {
            found.push(format!("The work will be done by {worker}, and was done by {earlier_worker}."));
        }
        if let Some((now, then)) = self.review_model.as_ref().zip(earlier.review_model.as_ref())
            && now != then
        {
            found.push(format!("The review will be by {now}, and was by {then}."));
        }
        if earlier.no_network && !self.no_network {
            found.push("Commands and checks will reach the network, which --no-network kept them from.".to_owned());
        }
        if earlier.requires_sandbox && !self.requires_sandbox {
            found.push("It will run even without a sandbox, which --require-sandbox ruled out.".to_owned());
        }
        if let Some(most) = earlier.max_cost.filter(|most| self.max_cost.is_none_or(|now| now > *most)) {
            let now = self.max_cost.map_or("no limit on cost".to_owned(), |now| format!("--max-cost {now}"));
            found.push(format!("It will have {now}, and had --max-cost {most}."));
        }
        found
    }
}
