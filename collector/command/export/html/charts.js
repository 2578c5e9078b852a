// What the charts share: one time axis, in nanoseconds from the start, its zoom, and the tip.

function scaled(number, base, units) {
  let unit = 0;
  for (; number >= 999.5 && unit < units.length - 1; unit++) number /= base;
  return `${Number(number.toPrecision(3))} ${units[unit]}`;
}
const formatTime = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
const formatBytes = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const lines = (...all) => all.filter(Boolean).join("\n");

// Both ends stay: a name opens with its program, and ends with what tells it from others.
function cut(text, length) {
  const all = [...text];
  const half = Math.floor((length - 1) / 2);
  return all.length > length ? `${all.slice(0, half).join("")}…${all.slice(-half).join("")}` : text;
}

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
    const lanes = document.querySelector("#lock-timeline .chart");
    const memory = document.querySelector("#memory-timeline .chart");
    this.width = (lanes ?? memory).clientWidth;
    this.left = Math.min(290, this.width * 0.35);
    this.right = this.width - 24;
    for (const [chart, draw] of [[lanes, drawLanes], [memory, drawMemory]]) {
      if (!chart) continue;
      const scrolled = chart.querySelector(".lanes")?.scrollTop ?? 0;
      const scroller = element("div", { className: "lanes" });
      chart.replaceChildren(scroller);
      draw(this, scroller);
      this.addAxis(chart);
      scroller.scrollTop = scrolled;
    }
  }

  name(process) {
    return this.data.processes[process]?.name ?? "unknown";
  }

  identity(process) {
    return lines(this.name(process), this.data.processes[process]?.command);
  }

  // A process's name to the left of a plot. Where room is very short, it is only the job and pid.
  addLabel(svg, x, y, process, after = "") {
    const room = Math.max((this.left - x) / 6.6, 5);
    const name = room < 28 ? this.data.processes[process]?.label : this.name(process);
    return shape(svg, "text", { x, y }, cut(`${name ?? "unknown"}${after}`, room));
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

  // A plot with a grid, and zoom by dragging. The tip under the pointer comes from the `describe`
  // of the shape that is there, or else from the plot's own, which takes the time.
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
      this.showTip(event, selection ? "" : event.target.describe?.() ?? describe?.(this.time(svg, event)));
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

  showTip(event, text) {
    Object.assign(this.tip, { textContent: text ?? "", hidden: !text });
    const left = Math.min(event.clientX + 14, innerWidth - this.tip.offsetWidth - 20);
    const top = Math.min(event.clientY + 16, innerHeight - this.tip.offsetHeight - 8);
    Object.assign(this.tip.style, { left: `${left}px`, top: `${top}px` });
  }
}

addEventListener("DOMContentLoaded", () => {
  if (document.querySelector(".chart"))
    new Charts(JSON.parse(document.getElementById("chart-data").textContent));
});
