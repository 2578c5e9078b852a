// What the charts share: one time axis, in nanoseconds from the start, its zoom, and the tip.

function scaled(number, base, units) {
  let unit = 0;
  for (; number >= 999.5 && unit < units.length - 1; unit++) number /= base;
  return `${Number(number.toPrecision(3))} ${units[unit]}`;
}
function formatTime(ns) {
  const [size, unit] = [[2 * DAY, "days"], [2 * HOUR, "h"], [2 * MINUTE, "min"]].find(([least]) => ns >= least) ?? [];
  return unit ? `${Number((ns / (size / 2)).toPrecision(3))} ${unit}` : scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
}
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

// By a chart's data-kind: the function that draws it, which its own script adds.
const drawers = {};

class Charts {
  constructor(data) {
    this.data = data;
    this.clock = new Clock(data);
    this.tip = document.body.appendChild(element("div", { className: "tip", hidden: true }));
    this.resets = [...document.querySelectorAll(".chart")].map((chart) => {
      const reset = element("button", { onclick: () => this.zoom(0, data.end) }, "Reset zoom");
      chart.parentNode.querySelector("h2").after(reset);
      return reset;
    });
    const lately = [[DAY, "Last 24 hours"], [HOUR, "Last hour"], [5 * MINUTE, "Last 5 minutes"]];
    document.querySelector("#history h2")?.after(...lately
      .filter(([ns]) => data.end > ns * 1.5)
      .map(([ns, name]) => element("button", { onclick: () => this.zoom(data.end - ns, data.end) }, name)));
    this.zoom(0, data.end);
    addEventListener("resize", () => this.draw());
  }

  zoom(from, to) {
    Object.assign(this, { from, to: Math.max(to, from + 100) });
    for (const reset of this.resets) reset.hidden = from === 0 && to === this.data.end;
    this.draw();
  }

  draw() {
    const charts = document.querySelectorAll(".chart");
    this.width = charts[0].clientWidth;
    this.left = Math.round(Math.min(this.data.processes ? 290 : 190, this.width * 0.35));
    this.right = this.width - 24;
    this.ticks = this.clock.ticks(this.from, this.to, this.right - this.left);
    for (const chart of charts) {
      const scrolled = chart.querySelector(".lanes")?.scrollTop ?? 0;
      const scroller = element("div", { className: "lanes" });
      chart.replaceChildren(scroller);
      drawers[chart.dataset.kind](this, scroller);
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

  addAxis(parent) {
    const svg = shape(parent, "svg", { width: this.width, height: 36, class: "axis" });
    const [day, zone] = this.clock.caption(this.from, this.to);
    const room = (this.left - 30) / 6.6;
    shape(svg, "text", { x: 0, y: 15 }, cut(day, room));
    shape(svg, "text", { x: 0, y: 31 }, zone.length > room ? zone.split(" ")[0] : zone);
    for (const { ns, label, below } of this.ticks) {
      const x = Math.min(this.x(ns), this.width - label.length * 3.5);
      shape(svg, "text", { x, y: 15, "text-anchor": "middle", class: "time" }, label);
      if (below) shape(svg, "text", { x, y: 31, "text-anchor": "middle" }, below);
    }
  }

  // The time under one pixel.
  grain() {
    return (this.to - this.from) / (this.right - this.left);
  }

  // A plot with a grid, and zoom by dragging. The tip under the pointer comes from the `describe`
  // of the shape that is there, or else from the plot's own, which takes the time.
  addPlot(parent, height, label, describe) {
    const svg = shape(parent, "svg", { width: this.width, height, role: "img", "aria-label": label });
    for (const x of this.ticks.map(({ ns }) => this.x(ns)))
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
