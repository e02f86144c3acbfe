//! What the operator can do to lift a refusal or a blocker. It is published as the arguments of `jeden todo`.

use crate::{RequestId, TaskId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remedy {
    /// Supply what the work is waiting for.
    Answer,
    Cancel(RequestId),
    /// Make an exception for these files or tests.
    Allow(Allowance, Vec<String>),
    /// Give this task a check that fails today.
    AddCheck(TaskId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Allowance {
    MayEdit,
    MayChange,
    KnownFailing,
}

impl Allowance {
    const ALL: [Self; 3] = [Self::MayEdit, Self::MayChange, Self::KnownFailing];

    pub fn flag(self) -> &'static str {
        match self {
            Self::MayEdit => "--may-edit",
            Self::MayChange => "--may-change",
            Self::KnownFailing => "--known-failing",
        }
    }

    /// `None` if there is nothing to allow.
    pub fn of<T: AsRef<str>>(self, subjects: impl IntoIterator<Item = T>) -> Option<Remedy> {
        let subjects: Vec<String> = subjects.into_iter().map(|subject| subject.as_ref().to_owned()).collect();
        (!subjects.is_empty()).then_some(Remedy::Allow(self, subjects))
    }
}

impl Remedy {
    /// Whether it relaxes a rule of the proof. That is the last thing to try.
    pub fn is_a_waiver(&self) -> bool {
        matches!(self, Self::Allow(Allowance::MayEdit | Allowance::KnownFailing, _))
    }

    /// The flags that make its exceptions, under `jeden todo amend` as under `jeden prove`.
    pub fn allowing_flags(&self) -> Vec<String> {
        let Self::Allow(allowance, subjects) = self else { return Vec::new() };
        subjects.iter().flat_map(|subject| [allowance.flag().to_owned(), subject.clone()]).collect()
    }

    /// The words after `jeden todo`.
    pub fn arguments(&self) -> Vec<String> {
        let owned = |words: &[&str]| words.iter().map(ToString::to_string).collect::<Vec<_>>();
        match self {
            Self::Answer => owned(&["answer", "YOUR ANSWER"]),
            Self::Cancel(request) => owned(&["cancel", &request.to_string()]),
            Self::Allow(..) => [owned(&["amend"]), self.allowing_flags()].concat(),
            Self::AddCheck(task) => {
                owned(&["amend", &task.to_string(), "--criterion", "1", "--check", "A COMMAND THAT FAILS TODAY"])
            }
        }
    }

    pub(crate) fn from_arguments(words: &[String]) -> Option<Self> {
        let [verb, first, ..] = words else { return None };
        match (verb.as_str(), Allowance::ALL.into_iter().find(|allowance| allowance.flag() == first)) {
            ("answer", _) => Some(Self::Answer),
            ("cancel", _) => first.parse().ok().map(Self::Cancel),
            (_, Some(allowance)) => allowance.of(words.iter().skip(2).step_by(2)),
            (_, None) => first.parse().ok().map(Self::AddCheck),
        }
    }
}

/// For `#[serde(with)]`.
pub(crate) mod as_arguments {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Remedy;

    pub fn serialize<S: Serializer>(remedy: &Option<Remedy>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(remedy.iter().flat_map(Remedy::arguments))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Remedy>, D::Error> {
        Ok(Remedy::from_arguments(&Vec::deserialize(deserializer)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_remedy_is_read_back_from_its_arguments() {
        let allowances = Allowance::ALL.map(|allowance| allowance.of(["--may-edit", "b c"]).unwrap());
        let others = [Remedy::Answer, Remedy::Cancel(RequestId(2)), Remedy::AddCheck(TaskId(3))];
        for remedy in allowances.into_iter().chain(others) {
            assert_eq!(Remedy::from_arguments(&remedy.arguments()), Some(remedy));
        }
        assert_eq!(Remedy::from_arguments(&[]), None);
    }
}
