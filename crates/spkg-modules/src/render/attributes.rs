//! The attributes of recipes that a template asks for, as in `spec.format("{package.category}")`.
//!
//! A value in a template cannot borrow the recipes. So it notes each question that it cannot answer,
//! and the template is rendered again with the answers.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use spkg_spec::ConcreteSpec;

use crate::Recipes;

type Answers = FxHashMap<(ConcreteSpec, String), Option<Result<String, String>>>;

#[derive(Clone, Debug, Default)]
pub(super) struct Attributes(Arc<Mutex<Answers>>);

impl Attributes {
    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get(&self, spec: &ConcreteSpec, path: &[&str]) -> Result<String, String> {
        let question = (spec.clone(), path.join("."));
        let known = self.answers().entry(question).or_default().clone();
        known.unwrap_or_else(|| Ok(String::new()))
    }

    /// Answers the open questions, and returns whether there were any.
    pub(super) fn complete(&self, recipes: &dyn Recipes) -> bool {
        let mut answers = self.answers();
        let open = answers.iter_mut().filter(|(_, answer)| answer.is_none());
        let mut were_any = false;
        for ((spec, path), answer) in open {
            *answer = Some(recipes.attribute(spec, &Vec::from_iter(path.split('.'))));
            were_any = true;
        }
        were_any
    }
}
