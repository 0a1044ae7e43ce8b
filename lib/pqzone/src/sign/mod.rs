//! Signs a zone on all cores and streams it out as text, one record to a line.

mod prepare;

use crate::pipeline::map_in_order;
use crate::rrsig::{Rrsig, label_count};
use crate::size::{self, MAX_MESSAGE_BYTES};
use crate::zone::{Node, Zone};
use crate::zonemd::Digests;
use crate::{Denial, Error, Name, Result, ZoneKey, name, rdata, rtype};
use rayon::ThreadPool;
use std::borrow::Cow;

const NAMES_PER_JOB: usize = 128;

#[derive(Clone, Copy)]
pub struct SignOptions {
    pub inception: u32,
    pub expiration: u32,
    pub denial: Denial,
}

#[derive(Debug)]
pub struct SignReport {
    pub records: usize,
    pub signatures: usize,
    pub warnings: Vec<String>,
}

/// `write` takes each piece of the text in order, with the share of the zone done so far.
pub fn sign(
    zone: Zone,
    keys: &[&ZoneKey],
    options: SignOptions,
    pool: &ThreadPool,
    write: impl FnMut(&[u8], f64) -> std::io::Result<()>,
) -> Result<SignReport> {
    sign_with(zone, Roles::ByFlags(keys), options, pool, write)
}

#[derive(Clone, Copy)]
pub enum Roles<'k> {
    /// These keys are published. KSKs sign them, and ZSKs all else.
    ByFlags(&'k [&'k ZoneKey]),
    /// The zone's own DNSKEY set stands. In a rollover, a key may sign before it is published.
    Given { key_signers: &'k [&'k ZoneKey], data_signers: &'k [&'k ZoneKey] },
}

pub fn sign_with(
    mut zone: Zone,
    roles: Roles,
    options: SignOptions,
    pool: &ThreadPool,
    mut write: impl FnMut(&[u8], f64) -> std::io::Result<()>,
) -> Result<SignReport> {
    let (published, key_signers, data_signers) = match roles {
        Roles::ByFlags(keys) => {
            let keys = distinct_keys(&zone, keys)?;
            let (ksks, zsks) = (in_role(&keys, true), in_role(&keys, false));
            (Some(keys), ksks, zsks)
        }
        Roles::Given { key_signers, data_signers } => {
            (None, distinct_keys(&zone, key_signers)?, distinct_keys(&zone, data_signers)?)
        }
    };
    pool.install(|| prepare::prepare(&mut zone, published.as_deref(), options.denial))?;
    let mut digests = Digests::new(&zone)?;

    // Small zones and slow algorithms get small jobs, so that every core has work.
    let is_slow = data_signers.iter().any(|key| !key.algorithm().signs_online);
    let signer = Signer::new(&zone, key_signers, data_signers, options, digests.are_wanted())?;
    let share = zone.records.len() / (32 * pool.current_num_threads());
    let names_per_job = if is_slow { 1 } else { share.clamp(1, NAMES_PER_JOB) };
    let mut nodes = zone.nodes();
    let jobs = std::iter::from_fn(|| {
        Some(nodes.by_ref().take(names_per_job).collect::<Vec<_>>()).filter(|job| !job.is_empty())
    });

    let (mut records, mut signatures) = (0, 0);
    let mut emit = |piece: &Piece| {
        (records, signatures) = (records + piece.records, signatures + piece.signatures);
        write(&piece.text, records as f64 / zone.records.len() as f64).map_err(Error::Output)
    };
    map_in_order(
        pool,
        jobs,
        |nodes| signer.names(&nodes),
        |piece| {
            let piece = piece?;
            digests.update(&piece.wire);
            emit(&piece)
        },
    )?;
    if digests.are_wanted() {
        emit(&signer.zonemd(digests)?)?;
    }
    Ok(SignReport { records: records + signatures, signatures, warnings: zone.warnings.clone() })
}

fn distinct_keys<'k>(zone: &Zone, given: &[&'k ZoneKey]) -> Result<Vec<&'k ZoneKey>> {
    let mut keys: Vec<&ZoneKey> = Vec::new();
    for key in given {
        if key.owner != zone.origin {
            let (tag, owner, origin) = (key.tag, &key.owner, &zone.origin);
            return Err(Error::Usage(format!(
                "key {tag} is for \"{owner}\", not for \"{origin}\""
            )));
        }
        if keys.iter().all(|kept| kept.rdata != key.rdata) {
            keys.push(key);
        }
    }
    if keys.is_empty() { Err(Error::Usage("no key to sign with".into())) } else { Ok(keys) }
}

/// An algorithm with only KSKs or only ZSKs uses them for both roles.
fn in_role<'k>(keys: &[&'k ZoneKey], ksk: bool) -> Vec<&'k ZoneKey> {
    let is_filled =
        |number| keys.iter().any(|key| key.algorithm().number == number && key.is_ksk == ksk);
    let has_role = |key: &&ZoneKey| key.is_ksk == ksk || !is_filled(key.algorithm().number);
    keys.iter().copied().filter(has_role).collect()
}

#[derive(Default)]
struct Piece {
    text: Vec<u8>,
    /// The same records for a ZONEMD digest, if one is wanted.
    wire: Vec<u8>,
    records: usize,
    signatures: usize,
}

