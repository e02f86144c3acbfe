//! What a caller is told while it waits.

use jeden_contracts::chat::Spend;

#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// An attempt failed, and whatever it streamed is void. The text says why, and what happens next.
    Retrying(&'a str),
    /// The call worked, but something about it deserves the operator's attention.
    Warning(&'a str),
    /// An attempt broke off after the model had begun. Providers bill those, so a budget must count them.
    Wasted(&'a Spend),
}

pub(crate) type Listener<'a> = dyn FnMut(Progress<'_>) + 'a;
