// The lock timeline and memory over time. They share one time axis, in nanoseconds from the start.

const LANE_HEIGHT = 20;

function scaled(number, base, units) {
  let unit = 0;
  for (; number >= 999.5 && unit < units.length - 1; unit++) number /= base;
  return `${Number(number.toPrecision(3))} ${units[unit]}`;
}
const formatTime = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
const formatBytes = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const cut = (text, length) =>
  [...text].length > length ? [...text].slice(0, length - 1).join("") + "…" : text;

function shape(parent, tag, attributes, text) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  if (text) made.textContent = text;
  return parent.appendChild(made);
}

// The least of 1, 2 and 5 times a power of ten that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

class Charts {
  constructor(data) {
    this.data = data;
    this.tip = document.body.appendChild(element("div", { className: "tip", hidden: true }));
    this.resets = [...document.querySelectorAll(".chart")].map((chart) => {
      const reset = element("button", { onclick: () => this.zoom(0, data.end) }, "Reset zoom");
      chart.parentNode.querySelector("h2").after(reset);
      return reset;
    });
    this.zoom(0, data.end);
    addEventListener("resize", () => this.draw());
  }

  zoom(from, to) {
    Object.assign(this, { from, to: Math.max(to, from + 100) });
    for (const reset of this.resets) reset.hidden = from === 0 && to === this.data.end;
    this.draw();
  }

  draw() {
    const locks = document.querySelector("#lock-timeline .chart");
    const memory = document.querySelector("#memory-timeline .chart");
    this.width = (locks ?? memory).clientWidth;
    this.left = Math.min(170, this.width * 0.35);
    this.right = this.width - 24;
    if (locks) this.drawLocks(locks);
    if (memory) this.drawMemory(memory);
  }

  x(ns) {
    const share = Math.min(Math.max((ns - this.from) / (this.to - this.from), 0), 1);
    return this.left + share * (this.right - this.left);
  }

  time(svg, event) {
    const x = event.clientX - svg.getBoundingClientRect().left;
    const share = Math.min(Math.max((x - this.left) / (this.right - this.left), 0), 1);
    return this.from + share * (this.to - this.from);
  }

  ticks() {
    const step = roundStep(((this.to - this.from) * 90) / Math.max(this.right - this.left, 90));
    const [size, unit] = this.to >= 1e9 ? [1e9, "s"] : [1e6, "ms"];
    const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
    const ticks = [];
    for (let n = Math.ceil(this.from / step); n * step <= this.to && ticks.length < 100; n++)
      ticks.push({ x: this.x(n * step), label: `${((n * step) / size).toFixed(decimals)} ${unit}` });
    return ticks;
  }

  addAxis(parent) {
    const svg = shape(parent, "svg", { width: this.width, height: 20, class: "axis" });
    for (const { x, label } of this.ticks())
      shape(svg, "text", { x, y: 15, "text-anchor": "middle" }, label);
  }

  // A plot with a grid, a tip under the pointer, and zoom by dragging.
  addPlot(parent, height, label, describe) {
    const svg = shape(parent, "svg", { width: this.width, height, role: "img", "aria-label": label });
    for (const { x } of this.ticks())
      shape(svg, "line", { x1: x, x2: x, y1: 0, y2: height, class: "grid" });
    let anchor, selection;
    const dragged = (event) => [anchor, this.time(svg, event)].sort((a, b) => a - b);
    svg.onpointerdown = (event) => {
      anchor = this.time(svg, event);
      selection = shape(svg, "rect", { height, class: "selection" });
      svg.setPointerCapture(event.pointerId);
    };
    svg.onpointermove = (event) => {
      this.showTip(event, selection ? "" : describe(event, this.time(svg, event)));
      if (!selection) return;
      const [from, to] = dragged(event);
      selection.setAttribute("x", this.x(from));
      selection.setAttribute("width", this.x(to) - this.x(from));
    };
    svg.onlostpointercapture = () => {
      selection?.remove();
      selection = null;
    };
    svg.onpointerup = (event) => {
      const [from, to] = dragged(event);
      if (selection && this.x(to) - this.x(from) > 4) this.zoom(from, to);
    };
    svg.onpointerleave = () => (this.tip.hidden = true);
    return svg;
  }

  // Fills the chart with a plot that scrolls above its axis.
  addLanes(chart, height, label, describe) {
    const scrolled = chart.querySelector(".lanes")?.scrollTop ?? 0;
    const lanes = element("div", { className: "lanes" });
    chart.replaceChildren(lanes);
    const svg = this.addPlot(lanes, height, label, describe);
    this.addAxis(chart);
    lanes.scrollTop = scrolled;
    return svg;
  }

