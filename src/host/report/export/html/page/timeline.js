// Ranks by time. Each period of a row is a small stacked bar of the states, with work at the bottom.

const timeline = data.timeline;
const TIMELINE_LABELS = 16;
const timelineRowHeight = Math.max(4, Math.min(data.matrix ? 110 : 48, Math.floor(288 / timeline.rows.length)));
const timelineColumns = timeline.rows[0]?.percent.work.length ?? 0;
const momentAt = part => timeline.from_seconds + part * (timeline.to_seconds - timeline.from_seconds);

/** The cell of a grid on `canvas` that the pointer is in, as [row, column]. */
function cellAt(event, rows, columns) {
  const box = event.target.getBoundingClientRect();
  const index = (offset, size, cells) => Math.max(0, Math.min(cells - 1, Math.floor(offset / size * cells)));
  return [index(event.clientY - box.top, box.height, rows), index(event.clientX - box.left, box.width, columns)];
}

const toggleBand = band => choose({band: choice.band === band ? -1 : band});

function pickTimelineRow(row) {
  if (!timeline.by_thread) toggleBand(row);
}

function describeMoment([row, column]) {
  const {name, percent: shares} = timeline.rows[row];
  const states = data.states.filter(({key}) => shares[key][column]).map(({key, label}) => `${shares[key][column]}% ${label}`);
  byId("timeline-detail").textContent =
      `${name} at ${seconds(momentAt(column / timelineColumns))}: ${states.join(", ") || "not running"}`;
}

function timelineLabels() {
  const step = timelineRowHeight >= 14 ? 1 : Math.ceil(timeline.rows.length / TIMELINE_LABELS);
  return timeline.rows.map(({name}, row) => html("div", {}, row % step ? "" : timeline.by_thread ? name :
      html("button", {class: "link", onclick: () => pickTimelineRow(row)}, name)));
}

function buildTimeline() {
  if (!timelineColumns) return;
  const rows = timeline.rows.length, height = rows * timelineRowHeight;
  const canvas = html("canvas", {
    width: timelineColumns, height, style: `height: ${height}px`, role: "img", "aria-label": "States over time",
    onmousemove: event => describeMoment(cellAt(event, rows, timelineColumns)),
    onclick: event => pickTimelineRow(cellAt(event, rows, timelineColumns)[0]),
  });
  const ticks = [0, 0.25, 0.5, 0.75, 1].map(part => html("span", {}, seconds(momentAt(part))));
  byId("timeline").append(html("div", {class: "rows", style: `height: ${height}px`}, timelineLabels()), canvas,
                          html("div"), html("div", {class: "axis"}, ticks));
  if (!timeline.by_thread) byId("timeline-detail").textContent = "Click a row to see the call paths of its ranks.";
}

function drawTimeline() {
  const pen = byId("timeline").querySelector("canvas")?.getContext("2d");
  if (!pen) return;
  const barHeight = timelineRowHeight - (timelineRowHeight > 8 ? 2 : 0);
  const colours = data.states.map(({key}) => colourOf(key));
  pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
  timeline.rows.forEach(({percent: shares}, row) => {
    pen.globalAlpha = choice.band < 0 || choice.band === row || timeline.by_thread ? 1 : 0.35;
    const filled = new Array(timelineColumns).fill(0);
    data.states.forEach(({key}, state) => {
      pen.fillStyle = colours[state];
      shares[key].forEach((share, column) => {
        const height = barHeight * share / 100;
        filled[column] += height;
        if (share) pen.fillRect(column, row * timelineRowHeight + barHeight - filled[column], 1, height);
      });
    });
  });
}
