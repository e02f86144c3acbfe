//! A git remote's address, in any of the forms that git takes.

use std::path::Path;

use url::Url;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RemoteUrl(String);

impl RemoteUrl {
    /// Without any credential. A relative path starts at `root`.
    pub fn new(text: &str, root: &Path) -> Self {
        Self(match Url::parse(text) {
            Ok(mut url) if url.has_host() => {
                // Over HTTP a token may stand in the place of the user's name.
                if url.scheme().starts_with("http") {
                    let _ = url.set_username("");
                }
                let _ = url.set_password(None);
                url.set_query(None);
                url.into()
            }
            _ if text.contains(':') && !text.starts_with(['/', '.']) => text.to_owned(),
            _ => root.join(text).canonicalize().map_or_else(|_| text.to_owned(), |path| path.display().to_string()),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The same for the SSH and the HTTPS address of one repository.
    pub fn identity(&self) -> String {
        let place = match Url::parse(&self.0) {
            Ok(url) if url.has_host() || url.scheme() == "file" => {
                format!("{}{}", url.host_str().unwrap_or_default(), url.path())
            }
            _ if self.0.starts_with('/') => self.0.clone(),
            _ => self.0.split_once('@').map_or(&*self.0, |(_, rest)| rest).replacen(':', "/", 1),
        };
        place.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/').to_owned()
    }

    /// `OWNER/NAME`, for a repository on a host.
    pub fn owner_and_name(&self) -> Option<String> {
        let identity = self.identity();
        let (_, path) = identity.split_once('/').filter(|(host, _)| !host.is_empty())?;
        (path.matches('/').count() == 1).then(|| path.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_names_one_repository_and_holds_no_credential() {
        let spellings = [
            "https://s3cret@example.com/team/shop.git",
            "https://user:s3cret@example.com/team/shop/?token=s3cret",
            "ssh://git:s3cret@example.com/team/shop.git",
            "git@example.com:team/shop.git",
            "example.com:team/shop",
        ];
        for spelling in spellings {
            let url = RemoteUrl::new(spelling, Path::new("/"));
            assert_eq!(url.identity(), "example.com/team/shop", "{spelling}");
            assert_eq!(url.owner_and_name().as_deref(), Some("team/shop"));
            assert!(!url.as_str().contains("s3cret"), "{url:?}");
        }
    }
}
