//! The roles that a file's variables can have: as the keys say, or else by usual names, or else by what fits.

use itertools::{Itertools, iproduct};

use super::{IMAGE_NAMES, LABEL_NAMES, Variables, WITHOUT};
use crate::classes::Label;
use crate::error::{Error, Result, bad_input};
use crate::load::Pick;
use crate::read::container::{Content, Value};
use crate::read::reading::{Asked, LISTED, Listing, Part, Purpose, Reading, prefer};
use crate::read::{labels, layout};
use crate::sides::Side;
use crate::text::{printable, shape_text};

/// The most variables that are tried in one role, and the most cells that are tried as views.
const TRIED: usize = 64;

/// Whether a vector that is named after a side and has this `stem` lists images, as `trainIdx` does and
/// `train_subjects` does not.
fn names_indices(stem: &str) -> bool {
    let words = ["idx", "ind", "mask", "flag", "loc", "split", "sample", "row", "list"];
    ["", "is", "in", "i", "ix", "id", "ids"].contains(&stem) || words.iter().any(|word| stem.contains(word))
}

impl Variables {
    /// Every reading that fits.
    pub(super) fn fitting(&mut self, asked: &Asked) -> Result<Vec<Reading>> {
        let (images, labels) = (self.pick(Pick::name(&asked.load.images))?, self.pick(asked.labels())?);
        let sides = self.pick(Pick::name(&asked.load.sides))?;
        let given = Vec::from_iter([&labels, &sides].into_iter().flatten().flatten().copied());
        let free = Vec::from_iter(self.items().into_iter().filter(|own| !given.contains(own)));
        let mut options = Vec::from_iter(images.clone());
        if images.is_none() {
            let mut vectors = labels.clone().unwrap_or_else(|| free.clone());
            prefer(&mut vectors, |&own| self.is_named(own, LABEL_NAMES));
            let counts = vectors.iter().filter_map(|&own| self.all[own].vector_length()).chain(asked.count);
            let counts = Vec::from_iter(counts.filter(|&count| count > 1));
            for option in self.image_options(&free) {
                match self.views(&option, &counts) {
                    Some(views) => options.extend(views.into_iter().map(|view| vec![view])),
                    None => options.push(option),
                }
            }
        }
        let mut found =
            Vec::from_iter(options.iter().map(|images| self.readings_of(images, [&labels, &sides], &free, asked)));
        // An option that cannot be read gives way only to one with labels.
        prefer(&mut found, |option| option.as_ref().is_ok_and(|readings| readings.iter().any(|own| own.has_labels)));
        let mut readings: Vec<Reading> = found.into_iter().flatten_ok().try_collect()?;
        // Such as scikit-learn's `data` and `images`, of which the one with more axes knows the shape.
        let arrays = Vec::from_iter(readings.iter().flat_map(|own| &own.parts).map(|part| part.images[0]).unique());
        if options.iter().all(|images| images.len() == 1)
            && arrays.iter().skip(1).all(|&own| self.are_same(arrays[0], own))
        {
            let best =
                arrays.iter().rev().max_by_key(|&&own| self.shape(&[own]).ok().flatten().map(|shape| shape.len()));
            readings.retain(|reading| Some(&reading.parts[0].images[0]) == best);
        }
        if readings.is_empty() { Err(self.no_images()) } else { Ok(readings) }
    }

    /// Each way to find the images among the `free` variables: one variable, or one for each side.
    fn image_options(&mut self, free: &[usize]) -> Vec<Vec<usize>> {
        let mut arrays = free.to_vec();
        arrays.retain(|&own| match &self.all[own].content {
            Ok(_) => self.all[own].vector_length().is_none() && self.size(own) > 0,
            Err(_) => self.is_named(own, IMAGE_NAMES),
        });
        prefer(&mut arrays, |&own| self.is_named(own, IMAGE_NAMES));
        prefer(&mut arrays, |&own| !self.all[own].name.contains('.') || self.side(own).is_some());
        arrays.truncate(TRIED);
        prefer(&mut arrays, |&own| self.tried(own).is_none());
        let on = |side| Vec::from_iter(arrays.iter().copied().filter(|&own| self.side(own) == side));
        let tested = [on(Some(Side::Test)), on(Some(Side::Neither))].into_iter().find(|side| !side.is_empty());
        let (whole, train, test) = (on(None), on(Some(Side::Train)), tested.unwrap_or_default());
        let are_alike = |pair: &Vec<usize>| self.names[pair[0]].0 == self.names[pair[1]].0;
        let mut pairs =
            Vec::from_iter(iproduct!(if train.is_empty() { &whole } else { &train }, &test).map(|(a, b)| vec![*a, *b]));
        pairs.retain(|pair| !train.is_empty() || are_alike(pair) || self.is_named(pair[0], IMAGE_NAMES));
        prefer(&mut pairs, are_alike);
        if !pairs.is_empty() {
            arrays = whole.into_iter().filter(|&own| !train.is_empty() && self.is_named(own, IMAGE_NAMES)).collect();
        }
        pairs.into_iter().chain(arrays.into_iter().map(|own| vec![own])).collect()
    }

