//! Images from Stado's media router. The tool exists only where that is configured.

use jeden_contracts::tool::ToolOutcome;
use jeden_services::Fault;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Result, ToolError, failed, refused};
use crate::files::{Change, Target, apply_changes, extension};
use crate::image::whole_image;
use crate::tool::{Effect, Tool};

const MAX_PROMPT_BYTES: usize = 16 << 10;

/// Make an image from a description, and write it to a file
///
/// Each call may cost money. To replace a file, read it first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct GenerateImage {
    prompt: String,
    /// It ends in .png, .jpg, .gif or .webp.
    path: String,
    /// The digest or tag that the file must have; by default, what you last read or wrote.
    expected_sha256: Option<String>,
}

impl Tool for GenerateImage {
    const NAME: &str = "generate_image";
    const EFFECT: Effect = Effect::Write;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let router = cx.setup.media.as_ref().ok_or_else(|| refused("no media router is configured"))?;
        if self.prompt.trim().is_empty() || self.prompt.len() > MAX_PROMPT_BYTES {
            return Err(refused("the prompt must describe the image, in at most 16 KB"));
        }
        // Whatever would refuse the write does so before the image is paid for.
        let target = Target::new(&self.path, self.expected_sha256, cx)?;
        let wanted = match extension(target.place.as_path()).as_str() {
            "jpg" | "jpeg" => "image/jpeg".to_owned(),
            ending @ ("png" | "gif" | "webp") => format!("image/{ending}"),
            _ => return Err(refused("the path must end in .png, .jpg, .gif or .webp")),
        };
        target.current_if_any(cx)?;

        let made = router.image(&cx.secrets().redact(&self.prompt), cx.cancel).map_err(|error| match error.fault {
            Fault::Cancelled => ToolError::Interrupted,
            _ => unwritten(&error.message),
        })?;
        let (image, size) = whole_image(&made.bytes).map_err(|fault| unwritten(&format!("what came back {fault}")))?;
        let found = image.media_type;
        if let Some(stated) = made.media_type.filter(|stated| !names_type(stated, &found)) {
            return Err(unwritten(&format!("what came back is {found}, though the router calls it {stated}")));
        }
        if found != wanted {
            return Err(unwritten(&format!("the router makes {found}; give a path with that format's ending")));
        }

        // The file may have changed while the image was made.
        let old = target.current_if_any(cx)?;
        let mut outcome =
            apply_changes(&[Change::Write { place: target.place, old, new: made.bytes, remark: "" }], cx)?;
        let job = made.job.map(|job| format!(", from job {job}")).unwrap_or_default();
        outcome.text += &format!(" It is {found}, {}x{}{job}.", size.width, size.height);
        Ok(outcome)
    }

    fn preview(self, _: &Context<'_>) -> Option<String> {
        Some(format!("write to {} an image that Stado makes of: {}\n", self.path, self.prompt))
    }
}

fn unwritten(cause: &str) -> ToolError {
    failed(format!("{cause}. No file is written"))
}

fn names_type(stated: &str, found: &str) -> bool {
    let stated = stated.split(';').next().unwrap_or_default().trim().to_lowercase();
    stated == found || stated.is_empty() || (stated == "image/jpg" && found == "image/jpeg")
}
