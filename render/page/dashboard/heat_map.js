import {linkTo} from "./address.js";
import {box, tag} from "./dom.js";
import {card, choice} from "./parts.js";
import {percent} from "./words.js";

const MOST_LABELLED = 60;
const MOST_LARGE = 800;

// In the order of a HeatCell.
const MEASURES = {colocation: "Colocation", cpu: "CPU", memory: "Memory"};
const MEANINGS = [
  "Of the CPU that a node's other pods leave idle, the share that its offline pods use.",
  "The share of each node's allocatable CPU that is in use.",
  "The share of each node's allocatable memory that is in use.",
];

/** @param {number | null} share */
function shade(share) {
  return share === null ? "heat-unknown" : `heat-${Math.min(Math.ceil(share * 5 - 0.025), 5)}`;
}

/**
 * A cell for each node. The Nodes page has the same figures for a keyboard, once there are too many to label.
 * @param {Overview} data
 * @param {URLSearchParams} query
 */
export function heatMap({heat, cpu}, query) {
  const names = Object.keys(MEASURES);
  const colocating = cpu.lent > 0 || cpu.borrowed > 0;
  const measure = names.find((name) => name === query.get("heat")) || (colocating ? "colocation" : "cpu");
  const index = names.indexOf(measure);
  const labelled = heat.length <= MOST_LABELLED;
  const cells = heat.map(([name, ...shares]) => {
    const value = percent(shares[index]);
    const attributes = {href: linkTo("nodes", {q: name}), title: `${name}: ${value}`, tabindex: !labelled && -1};
    return tag(`a.${shade(shares[index])}`, attributes, labelled && [box("b", value), box("span", name)]);
  });
  const size = labelled ? "labelled" : heat.length <= MOST_LARGE ? "large" : "small";
  const scale = [0, 0.2, 0.4, 0.6, 0.8, 1].map((share) => box(`i.${shade(share)}`));
  return card(
    "Heat map",
    choice("Measure", "heat", MEASURES, measure),
    heat.length === 0
      ? box("p.empty", "The cluster has no nodes.")
      : tag(`div.heat.${size}`, {"aria-hidden": !labelled && "true"}, cells),
    box(
      "div.key",
      box("p", MEANINGS[index], index === 0 && !colocating && " No node lends any room now."),
      box("div.scale", "0%", scale, "100%")
    )
  );
}