    /// The cells of `images`, if each has a row or a column for every label: they are views of the same samples.
    fn views(&mut self, images: &[usize], counts: &[usize]) -> Option<Vec<usize>> {
        let &[outer] = images else { return None };
        let Ok(Content::Cells(cells @ ..=TRIED)) = self.all[outer].content else { return None };
        let cells = (!counts.is_empty() && !counts.contains(&cells)).then(|| self.open(outer).ok())??;
        counts.iter().any(|count| cells.iter().all(|&cell| self.ends(cell).contains(count))).then_some(cells)
    }

    /// Those of the `free` variables that may label `images`. Of several that group them alike, the first stands for all.
    fn label_options(&mut self, images: usize, free: &[usize]) -> Vec<usize> {
        let (ends, is_cells) = (self.ends(images), matches!(self.all[images].content, Ok(Content::Cells(_))));
        let mut options = free.to_vec();
        options.retain(|&own| {
            let is_usual = self.is_named(own, LABEL_NAMES);
            let fits = |count: &usize| ends.contains(count) || is_usual && is_cells;
            (is_usual || self.side(own) == self.side(images)) && own != images && self.ends(own).iter().any(fits)
        });
        prefer(&mut options, |&own| self.side(own) == self.side(images));
        options.sort_by_key(|&own| !self.is_named(own, LABEL_NAMES));
        options.truncate(TRIED);
        options.retain(|&own| self.count(own).is_some_and(|count| is_cells || ends.contains(&count)));
        options.retain(|&own| {
            let has_classes = self.tried(own).is_some_and(|labels| labels::are_classes(&labels));
            self.is_named(own, LABEL_NAMES) || has_classes && self.tried_as_sides(own).is_none()
        });
        // A list of the classes' names has no repeats.
        prefer(&mut options, |&own| self.tried(own).is_none_or(|labels| !labels.iter().all_unique()));
        prefer(&mut options, |&own| self.is_named(own, LABEL_NAMES));
        options.into_iter().unique_by(|&own| self.tried(own).map(|labels| labels::grouping(&labels))).collect()
    }

    /// Each way to label all of `images`. There is none if they have no labels.
    fn labellings(&mut self, images: &[usize], free: &[usize]) -> Vec<Vec<usize>> {
        let options = images.iter().map(|&part| self.label_options(part, free)).collect_vec();
        let mut ways = options.into_iter().multi_cartesian_product().filter(|way| way.iter().all_unique()).collect();
        prefer(&mut ways, |way: &Vec<usize>| way.iter().map(|&own| &self.names[own].0).all_equal());
        ways
    }

    /// Refuses to read `images` without labels where the file seems to mean some for them. A matrix `Y` is meant so
    /// only beside images that `are_usual` ones, such as `X`.
    fn refuse_stray_labels(&mut self, images: &[usize], free: &[usize], are_usual: bool) -> Result<()> {
        if images.len() > 1 && images.iter().any(|&part| !self.label_options(part, free).is_empty()) {
            let (images, remedy) = (self.describe(images), "name one side with `images`, or set labels = false");
            return Err(bad_input!("of {images}, only one side has labels; add the other's, {remedy}"));
        }
        let is_meant = |&&own: &&usize| {
            let is_beside = self.side(own) == self.side(images[0]) && self.size(own) > 1;
            let is_other_data = self.all[own].content.is_ok() && self.all[own].vector_length().is_none() && !are_usual;
            self.is_named(own, LABEL_NAMES) && is_beside && !is_other_data
        };
        free.iter().find(is_meant).map_or(Ok(()), |&labels| Err(self.misfit(images[0], labels)))
    }

    fn misfit(&mut self, images: usize, labels: usize) -> Error {
        let held = |own: usize| match &self.all[own].content {
            Ok(Content::Array(shape)) => format!("{} is {}", self.describe(&[own]), shape_text(shape)),
            Ok(Content::Cells(count)) => format!("{} has {count} cells", self.describe(&[own])),
            Err(cause) => format!("{}: {cause}", self.describe(&[own])),
        };
        let (images, own) = (held(images), held(labels));
        match self.count(labels) {
            _ if self.all[labels].content.is_err() => bad_input!("{own}"),
            Some(count) => {
                bad_input!("{images}, which does not fit {count} labels in {}; {WITHOUT}", self.describe(&[labels]))
            }
            None => bad_input!("{own}, but labels are one number or one one-hot row an image; {WITHOUT}"),
        }
    }

