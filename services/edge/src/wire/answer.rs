//! PowerDNS's answer, taken apart just enough to give it another OPT record.

use domain::base::iana::OptRcode;
use domain::base::{Header, HeaderCounts, Message};

use super::{HEADER_BYTES, OPT_BYTES, Opt, Question};

pub struct Answer {
    pub header: Header,
    pub rcode: OptRcode,
    /// Without the OPT record, like `records`.
    pub(super) counts: HeaderCounts,
    /// All that follows the question. Its pointers hold only behind a name of the same length.
    pub(super) records: Box<[u8]>,
    pub(super) options: Box<[u8]>,
}

impl Answer {
    /// None unless it is a well-formed answer to this question.
    pub fn parse(bytes: &[u8], question: &Question) -> Option<Self> {
        let message = Message::from_slice(bytes).ok()?;
        let (header, mut counts) = (message.header(), message.header_counts());
        let (section, rest) = bytes[HEADER_BYTES..].split_at_checked(question.section().len())?;
        if !header.qr() || counts.qdcount() != 1 || section != question.section() {
            return None;
        }
        let (records, options, upper_rcode) = match Opt::find(message).ok()? {
            // A record behind it could not move up without its pointers changing.
            Some(opt) if opt.start + OPT_BYTES + opt.options.len() != bytes.len() => return None,
            Some(opt) => {
                counts.dec_arcount();
                (&bytes[bytes.len() - rest.len()..opt.start], opt.options, opt.word >> 24)
            }
            None => (rest, &[][..], 0),
        };
        let rcode = (upper_rcode as u16) << 4 | u16::from(header.rcode().to_int());
        let rcode = OptRcode::masked_from_int(rcode);
        Some(Self { header, rcode, counts, records: records.into(), options: options.into() })
    }

    pub fn bytes(&self) -> usize {
        self.records.len() + self.options.len()
    }

    /// Whether it tells of the zone, and not of trouble or of a zone that is missing.
    pub fn is_conclusive(&self) -> bool {
        matches!(self.rcode, OptRcode::NOERROR | OptRcode::NXDOMAIN)
    }
}
