// Plots of rates over time, each a stack of the same layers.
//
// A layer is {name, groups}, a group is a list of series, and a series is a list of steps:
// [start, duration, its value in each plot…], with null for a value that was not measured.
// A plot is {title, unit, cap}. No group adds up to more than its cap.

const MOST_LAYERS = 8;
const PLOT_TOP = 14;
const ROUNDING = 1e-9;
const UNITS = {
  number: (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 }),
  share: (value) => `${Number((value * 100).toPrecision(value < 0.1 ? 2 : 3))}%`,
  bytes: formatBytes,
};

drawers.plots = (charts, parent) => {
  const { plots, layers } = charts.data;
  drawPlots(charts, parent, plots, layers.map(({ name, steps }) => ({ name, groups: [[steps]] })));
};

// A layer's means in `count` equal columns from `from` to `to`, and where they lack something.
function meansOf(layer, plot, index, from, to, count) {
  const means = new Float64Array(count), unmeasured = new Uint8Array(count);
  const scale = count / (to - from);
  const cap = plot.cap ?? Infinity;
  for (const group of layer.groups) {
    const sums = plot.cap && group.length > 1 ? new Float64Array(count) : means;
    for (const steps of group)
      for (const step of steps) {
        const left = Math.max((step[0] - from) * scale, 0);
        const right = Math.min((step[0] + step[1] - from) * scale, count);
        const value = step[index + 2];
        if (value === 0 || right < ROUNDING || left > count - ROUNDING) continue;
        for (let x = Math.floor(left); x < right; x++)
          if (value === null) unmeasured[x] = 1;
          else sums[x] += Math.min(value, cap) * (Math.min(right, x + 1) - Math.max(left, x));
      }
    if (sums !== means) sums.forEach((sum, x) => (means[x] += Math.min(sum, cap)));
  }
  return { means, unmeasured };
}

// The layers that have most of any plot in view keep their place. The others become one.
function largestLayers(charts, plots, layers) {
  const parts = layers.map(() => 0);
  plots.forEach((plot, index) => {
    const means = layers.map((layer) => meansOf(layer, plot, index, charts.from, charts.to, 1).means[0]);
    const total = means.reduce((sum, mean) => sum + mean, 0);
    means.forEach((mean, i) => (parts[i] += total && mean / total));
  });
  const ranked = layers.map((layer, i) => i).sort((a, b) => parts[b] - parts[a]);
  const kept = new Set(layers.length <= MOST_LAYERS
    ? ranked
    : ranked.slice(0, MOST_LAYERS - 1).filter((i) => parts[i] >= 0.01));
  const shown = layers.filter((layer, i) => kept.has(i)), rest = layers.filter((layer, i) => !kept.has(i));
  const free = [...Array(MOST_LAYERS).keys()].filter((colour) => !shown.some((layer) => layer.colour === colour));
  const coloured = shown.map((layer) => ({ ...layer, colour: layer.colour ?? free.shift() }));
  const others = { name: `${rest.length.toLocaleString("en")} ${shown.length ? "others" : "together"}`, colour: "rest", groups: rest.flatMap(({ groups }) => groups) };
  return rest.length ? [...coloured, others] : coloured;
}

// `mostInAll` bounds the stack of a plot that has a cap.
function drawPlots(charts, parent, plots, allLayers, mostInAll = Infinity) {
  const layers = largestLayers(charts, plots, allLayers);
  const legend = element("div", { className: "legend" }, ...layers.map((layer) => {
    const key = element("i", { style: `background: var(--layer-${layer.colour})` });
    const { onclick, title = layer.name } = layer;
    return element(onclick ? "button" : "span", { onclick, title }, key, cut(layer.name, 60));
  }));
  parent.before(legend);
  plots.forEach((plot, index) => {
    if (plot.hidden) return;
    const most = plot.cap ? mostInAll : Infinity;
    const svg = charts.addPlot(parent, plot.height ?? (plots.length > 2 ? 96 : 150), `${plot.title} over time`,
      (ns) => describeMeans(charts, layers, plot, index, most, ns));
    svg.classList.add("plot");
    drawStack(charts, svg, layers, plot, index, most);
  });
  if (parent.querySelector(".unmeasured"))
    legend.append(element("span", {}, element("i", { className: "dotted" }), "not measured"));
}