    /// Each way in which the `free` variables give sides: a vector of their names, or lists of indices.
    pub(super) fn side_options(&mut self, free: &[usize]) -> Vec<Vec<usize>> {
        let is_vector = |&own: &usize| self.all[own].vector_length() > Some(1) && !self.is_named(own, LABEL_NAMES);
        let mut vectors = Vec::from_iter(free.iter().copied().filter(is_vector).take(TRIED));
        let named =
            Vec::from_iter(vectors.extract_if(.., |own| self.tried_as_sides(*own).is_some()).map(|own| vec![own]));
        vectors.retain(|&own| self.tried(own).is_some_and(|list| matches!(list[0], Label::Number(_))));
        let [train, test] = [Side::Train, Side::Test]
            .map(|side| Vec::from_iter(vectors.iter().copied().filter(|&own| self.side(own) == Some(side))));
        let mut lists = Vec::from_iter(iproduct!(&train, &test).map(|(a, b)| vec![*a, *b]));
        prefer(&mut lists, |pair| {
            self.names[pair[0]].0.trim_start_matches("is") == self.names[pair[1]].0.trim_start_matches("is")
        });
        if lists.is_empty() {
            lists.extend(train.iter().chain(&test).map(|&own| vec![own]));
        }
        [named, lists].concat()
    }

    /// The readings with these `images`. `labels` and `sides` are those that the keys name.
    fn readings_of(
        &mut self,
        images: &[usize],
        [labels, sides]: [&Option<Vec<usize>>; 2],
        free: &[usize],
        asked: &Asked,
    ) -> Result<Vec<Reading>> {
        let free = Vec::from_iter(free.iter().copied().filter(|own| !images.contains(own)));
        let shapes: Vec<_> = images.iter().map(|&part| self.shape(&[part])).try_collect()?;
        let shapes = Vec::from_iter(shapes.into_iter().flatten());
        let mut labellings = labels.clone().map_or_else(|| self.labellings(images, &free), |given| vec![given]);
        if labellings.is_empty() {
            if asked.purpose == Purpose::Study && !asked.is_unlabelled() {
                let are_usual = asked.load.images.is_none() && self.is_named(images[0], IMAGE_NAMES);
                self.refuse_stray_labels(images, &free, are_usual)?;
            }
            labellings.push(Vec::new());
        }
        labellings.truncate(if asked.is_unlabelled() { 1 } else { TRIED });
        let mut readings = Vec::new();
        for found in labellings {
            if images.len() > 2 || !found.is_empty() && found.len() != images.len() {
                let remedy = "give `images` and `labels` one name each, or two: of the training and of the test side";
                return Err(bad_input!("{} are the images; {remedy}", self.describe(images)));
            }
            let own = if asked.is_unlabelled() { &[][..] } else { &found };
            let counts = Vec::from_iter(own.iter().map(|&labels| self.count(labels).unwrap_or(0)));
            // Labels that are not read, and targets that are no classes, still hint at the axis.
            let hints = found.iter().chain(free.iter().filter(|&&own| self.is_named(own, LABEL_NAMES)));
            let hints = Vec::from_iter(hints.flat_map(|&own| self.ends(own)));
            let axes = match self.file.has_samples_first() && asked.load.sample_axis.is_none() || shapes.is_empty() {
                true => vec![None],
                false => layout::sample_axes(&shapes, &counts, &hints, asked, self.is_matlab())
                    .into_iter()
                    .map(Some)
                    .collect(),
            };
            if axes.is_empty() {
                let part = (0..own.len()).find(|&part| !self.ends(images[part]).contains(&counts[part])).unwrap_or(0);
                return Err(self.misfit(images[part], own[part]));
            }
            let is_whole = images.len() == 1 && self.side(images[0]).is_none() && asked.load.sides.is_none();
            let may_list = |&own: &usize| self.side(own).is_none() || names_indices(&self.names[own].0);
            let rest = Vec::from_iter(free.iter().copied().filter(|own| !found.contains(own)).filter(may_list));
            let mut side_options = if is_whole { self.side_options(&rest) } else { Vec::from_iter(sides.clone()) };
            side_options.resize(side_options.len().max(1), Vec::new());
            let part = |(part, &images)| Part { images: vec![images], labels: Vec::from_iter(own.get(part).copied()) };
            let parts = Vec::from_iter(images.iter().enumerate().map(|pair: (usize, _)| part(pair)));
            let has_labels = !found.is_empty();
            let reading = |(axis, sides)| Reading { parts: parts.clone(), sides, axis, has_labels };
            readings.extend(iproduct!(axes, side_options).map(reading));
        }
        Ok(readings)
    }

    /// Whether two variables hold the same values in the same order, as a link and its target do.
    fn are_same(&mut self, first: usize, second: usize) -> bool {
        self.size(first) == self.size(second)
            && matches!([self.read(first), self.read(second)], [Ok(Value::Numbers(a)), Ok(Value::Numbers(b))] if a.iter().eq(&b))
    }

    fn no_images(&self) -> Error {
        if self.all.iter().any(|variable| variable.name == "indptr") {
            return bad_input!(
                "SciPy's sparse format is not supported; save scipy.sparse.load_npz(FILE).toarray() with numpy.save"
            );
        }
        let held = self.all.iter().take(LISTED).map(|variable| printable(&variable.name)).join(", ");
        let unreadable = self.all.iter().find_map(|variable| variable.readable().err());
        bad_input!(
            "found no images: it holds {}; save them as `X` in a .npz or MAT file, or name their variable with \
             images = \"NAME\" under [load] (--images NAME){}",
            if held.is_empty() { "nothing" } else { &held },
            unreadable.map(|cause| format!("; as for {cause}")).unwrap_or_default()
        )
    }
}
