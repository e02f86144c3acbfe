//! The exam stage's answer.

use super::normalise::{self, Object};
use super::reader::{Answer, validator_of};
use crate::terms::Exam;

impl Answer for Exam {
    const KEY: &'static str = "files";

    fn normalise(object: &mut Object) {
        normalise::tidy(object);
        normalise::listify(object, "interface");
        normalise::listify(object, "conflicts");
    }

    validator_of!(Exam);
}
