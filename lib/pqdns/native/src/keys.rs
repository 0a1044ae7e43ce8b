//! Algorithms, keys and single signatures.

use crate::{InputError, raised};
use pqsig::{ALGORITHMS, Algorithm, PublicKey};
use pqzone::{Name, ZoneKey};
use pyo3::prelude::*;
use pyo3::types::PyDict;

#[pyfunction]
pub fn algorithms(py: Python<'_>) -> PyResult<Vec<Bound<'_, PyDict>>> {
    let describe = |row: &Algorithm| {
        let fields = PyDict::new(py);
        fields.set_item("name", row.name)?;
        fields.set_item("number", row.number)?;
        fields.set_item("public_key_bytes", row.public_key_bytes)?;
        fields.set_item("signature_bytes", row.signature_bytes)?;
        fields.set_item("status", row.status.as_str())?;
        fields.set_item("title", row.title)?;
        fields.set_item("mnemonic", row.mnemonic)?;
        fields.set_item("note", row.note)?;
        fields.set_item("library", row.library)?;
        fields.set_item("post_quantum", row.post_quantum)?;
        fields.set_item("experimental_number", row.has_experimental_number())?;
        fields.set_item("signs_online", row.signs_online)?;
        fields.set_item("combined_key", pqzone::needs_combined_key(row))?;
        fields.set_item("flippable_byte", row.flippable_byte)?;
        Ok(fields)
    };
    ALGORITHMS.iter().map(describe).collect()
}

#[pyclass(frozen, module = "pqdns")]
pub struct Key(pub ZoneKey);

#[pymethods]
impl Key {
    #[staticmethod]
    #[pyo3(signature = (zone, algorithm, *, ksk = false, avoid_tags = Vec::new()))]
    fn generate(
        py: Python<'_>,
        zone: &str,
        algorithm: &str,
        ksk: bool,
        avoid_tags: Vec<u16>,
    ) -> PyResult<Self> {
        let row = Algorithm::by_name(algorithm)
            .ok_or_else(|| InputError::new_err(format!("no algorithm is named {algorithm:?}")))?;
        py.detach(|| ZoneKey::generate(&Name::from_text(zone)?, row, ksk, &avoid_tags))
            .map(Self)
            .map_err(raised)
    }

    #[staticmethod]
    fn from_text(py: Python<'_>, label: &str, public: &str, private: &str) -> PyResult<Self> {
        py.detach(|| ZoneKey::from_texts(label, public.as_bytes(), private))
            .map(Self)
            .map_err(raised)
    }

    #[getter]
    fn zone(&self) -> String {
        self.0.owner.to_string()
    }

    #[getter]
    fn algorithm(&self) -> &'static str {
        self.0.algorithm().name
    }

    #[getter]
    fn number(&self) -> u8 {
        self.0.algorithm().number
    }

    #[getter]
    fn tag(&self) -> u16 {
        self.0.tag
    }

    #[getter]
    fn ksk(&self) -> bool {
        self.0.is_ksk
    }

    #[getter]
    fn public_key(&self) -> &[u8] {
        self.0.private.public_key()
    }

    #[getter]
    fn dnskey(&self) -> String {
        self.0.dnskey_text()
    }

    #[getter]
    fn ds(&self) -> String {
        self.0.ds_text()
    }

    fn for_zone(&self, zone: &str) -> PyResult<Self> {
        Ok(Self(self.0.for_zone(Name::from_text(zone).map_err(raised)?)))
    }

    fn private_text(&self) -> String {
        self.0.private.to_text()
    }

    fn sign(&self, py: Python<'_>, message: &[u8]) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.private.sign(message)).map_err(raised)
    }
}

#[pyfunction]
pub fn verify_message(
    number: u8,
    public_key: &[u8],
    message: &[u8],
    signature: &[u8],
) -> PyResult<bool> {
    Ok(PublicKey::from_bytes(number, public_key).map_err(raised)?.verify(message, signature))
}
