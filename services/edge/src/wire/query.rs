//! A client's query.

use domain::base::iana::{Opcode, OptRcode, OptionCode, Rtype};
use domain::base::opt::Cookie;
use domain::base::{Header, Message, ToName};
use domain::dep::octseq::Parser;

use super::{DO_BIT, HEADER_BYTES, OPT_BYTES, Opt, for_each_record, suffixes};

/// These concern one hop, or would tell PowerDNS who is asking.
const NOT_PASSED_ON: [OptionCode; 3] =
    [OptionCode::CLIENT_SUBNET, OptionCode::TCP_KEEPALIVE, OptionCode::PADDING];
/// Keeps cache keys small. The options in real use take a few dozen bytes.
const MAX_OPTION_BYTES: usize = 512;
const TYPE_AND_CLASS_BYTES: usize = 4;

pub struct Edns {
    pub buffer: u16,
    pub dnssec_ok: bool,
    version: u8,
    pub cookie: Option<Cookie>,
}

pub struct Query {
    pub header: Header,
    pub bytes: usize,
    /// The question section as the client spelt it; empty if it has none that can be read.
    pub spelt: Vec<u8>,
    pub edns: Option<Edns>,
    /// What to ask PowerDNS, or else the rcode that the edge gives itself.
    pub question: Result<Question, OptRcode>,
}

/// The query that PowerDNS gets, and so the cache's key: in lower case, with an id of zero, room
/// for any answer, and nothing that tells one client from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Question {
    message: Vec<u8>,
    name_end: usize,
}

impl Question {
    pub fn message(&self) -> &[u8] {
        &self.message
    }

    pub fn name(&self) -> &[u8] {
        &self.message[HEADER_BYTES..self.name_end]
    }

    pub fn section(&self) -> &[u8] {
        &self.message[HEADER_BYTES..self.name_end + TYPE_AND_CLASS_BYTES]
    }

    /// The same question about the name's parent. The root's is itself.
    pub fn about_parent(&self) -> Self {
        let parent = suffixes(self.name()).nth(1).unwrap_or(self.name());
        let message = [&self.message[..HEADER_BYTES], parent, &self.message[self.name_end..]];
        Self { message: message.concat(), name_end: HEADER_BYTES + parent.len() }
    }
}

impl Query {
    /// None for what must get no reply at all: a response, or less than a header.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let message = Message::from_slice(bytes).ok().filter(|message| !message.header().qr())?;
        let mut query = Self {
            header: message.header(),
            bytes: bytes.len(),
            spelt: Vec::new(),
            edns: None,
            question: Err(OptRcode::FORMERR),
        };
        query.question = query.read(message);
        Some(query)
    }

    pub fn qtype(&self) -> Option<Rtype> {
        let &[high, low, ..] = self.spelt.last_chunk::<TYPE_AND_CLASS_BYTES>()?;
        Some(Rtype::from_int(u16::from_be_bytes([high, low])))
    }

    pub fn cookie(&self) -> Option<&Cookie> {
        self.edns.as_ref()?.cookie.as_ref()
    }

    pub fn dnssec_ok(&self) -> bool {
        self.edns.as_ref().is_some_and(|edns| edns.dnssec_ok)
    }

    fn read(&mut self, message: &Message<[u8]>) -> Result<Question, OptRcode> {
        // A name that points elsewhere could not be copied into the reply.
        if let Ok(asked) = message.sole_question()
            && let Some(name) = asked.qname().as_flat_slice()
            && message.as_slice()[HEADER_BYTES..].starts_with(name)
        {
            self.spelt = message.as_slice()[HEADER_BYTES..][..name.len() + 4].to_vec();
        }
        let opt = Opt::find(message).map_err(|_| OptRcode::FORMERR)?;
        let options = opt.as_ref().map_or(Ok(Vec::new()), |opt| self.read_edns(opt))?;

        match self.header.opcode() {
            Opcode::QUERY => {}
            Opcode::NOTIFY | Opcode::UPDATE => return Err(OptRcode::REFUSED),
            _ => return Err(OptRcode::NOTIMP),
        }
        let counts = message.header_counts();
        match self.qtype() {
            // RFC 7873 §5.4: a query for a cookie alone.
            None if counts.qdcount() == 0 && self.cookie().is_some() => Err(OptRcode::NOERROR),
            None => Err(OptRcode::FORMERR),
            Some(Rtype::AXFR | Rtype::IXFR) => Err(OptRcode::REFUSED),
            // As PowerDNS answers under a key that it does not have.
            Some(_) if counts.arcount() > u16::from(opt.is_some()) && has_tsig(message) => {
                Err(OptRcode::NOTAUTH)
            }
            Some(_) => Ok(self.to_question(&options)),
        }
    }

    /// Gives the options to pass on.
    fn read_edns(&mut self, opt: &Opt) -> Result<Vec<u8>, OptRcode> {
        let dnssec_ok = opt.word & DO_BIT != 0;
        let [_, version, ..] = opt.word.to_be_bytes();
        let edns = self.edns.insert(Edns { buffer: opt.buffer, dnssec_ok, version, cookie: None });
        if version != 0 {
            // Its options could mean anything. PowerDNS will say BADVERS.
            return Ok(Vec::new());
        }
        let (mut rest, mut passed_on) = (opt.options, Vec::new());
        while let Some((head, tail)) = rest.split_first_chunk::<4>() {
            let length = u16::from_be_bytes([head[2], head[3]]);
            let (data, after) = tail.split_at_checked(length.into()).ok_or(OptRcode::FORMERR)?;
            match OptionCode::from_int(u16::from_be_bytes([head[0], head[1]])) {
                // RFC 7873 §5.2: only the first counts.
                OptionCode::COOKIE if edns.cookie.is_some() => {}
                OptionCode::COOKIE => {
                    let cookie = Cookie::parse(&mut Parser::from_ref(data));
                    edns.cookie = Some(cookie.map_err(|_| OptRcode::FORMERR)?);
                }
                code if NOT_PASSED_ON.contains(&code) => {}
                _ => passed_on.extend(head.iter().chain(data)),
            }
            rest = after;
        }
        if !rest.is_empty() || passed_on.len() > MAX_OPTION_BYTES {
            return Err(OptRcode::FORMERR);
        }
        Ok(passed_on)
    }

    fn to_question(&self, options: &[u8]) -> Question {
        let mut header = Header::new();
        header.set_rd(self.header.rd());
        header.set_ad(self.header.ad());
        header.set_cd(self.header.cd());
        let mut message =
            Vec::with_capacity(HEADER_BYTES + self.spelt.len() + OPT_BYTES + options.len());
        message.extend(header.as_slice());
        message.extend([0, 1, 0, 0, 0, 0, 0, 1]);
        message.extend(&self.spelt);
        let name_end = message.len() - TYPE_AND_CLASS_BYTES;
        // No length byte is a capital: a label has at most 63 bytes.
        message[HEADER_BYTES..name_end].make_ascii_lowercase();
        let version = self.edns.as_ref().map_or(0, |edns| edns.version);
        let word = u32::from(version) << 16 | if self.dnssec_ok() { DO_BIT } else { 0 };
        Opt::write_head(&mut message, u16::MAX, word, options.len());
        message.extend(options);
        Question { message, name_end }
    }
}

fn has_tsig(message: &Message<[u8]>) -> bool {
    let mut found = false;
    let walked = for_each_record(message, |(record, _)| {
        found |= record.rtype() == Rtype::TSIG;
        Ok(())
    });
    walked.is_ok() && found
}
