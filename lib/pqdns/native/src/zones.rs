//! Signing and verifying whole zones, without the interpreter's lock.

use crate::keys::Key;
use crate::raised;
use pqzone::{Denial, Name, Roles, SignOptions, Zone};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::path::PathBuf;

/// MAYO and UOV keep large matrices on the stack.
const STACK_BYTES: usize = 8 << 20;

#[derive(FromPyObject)]
pub enum Source {
    Text(PyBackedBytes),
    File(PathBuf),
}

impl Source {
    fn read(&self, origin: &str) -> pqzone::Result<Zone> {
        let origin = Name::from_text(origin)?;
        match self {
            Self::Text(text) => Zone::from_text(text, &origin.to_string(), &origin),
            Self::File(path) => Zone::from_file(path, &origin),
        }
    }
}

#[derive(FromPyObject)]
pub struct Options {
    inception: i64,
    expiration: i64,
    nsec3: bool,
    opt_out: bool,
    key_signers: Option<Vec<Py<Key>>>,
}

#[derive(IntoPyObject)]
pub struct Signed {
    records: usize,
    signatures: usize,
    warnings: Vec<String>,
}

#[derive(IntoPyObject)]
pub struct Fault {
    kind: &'static str,
    name: String,
    #[pyo3(item("type"))]
    rtype: String,
    algorithm: Option<u8>,
    file: String,
    line: u32,
    message: String,
}

#[derive(IntoPyObject)]
pub struct Verified {
    records: usize,
    signatures: usize,
    // As u16, because a Vec<u8> would become `bytes`.
    algorithms: Vec<u16>,
    unsupported_algorithms: Vec<u16>,
    fault_count: usize,
    faults: Vec<Fault>,
    largest_answer: usize,
}

/// Zero threads means one for each core.
fn pool(threads: usize) -> PyResult<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    builder.build().map_err(|error| PyOSError::new_err(error.to_string()))
}

#[pyfunction]
pub fn sign(
    py: Python<'_>,
    source: Source,
    origin: &str,
    keys: Vec<Py<Key>>,
    options: Options,
    threads: usize,
    write: Py<PyAny>,
) -> PyResult<Signed> {
    let Options { inception, expiration, nsec3, opt_out, key_signers } = options;
    let denial = if nsec3 || opt_out { Denial::Nsec3 { opt_out } } else { Denial::Nsec };
    let options =
        SignOptions { inception: inception as u32, expiration: expiration as u32, denial };
    let keys: Vec<_> = keys.iter().map(|key| &key.get().0).collect();
    let key_signers: Option<Vec<_>> =
        key_signers.as_ref().map(|keys| keys.iter().map(|key| &key.get().0).collect());
    let roles = match &key_signers {
        Some(key_signers) => Roles::Given { key_signers, data_signers: &keys },
        None => Roles::ByFlags(&keys),
    };
    let pool = pool(threads)?;
    let write = |text: &[u8], done: f64| {
        Python::attach(|py| write.call1(py, (text, done)).map(drop)).map_err(std::io::Error::other)
    };
    let work =
        || pqzone::sign_with(pool.install(|| source.read(origin))?, roles, options, &pool, write);
    let report = py.detach(work).map_err(raised)?;
    Ok(Signed { records: report.records, signatures: report.signatures, warnings: report.warnings })
}

#[pyfunction]
pub fn verify(
    py: Python<'_>,
    source: Source,
    origin: &str,
    now: i64,
    max_faults: usize,
    threads: usize,
) -> PyResult<Verified> {
    let pool = pool(threads)?;
    let work = || source.read(origin).map(|zone| pqzone::verify(&zone, now as u32, max_faults));
    let report = py.detach(|| pool.install(work)).map_err(raised)?;
    let fault = |fault: pqzone::Fault| {
        let pqzone::Fault { kind, name, rtype, algorithm, file, line, message } = fault;
        Fault { kind: kind.as_str(), name, rtype, algorithm, file, line, message }
    };
    let numbers = |numbers: Vec<u8>| numbers.into_iter().map(u16::from).collect();
    Ok(Verified {
        records: report.records,
        signatures: report.signatures,
        algorithms: numbers(report.algorithms),
        unsupported_algorithms: numbers(report.unsupported_algorithms),
        fault_count: report.fault_count,
        faults: report.faults.into_iter().map(fault).collect(),
        largest_answer: report.largest_answer,
    })
}
