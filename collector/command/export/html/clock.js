// The time of day, in the zone of the host that wrote the page. Times are ns from the axis's start.

const [SECOND, MINUTE, HOUR, DAY] = [1e9, 60e9, 3600e9, 86400e9];
const TICK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
].sort((a, b) => a - b);

// The least of 1, 2 and 5 times a power of ten that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

function tickStep(least) {
  if (least < SECOND) return roundStep(Math.max(least, 1));
  return TICK_STEPS.find((step) => step >= least) ?? roundStep(Math.max(least / DAY, 1)) * DAY;
}

class Clock {
  constructor({ startSecond, startNs, zones, end }) {
    this.end = end;
    this.firstDay = Math.floor(startSecond / 86400);
    // `shift` turns a time into the local one, counted from the midnight that opens firstDay.
    this.zones = zones.map(([second, ahead, name]) => ({
      from: (second - startSecond) * SECOND - startNs,
      shift: ((startSecond % 86400) + ahead) * SECOND + startNs,
      ahead,
      name,
    }));
  }

  zone(ns) {
    return this.zones.findLast(({ from }) => from <= ns) ?? this.zones[0];
  }

  local(ns) {
    return Math.round(ns) + this.zone(ns).shift;
  }

  // "Fri 1 Jan 2027", or its first words.
  date(ns, words = 4) {
    const day = new Date((this.firstDay + Math.floor(this.local(ns) / DAY)) * 86400e3);
    const [weekday, number, month, year] = day.toUTCString().split(/,? /);
    return [weekday, Number(number), month, year].slice(0, words).join(" ");
  }

  // With the digits that it takes to tell apart times that are `grain` apart.
  time(ns, grain) {
    const ofDay = ((this.local(ns) % DAY) + DAY) % DAY;
    const whole = new Date(Math.floor(ofDay / SECOND) * 1000).toISOString().slice(11, 19);
    if (grain >= SECOND) return grain >= MINUTE ? whole.slice(0, 5) : whole;
    const decimals = Math.min(Math.ceil(Math.log10(SECOND / grain) - 1e-9), 9);
    return `${whole}.${String(ofDay % SECOND).padStart(9, "0").slice(0, decimals)}`;
  }

  spansDays() {
    return this.date(0) !== this.date(this.end);
  }

  instant(ns, grain) {
    return `${this.spansDays() ? `${this.date(ns, 3)} ` : ""}${this.time(ns, grain)} ${this.zone(ns).name}`;
  }

  range(from, to) {
    const isRound = [from, to].every((ns) => this.local(ns) % SECOND === 0);
    const grain = Math.max((to - from) / 10, isRound ? SECOND : 1);
    const isOneDay = this.date(from) === this.date(to) && this.zone(from) === this.zone(to);
    if (!isOneDay) return `${this.instant(from, grain)} to ${this.instant(to, grain)}`;
    return this.instant(from, grain).replace(/ \S+$/, (zone) => ` to ${this.time(to, grain)}${zone}`);
  }

  // The first day in view, and the zone: "CET (UTC+01:00)".
  caption(from, to) {
    const { name, ahead } = this.zone(from);
    const offset = `UTC${ahead < 0 ? "−" : "+"}${new Date(Math.abs(ahead) * 1000).toISOString().slice(11, 16)}`;
    const later = this.zone(to).name === name ? "" : `, then ${this.zone(to).name}`;
    return [this.date(from), `${name}${name === "UTC" ? "" : ` (${offset})`}${later}`];
  }

  // Round local times. Under one is its day if that is new, or in a short run the time since the start.
  ticks(from, to, pixels) {
    const perPixel = (to - from) / Math.max(pixels, 1);
    const step = tickStep(perPixel * Math.max(84, this.time(0, perPixel * 84).length * 9));
    const ticks = [];
    let day = this.date(from);
    for (const zone of this.zones)
      for (let n = Math.ceil((Math.max(from, zone.from) + zone.shift) / step); ticks.length < 100; n++) {
        const ns = n * step - zone.shift;
        if (ns > to || this.zone(ns) !== zone) break;
        if (ticks.length && ns - ticks.at(-1).ns < step * 0.7) continue;
        const isNewDay = day !== (day = this.date(ns));
        const since = this.end < HOUR && step >= 1e6 ? `+${formatTime(ns)}` : "";
        ticks.push(step >= DAY
          ? { ns, label: this.date(ns, 3) }
          : { ns, label: this.time(ns, step), below: isNewDay ? this.date(ns, 3) : since });
      }
    return ticks;
  }
}
