//! DNSSEC's arithmetic on single records. Their data is in wire form.

use crate::raised;
use pqzone::{Name, Verdict};
use pyo3::prelude::*;

#[pyfunction]
pub fn check_signature(
    owner: &str,
    rrset: Vec<Vec<u8>>,
    rrsig: &[u8],
    dnskey: &[u8],
    now: i64,
) -> PyResult<&'static str> {
    let owner = Name::from_text(owner).map_err(raised)?;
    Ok(match pqzone::check_signature(&owner, &rrset, rrsig, dnskey, now as u32) {
        Verdict::Good => "good",
        Verdict::Expired => "expired",
        Verdict::NotYetValid => "not-yet-valid",
        Verdict::Bad => "bad",
        Verdict::Unsupported => "unsupported",
    })
}

#[pyfunction]
pub fn key_tag(dnskey: &[u8]) -> u16 {
    pqzone::key_tag(dnskey)
}

#[pyfunction]
pub fn ds_data(owner: &str, dnskey: &[u8], digest_type: u8) -> PyResult<Option<Vec<u8>>> {
    Ok(pqzone::ds_data(&Name::from_text(owner).map_err(raised)?, dnskey, digest_type))
}

#[pyfunction]
pub fn nsec3_label(name: &str) -> PyResult<String> {
    Ok(pqzone::nsec3_label(&Name::from_text(name).map_err(raised)?))
}

#[pyfunction]
pub fn dnskey_answer_bytes(key_bytes: Vec<usize>, signature_bytes: Vec<usize>) -> usize {
    pqzone::dnskey_answer(key_bytes, signature_bytes)
}