function drawStack(charts, svg, layers, plot, index, most) {
  const count = Math.max(Math.floor(charts.right - charts.left), 1);
  const height = svg.height.baseVal.value;
  const columns = layers.map((layer) => meansOf(layer, plot, index, charts.from, charts.to, count));
  const sums = columns[0].means.map((_, x) => columns.reduce((sum, { means }) => sum + means[x], 0));
  const peak = Math.min(Math.max(...sums), most);
  const top = most < Infinity ? most : plot.unit === "bytes" ? peak || 1 : roundTop(peak);
  const y = (value) => (height - 1 - (value / top) * (height - 1 - PLOT_TOP)).toFixed(1);
  const lacks = sums.map((_, x) => columns.some(({ unmeasured }) => unmeasured[x]));
  const mean = sums.reduce((sum, value) => sum + Math.min(value, most), 0) / count;
  const [isKnown, isPartial] = [peak > 0 || !lacks.includes(1), lacks.includes(1)];
  const format = UNITS[plot.unit];

  shape(svg, "text", { x: 0, y: PLOT_TOP + 10, class: "strong" }, cut(plot.title, (charts.left - 40) / 7));
  shape(svg, "text", { x: 0, y: PLOT_TOP + 27 },
    isKnown ? `mean ${isPartial ? "≥ " : ""}${format(mean)}` : "not measured");
  for (const level of [0, top])
    shape(svg, "line", { x1: charts.left, x2: charts.right, y1: y(level), y2: y(level), class: "grid" });
  if (isKnown) shape(svg, "text", { x: charts.left - 6, y: PLOT_TOP + 10, "text-anchor": "end" }, format(top));
  drawUnmeasured(charts, svg, lacks, height);

  let floors = sums.map(() => 0);
  layers.forEach((layer, i) => {
    const roofs = floors.map((floor, x) => floor + columns[i].means[x] * Math.min(most / sums[x], 1));
    let area = "", outline = "";
    for (let x = 0, end; x < count; x = end) {
      const [floor, roof] = [y(floors[x]), y(roofs[x])];
      const isEmpty = (at) => !columns[i].means[at];
      for (end = x + 1; end < count && isEmpty(end) === isEmpty(x) && y(floors[end]) === floor && y(roofs[end]) === roof;) end++;
      if (isEmpty(x)) continue;
      area += `M${charts.left + x} ${floor}V${roof}H${charts.left + end}V${floor}Z`;
      outline += `M${charts.left + x} ${roof}H${charts.left + end}`;
    }
    const style = `--colour: var(--layer-${layer.colour})`;
    shape(svg, "path", { d: area, class: "area", style });
    shape(svg, "path", { d: outline, class: "series", style });
    floors = roofs;
  });
}

// A round number, not far above the peak.
function roundTop(peak) {
  const step = roundStep((peak || 1) / 8);
  return Math.ceil((peak || 1) / step - 1e-6) * step;
}

function drawUnmeasured(charts, svg, lacks, height) {
  for (let x = lacks.indexOf(1), end; x >= 0; x = lacks.indexOf(1, end)) {
    end = lacks.includes(0, x) ? lacks.indexOf(0, x) : lacks.length;
    let d = "";
    for (let at = Math.ceil(x / 6) * 6; at < end || !d; at += 6)
      d += `M${charts.left + Math.min(at, end - 1)} ${PLOT_TOP}V${height}`;
    shape(svg, "path", { d, class: "unmeasured" });
  }
}

// Over the time around `ns` in which no step starts or ends, or over a pixel if that is longer.
function describeMeans(charts, layers, plot, index, most, ns) {
  let [from, to] = [0, charts.data.end];
  for (const steps of layers.flatMap(({ groups }) => groups.flat()))
    for (const [start, duration] of steps)
      for (const edge of [start, start + duration])
        if (edge <= ns) from = Math.max(from, edge);
        else to = Math.min(to, edge);
  const grain = charts.grain();
  if (to - from < grain) {
    from = Math.min(Math.max(ns - grain / 2, 0), charts.data.end - grain);
    to = from + grain;
  }
  const format = UNITS[plot.unit];
  let [total, isPartial] = [0, false];
  const parts = layers.map((layer) => {
    const { means: [mean], unmeasured: [lacks] } = meansOf(layer, plot, index, from, to, 1);
    total += mean;
    isPartial ||= lacks;
    const value = !lacks ? format(mean) : mean ? `${format(mean)} or more` : "not measured";
    return (mean || lacks) && layers.length > 1 && `${value}: ${layer.name}`;
  });
  const sum = format(Math.min(total, most));
  return lines(
    `${plot.title}: ${!isPartial ? sum : total ? `${sum} or more` : "not measured"}`,
    `${charts.clock.range(from, to)} (${formatTime(to - from)})`,
    ...parts.reverse(),
  );
}
