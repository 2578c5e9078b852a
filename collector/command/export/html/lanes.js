// Holds and waits: a lane for each job, under each lock and under each GPU's room or free VRAM.

const LANE_HEIGHT = 20;

drawers.lanes = (charts, parent) => {
  const { groups } = charts.data;
  const rows = groups.reduce((sum, group) => sum + 1 + group.lanes.length, 0);
  const svg = charts.addPlot(parent, rows * LANE_HEIGHT + 4, "Who held and who waited");
  let y = 0;
  for (const group of groups) {
    shape(svg, "text", { x: 0, y: y + 14, class: "strong" }, cut(group.name, charts.width / 8))
      .describe = () => group.path;
    y += LANE_HEIGHT;
    for (const lane of group.lanes.sort((a, b) => a.process - b.process)) {
      const more = lane.processes > 1 ? ` +${lane.processes - 1}` : "";
      charts.addLabel(svg, 10, y + 14, lane.process, more).describe = () =>
        lines(charts.identity(lane.process), more && `${lane.processes} processes, one after another`);
      for (const kind of ["wait", "hold"]) drawSpans(charts, svg, group, kind, lane[kind], y);
      y += LANE_HEIGHT;
    }
  }
};

// A span that would add no pixel to those before it is left out until the view is closer.
function drawSpans(charts, svg, group, kind, spans, y) {
  let covered = -Infinity;
  for (const [start, duration, unfinished, process, holder, reason] of spans) {
    if (start > charts.to || start + duration < charts.from) continue;
    const x = charts.x(start);
    const width = Math.max(charts.x(start + duration) - x, 1.5);
    if (x + width < covered + 1 && !unfinished) continue;
    covered = x + width;
    const inset = kind === "wait" ? 6 : 2;
    const box = { x, width, y: y + inset, height: LANE_HEIGHT - 2 * inset, rx: 1.5 };
    shape(svg, "rect", { ...box, class: unfinished ? `${kind} unfinished` : kind }).describe = () => lines(
      `${charts.name(process)} ${kind === "hold" ? "held it" : "waited"} for ${formatTime(duration)}`,
      `From ${charts.clock.instant(start, charts.grain())}`,
      kind === "wait" && `${group.memory ? "Largest holder" : "Holder"}: ${charts.name(holder)}`,
      reason,
      unfinished && "Not over when last seen",
    );
  }
}
