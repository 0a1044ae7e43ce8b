//! `pqdns._native`: pqsig and pqzone for Python. `_native.pyi` describes it.

mod keys;
mod records;
mod zones;

use pyo3::prelude::*;

pyo3::create_exception!(
    pqdns,
    InputError,
    pyo3::exceptions::PyValueError,
    "A zone, key, name or option cannot be used. The message names the cause."
);

fn raised(error: impl Into<pqzone::Error>) -> PyErr {
    match error.into() {
        // This carries the writer's own exception back out.
        pqzone::Error::Output(error) => error.into(),
        error => InputError::new_err(error.to_string()),
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::InputError;
    #[pymodule_export]
    use super::keys::{Key, algorithms, verify_message};
    #[pymodule_export]
    use super::records::{check_signature, dnskey_answer_bytes, ds_data, key_tag, nsec3_label};
    #[pymodule_export]
    use super::zones::{sign, verify};
}
