//! The host's end. The run writes notes to a desk and reads guests' acts from it; a courier does the rest.

mod admission;
mod courier;
mod desk;
mod handle;
mod history;
mod onlooker;
mod pursuit;
mod teller;

pub use desk::{Alert, Wish};
pub use handle::Host;
