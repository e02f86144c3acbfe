//! Signed copies of the binaries, out of Cargo's reach.
//!
//! They are laid out as Cargo lays them out, products in `bin/` and tests in `bin/deps/`, so that a test which looks
//! for the product beside its own executable finds the signed one.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use jeden_attest::{SigningKey, digest_file};
use jeden_contracts::Digest;
use memchr::memmem;
use object::{Object, ReadCache};

use crate::cargo::Executable;
use crate::error::{Context, Error, Result};
use crate::evidence::trace::{Binary, Original, Role};
use crate::journal::{Invocation, Journal, answer};

pub const PRODUCTS: &str = "bin";

pub fn stage(journal: &Journal, key: &SigningKey, executable: &Executable, role: Role) -> Result<Binary> {
    let name = executable.path.file_name().unwrap_or_default();
    let path = match role {
        Role::Product => format!("{PRODUCTS}/{name}"),
        Role::Test => format!("{PRODUCTS}/deps/{name}"),
    };
    let copy = journal.store.prepare(&path)?;
    fs::copy(&executable.path, &copy).to("stage", &executable.path)?;
    if cfg!(target_os = "macos") {
        let codesign = Invocation::new(["codesign", "--force", "--sign", "-", &path], journal.store.folder());
        answer(&journal.ask(&format!("codesign-{name}"), &codesign)?, "codesign")?;
    }

    let bytes = ReadCache::new(File::open(&copy).to("read", &copy)?);
    let object = object::File::parse(&bytes)
        .map_err(|cause| Error::Build(format!("{} is not a native executable: {cause}", executable.path)))?;
    let elf_id = object.build_id().ok().flatten().map(hex::encode);
    Ok(Binary {
        path,
        sha256: key.sign_file(&copy)?,
        role,
        package: executable.package.name.to_string(),
        target: executable.target.name.clone(),
        format: format!("{:?}", object.format()).to_lowercase(),
        architecture: format!("{:?}", object.architecture()).to_lowercase(),
        build_id: elf_id.or_else(|| object.mach_uuid().ok().flatten().map(hex::encode)),
        original: None,
    })
}

/// A test with `env!("CARGO_BIN_EXE_…")` compiled in runs Cargo's own copy, which then has to stay unchanged too.
pub fn original_in_use(product: &Executable, staged: Digest, tests: &[Executable]) -> Result<Option<Original>> {
    let could_name_it =
        |test: &&Executable| test.package.id == product.package.id && (test.target.is_test() || test.target.is_bench());
    for test in tests.iter().filter(could_name_it) {
        if contains(test.path.as_ref(), product.path.as_str())? {
            // Only `codesign` makes the staged copy differ.
            let sha256 = if cfg!(target_os = "macos") { digest_file(product.path.as_ref())? } else { staged };
            return Ok(Some(Original { path: product.path.to_string(), sha256 }));
        }
    }
    Ok(None)
}

pub fn contains(executable: &Path, text: &str) -> Result<bool> {
    let mut file = File::open(executable).to("read", executable)?;
    let mut window = Vec::new();
    while (&mut file).take(1 << 18).read_to_end(&mut window).to("read", executable)? > 0 {
        if memmem::find(&window, text.as_bytes()).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(text.len()));
    }
    Ok(false)
}

/// The files of `binary` that are no longer the bytes that were signed.
pub fn changed(run: &Path, binary: &Binary) -> Vec<String> {
    let original = binary.original.iter().map(|original| (&original.path, original.sha256));
    let files = [(&binary.path, binary.sha256)].into_iter().chain(original);
    files
        .filter(|(path, sha256)| digest_file(&run.join(path)).ok() != Some(*sha256))
        .map(|(path, _)| path.clone())
        .collect()
}
