//! An environment in this process. It takes the requests of `EnvService`, so that the client's
//! classes are the same with a server and without.

use std::sync::{Arc, Mutex, PoisonError};

use backnine::binding;
use backnine::env::{Env, EnvBatch, EnvError, EnvLayout};
use backnine::log::Log;
use backnine::proto::{self, EnvRefusal};
use prost::Message;
use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::invalid;

pyo3::create_exception!(
    backnine_engine,
    _RefusedError,
    PyException,
    "Holds a `v1.EnvRefusal` as bytes."
);

#[pyclass(module = "backnine_engine")]
pub struct _Env {
    env: Env,
    /// The `v1.EnvReset` that made it.
    reset: Vec<u8>,
    threaded: bool,
    /// The arrays of the reset or step before, until they are taken.
    batch: EnvBatch,
}

#[pymethods]
impl _Env {
    /// `reset` must have a seed. `saved` comes from a pickle.
    #[new]
    #[pyo3(signature = (reset, saved=None))]
    fn new(py: Python<'_>, reset: Vec<u8>, saved: Option<&[u8]>) -> PyResult<_Env> {
        let request = proto::EnvReset::decode(&reset[..]).map_err(invalid)?;
        let config = binding::env_config(request).map_err(refused)?;
        let threaded = binding::uses_threads(&config);
        let (env, batch) = run(py, threaded, || binding::start_env(&config, saved))?;
        Ok(_Env { env, reset, threaded, batch })
    }

    /// The bytes of a `v1.EnvInfo`.
    fn info(&self) -> Vec<u8> {
        binding::env_info(&self.env).encode_to_vec()
    }

    fn step(&mut self, py: Python<'_>, actions: &[u8]) -> PyResult<()> {
        self.batch = run(py, self.threaded, || self.env.step(actions))?;
        Ok(())
    }

    /// The arrays' bytes, in the order of `v1.EnvBatch`'s fields.
    fn take_batch<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let batch = proto::EnvBatch::from(std::mem::take(&mut self.batch));
        let arrays = [
            batch.seats,
            batch.observations,
            batch.action_masks,
            batch.rewards,
            batch.terminated,
            batch.truncated,
            batch.final_observations,
            batch.seat_observations,
            batch.action_costs,
        ];
        PyTuple::new(py, arrays.map(|bytes| PyBytes::new(py, &bytes)))
    }

    fn log(&self, py: Python<'_>, index: usize, running: bool) -> PyResult<Vec<u8>> {
        let log = run(py, false, || {
            let env = &self.env;
            Log::of_episode(&if running {
                env.running_episode(index)
            } else {
                env.last_episode(index)
            }?)
        })?;
        let mut file = Vec::new();
        log.write(&mut file)?;
        Ok(file)
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> _Env {
        _Env {
            env: self.env.clone(),
            reset: self.reset.clone(),
            batch: self.batch.clone(),
            ..*self
        }
    }

    fn __reduce__<'py>(slf: &Bound<'py, _Env>) -> PyResult<Bound<'py, PyTuple>> {
        let this = slf.try_borrow()?;
        let arguments = (this.reset.clone(), binding::save_env(&this.env));
        (slf.get_type(), arguments).into_pyobject(slf.py())
    }
}

/// The bytes of the `v1.Layout` of a `v1.Rules` at this many seats.
#[pyfunction]
pub fn _layout(rules: &[u8], seats: usize) -> PyResult<Vec<u8>> {
    let layout = EnvLayout::new(&crate::arguments::decode_rules(rules)?, seats);
    let layout = layout.map_err(|error| refused(EnvError::Invalid(error.to_string()).into()))?;
    Ok(proto::Layout::from(&layout).encode_to_vec())
}

fn refused(refusal: EnvRefusal) -> PyErr {
    _RefusedError::new_err((refusal.encode_to_vec(),))
}

/// Works with the GIL let go.
fn run<T: Send>(
    py: Python<'_>,
    threaded: bool,
    work: impl FnOnce() -> Result<T, EnvError> + Send,
) -> PyResult<T> {
    let pool = threaded.then(pool).transpose()?;
    let outcome = py.detach(|| match pool {
        Some(pool) => pool.install(work),
        None => work(),
    });
    outcome.map_err(|error| refused(error.into()))
}

/// This process's threads. A forked child has none of its parent's, so it starts its own.
fn pool() -> PyResult<Arc<ThreadPool>> {
    // Only a thread that holds the GIL takes the lock, so no fork can find it taken.
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let (mut known, process) =
        (POOL.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    if let Some((_, pool)) = known.as_ref().filter(|(owner, _)| *owner == process) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().thread_name(|number| format!("backnine-{number}")).build();
    let pool = Arc::new(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
    // Dropping the parent's pool would wait on locks that its threads may have held.
    std::mem::forget(known.replace((process, pool.clone())));
    Ok(pool)
}
