//! Reads, signs, verifies and sizes DNS zones, with any algorithm of `pqsig`.
//!
//! A zone is one byte arena and a sorted list of fixed-size records, so that millions of them
//! cost no allocation each. Signatures are written out as they are made and never held.

mod denial;
mod key;
mod name;
mod pipeline;
mod rdata;
mod reader;
mod rrsig;
mod rtype;
mod rules;
mod sign;
mod size;
mod text;
mod verify;
mod zone;
mod zonemd;

pub use denial::Denial;
pub use denial::nsec3::nsec3_label;
pub use key::{ZoneKey, ds_data, key_tag, needs_combined_key};
pub use name::Name;
pub use rrsig::{Verdict, check_signature};
pub use sign::{Roles, SignOptions, SignReport, sign, sign_with};
pub use size::dnskey_answer;
pub use verify::{Fault, FaultKind, VerifyReport, verify};
pub use zone::Zone;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}:{line}: {cause}")]
    AtLine { file: String, line: u32, cause: String },
    #[error("{file}: {cause}")]
    InFile { file: String, cause: String },
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Key(#[from] pqsig::Error),
    /// From the writer that `sign` was given.
    #[error(transparent)]
    Output(std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

/// A result whose error is a cause, to which the caller adds the file and line.
type Parsed<T> = std::result::Result<T, String>;
