// The history: all GPUs stacked by GPU, one GPU stacked by process, or one process.

const HISTORY_PLOTS = [
  { title: "Busy", unit: "share", cap: 1 },
  { title: "Launches a second", unit: "number" },
  { title: "Syncs a second", unit: "number", height: 70 },
  { title: "Processes waiting", unit: "number", height: 70 },
];

function grouped(histories, key) {
  const groups = new Map();
  for (const history of histories) {
    if (!groups.has(history[key])) groups.set(history[key], []);
    groups.get(history[key]).push(history);
  }
  return [...groups];
}

const byGpu = (histories) => grouped(histories, "gpu").sort(([a], [b]) => collator.compare(a, b));
const seriesOf = (histories) => histories.map(({ steps }) => steps);

// Its value is "" for all GPUs, a GPU's name, or a process's id.
function historyChooser(charts) {
  const option = (value, text) => element("option", { value }, cut(text, 60));
  const gpus = byGpu(charts.data.histories), processes = grouped(charts.data.histories, "process");
  const chooser = element("select", { ariaLabel: "Show", onchange: () => charts.draw() },
    ...(gpus.length > 1 ? [option("", "All GPUs")] : []),
    ...gpus.map(([name]) => option(name, name)),
    ...(processes.length > 1 ? processes.map(([id]) => option(id, charts.name(id))) : []));
  chooser.hidden = chooser.length === 1;
  document.querySelector("#history .heading").append(chooser);
  return chooser;
}

drawers.history = (charts, parent) => {
  const chooser = (charts.historyChooser ??= historyChooser(charts));
  const choice = chooser.value, isProcess = /^\d+$/.test(choice);
  const choose = (value) => [...chooser.options].some((option) => option.value === `${value}`) && `${value}` !== choice
    ? () => Object.assign(chooser, { value }).onchange()
    : undefined;
  const histories = charts.data.histories.filter(({ gpu, process }) =>
    !choice || (isProcess ? process === Number(choice) : gpu === choice));
  const gpus = byGpu(histories);
  // A process has the colour that it has in that GPU's memory.
  const colourOf = (process) => {
    const index = charts.data.gpus.find(({ name }) => name === choice)?.layers
      .findIndex((layer) => layer.process === process);
    return index >= 0 ? index : undefined;
  };
  const layers = !choice || isProcess
    ? gpus.map(([name, its]) => ({ name, groups: [seriesOf(its)], onclick: choose(name) }))
    : grouped(histories, "process").map(([id, its]) => ({
      name: charts.name(id),
      title: charts.identity(id),
      groups: [seriesOf(its)],
      colour: colourOf(id),
      onclick: choose(id),
    }));
  const usedIn = (index, some = histories) =>
    some.some(({ steps }) => steps.some((step) => step[index + 2] !== 0));
  const busyGpus = Math.max(gpus.filter(([, its]) => usedIn(0, its)).length, 1);
  const plots = HISTORY_PLOTS.map((plot, index) => ({ ...plot, hidden: !usedIn(index) }));
  if (busyGpus > 1) Object.assign(plots[0], { title: "GPUs busy", unit: "number" });
  drawPlots(charts, parent, plots, layers, busyGpus);
};
