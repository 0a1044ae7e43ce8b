//! Gives a zone everything but its signatures: the keys, the denial chain, and even TTLs.

use crate::denial::nsec3::{self, Parameters};
use crate::denial::{Denial, nsec};
use crate::key::Dnskey;
use crate::name::MAX_NAME_BYTES;
use crate::zone::{Record, Zone};
use crate::{Error, Result, ZoneKey, rtype};

const MAX_WARNINGS: usize = 20;

/// Without `keys`, the DNSKEY set stays as it is.
pub fn prepare(zone: &mut Zone, keys: Option<&[&ZoneKey]>, denial: Denial) -> Result<()> {
    let soa = zone.soa();
    let key_ttl = zone.apex().rrset(rtype::DNSKEY).first().map_or(soa.ttl, |record| record.ttl);
    remove_old_signing(zone, keys);
    level_ttls(zone);

    let origin = zone.origin.clone();
    for key in keys.unwrap_or_default() {
        zone.add(origin.wire(), rtype::DNSKEY, key_ttl, &key.rdata);
    }
    if denial != Denial::Nsec {
        if origin.wire().len() + nsec3::LABEL_BYTES > MAX_NAME_BYTES {
            return Err(Error::Usage("the origin is too long for NSEC3 (RFC 5155 §10.1)".into()));
        }
        // PowerDNS makes this record up with this TTL, and our signature must fit it.
        let ttl = soa.minimum.min(i32::MAX as u32);
        zone.add(origin.wire(), rtype::NSEC3PARAM, ttl, &Parameters::RECOMMENDED.to_wire(0));
    }
    zone.sort();

    let (rtype, chain) = match denial {
        Denial::Nsec => {
            let with_owner = nsec::chain(zone)
                .map(|(node, rdata)| (zone.owner(&node.records[0]).wire().to_vec(), rdata));
            (rtype::NSEC, with_owner.collect())
        }
        Denial::Nsec3 { opt_out } => (rtype::NSEC3, nsec3_records(zone, opt_out)),
    };
    for (owner, rdata) in chain {
        // RFC 9077 §3.
        zone.add(&owner, rtype, soa.ttl.min(soa.minimum), &rdata);
    }
    zone.sort();
    Ok(())
}

fn nsec3_records(zone: &Zone, opt_out: bool) -> Vec<(Vec<u8>, Vec<u8>)> {
    let links = nsec3::links(zone, Parameters::RECOMMENDED, !opt_out);
    let head = Parameters::RECOMMENDED.to_wire(if opt_out { nsec3::OPT_OUT } else { 0 });
    let record = |(link, next): (&nsec3::Link, &nsec3::Link)| {
        let mut rdata = [&head[..], &[next.hash.len() as u8], &next.hash].concat();
        link.push_bitmap(&mut rdata);
        (nsec3::owner(&link.hash, &zone.origin), rdata)
    };
    links.iter().zip(links.iter().cycle().skip(1)).map(record).collect()
}

fn remove_old_signing(zone: &mut Zone, keys: Option<&[&ZoneKey]>) {
    // Every algorithm of the DNSKEY set must sign the whole zone (RFC 4035 §2.2).
    let is_orphan = |key: &Dnskey| {
        keys.is_some_and(|keys| keys.iter().all(|ours| ours.algorithm().number != key.algorithm))
    };
    let mut orphans = Vec::new();
    for (index, record) in zone.apex().records.iter().enumerate() {
        let key = Dnskey::for_zones(zone.rdata(record)).filter(|_| record.rtype == rtype::DNSKEY);
        if let Some(key) = key.filter(is_orphan) {
            let cause = format!(
                "left out this DNSKEY, because no key of algorithm {} signs",
                key.algorithm
            );
            orphans.push((index, zone.error_at(record, cause).to_string()));
        }
    }
    let mut index = 0..;
    zone.records.retain(|record| {
        let is_orphan = index
            .next()
            .is_some_and(|at| orphans.binary_search_by_key(&at, |orphan| orphan.0).is_ok());
        !is_orphan
            && !matches!(
                record.rtype,
                rtype::RRSIG | rtype::NSEC | rtype::NSEC3 | rtype::NSEC3PARAM
            )
    });
    zone.warnings.extend(orphans.into_iter().map(|(_, warning)| warning));
}

/// RFC 2181 §5.2: an RRset has one TTL, and where its records differ the lowest counts.
fn level_ttls(zone: &mut Zone) {
    let mut records = std::mem::take(&mut zone.records);
    let mut uneven: Vec<Record> = Vec::new();
    for rrset in records.chunk_by_mut(|a, b| a.rtype == b.rtype && zone.key(a) == zone.key(b)) {
        let lowest = rrset.iter().fold(u32::MAX, |lowest, record| lowest.min(record.ttl));
        for record in rrset.iter_mut().filter(|record| record.ttl != lowest) {
            record.ttl = lowest;
            uneven.push(*record);
        }
    }
    zone.records = records;
    for record in uneven.iter().take(MAX_WARNINGS) {
        let cause =
            format!("lowered this TTL to {}, the lowest in its RRset (RFC 2181 §5.2)", record.ttl);
        zone.warnings.push(zone.error_at(record, cause).to_string());
    }
    if uneven.len() > MAX_WARNINGS {
        zone.warnings.push(format!("lowered {} more TTLs", uneven.len() - MAX_WARNINGS));
    }
}
