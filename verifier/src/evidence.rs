//! Evidence identity: the observations made in one review, and which of them a verdict may rest on.

use std::path::PathBuf;

use jeden_contracts::ObservationId;
use jeden_contracts::completion::Evidence;

use crate::place::Places;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observation {
    pub subject: String,
    /// What was opened, never what its text mentions.
    pub places: Vec<PathBuf>,
    pub succeeded: bool,
}

/// Starts empty for each review, so that nothing seen earlier or of another tree can be cited.
#[derive(Debug, Clone, Default)]
pub struct Observations(Vec<Observation>);

impl Observations {
    pub fn add(&mut self, observation: Observation) -> ObservationId {
        self.0.push(observation);
        ObservationId(self.0.len())
    }

    /// `places`, and each word beside them that looks like code but names a file that was observed.
    pub(crate) fn settle<'a>(&self, places: &Places<'a>) -> Places<'a> {
        places.given(self.0.iter().filter(|seen| seen.succeeded).flat_map(|seen| &seen.places))
    }

    /// The observations that would support a criterion that names `places`.
    pub fn supporting<'a>(&'a self, places: &Places<'a>) -> impl Iterator<Item = ObservationId> + use<'a> {
        let places = self.settle(places);
        let anchored =
            move |seen: &Observation| places.paths().is_empty() || seen.places.iter().any(|p| places.include(p));
        self.accepted().filter(move |(_, seen)| anchored(seen)).map(|(id, _)| id)
    }

    /// Those of the `cited` that were really made, and succeeded.
    pub fn cited(&self, cited: &[String]) -> Vec<Evidence> {
        let ids: Vec<ObservationId> = cited.iter().filter_map(|id| id.trim().to_lowercase().parse().ok()).collect();
        let evidence = self.accepted().filter(|(id, _)| ids.contains(id));
        evidence.map(|(id, seen)| Evidence { id, subject: seen.subject.clone() }).collect()
    }

    fn accepted(&self) -> impl Iterator<Item = (ObservationId, &Observation)> {
        (1..).map(ObservationId).zip(&self.0).filter(|(_, seen)| seen.succeeded)
    }
}
