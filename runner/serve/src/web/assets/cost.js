// What the workspace has used: totals, a bar for each hour or day, and a row for each model.

import { count, dollars, element } from "./dom.js";

const DAY_MS = 86_400_000;

/** The last 24 hours if all use falls in them, else the last 30 days, in the browser's time zone. */
function periods(quarters) {
  const spent = Object.entries(quarters).map(([start, used]) => ({ time: start * 1000, ...used }));
  const isHourly = spent.every(({ time }) => time > Date.now() - (DAY_MS * 23) / 24);
  const now = new Date();
  const today = [now.getFullYear(), now.getMonth()];
  const startOf = (back) =>
    isHourly ? new Date(...today, now.getDate(), now.getHours() - back) : new Date(...today, now.getDate() - back);
  const length = isHourly ? 24 : 30;
  const bars = Array.from({ length }, (_, index) => {
    const [start, end] = [startOf(length - 1 - index), startOf(length - 2 - index)];
    const within = spent.filter(({ time }) => time >= start && time < end);
    const sum = (key) => within.reduce((total, used) => total + used[key], 0);
    const label = start.toLocaleString([], isHourly ? { hour: "numeric" } : { month: "short", day: "numeric" });
    return { label, cost: sum("cost"), tokens: sum("tokens") };
  });
  return { bars, unit: isHourly ? "hour" : "day" };
}

function chart(quarters, isPriced) {
  const { bars, unit } = periods(quarters);
  const [key, format] = isPriced ? ["cost", dollars] : ["tokens", count];
  const highest = Math.max(...bars.map((bar) => bar[key]));
  const column = (bar) => {
    const title = `${bar.label}: ${format(bar[key])}`;
    const node = element("span.bar", { title, role: "img", ariaLabel: title });
    node.style.height = `${highest && (bar[key] / highest) * 100}%`;
    return node;
  };
  return element(
    "section.card",
    element("h4", `${isPriced ? "Cost" : "Tokens"} by ${unit}`),
    element("p.muted", format(highest)),
    element("div.chart", bars.map(column)),
    element(
      "div.axis.muted",
      [0, bars.length / 2, -1].map((index) => element("span", bars.at(index).label)),
    ),
  );
}

export function costView({ totals, quarters }) {
  const price = ({ cost, calls, unpricedCalls }) => (unpricedCalls < calls ? dollars(cost) : "no price");
  const figure = (name, value) => element("div.card", element("h4", name), element("p.figure", value));
  const row = (tag, cells) =>
    element(
      "tr",
      cells.map((cell) => element(tag, cell)),
    );
  const models = Object.entries(totals.byModel).map(([model, used]) =>
    row("td", [model, count(used.calls), count(used.totalTokens), price(used)]),
  );
  return [
    element(
      "div.figures",
      figure("Cost", price(totals)),
      figure("Tokens", count(totals.totalTokens)),
      figure("Calls", count(totals.calls)),
    ),
    chart(quarters, totals.unpricedCalls < totals.calls),
    element("section.card", element("table", row("th", ["Model", "Calls", "Tokens", "Cost"]), models)),
    totals.unpricedCalls > 0 && element("p.muted", `Calls without a price: ${count(totals.unpricedCalls)}.`),
  ];
}
