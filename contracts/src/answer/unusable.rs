//! Why an answer cannot be used, in words that a model can act on.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;

use crate::text;

const EXCERPT_BYTES: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("model answer {fault}")]
pub struct Unusable {
    /// What happened to the answer.
    pub fault: String,
    /// The piece of the answer where reading stopped.
    pub excerpt: String,
    /// The output budget ended it, so the correction needs a larger one.
    pub cut_off: bool,
}

impl Unusable {
    pub(super) fn new(fault: impl Into<String>, piece: &str) -> Self {
        Self { fault: fault.into(), excerpt: text::clip(piece.trim(), EXCERPT_BYTES).into_owned(), cut_off: false }
    }

    /// A fault at byte `offset` of `answer`, quoted with what led up to it.
    pub(super) fn at(fault: String, answer: &str, offset: usize) -> Self {
        let start = answer.floor_char_boundary(offset.saturating_sub(EXCERPT_BYTES * 3 / 4));
        let end = answer.floor_char_boundary(offset + EXCERPT_BYTES / 8);
        Self::new(fault, &answer[start..end])
    }

    /// Tool calls that the budget ended. None of them may run, however whole they look.
    pub fn cut_call(arguments: &str, budget: u32) -> Self {
        let fault = format!("stopped in a tool call after {} bytes", arguments.len());
        Self::at(fault, arguments, arguments.len()).cut_by(Some(budget))
    }

    pub(super) fn cut_by(mut self, spent_budget: Option<u32>) -> Self {
        if let Some(budget) = spent_budget {
            self.fault += &format!("; the answer was cut off by the output budget of {budget} tokens");
            self.cut_off = true;
        }
        self
    }

    pub(super) fn wrong_shape(error: &ValidationError<'_>) -> Self {
        Self::new(format!("has the wrong shape: {}", explain(error)), &error.instance().to_string())
    }
}

fn explain(error: &ValidationError<'_>) -> String {
    let pointer = error.instance_path().to_string();
    let subject = if pointer.is_empty() { "the object".to_owned() } else { format!("`{pointer}`") };
    let (ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }) = error.kind() else {
        return match error.kind() {
            ValidationErrorKind::Required { property } => format!("{subject} lacks {property}"),
            _ => error.masked_with(subject).to_string(),
        };
    };
    // The shape that was meant is the one whose type and tag fit.
    let fits = |error: &ValidationError<'_>| match error.kind() {
        ValidationErrorKind::Constant { .. } => false,
        ValidationErrorKind::Type { .. } => error.instance_path().to_string() != pointer,
        _ => true,
    };
    let meant: Vec<_> = context.iter().filter(|errors| errors.iter().all(fits)).filter_map(|e| e.first()).collect();
    match meant[..] {
        [] => wrong_tag(context).unwrap_or_else(|| format!("{subject} is none of the allowed forms")),
        _ => meant.into_iter().map(explain).collect::<Vec<_>>().join(", or "),
    }
}

/// Names the field that tells the forms apart, and what it may be.
fn wrong_tag(forms: &[Vec<ValidationError<'_>>]) -> Option<String> {
    let tags = forms.iter().flatten().filter_map(|error| match error.kind() {
        ValidationErrorKind::Constant { expected_value } => Some((error.instance_path(), expected_value.to_string())),
        _ => None,
    });
    let (places, allowed): (Vec<_>, Vec<_>) = tags.unzip();
    Some(format!("`{}` must be one of {}", places.first()?, allowed.join(", ")))
}
