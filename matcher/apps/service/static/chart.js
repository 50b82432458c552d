// One product's prices over time. A line breaks where the offer could not be bought.

import { element } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [560, 300, 62, 30, 16, 30];
const [DAY, COLOURS, MOST_TICKS] = [86_400_000, 8, 5];

function shape(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

function priceTicks(prices) {
  const [low, high] = [Math.min(...prices), Math.max(...prices)];
  const rough = (high - low || high / 5) / (MOST_TICKS - 1);
  const step = [1, 2, 5, 10].map((one) => one * 10 ** Math.floor(Math.log10(rough))).find((one) => one >= rough);
  const [first, last] = [Math.max(Math.ceil(low / step - 1.2), 0), Math.floor(high / step + 1.2)];
  return Array.from({ length: last - first + 1 }, (_, place) => (first + place) * step);
}

export function priceLines(lines, ours) {
  const prices = lines.flatMap(({ points }) => points.map(([, price]) => price)).filter(Boolean);
  if (!prices.length) return element("div", { className: "card table" }, element("p", { className: "faint" }, "There is no price to draw."));
  const times = lines.flatMap(({ points, until }) => [points[0][0], until]).map(Date.parse);
  const [start, end, ticks] = [Math.min(...times), Math.max(...times), priceTicks([...prices, ours].filter(Boolean))];
  const x = (time) => LEFT + (WIDTH - LEFT - RIGHT) * (end > start ? (0.96 * (time - start)) / (end - start) + 0.02 : 0.5);
  const y = (price) => TOP + ((HEIGHT - TOP - BOTTOM) * (ticks.at(-1) - price)) / (ticks.at(-1) - ticks[0]);
  const across = (price, name) => shape("path", { d: `M${LEFT} ${y(price)}H${WIDTH - RIGHT}`, class: name });
  const sellers = [...new Set(lines.map(({ seller }) => seller))];
  const colour = (seller) => `series-${sellers.indexOf(seller) % COLOURS}`;

  const drawn = ticks.flatMap((price) => [across(price, "grid"), shape("text", { x: LEFT - 8, y: y(price) + 4, "text-anchor": "end" }, price.toLocaleString("en"))]);
  for (let time = start; time <= end; time += DAY * Math.max(Math.ceil((end - start) / DAY / MOST_TICKS), 1)) {
    const words = new Date(time).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
    drawn.push(shape("text", { x: x(time), y: HEIGHT - 8, "text-anchor": "middle" }, words));
  }
  if (ours) drawn.push(across(ours, "ours"));
  for (const { seller, points, until } of lines) {
    const steps = points.map(([day, price], place) => {
      const [from, next] = [x(Date.parse(day)), x(Date.parse(points[place + 1]?.[0] ?? until))];
      return price ? `${points[place - 1]?.[1] ? "L" : "M"}${from} ${y(price)}H${next}` : "";
    });
    const dot = ([day, price]) => shape("circle", { cx: x(Date.parse(day)), cy: y(price), r: 4 }, shape("title", {}, `${seller}, ${day}: ${price}`));
    drawn.push(shape("g", { class: colour(seller) }, shape("path", { d: steps.join("") }), ...points.filter(([, price]) => price).map(dot)));
  }
  const legend = [...sellers.map((seller) => element("span", { className: colour(seller) }, seller)), ours && element("span", { className: "ours" }, "Our price today")];
  const chart = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Each seller's price over time" }, ...drawn);
  return element("div", { className: "card chart" }, chart, element("p", {}, ...legend));
}
