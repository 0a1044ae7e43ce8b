//! The way of one query through the edge, for one server behind it.

use std::net::IpAddr;
use std::sync::Arc;

use domain::base::iana::{OptRcode, Rtype};
use domain::base::opt::Cookie;

use crate::admission::{Asker, Place};
use crate::cache::Cached;
use crate::clients::Client;
use crate::clock::Now;
use crate::cookies::CookieState;
use crate::directory::Zone;
use crate::mtu;
use crate::policy::{CLASSIC_BYTES, Cut, cut_for_size};
use crate::runs::Run;
use crate::scope::Scope;
use crate::server::Edge;
use crate::telemetry::{Exchange, Subject, Transport, Watched};
use crate::upstream::Upstream;
use crate::wire::{Answer, MAX_MESSAGE_BYTES, Query, Reply};

pub struct Front {
    pub edge: &'static Edge,
    pub name: &'static str,
    /// Its place among the fronts, which telemetry counts by.
    pub number: usize,
    pub recursive: bool,
    pub scope: Option<Scope>,
    pub upstream: Upstream,
}

pub struct Request {
    query: Query,
    client: Client,
    transport: Transport,
    zone: Zone,
    run: Option<Arc<Run>>,
    cookie_state: CookieState,
    cookie_to_send: Option<Cookie>,
    arrived: Now,
}

impl Request {
    fn asker(&self) -> Asker {
        let is_proved = self.transport == Transport::Tcp
            || self.cookie_state == CookieState::Valid
            || self.client.listed;
        Asker { party: self.client.party(), is_proved }
    }
}

pub enum Outcome {
    Answer(Arc<Answer>),
    Rcode(OptRcode),
    /// Sent to TCP without asking PowerDNS.
    Cut(Cut),
}

impl Outcome {
    /// Roughly, for sizing a batch of replies.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Answer(answer) => answer.bytes(),
            _ => 0,
        }
    }
}

/// What a request holds while it waits for PowerDNS.
pub struct Wait {
    old: Option<Arc<Answer>>,
    _place: Option<Place>,
}

impl Front {
    pub fn receive(
        &self,
        bytes: &[u8],
        from: IpAddr,
        transport: Transport,
        now: Now,
    ) -> Option<Request> {
        let directory = self.edge.directory.load();
        let (client, query) = (self.edge.client(from, &directory)?, Query::parse(bytes)?);
        let server = (!self.recursive).then_some(self.name);
        let zone = query.question.as_ref().map(|question| directory.zone(question.name(), server));
        let question = query.question.as_ref().ok().filter(|_| !self.recursive);
        let run = question.and_then(|question| self.edge.runs.in_name(question.name(), now));

        let (cookie_state, cookie_to_send) = self.edge.cookies.check(query.cookie(), from, now);
        Some(Request {
            zone: zone.unwrap_or_default(),
            run,
            query,
            client,
            transport,
            cookie_state,
            cookie_to_send,
            arrived: now,
        })
    }

    /// The outcome if it can be had at once.
    pub fn decide(&self, request: &Request) -> Result<Outcome, Wait> {
        let question = match &request.query.question {
            Ok(question) => question,
            // RFC 7873 §5.4.
            Err(OptRcode::NOERROR) if request.cookie_state == CookieState::Invalid => {
                return Ok(Outcome::Rcode(OptRcode::BADCOOKIE));
            }
            Err(rcode) => return Ok(Outcome::Rcode(*rcode)),
        };
        if self.scope.as_ref().is_some_and(|s| !s.allows(question.name(), request.query.qtype())) {
            return Ok(Outcome::Rcode(OptRcode::REFUSED));
        }
        let is_udp = request.transport == Transport::Udp;
        if is_udp && request.query.qtype() == Some(Rtype::ANY) {
            return Ok(Outcome::Cut(Cut::Any));
        }
        let old = match self.upstream.cached(question, request.arrived) {
            Cached::Fresh(answer) => return Ok(Outcome::Answer(answer)),
            // Nobody queues for what can be had at once, and is all but surely still right.
            Cached::Old(answer) if !self.upstream.admission.has_free_turn(request.asker()) => {
                return Ok(Outcome::Answer(answer));
            }
            Cached::Old(answer) => Some(answer),
            Cached::Missing => None,
        };
        if !is_udp {
            return Err(Wait { old, _place: None });
        }
        let asker = request.asker();
        let cut = if !asker.is_proved
            && !request.run.as_ref().is_some_and(|run| run.can_draw())
            && !self.edge.budget.has(asker.party, CLASSIC_BYTES.into(), request.arrived)
        {
            Cut::Budget
        } else if let Some(place) = self.upstream.admission.place(asker) {
            return Err(Wait { old, _place: Some(place) });
        } else {
            Cut::Busy
        };
        Ok(old.map_or(Outcome::Cut(cut), Outcome::Answer))
    }