struct Owner {
    name: Name,
    text: Vec<u8>,
}

impl Owner {
    fn new(name: Name) -> Self {
        let mut text = Vec::with_capacity(name.wire().len());
        name::print(name.wire(), &mut text);
        Self { name, text }
    }
}

struct Signer<'a> {
    zone: &'a Zone,
    key_signers: Vec<&'a ZoneKey>,
    data_signers: Vec<&'a ZoneKey>,
    options: SignOptions,
    wants_wire: bool,
}

impl<'a> Signer<'a> {
    fn new(
        zone: &'a Zone,
        key_signers: Vec<&'a ZoneKey>,
        data_signers: Vec<&'a ZoneKey>,
        options: SignOptions,
        wants_wire: bool,
    ) -> Result<Self> {
        let published =
            zone.apex().rrset(rtype::DNSKEY).iter().map(|record| zone.rdata(record).len());
        let bytes = size::dnskey_answer(
            published,
            key_signers.iter().map(|key| key.algorithm().signature_bytes),
        );
        if bytes > MAX_MESSAGE_BYTES {
            return Err(Error::Usage(format!(
                "the DNSKEY answer would take up to {bytes} bytes, and a DNS message holds {MAX_MESSAGE_BYTES}; use fewer keys"
            )));
        }
        Ok(Self { zone, key_signers, data_signers, options, wants_wire })
    }

    fn names(&self, nodes: &[Node]) -> Result<Piece> {
        let mut piece = Piece::default();
        nodes.iter().try_for_each(|node| self.name(*node, &mut piece))?;
        Ok(piece)
    }

    fn name(&self, node: Node, piece: &mut Piece) -> Result<()> {
        let zone = self.zone;
        let owner = Owner::new(zone.owner(&node.records[0]));
        // The SOA leads the file. The apex's ZONEMD ends it, when its digest is known.
        let is_later =
            |rtype| rtype != rtype::SOA && !(rtype == rtype::ZONEMD && zone.is_apex(node));
        let soa = node.rrsets().filter(|rrset| rrset[0].rtype == rtype::SOA);
        let mut digested = Vec::new();

        for rrset in soa.chain(node.rrsets().filter(|rrset| is_later(rrset[0].rtype))) {
            let (rtype, ttl) = (rrset[0].rtype, rrset[0].ttl);
            let data = rrset.iter().map(|record| zone.rdata(record));
            let rrsigs = self.rrset(&owner, rtype, ttl, data, node.signs(rtype), piece)?;
            if self.wants_wire {
                digested.extend(rrset.iter().map(|record| (rtype, zone.canonical(record), ttl)));
                digested
                    .extend(rrsigs.into_iter().map(|rrsig| (rtype::RRSIG, Cow::Owned(rrsig), ttl)));
            }
        }
        digested.sort();
        for (rtype, data, ttl) in digested {
            rdata::push_wire_record(owner.name.wire(), rtype, ttl, &data, &mut piece.wire);
        }
        Ok(())
    }

    fn zonemd(&self, digests: Digests) -> Result<Piece> {
        let (owner, mut piece) = (Owner::new(self.zone.origin.clone()), Piece::default());
        let ttl = self.zone.apex().rrset(rtype::ZONEMD)[0].ttl;
        let data = digests.finish(self.zone.soa().serial);
        self.rrset(&owner, rtype::ZONEMD, ttl, data.iter().map(Vec::as_slice), true, &mut piece)?;
        Ok(piece)
    }

    /// Prints an RRset and its signatures, and gives the data of those.
    fn rrset<'d>(
        &self,
        owner: &Owner,
        rtype: u16,
        ttl: u32,
        data: impl Iterator<Item = &'d [u8]> + Clone,
        is_signed: bool,
        piece: &mut Piece,
    ) -> Result<Vec<Vec<u8>>> {
        for record in data.clone() {
            rdata::print_record(&owner.text, ttl, rtype, record, &mut piece.text);
            piece.records += 1;
        }
        let keys = match rtype {
            _ if !is_signed => &[][..],
            // RFC 7344 §4.1: a parent trusts CDS and CDNSKEY only under a key that it has a DS for.
            rtype::DNSKEY | rtype::CDS | rtype::CDNSKEY if owner.name == self.zone.origin => {
                &self.key_signers
            }
            _ => &self.data_signers,
        };
        let sign_with = |key: &&ZoneKey| {
            let rrsig = Rrsig {
                covered: rtype,
                algorithm: key.algorithm().number,
                labels: label_count(owner.name.wire()),
                original_ttl: ttl,
                expiration: self.options.expiration,
                inception: self.options.inception,
                tag: key.tag,
                signer: self.zone.origin.wire(),
                signature: &[],
            };
            let canonical = data.clone().map(|record| rdata::canonical(rtype, record));
            let mut wire = rrsig.message(owner.name.wire(), canonical);
            let signature = key.private.sign(&wire)?;
            wire.clear();
            rrsig.push_header(&mut wire);
            wire.extend(signature);
            rdata::print_record(&owner.text, ttl, rtype::RRSIG, &wire, &mut piece.text);
            piece.signatures += 1;
            Ok(wire)
        };
        keys.iter().map(sign_with).collect()
    }
}
