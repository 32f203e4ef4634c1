//! NumPy's files, as containers.

use std::fs::File;
use std::io::Seek;

use super::container::{Container, Content, Value, Variable, check_listing};
use crate::arrays::numbers::damaged;
use crate::arrays::{npy, npz};
use crate::error::Result;

/// A `.npy` file, whose one array counts as `X`.
pub struct Single(pub File);

impl Container for Single {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        self.0.rewind().map_err(damaged)?;
        Ok(vec![Variable { name: "X".to_owned(), content: Ok(Content::Array(npy::Header::read(&mut self.0)?.shape)) }])
    }

    fn read(&mut self, _: &str) -> Result<Value> {
        self.0.rewind().map_err(damaged)?;
        npy::from_reader(&mut self.0).map(Value::Numbers)
    }
}

impl Container for npz::Reader {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for array in npz::Reader::variables(self)? {
            check_listing(&variables, 0)?;
            variables.push(Variable { name: array.name, content: array.shape.map(Content::Array) });
        }
        Ok(variables)
    }

    fn read(&mut self, name: &str) -> Result<Value> {
        match self.strings(name)? {
            Some(strings) => Ok(Value::Strings(strings)),
            None => npz::Reader::read(self, name).map(Value::Numbers),
        }
    }
}