    pub async fn wait(&'static self, request: &Request, mut wait: Wait) -> Outcome {
        let answer = match &request.query.question {
            Ok(question) => self.upstream.fetch(question, request.asker(), wait.old.take()).await,
            Err(_) => None,
        };
        answer.map_or(Outcome::Rcode(OptRcode::SERVFAIL), Outcome::Answer)
    }

    /// Appends the reply. The caller records the exchange before it sends that, so that a
    /// truncation is on record by the time its client comes back.
    pub fn reply(
        &self,
        request: &Request,
        outcome: &Outcome,
        now: Now,
        out: &mut Vec<u8>,
    ) -> Exchange {
        let (query, cookie) = (&request.query, request.cookie_to_send.as_ref());
        let bare = |rcode| {
            let mut reply = Reply::bare(query, rcode, cookie);
            reply.set_ra(self.recursive);
            reply
        };
        let (mut reply, mut cut) = match outcome {
            Outcome::Answer(answer) => (Reply::whole(query, answer, cookie), None),
            Outcome::Rcode(rcode) => (bare(*rcode), None),
            Outcome::Cut(cut) => (bare(OptRcode::NOERROR), Some(*cut)),
        };
        if reply.bytes() > MAX_MESSAGE_BYTES {
            reply.cookie = None;
        }
        let full_bytes = cut.is_none().then(|| reply.bytes());
        let mut mtu = None;
        if request.transport == Transport::Udp {
            cut = self.fit_to_udp(request, &mut reply, cut, now);
            mtu = mtu::exceeded(reply.bytes(), request.client.address, now);
        } else {
            out.extend((reply.bytes() as u16).to_be_bytes());
        }
        reply.write(out);

        let question = query.question.as_ref().ok();
        let exchange = Exchange {
            arrived: request.arrived,
            client: request.client,
            replied: now.uptime,
            is_proved: request.asker().is_proved,
            subject: Subject {
                server: self.number,
                is_recursive: self.recursive,
                source: request.client.source,
                zone: request.zone.id,
            },
            question: question.map(|question| self.edge.telemetry.fingerprint(question)),
            watched: question.and_then(|question| Watched::in_name(question.name())),
            qtype: query.qtype(),
            transport: request.transport,
            buffer: query.edns.as_ref().map(|edns| edns.buffer),
            dnssec_ok: query.dnssec_ok(),
            cookie: request.cookie_state,
            rcode: reply.rcode,
            query_bytes: query.bytes,
            full_bytes,
            sent_bytes: reply.bytes(),
            cut,
            mtu,
        };
        if let (Some(run), Some(question)) = (&request.run, question) {
            run.note_exchange(self.name, question.name(), &exchange);
        }
        exchange
    }

    fn fit_to_udp(
        &self,
        request: &Request,
        reply: &mut Reply,
        cut: Option<Cut>,
        now: Now,
    ) -> Option<Cut> {
        let Asker { party, is_proved } = request.asker();
        let buffer = request.query.edns.as_ref().map(|edns| edns.buffer);
        let affords = |bytes| is_proved || self.edge.budget.spend(party, bytes, now);
        let (bytes, fragments) = (reply.bytes(), request.zone.fragments || request.run.is_some());
        let cut = cut.or_else(|| cut_for_size(bytes, buffer, fragments, is_proved));
        let draws = |run: &Arc<Run>| run.draw(bytes) && self.edge.budget.spend_of_total(bytes, now);
        if !is_proved
            && matches!(cut, None | Some(Cut::Unproved))
            && request.run.as_ref().is_some_and(draws)
        {
            return None;
        }
        let cut = cut.or_else(|| (!affords(bytes)).then_some(Cut::Budget))?;
        reply.truncate();
        // Only a new server cookie can make an empty reply larger than its query.
        let growth = reply.bytes().saturating_sub(request.query.bytes);
        if growth > 0 && !affords(growth) {
            reply.cookie = None;
        }
        Some(cut)
    }
}
