//! The checks that need more than a spec's text: its data's dimensions, or its outside methods.

use super::cost::Size;
use super::pick::Picks;
use crate::data::{Census, Schedule};
use crate::error::{Error, Result, bad_input};
use crate::model::kind::Ability;
use crate::spec::{Data, FitOn, Method, Place, Recipe, Spec, Task};

/// Refuses what cannot run on `data`, pointing into the spec, and gives the size of its split.
pub fn check(spec: &Spec, data: &Data, census: &Census) -> Result<Size> {
    let on = |message| format!("{message} (dataset `{}`)", data.name);
    let on_dataset = |error| match error {
        Error::Setting { key, message } => Error::Setting { key, message: on(message) },
        other => Error::Input(on(other.to_string())),
    };
    let blame = |place: &Place, error| spec.document.blame(place, on_dataset(error));
    let (sizes, test) = data.split.counts(census).map_err(|error| blame(&data.split_place, error))?;
    if spec.task == Task::Classify {
        check_sides(census, &sizes).map_err(|error| blame(&data.split_place, error))?;
    }
    let train: usize = sizes.iter().sum();
    for noise in &data.noise {
        let fits = |schedule, sizes| noise.pattern.check(schedule, sizes, &census.image_shape);
        let test_sizes = [test];
        let fits_test = if data.noisy_test && test > 0 { fits(&Schedule::All, &test_sizes[..]) } else { Ok(()) };
        fits(data.schedule_of(noise), &sizes).and(fits_test).map_err(|error| blame(&noise.place, error))?;
    }
    let shape = |recipe: &Recipe| [&[recipe.fitted_and_unseen(train, test).0], &census.image_shape[..]].concat();
    for model in spec.models_on(data) {
        let check = |recipe: &Recipe| match recipe.for_classes(sizes.len())?.as_ref().unwrap_or(&recipe.method) {
            Method::BuiltIn(estimator) => match census.signed.filter(|_| estimator.can(Ability::Nonnegative)) {
                Some([low, high]) => Err(bad_input!(
                    "this model takes no negative values; shift them by range = [{low}, {high}] under [load], or use \
                     one that does, such as `pca` or `hooi`"
                )),
                None => estimator.check(&shape(recipe)),
            },
            Method::Outside(_) => Ok(()),
        };
        model.recipes().try_for_each(check).map_err(|error| model.blame(&spec.document, on_dataset(error)))?;
    }
    if spec.task == Task::Cluster && sizes.len() < 2 {
        let cause =
            "clustering is scored against at least 2 classes, and there is one; check how the images are labelled";
        return Err(blame(&data.split_place, Error::Input(cause.into())));
    }
    for scorer in &spec.classifiers {
        scorer.classifier.check(&sizes, &census.class_names).map_err(|error| {
            // Where the classifier has no settings, it is the split that must change.
            let has_table = scorer.place[0] == "classifier";
            blame(if has_table { &scorer.place } else { &data.split_place }, error)
        })?;
    }

    Ok(Size { train, test, pixels: census.image_shape.iter().product() })
}

/// Refuses sides that each have a class of their own, as when one counts its labels from 0 and the other from 1. `sizes`
/// are the training images of each class.
fn check_sides(census: &Census, sizes: &[usize]) -> Result<()> {
    let Some((own, _)) = &census.sides else { return Ok(()) };
    let untrained = sizes.iter().position(|size| *size == 0);
    let untested = own.iter().zip(&census.class_sizes).position(|(train, all)| train == all);
    let Some((untrained, untested)) = untrained.zip(untested) else { return Ok(()) };
    Err(bad_input!(
        "the class `{}` has no training image, and `{}` no test image; give both sides the same labels for the same classes",
        census.class_names[untrained],
        census.class_names[untested]
    ))
}

/// As [`check`], for pictures of these names and shapes. The size is that of the largest.
pub fn check_album(spec: &Spec, data: &Data, pictures: &[(String, [usize; 3])]) -> Result<Size> {
    for (name, shape) in pictures {
        let on = |error| bad_input!("{error} ({name} of dataset `{}`)", data.name);
        for noise in &data.noise {
            let fits = noise.pattern.check(&Schedule::All, &[pictures.len()], shape);
            fits.map_err(|error| spec.document.blame(&noise.place, on(error)))?;
        }
        for model in &spec.models {
            let fits = model.recipes().try_for_each(|recipe| recipe.check_picture(*shape));
            fits.map_err(|error| model.blame(&spec.document, on(error)))?;
        }
    }
    let pixels = pictures.iter().map(|(_, shape)| shape.iter().product()).max().unwrap_or(0);
    Ok(Size { train: pictures.len(), test: 0, pixels })
}

/// Refuses a picked outside method that cannot do what the task and its tuning will ask.
pub fn check_outside(spec: &Spec, picks: &Picks) -> Result<()> {
    for model in spec.models.iter().filter(|model| picks.has_model(model)) {
        let mut uses =
            vec![(spec.data.iter().any(Data::has_test), matches!(spec.task, Task::Reconstruct | Task::Restore))];
        uses.extend((model.is_tuned() && spec.task == Task::Cluster).then_some((false, true)));
        for (recipe, (has_test, reconstruct)) in
            model.recipes().flat_map(|recipe| uses.iter().map(move |way| (recipe, *way)))
        {
            if let Method::Outside(outside) = &recipe.method {
                let has_test = has_test && recipe.treatment.fit_on == FitOn::Train;
                outside.check(has_test, reconstruct).map_err(|error| model.blame(&spec.document, error))?;
            }
        }
    }
    Ok(())
}
