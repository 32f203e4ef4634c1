//! A picture clean, corrupted and as each model restores it, each with a zoomed inset and its PSNR.

use std::path::Path;

use image::RgbImage;
use itertools::{Itertools, iproduct};

use super::figure::Figure;
use super::panel::{Anchor, Colour, FONT, LINE, Panel, Position, Shape, Text, WIDTH};
use crate::csv_text;
use crate::data::picture::write::shown_channels;
use crate::data::{NoiseKind, whole};
use crate::error::Result;
use crate::report::recorded::Results;
use crate::report::table::grouped;
use crate::report::terms::noise_kind;
use crate::results::pictures::{FOLDER, Scored, Version};
use crate::text::listed;

const MARGIN: f64 = 8.0;
const GAP: f64 = 4.0;
const COLUMNS: usize = 2;
/// A tile keeps so many pixels a side at most. The PNG files have them all.
const MOST_PIXELS: u32 = 256;
/// The inset shows a square of this share of the shorter side, at the second share of it.
const DETAIL: f64 = 0.14;
const INSET: f64 = 0.46;
const FRAME: Colour = 0xffd400;

struct Tile {
    name: String,
    psnr: Option<f64>,
    image: RgbImage,
}

/// A square of a picture: its left and top pixel, and its side.
#[derive(Clone, Copy)]
struct Detail([u32; 2], u32);

pub fn draw(spec: &Results) -> Result<Option<Figure>> {
    let (scored, first_seed) = (spec.details::<Scored>()?, spec.manifest.spec.seeds.iter().min());
    let firsts = scored.iter().filter(|(fit, _)| Some(&fit.seed) == first_seed && spec.is_entry(&fit.model));
    let firsts = firsts.map(|(fit, all)| (fit, &all[0]));
    let (mut panels, mut rows) = (Vec::new(), Vec::new());
    for ((dataset, noise), fits) in grouped(firsts, |(fit, _)| (&fit.dataset, &fit.noise)) {
        let (fit, first) = fits[0];
        let given = [(Version::Clean, None), (Version::Corrupted, Some(first.corrupted_psnr))];
        let given = given.map(|(version, psnr)| (version, fit, version.name().to_owned(), psnr));
        let restored =
            fits.iter().map(|(fit, own)| (Version::Restored, *fit, spec.proper_name(&fit.model), Some(own.psnr)));
        let mut tiles = Vec::new();
        for (version, fit, name, psnr) in given.into_iter().chain(restored) {
            let image = open(&version.path(&spec.folder, fit, &first.picture))?;
            tiles.extend(image.map(|image| Tile { name, psnr, image }));
        }
        if tiles.is_empty() || !tiles.iter().map(|tile| tile.image.dimensions()).all_equal() {
            continue;
        }
        let mut title = format!("{}: {}", spec.manifest.spec.scenario_title(dataset, noise), first.picture);
        if ![1, 3].contains(&first.channels) {
            title += &format!(", bands {}", listed(shown_channels(first.channels).iter().map(|band| band + 1)));
        }
        panels.push(panel(&title, &tiles));
        for Tile { name, psnr, .. } in tiles {
            let psnr = psnr.map(|psnr| format!("{psnr:.2}")).unwrap_or_default();
            rows.push(vec![dataset.clone(), noise.clone(), first.picture.clone(), name, psnr]);
        }
    }
    let has_holes = rows.iter().any(|row| noise_kind(&row[1]).split('+').any(|kind| kind == NoiseKind::Masked.name()));
    let caption = format!(
        "The first picture: clean, as the models saw it{}, and as each restores it. The inset enlarges the framed \
         square, and the number is the PSNR. The folder “{FOLDER}” has them at full size.",
        if has_holes { " with any holes in black" } else { "" }
    );
    let csv = csv_text::table(["dataset", "noise", "picture", "view", "psnr"], rows);
    Ok((!panels.is_empty()).then_some(Figure { caption, panels, csv }))
}

/// The results need not have come with their pictures.
fn open(path: &Path) -> Result<Option<RgbImage>> {
    path.is_file().then(|| whole::colours(path)).transpose()
}

/// Of the squares near the middle, that in which neighbouring pixels differ most.
fn busiest(image: &RgbImage) -> Detail {
    let (width, height) = image.dimensions();
    let side = ((DETAIL * f64::from(width.min(height))) as u32).max(8).min(width.min(height));
    let green = |x, y| u64::from(image.get_pixel(x, y)[1]);
    let contrast = |&[left, top]: &[u32; 2]| -> u64 {
        let pixels = iproduct!(top + 1..top + side, left + 1..left + side);
        pixels.map(|(y, x)| green(x, y).abs_diff(green(x - 1, y)) + green(x, y).abs_diff(green(x, y - 1))).sum()
    };
    // These keep clear of the inset, at the bottom right.
    let corners = iproduct!(1..6, 1..4).map(|(x, y)| [(width - side) * x / 7, (height - side) * y / 7]);
    Detail(corners.max_by_key(contrast).expect("there are corners"), side)
}

/// So many `pixels` of `image` from `start` on, thinned evenly if they are too many, in a box with this corner and size.
fn part(image: &RgbImage, start: [u32; 2], pixels: [u32; 2], corner: Position, size: (f64, f64)) -> Shape {
    let thinning = (f64::from(pixels[0].max(pixels[1])) / f64::from(MOST_PIXELS)).max(1.0);
    let [columns, rows] = pixels.map(|count| ((f64::from(count) / thinning) as u32).max(1));
    let at = |axis: usize, index: u32| start[axis] + (f64::from(index) * thinning) as u32;
    let levels = iproduct!(0..rows, 0..columns).flat_map(|(y, x)| image.get_pixel(at(0, x), at(1, y)).0).collect();
    Shape::Image { corner, size, columns, rows, levels }
}

fn panel(title: &str, tiles: &[Tile]) -> Panel {
    let (mut panel, room) = (Panel::new(title), (WIDTH - 2.0 * MARGIN + GAP) / COLUMNS as f64 - GAP);
    let (pixels, Detail(start, side)) = (<[u32; 2]>::from(tiles[0].image.dimensions()), busiest(&tiles[0].image));
    let zoom = room / f64::from(pixels[0].max(pixels[1]));
    let [width, height] = pixels.map(|count| zoom * f64::from(count));
    let inset = INSET * width.min(height);
    for row in tiles.chunks(COLUMNS) {
        for (column, Tile { name, psnr, image }) in row.iter().enumerate() {
            let (middle, top) = (MARGIN + column as f64 * (room + GAP) + room / 2.0, panel.height);
            let (left, corner) = (middle - width / 2.0, (middle + width / 2.0 - inset, top + height - inset));
            panel.shapes.push(part(image, [0, 0], pixels, (left, top), (width, height)));
            panel.shapes.push(part(image, start, [side; 2], corner, (inset, inset)));
            let framed = (left + zoom * f64::from(start[0]), top + zoom * f64::from(start[1]));
            for ((x, y), side) in [(framed, zoom * f64::from(side)), (corner, inset)] {
                panel.rule([(x, y), (x + side, y), (x + side, y + side), (x, y + side), (x, y)], FRAME);
            }
            let label = psnr.map_or(name.clone(), |psnr| format!("{name}, {psnr:.2} dB"));
            panel.write(Text::new(&label, (middle, top + height + 0.7 * LINE), FONT, Anchor::Middle, room));
        }
        panel.height += height + 1.6 * LINE;
    }
    panel
}
