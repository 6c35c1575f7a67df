// Line charts, drawn at the width that they have so that their text keeps its size.

import { fill, h } from "./dom.js";

const HUES = [260, 55, 150, 25, 310, 200, 100, 350];
export const colourOf = (n) =>
  n < HUES.length ? `oklch(0.64 0.16 ${HUES[n]})` : `oklch(0.5 0.09 ${HUES[n % HUES.length] + 20})`;

// An element that calls `draw(width)` whenever its width changes, or `redraw` is called.
export function canvas(draw) {
  const element = h("div");
  let drawnAt = 0;
  element.redraw = () => (drawnAt = element.clientWidth) && fill(element, draw(drawnAt));
  new ResizeObserver(() => element.clientWidth !== drawnAt && element.redraw()).observe(element);
  return element;
}

function ticksTo(top, most, steps = [1, 2, 5, 10]) {
  const unit = 10 ** Math.floor(Math.log10(top / most));
  const step = steps.map((each) => each * unit).find((each) => top / each <= most);
  return Array.from({ length: Math.ceil(top / step - 1e-9) + 1 }, (_, n) => n * step);
}

// Each of `curves` has `points` as [x, y], and may have a `colour` and be `dashed`.
export function lineChart(curves, { width, height, label, xText, yText, xUnit = 1 }) {
  const points = curves.flatMap((curve) => curve.points);
  const most = (axis) => points.reduce((top, point) => Math.max(top, point[axis]), 0) || 1;
  const [xTop, yTicks] = [most(0), ticksTo(most(1), height < 200 ? 3 : 5)];
  const xTicks = ticksTo(xTop / xUnit, Math.max(width / 90, 2)).map((tick) => tick * xUnit);
  const [left, right, top, bottom] = [44, width - 20, 8, height - 22];
  const x = (value) => left + ((right - left) * value) / xTop;
  const y = (value) => bottom - ((bottom - top) * value) / yTicks.at(-1);
  const path = ({ points, colour, dashed }) => {
    const d = points.map(([a, b], n) => `${n ? "" : `M${x(a)} ${y(b)}`}L${x(a)} ${y(b)}`).join("");
    return h(`path.curve.${dashed ? "dashed" : ""}`, { d, colour });
  };
  return h(
    "svg",
    { width, height, role: "img", "aria-label": label },
    yTicks.map((tick) => [
      h("line.rule", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      h("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, yText(tick)),
    ]),
    xTicks
      .filter((tick) => tick <= xTop)
      .map((tick) =>
        h("text", { x: x(tick), y: height - 4, "text-anchor": "middle" }, xText(tick))
      ),
    curves.map(path),
  );
}
