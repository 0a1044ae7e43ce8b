//! What the client gets.

use domain::base::iana::{OptRcode, OptionCode};
use domain::base::opt::{ComposeOptData, Cookie};
use domain::base::{Header, HeaderCounts};

use super::{Answer, DO_BIT, HEADER_BYTES, OPT_BYTES, Opt, Query};
use crate::policy::SAFE_BYTES;

const OPTION_HEAD_BYTES: usize = 4;

pub struct Reply<'a> {
    query: &'a Query,
    header: Header,
    pub rcode: OptRcode,
    content: Option<&'a Answer>,
    pub cookie: Option<&'a Cookie>,
}

impl<'a> Reply<'a> {
    pub fn whole(query: &'a Query, answer: &'a Answer, cookie: Option<&'a Cookie>) -> Self {
        Self { query, header: answer.header, rcode: answer.rcode, content: Some(answer), cookie }
    }

    /// One that the edge makes up itself.
    pub fn bare(query: &'a Query, rcode: OptRcode, cookie: Option<&'a Cookie>) -> Self {
        let mut header = Header::new();
        header.set_qr(true);
        header.set_opcode(query.header.opcode());
        header.set_rd(query.header.rd());
        Self { query, header, rcode, content: None, cookie }
    }

    pub fn set_ra(&mut self, recursion_available: bool) {
        self.header.set_ra(recursion_available);
    }

    pub fn truncate(&mut self) {
        self.content = None;
        self.header.set_tc(true);
    }

    pub fn bytes(&self) -> usize {
        let opt = if self.query.edns.is_some() { OPT_BYTES + self.option_bytes() } else { 0 };
        HEADER_BYTES + self.query.spelt.len() + self.records().len() + opt
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let mut header = self.header;
        header.set_id(self.query.header.id());
        header.set_rcode(self.rcode.rcode());
        let mut counts = self.content.map_or(HeaderCounts::new(), |answer| answer.counts);
        counts.set_qdcount((!self.query.spelt.is_empty()).into());
        counts.set_arcount(counts.arcount() + u16::from(self.query.edns.is_some()));
        for part in [header.as_slice(), counts.as_slice(), &self.query.spelt, self.records()] {
            out.extend_from_slice(part);
        }
        if let Some((_, pointers)) = self.content.and_then(|answer| answer.spans.as_ref()) {
            let first_record = out.len() - self.records().len();
            pointers.adjust(&mut out[first_record..], &self.query.spelt);
        }
        if let Some(edns) = &self.query.edns {
            let word = u32::from(self.rcode.ext()) << 24 | if edns.dnssec_ok { DO_BIT } else { 0 };
            Opt::write_head(out, SAFE_BYTES, word, self.option_bytes());
            out.extend_from_slice(self.options());
            if let Some(cookie) = self.cookie {
                out.extend(OptionCode::COOKIE.to_int().to_be_bytes());
                out.extend(cookie.compose_len().to_be_bytes());
                let Ok(()) = cookie.compose_option(out);
            }
        }
    }

    fn records(&self) -> &[u8] {
        self.content.map_or(&[], |answer| &answer.records)
    }

    fn options(&self) -> &[u8] {
        self.content.map_or(&[], |answer| &answer.options)
    }

    fn option_bytes(&self) -> usize {
        let cookie =
            self.cookie.map(|cookie| OPTION_HEAD_BYTES + usize::from(cookie.compose_len()));
        self.options().len() + cookie.unwrap_or(0)
    }
}
