// Each GPU's memory, stacked by process, with its capacity and its out-of-memory errors.

const KEY_HEIGHT = 17;
const HEADING_HEIGHT = 34;

const layerName = (charts, layer) =>
  layer.processes > 1 ? `${layer.processes} others` : charts.name(layer.process);
const layerColour = (layer, index) => `--colour: var(--layer-${layer.processes > 1 ? "rest" : index})`;

drawers.memory = (charts, parent) => {
  const { gpus } = charts.data;
  for (const gpu of gpus) {
    const least = gpus.length === 1 ? 190 : gpus.length <= 4 ? 120 : 64;
    const height = HEADING_HEIGHT + Math.max(least, gpu.layers.length * KEY_HEIGHT + 6);
    const svg = charts.addPlot(parent, height, `The memory of ${gpu.name} over time`,
      (ns) => describeLevels(charts, gpu, ns));
    // A job that uses a sliver of its GPU would be a flat line under the capacity.
    const isTight = gpu.errors.length > 0 || gpu.peak >= gpu.capacity / 4;
    const top = Math.max(gpu.peak, isTight ? gpu.capacity : 0, 1);
    const y = (bytes) => height - 1 - (bytes / top) * (height - 1 - HEADING_HEIGHT);
    const capacity = gpu.capacity ? ` of ${formatBytes(gpu.capacity)}` : "";
    const heading = shape(svg, "text", { x: 0, y: HEADING_HEIGHT - 8 });
    shape(heading, "tspan", { class: "strong" }, gpu.name);
    // The peaks of two processes within one step may not have met.
    const about = gpu.layers.length > 1 ? "~" : "";
    shape(heading, "tspan", { dx: 8 }, `peak ${about}${formatBytes(gpu.peak)}${capacity}`);
    drawLayers(charts, svg, gpu, y);
    drawKey(charts, svg, gpu, height);
    const isFull = isTight && gpu.capacity > 0;
    const level = y(isFull ? gpu.capacity : top);
    shape(svg, "line", { x1: charts.left, x2: charts.right, y1: level, y2: level, class: isFull ? "capacity" : "grid" });
    if (charts.width > 760)
      shape(svg, "text", { x: charts.left + 4, y: level - 5 },
        isFull ? `capacity ${formatBytes(gpu.capacity)}` : formatBytes(top));
    for (const error of gpu.errors) drawError(charts, svg, error, height);
  }
};

// In the order of the stack, so that the eye finds a layer without its colour.
function drawKey(charts, svg, gpu, height) {
  gpu.layers.forEach((layer, index) => {
    const y = height - 4 - index * KEY_HEIGHT;
    shape(svg, "rect", { x: 0, y: y - 9, width: 10, height: 10, rx: 2, class: "key", style: layerColour(layer, index) });
    const isSum = layer.processes > 1;
    const label = isSum
      ? shape(svg, "text", { x: 16, y }, layerName(charts, layer))
      : charts.addLabel(svg, 16, y, layer.process);
    label.describe = () => lines(!isSum && charts.identity(layer.process), `peak ${formatBytes(layer.peak)}`);
  });
}

// A step is [start, bytes of each layer…], and lasts until the next.
function drawLayers(charts, svg, gpu, y) {
  const first = Math.max(gpu.steps.findLastIndex(([start]) => start <= charts.from), 0);
  const steps = gpu.steps.slice(first);
  const floors = steps.map(() => 0);
  gpu.layers.forEach((layer, index) => {
    let area = "", outline = "";
    for (let i = 0; i + 1 < steps.length && steps[i][0] <= charts.to; i++) {
      const bytes = steps[i][index + 1];
      if (!bytes) continue;
      const [left, right] = [charts.x(steps[i][0]), charts.x(steps[i + 1][0])];
      const [floor, roof] = [y(floors[i]), y((floors[i] += bytes))];
      area += `M${left} ${floor}V${roof}H${right}V${floor}Z`;
      outline += `M${left} ${roof}H${Math.max(right, left + 1)}`;
    }
    const style = layerColour(layer, index);
    shape(svg, "path", { d: area, class: "area", style });
    shape(svg, "path", { d: outline, class: "series", style });
  });
}

function describeLevels(charts, gpu, ns) {
  const [, ...levels] = gpu.steps.findLast(([start]) => start <= ns) ?? [];
  const total = levels.reduce((sum, bytes) => sum + bytes, 0);
  const parts = gpu.layers.map((layer, index) =>
    levels[index] && `${formatBytes(levels[index])}: ${layerName(charts, layer)}`);
  return total ? lines(`${formatBytes(total)} at ${charts.clock.instant(ns, charts.grain())}`, ...parts.reverse()) : "";
}

function drawError(charts, svg, error, height) {
  if (error.at < charts.from || error.at > charts.to) return;
  const x = charts.x(error.at);
  const top = HEADING_HEIGHT - 3;
  const describe = () => lines(
    `Out of memory at ${charts.clock.instant(error.at, charts.grain())}: ${charts.name(error.process)}`,
    error.asked && `It asked for ${formatBytes(error.asked)}`,
    ...error.holders.map(([process, bytes]) => `${formatBytes(bytes)}: ${charts.name(process)}`),
    error.others && `${formatBytes(error.others)}: other processes`,
    error.unexplained && `${formatBytes(error.unexplained)}: unexplained`,
    `${formatBytes(error.own)}: its own`,
    error.free !== undefined && `${formatBytes(error.free)}: free`,
  );
  shape(svg, "path", { d: `M${x} ${top}V${height}M${x - 5} ${top}h10l-5 9z`, class: "error" });
  shape(svg, "rect", { x: x - 6, y: top, width: 12, height: height - top, class: "target" }).describe = describe;
}
