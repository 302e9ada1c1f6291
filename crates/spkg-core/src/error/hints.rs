//! Collects the advice that the errors of a chain carry.

use std::error::Error;
use std::iter::successors;

use spkg_spec::Hinted;

/// The hints of an error and of all its causes, from the outermost in, each once.
pub fn hints_in(error: &(dyn Error + 'static)) -> Vec<String> {
    let mut hints = Vec::new();
    for hint in successors(Some(error), |&cause| cause.source()).flat_map(of) {
        if !hints.contains(&hint) {
            hints.push(hint);
        }
    }
    hints
}

/// The hints of one link in a chain of causes.
pub(super) fn of(cause: &(dyn Error + 'static)) -> Vec<String> {
    if let Some(error) = cause.downcast_ref::<super::Error>() {
        return error.own_hints();
    }
    // These show a boxed error of another crate as their own message.
    if let Some(spkg_build::Error::Binaries(inner)) = cause.downcast_ref() {
        return of(&**inner);
    }
    if let Some(spkg_modules::Error::Recipes(inner)) = cause.downcast_ref() {
        return of(&**inner);
    }
    if let Some(spkg_solve::Error::Catalog(inner)) = cause.downcast_ref() {
        return of(&**inner);
    }
    macro_rules! ask {
        ($($kind:ty,)*) => {$(
            if let Some(error) = cause.downcast_ref::<$kind>() {
                return error.hints();
            }
        )*};
    }
    ask! {
        spkg_build::Error,
        spkg_build::slurm::SlurmError,
        spkg_cache::Error,
        spkg_cache::KeyError,
        spkg_cache::Problem,
        spkg_cache::SignatureError,
        spkg_cache::relocate::RelocationError,
        spkg_config::Error,
        spkg_host::ModuleError,
        spkg_config::Remark,
        spkg_config::UnknownSection,
        spkg_env::Error,
        spkg_fetch::Error,
        Box<spkg_fetch::Error>,
        spkg_fetch::PatchError,
        spkg_host::HostError,
        spkg_host::NoHome,
        spkg_modules::Error,
        spkg_recipe::Error,
        spkg_python::worker::WorkerError,
        spkg_solve::Error,
        spkg_solve::ExternalError,
        spkg_store::StoreError,
        spkg_store::view::ViewError,
    }
    Vec::new()
}
