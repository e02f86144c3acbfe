//! An editor's prompt, as a request and its attachments.

use std::path::Path;

use agent_client_protocol_schema::v1::{ContentBlock, EmbeddedResource, EmbeddedResourceResource};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use jeden_contracts::transcript::Attachment;
use jeden_home::OperationError;
use jeden_ledger::browse::fenced;

#[derive(Default)]
pub struct Prompt {
    pub text: String,
    pub images: Vec<Attachment>,
}

impl Prompt {
    pub fn read(blocks: &[ContentBlock]) -> Result<Self, OperationError> {
        let mut prompt = Self::default();
        for block in blocks {
            match block {
                ContentBlock::Text(content) => prompt.text += &content.text,
                ContentBlock::ResourceLink(link) => prompt.text += &format!("[{}]({})", link.name, link.uri),
                ContentBlock::Resource(EmbeddedResource {
                    resource: EmbeddedResourceResource::TextResourceContents(file),
                    ..
                }) => prompt.text += &format!("\n{}\n{}\n", file.uri, fenced("", &file.text)),
                ContentBlock::Image(image) => prompt.add_image(&image.data)?,
                _ => return Err(OperationError::Usage("a prompt takes only text, text files and images".into())),
            }
        }
        Ok(prompt)
    }

    fn add_image(&mut self, base64: &str) -> Result<(), OperationError> {
        let name = format!("image {} from the editor", self.images.len() + 1);
        let bytes = BASE64_STANDARD.decode(base64);
        let bytes = bytes.map_err(|error| OperationError::Usage(format!("{name} is not in base64: {error}")))?;
        self.images.push(jeden_home::attachments::attachment_of(Path::new(&name), &bytes)?);
        Ok(())
    }
}
