//! Evidence that outside tools can check: SHA-256 digests, detached SSH signatures and JUnit reports.
//!
//! A signature is an armored SSHSIG in the namespace `jeden`, kept beside its file as `FILE.sig`:
//!
//! ```sh
//! ssh-keygen -Y verify -n jeden -f allowed_signers -I PRINCIPAL -s FILE.sig < FILE
//! ```

mod allowed;
mod envelope;
mod error;
mod file;
pub mod junit;
mod key;
mod signature;

pub use allowed::AllowedSigners;
pub use envelope::Envelope;
pub use error::Error;
pub use file::{digest_file, signature_path};
pub use key::SigningKey;
pub use signature::{Signed, Signer, verify, verify_file};

/// The SSHSIG namespace, which keeps these signatures from passing for those of git or any other tool.
const NAMESPACE: &str = "jeden";
