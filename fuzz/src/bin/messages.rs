//! Any query, and any answer to it, give a well-formed reply or none; never a crash.
#![no_main]

use pqdns_edge::telemetry::Watched;
use pqdns_edge::wire::{Answer, Query, Reply};

const QR_BIT: u8 = 0x80;

fn written(reply: &Reply) -> Vec<u8> {
    let mut out = Vec::new();
    reply.write(&mut out);
    assert_eq!(out.len(), reply.bytes());
    assert_ne!(out[2] & QR_BIT, 0);
    out
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&length, rest)) = input.split_first() else { return };
    let (sent, answered) = rest.split_at_checked(length.into()).unwrap_or((rest, &[]));
    let Some(query) = Query::parse(sent) else { return };
    let question = match &query.question {
        Ok(question) => question,
        Err(rcode) => {
            return assert!(written(&Reply::bare(&query, *rcode, None)).len() <= sent.len());
        }
    };
    Watched::in_name(question.name());
    let passed_on = Query::parse(question.message()).expect("we pass on a query");
    assert!(passed_on.question.as_ref().is_ok_and(|again| again == question));

    let Some(answer) = Answer::parse(answered, question) else { return };
    let mut reply = Reply::whole(&query, &answer, query.cookie());
    written(&reply);
    reply.truncate();
    assert!(written(&reply).len() <= sent.len());
    let again = written(&Reply::whole(&passed_on, &answer, None));
    // Only the id, and the OPT record's buffer size, version and flags, may have changed.
    assert_eq!(again.len(), answered.len());
    assert!(again.iter().zip(answered).filter(|(ours, theirs)| ours != theirs).count() <= 7);

    // A denial that spans a gap may be given for a first label of any length.
    if answer.gap().is_some() {
        let (head, name) = question.message().split_at(12);
        for label in [&b"\x01a"[..], b"\x20aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"] {
            let other = Query::parse(&[head, label, &name[1 + usize::from(name[0])..]].concat());
            if let Some(other @ Query { question: Ok(_), .. }) = &other {
                written(&Reply::whole(other, &answer, None));
            }
        }
    }
});