  showTip(event, text) {
    Object.assign(this.tip, { textContent: text ?? "", hidden: !text });
    const left = Math.min(event.clientX + 14, innerWidth - this.tip.offsetWidth - 20);
    const top = Math.min(event.clientY + 16, innerHeight - this.tip.offsetHeight - 8);
    Object.assign(this.tip.style, { left: `${left}px`, top: `${top}px` });
  }

  drawLocks(chart) {
    const { locks, processes } = this.data;
    const rows = locks.reduce((sum, lock) => sum + 1 + lock.lanes.length, 0);
    const svg = this.addLanes(chart, rows * LANE_HEIGHT + 4, "Who held and who waited for each lock",
      (event) => event.target.describe?.());
    let y = 0;
    for (const lock of locks) {
      shape(svg, "text", { x: 0, y: y + 14, class: "strong" }, cut(lock.name, this.width / 8))
        .describe = () => lock.path;
      y += LANE_HEIGHT;
      for (const lane of lock.lanes.sort((a, b) => a.process - b.process)) {
        const name = processes[lane.process] ?? "unknown";
        shape(svg, "text", { x: 10, y: y + 14 }, cut(name, this.left / 7)).describe = () => name;
        this.drawLane(svg, lane, name, y);
        y += LANE_HEIGHT;
      }
    }
  }

  // A span that would add no pixel to those before it is left out until the view is closer.
  drawLane(svg, lane, name, y) {
    for (const kind of ["wait", "hold"]) {
      let covered = -Infinity;
      for (const [start, duration, unfinished, holder] of lane[kind]) {
        if (start > this.to || start + duration < this.from) continue;
        const x = this.x(start);
        const width = Math.max(this.x(start + duration) - x, 1.5);
        if (x + width < covered + 1 && !unfinished) continue;
        covered = x + width;
        const inset = kind === "wait" ? 6 : 2;
        const box = { x, width, y: y + inset, height: LANE_HEIGHT - 2 * inset, rx: 1.5 };
        shape(svg, "rect", { ...box, class: unfinished ? `${kind} unfinished` : kind }).describe = () => [
          `${name} ${kind === "hold" ? "held it" : "waited"} for ${formatTime(duration)}`,
          holder === undefined ? "" : `Holder: ${this.data.processes[holder] ?? "unknown"}`,
          unfinished ? "Not over when last seen" : "",
        ].filter(Boolean).join("\n");
      }
    }
  }

  // A lane for each process and device, all on one scale.
  drawMemory(chart) {
    const series = this.data.memory;
    const height = series.length === 1 ? 130 : series.length <= 4 ? 48 : 36;
    const highest = Math.max(...series.map((one) => one.peak));
    const svg = this.addLanes(chart, series.length * height + 4, "Device memory over time", (event, ns) => {
      const one = series[Math.floor((event.clientY - svg.getBoundingClientRect().top) / height)];
      const point = one && ns <= one.end && one.points.findLast(([start]) => start <= ns);
      if (!point) return "";
      const [start, live, peak] = point;
      return `${one.label}\n${formatBytes(ns < start + one.step ? peak : live)} at ${formatTime(ns)}`;
    });
    series.forEach((one, index) => {
      const floor = (index + 1) * height;
      shape(svg, "line", { x1: this.left, x2: this.right, y1: floor, y2: floor, class: "grid" });
      shape(svg, "text", { x: 0, y: floor - height / 2, class: "strong" }, cut(one.label, this.left / 8));
      shape(svg, "text", { x: 0, y: floor - height / 2 + 15 }, `peak ${formatBytes(one.peak)}`);
      const d = this.memoryPath(one, (bytes) => floor - (bytes / highest) * (height - 6));
      if (!d) return;
      shape(svg, "path", { d: `${d}V${floor}H${this.x(one.points[0][0])}Z`, class: "area" });
      shape(svg, "path", { d, class: "series" });
    });
  }

  // Within a step only the peak and the last level are known, so the peak is drawn for all of it.
  memoryPath({ points, step, end }, y) {
    if (points[0][0] > this.to || end < this.from) return "";
    const before = points.findLast(([start]) => start + step <= this.from);
    let path = `M${this.x(points[0][0])} ${y(before?.[1] ?? 0)}`;
    for (const [start, live, peak] of points)
      if (start + step > this.from && start <= this.to)
        path += `H${this.x(start)}V${y(peak)}H${this.x(Math.min(start + step, end))}V${y(live)}`;
    return `${path}H${this.x(end)}`;
  }
}

addEventListener("DOMContentLoaded", () => {
  if (document.querySelector(".chart"))
    new Charts(JSON.parse(document.getElementById("chart-data").textContent));
});
