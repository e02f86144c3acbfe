//! Which packages a run concerns.

use cargo_metadata::Package;

/// The packages whose tests run, and those that only supply a product.
pub struct Scope<'a> {
    pub tested: Vec<&'a Package>,
    pub built: Vec<&'a Package>,
}
