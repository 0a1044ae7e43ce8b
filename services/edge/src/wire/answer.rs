//! PowerDNS's answer, taken apart just enough to give it another OPT record.

use std::sync::Arc;

use domain::base::iana::OptRcode;
use domain::base::{Header, HeaderCounts, Message};

use super::pointers::Pointers;
use super::{Gap, HEADER_BYTES, MAX_LABEL_BYTES, MAX_MESSAGE_BYTES, OPT_BYTES, Opt, Question};

pub struct Answer {
    pub header: Header,
    pub rcode: OptRcode,
    /// Without the OPT record, like `records`.
    pub(super) counts: HeaderCounts,
    /// All that follows the question.
    pub(super) records: Box<[u8]>,
    pub(super) options: Box<[u8]>,
    /// For a denial that holds for other names too.
    pub(super) spans: Option<(Arc<Gap>, Pointers)>,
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
        // Our query had one. A record behind it could not move up without its pointers changing.
        let opt = Opt::find(message).ok()??;
        if opt.start + OPT_BYTES + opt.options.len() != bytes.len() {
            return None;
        }
        counts.dec_arcount();
        let (records, options) = (&bytes[bytes.len() - rest.len()..opt.start], opt.options);
        let rcode = ((opt.word >> 24) as u16) << 4 | u16::from(header.rcode().to_int());
        let rcode = OptRcode::masked_from_int(rcode);
        let spans = Gap::around(question, message)
            .filter(|_| bytes.len() + MAX_LABEL_BYTES <= MAX_MESSAGE_BYTES)
            .and_then(|gap| Some((gap.into(), Pointers::find(question, message)?)));
        Some(Self {
            header,
            rcode,
            counts,
            records: records.into(),
            options: options.into(),
            spans,
        })
    }

    pub fn gap(&self) -> Option<&Arc<Gap>> {
        self.spans.as_ref().map(|(gap, _)| gap)
    }

    pub fn bytes(&self) -> usize {
        self.records.len() + self.options.len()
    }

    /// Whether it tells of the zone, and not of trouble or of a zone that is missing.
    pub fn is_conclusive(&self) -> bool {
        matches!(self.rcode, OptRcode::NOERROR | OptRcode::NXDOMAIN)
    }
}
