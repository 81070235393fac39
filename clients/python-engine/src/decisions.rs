//! A log's decisions, as an environment would have given them.

use backnine::bots::Analyst;
use backnine::env::{EnvLayout, arrays};
use backnine::game::{Event, Viewer};
use backnine::log::{Log, Replay};
use backnine::play::leads;
use backnine::{binding, proto};
use prost::Message;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::{arguments, array, floats, invalid};

/// Each has an entry or a row for every decision, but `costs` only if they are asked for.
#[derive(Default)]
struct Columns {
    observations: Vec<u8>,
    action_masks: Vec<u8>,
    actions: Vec<u8>,
    costs: Vec<f32>,
    leads: Vec<f32>,
    seats: Vec<u8>,
    events: Vec<[u8; 4]>,
}

/// The bytes of the log's `v1.Layout`, and its arrays by name, each in one dimension.
#[pyfunction]
pub fn _decisions<'py>(
    log: &Bound<'py, PyAny>,
    player: Option<&str>,
    costs: bool,
) -> PyResult<(Vec<u8>, Bound<'py, PyDict>)> {
    let (py, file) = (log.py(), arguments::log_file(log)?);
    let (layout, columns) = py.detach(|| read(&file, player, costs))?;
    let named = PyDict::new(py);
    named.set_item("observations", array(py, &columns.observations, "int8")?)?;
    named.set_item("action_masks", array(py, &columns.action_masks, "bool")?)?;
    named.set_item("actions", array(py, &columns.actions, "uint8")?)?;
    named.set_item("action_costs", floats(py, &columns.costs)?)?;
    named.set_item("leads", floats(py, &columns.leads)?)?;
    named.set_item("seats", array(py, &columns.seats, "uint8")?)?;
    named.set_item("events", array(py, columns.events.as_flattened(), "uint32")?)?;
    Ok((proto::Layout::from(&layout).encode_to_vec(), named))
}

fn read(file: &[u8], player: Option<&str>, costs: bool) -> PyResult<(EnvLayout, Columns)> {
    let log = Log::read(file).map_err(invalid)?.log;
    let mut replay = Replay::new(&log).map_err(invalid)?;
    let rules = replay.game().rules().clone();
    let (mut out, mut analyst) = (Columns::default(), None);
    while let Some(step) = replay.step().map_err(invalid)? {
        if let Some(Event::HoleScored(hole)) = &step.event {
            let lead = |&own: &u8| leads(hole).find(|(seat, _)| seat.index() == usize::from(own));
            let unscored = out.seats[out.leads.len()..].iter();
            out.leads.extend(unscored.map(|seat| lead(seat).map_or(f32::NAN, |it| it.1 as f32)));
        }
        let Some((seat, mv)) = step.mv() else { continue };
        let wanted = player.is_none_or(|name| step.players[seat.index()].name == name);
        if !wanted || !binding::was_chosen(&log, step.record.seq) {
            continue;
        }
        let view = step.before.view(Viewer::Seat(seat));
        let (observation, mask) = arrays(&view);
        out.observations.extend(observation);
        out.action_masks.extend(mask);
        out.actions.push(binding::action_of(&rules, mv));
        out.seats.push(seat.index() as u8);
        out.events.push(step.record.seq.to_ne_bytes());
        if costs {
            let analyst = analyst.get_or_insert_with(|| Analyst::new(&rules, view.seats().len()));
            binding::action_costs(analyst, &view, &mut out.costs);
        }
    }
    out.leads.resize(out.seats.len(), f32::NAN);
    Ok((EnvLayout::new(&rules, replay.game().seats().len()).map_err(invalid)?, out))
}
