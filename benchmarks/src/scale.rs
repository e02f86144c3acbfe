//! How large the inputs of a scaling benchmark are.

use std::num::NonZeroUsize;

#[derive(clap::Args)]
pub(crate) struct Scale {
    /// Make every input this many times smaller
    #[arg(long, default_value = "1")]
    shrink: NonZeroUsize,
}

impl Scale {
    /// One and ten times a size.
    pub fn sizes(&self, smaller: usize) -> [usize; 2] {
        [smaller, smaller * 10].map(|size| size.div_ceil(self.shrink.get()))
    }
}
