//! Reads a file or an HTTPS address, up to a limit.

use std::fs::File;
use std::io::Read;
use std::time::Duration;
use std::{error, iter, path};

use reqwest::Url;

use crate::Error;

const PATIENCE: Duration = Duration::from_secs(60);

type Attempt = Result<Vec<u8>, Box<dyn error::Error>>;

pub(crate) struct Location(Url);

impl Location {
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::accept(text, Url::parse(text).ok().or_else(|| Url::from_file_path(path::absolute(text).ok()?).ok()))
    }

    pub fn join(&self, reference: &str) -> Result<Self, Error> {
        Self::accept(reference, self.0.join(reference).ok())
    }

    fn accept(text: &str, url: Option<Url>) -> Result<Self, Error> {
        url.filter(|url| matches!(url.scheme(), "file" | "https")).map(Self).ok_or_else(|| Error::Location(text.into()))
    }

    pub fn read(&self, limit: u64) -> Result<Vec<u8>, Error> {
        let attempt = if self.0.scheme() == "file" { self.read_file(limit) } else { self.download(limit) };
        let cause = match attempt {
            Ok(bytes) if bytes.len() as u64 <= limit => return Ok(bytes),
            Ok(_) => format!("it is longer than the {limit} bytes expected"),
            Err(error) => {
                let causes = iter::successors(Some(&*error), |error| error.source());
                causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
            }
        };
        Err(Error::Fetch { location: self.0.to_string(), cause })
    }

    fn read_file(&self, limit: u64) -> Attempt {
        let mut bytes = Vec::new();
        File::open(self.0.to_file_path().map_err(|()| "it names another host")?)?
            .take(limit + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn download(&self, limit: u64) -> Attempt {
        // An error means that a provider is installed already.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake or long C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let client = reqwest::Client::builder().https_only(true).connect_timeout(PATIENCE).read_timeout(PATIENCE);
            let mut response = client.build()?.get(self.0.clone()).send().await?.error_for_status()?;
            let mut bytes = Vec::new();
            while bytes.len() as u64 <= limit
                && let Some(chunk) = response.chunk().await?
            {
                bytes.extend_from_slice(&chunk);
            }
            Ok(bytes)
        })
    }
}
