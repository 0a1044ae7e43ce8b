//! Keys as a zone uses them: DNSKEY, key tag and DS.

use crate::reader::Reader;
use crate::size::{self, MAX_MESSAGE_BYTES};
use crate::{Error, Name, Result, rdata, rtype};
use aws_lc_rs::digest;
use pqsig::{Algorithm, PrivateKey};
use std::sync::Arc;

const ZONE_FLAG: u16 = 0x0100;
const REVOKE_FLAG: u16 = 0x0080;
const SEP_FLAG: u16 = 0x0001;
const PROTOCOL: u8 = 3;
const DIGEST_SHA256: u8 = 2;

/// The data of a DNSKEY record (RFC 4034 §2.1).
#[derive(Clone, Copy)]
pub struct Dnskey<'a> {
    rdata: &'a [u8],
    pub flags: u16,
    pub algorithm: u8,
    pub public: &'a [u8],
}

impl<'a> Dnskey<'a> {
    /// `None` unless the key may sign a zone.
    pub fn for_zones(rdata: &'a [u8]) -> Option<Self> {
        let [high, low, PROTOCOL, algorithm, public @ ..] = rdata else { return None };
        let flags = u16::from_be_bytes([*high, *low]);
        (flags & ZONE_FLAG != 0).then_some(Self { rdata, flags, algorithm: *algorithm, public })
    }

    pub fn is_ksk(self) -> bool {
        self.flags & SEP_FLAG != 0
    }

    /// Such a key vouches for nothing but its own revocation (RFC 5011 §2.1).
    pub fn is_revoked(self) -> bool {
        self.flags & REVOKE_FLAG != 0
    }

    pub fn tag(self) -> u16 {
        key_tag(self.rdata)
    }
}

/// Of a DNSKEY's data (RFC 4034, appendix B).
pub fn key_tag(dnskey: &[u8]) -> u16 {
    let word = |pair: &[u8]| u64::from(pair[0]) << 8 | u64::from(*pair.get(1).unwrap_or(&0));
    let sum: u64 = dnskey.chunks(2).map(word).sum();
    (sum + (sum >> 16)) as u16
}

/// The data of a DNSKEY's DS record (RFC 4034 §5.1), if the digest type is a known one.
pub fn ds_data(owner: &Name, dnskey: &[u8], digest_type: u8) -> Option<Vec<u8>> {
    let algorithm = match digest_type {
        1 => &digest::SHA1_FOR_LEGACY_USE_ONLY,
        DIGEST_SHA256 => &digest::SHA256,
        4 => &digest::SHA384,
        _ => return None,
    };
    let hash = digest::digest(algorithm, &[owner.wire(), dnskey].concat());
    Some([&key_tag(dnskey).to_be_bytes(), &[*dnskey.get(3)?, digest_type], hash.as_ref()].concat())
}

/// Whether a KSK and a ZSK together would make a DNSKEY answer too long for any message.
pub fn needs_combined_key(algorithm: &Algorithm) -> bool {
    size::dnskey_answer([algorithm.public_key_bytes; 2], [algorithm.signature_bytes])
        > MAX_MESSAGE_BYTES
}

#[derive(Clone)]
pub struct ZoneKey {
    pub owner: Name,
    pub private: Arc<PrivateKey>,
    pub tag: u16,
    pub is_ksk: bool,
    pub(crate) rdata: Vec<u8>,
}

impl ZoneKey {
    /// A key whose tag is none of `taken`: keys that share a tag cost validators extra attempts.
    pub fn generate(
        owner: &Name,
        algorithm: &'static Algorithm,
        ksk: bool,
        taken: &[u16],
    ) -> Result<Self> {
        let flags = if ksk { ZONE_FLAG | SEP_FLAG } else { ZONE_FLAG };
        loop {
            let key = Self::new(owner.clone(), flags, PrivateKey::generate(algorithm)?);
            if !taken.contains(&key.tag) {
                return Ok(key);
            }
        }
    }

    /// From the contents of `LABEL.key` and `LABEL.private`.
    pub fn from_texts(label: &str, public: &[u8], private: &str) -> Result<Self> {
        let (public_file, private_file) = (format!("{label}.key"), format!("{label}.private"));
        let fail = |file: &str, cause: String| Error::InFile { file: file.into(), cause };

        let mut reader = Reader::new(&Name::from_wire(&[0]));
        reader.default_ttl = Some(0);
        reader.read(public, &public_file, None)?;
        let records = &reader.zone;
        let found = match &records.records[..] {
            [only] if only.rtype == rtype::DNSKEY => Dnskey::for_zones(records.rdata(only)),
            _ => None,
        };
        let dnskey = found.ok_or_else(|| {
            fail(&public_file, "expected one DNSKEY record with the zone flag".into())
        })?;

        let private = PrivateKey::from_text(private)
            .map_err(|error| fail(&private_file, error.to_string()))?;
        let key = Self::new(records.owner(&records.records[0]), dnskey.flags, private);
        if key.rdata != dnskey.rdata {
            return Err(fail(
                &private_file,
                format!("this is not the private half of {public_file}"),
            ));
        }
        Ok(key)
    }

    fn new(owner: Name, flags: u16, private: PrivateKey) -> Self {
        let head = [PROTOCOL, private.algorithm().number];
        let rdata = [&flags.to_be_bytes(), &head, private.public_key()].concat();
        let tag = key_tag(&rdata);
        Self { owner, private: private.into(), tag, is_ksk: flags & SEP_FLAG != 0, rdata }
    }

    pub fn for_zone(&self, owner: Name) -> Self {
        Self { owner, ..self.clone() }
    }

    pub fn algorithm(&self) -> &'static Algorithm {
        self.private.algorithm()
    }

    pub fn dnskey_text(&self) -> String {
        self.record_text(rtype::DNSKEY, &self.rdata)
    }

    /// With SHA-256 (RFC 4509).
    pub fn ds_text(&self) -> String {
        let ds = ds_data(&self.owner, &self.rdata, DIGEST_SHA256).expect("SHA-256 is known");
        self.record_text(rtype::DS, &ds)
    }

    /// With no TTL, so that the record takes the TTL of the zone that it is put in.
    fn record_text(&self, rtype: u16, wire: &[u8]) -> String {
        let mut data = Vec::new();
        rdata::print_data(rtype, wire, &mut data);
        format!("{} IN {} {}", self.owner, rtype::mnemonic(rtype), String::from_utf8_lossy(&data))
    }
}
