//! An editor's prompt, as a request and its attachments. A part that cannot be used is left out with a warning.

use std::path::Path;

use agent_client_protocol_schema::v1::{ContentBlock, EmbeddedResourceResource};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use jeden_home::attachments::attachment_of;
use jeden_ledger::browse::fenced;
use jeden_turns::Enclosure;
use url::Url;

#[derive(Default)]
pub struct Prompt {
    pub text: String,
    pub enclosures: Vec<Enclosure>,
    pub warnings: Vec<String>,
}

impl Prompt {
    pub fn read(blocks: &[ContentBlock]) -> Self {
        let (mut prompt, mut images) = (Self::default(), 0);
        for block in blocks {
            match block {
                ContentBlock::Text(content) => prompt.text += &content.text,
                ContentBlock::ResourceLink(link) => {
                    prompt.text += &format!("[{}]({})", link.name, link.uri);
                    prompt.follow(&link.uri);
                }
                ContentBlock::Resource(embedded) => prompt.embed(&embedded.resource),
                ContentBlock::Image(image) => {
                    images += 1;
                    prompt.decode(&format!("image {images} from the editor"), &image.data);
                }
                _ => prompt.warnings.push("a part of the prompt is left out: it is no text, file or image".into()),
            }
        }
        prompt
    }

    fn embed(&mut self, resource: &EmbeddedResourceResource) {
        match resource {
            EmbeddedResourceResource::TextResourceContents(file) => {
                self.text += &format!("\n{}\n{}\n", file.uri, fenced("", &file.text));
            }
            EmbeddedResourceResource::BlobResourceContents(file) => {
                // If it cannot be attached, such as a PDF, a tool may still read it by its name.
                self.text += &format!("\n{}\n", file.uri);
                self.decode(&file.uri, &file.blob);
            }
            _ => self.warnings.push("a resource of an unknown kind is left out of the prompt".into()),
        }
    }

    /// Any other link, and one to a folder, is only named.
    fn follow(&mut self, uri: &str) {
        let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file");
        let Some(path) = url.and_then(|url| url.to_file_path().ok()).filter(|path| !path.is_dir()) else { return };
        // The editor may have reached the workspace through a link.
        let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        self.enclosures.push(Enclosure::File(real().unwrap_or_else(|| path.clone())));
    }

    fn decode(&mut self, name: &str, base64: &str) {
        let bytes = BASE64_STANDARD.decode(base64).map_err(|error| format!("{name} is not in base64: {error}"));
        match bytes.and_then(|bytes| attachment_of(Path::new(name), &bytes).map_err(|error| error.to_string())) {
            Ok(file) => self.enclosures.push(Enclosure::Content(file)),
            Err(warning) => self.warnings.push(warning),
        }
    }
}
