//! The exam stage's answer.

use super::normalise::{self, Object};
use super::reader::Answer;
use crate::terms::Exam;

impl Answer for Exam {
    const KEY: &'static str = "files";

    fn normalise(object: &mut Object) {
        normalise::tidy(object);
        normalise::listify(object, "interface");
        normalise::listify(object, "conflicts");
    }

    fn is_filled(&self) -> bool {
        !self.files.is_empty() && !self.command.is_empty()
    }
}
