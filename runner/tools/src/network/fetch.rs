//! HTTP GET.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::{StatusCode, Url};
use schemars::JsonSchema;
use serde::Deserialize;

use super::client::{Waiter, causes, http_client};
use super::{Address, pin};
use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::outcome::said;
use crate::tool::{Effect, Tool};

const BODY_LIMIT: usize = 4 * 1024 * 1024;
const REDIRECT_LIMIT: usize = 5;
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Gets a URL's body as it is, from a host that the operator allows
#[derive(Deserialize, JsonSchema)]
pub(crate) struct FetchUrl {
    url: String,
}

impl Tool for FetchUrl {
    const NAME: &str = "fetch_url";
    const EFFECT: Effect = Effect::Network;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let page = fetch(&self.url, cx)?;
        Ok(page.outcome(&page.text()))
    }
}

/// Gets a web page or PDF as plain text, from a host that the operator allows
#[cfg(feature = "documents")]
#[derive(Deserialize, JsonSchema)]
pub(crate) struct FetchReadableUrl {
    url: String,
}

#[cfg(feature = "documents")]
impl Tool for FetchReadableUrl {
    const NAME: &str = "fetch_readable_url";
    const EFFECT: Effect = Effect::Network;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let page = fetch(&self.url, cx)?;
        let text = match &page.content_type {
            kind if kind.contains("html") => {
                crate::parser::parse("html", page.text().into_bytes(), page.url.as_str(), cx)?
            }
            kind if kind.contains("pdf") => crate::parser::parse("pdf", page.body.clone(), page.url.as_str(), cx)?,
            _ => page.text(),
        };
        Ok(page.outcome(&text))
    }
}

struct Page {
    url: Url,
    status: StatusCode,
    content_type: String,
    location: Option<String>,
    body: Vec<u8>,
    truncated: bool,
}

impl Page {
    fn text(&self) -> String {
        let charset = self.content_type.split(';').find_map(|parameter| parameter.trim().strip_prefix("charset="));
        let encoding =
            charset.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes())).unwrap_or(UTF_8);
        match encoding.decode(&self.body).0 {
            text if text.contains('\0') => format!("The body is binary, {} bytes.", self.body.len()),
            text => text.into_owned(),
        }
    }

    fn outcome(&self, text: &str) -> ToolOutcome {
        let Self { url, status, content_type, .. } = self;
        let cut =
            if self.truncated { format!("; truncated at the limit of {BODY_LIMIT} bytes") } else { String::new() };
        let status_of_call = if status.is_success() { ToolStatus::Ok } else { ToolStatus::Failed };
        ToolOutcome { status: status_of_call, ..said(format!("[{url}: {status}, {content_type}{cut}]\n{text}")) }
    }
}

/// Follows redirects, each of which is authorized like the first URL.
fn fetch(url: &str, cx: &Context<'_>) -> Result<Page> {
    let unfit = |url: &str| refused(format!("{url:?} is not an http or https URL"));
    let mut url = Url::parse(url).map_err(|_| unfit(url))?;
    let waiter = Waiter::new()?;
    for _ in 0..=REDIRECT_LIMIT {
        let address = Address::of(&url).filter(|_| matches!(url.scheme(), "http" | "https"));
        let pinned = pin(&address.ok_or_else(|| unfit(url.as_str()))?, url.as_str(), cx)?;
        let client = http_client(&url).resolve_to_addrs(url.host_str().unwrap_or_default(), &pinned);
        let page = waiter.wait(get(client, &url), TIME_LIMIT, cx.cancel)?;
        let page = page.ok_or_else(|| failed(format!("{url} timed out after {} seconds", TIME_LIMIT.as_secs())))?;
        let page = page.map_err(|error| failed(causes(&error)))?;
        match &page.location {
            Some(location) => url = url.join(location).map_err(|_| unfit(location))?,
            None => return Ok(page),
        }
    }
    Err(failed(format!("gave up after {REDIRECT_LIMIT} redirects, the last to {url}")))
}

async fn get(client: reqwest::ClientBuilder, url: &Url) -> reqwest::Result<Page> {
    let mut response = client.build()?.get(url.clone()).send().await?;
    let header = |name| Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).into_owned());
    let status = response.status();
    let content_type = header(CONTENT_TYPE).unwrap_or("no content type".into()).to_lowercase();
    let location = header(LOCATION).filter(|_| status.is_redirection());
    let mut body = Vec::new();
    while location.is_none()
        && body.len() <= BODY_LIMIT
        && let Some(piece) = response.chunk().await?
    {
        body.extend_from_slice(&piece);
    }
    let truncated = body.len() > BODY_LIMIT;
    body.truncate(BODY_LIMIT);
    Ok(Page { url: url.clone(), status, content_type, location, body, truncated })
}
