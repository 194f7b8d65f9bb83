// The kernels and copies, and the host's lines that kept the GPU idle.

const GPU_IDLE_ROWS = 10;

function gpuCard(title, hint, heading, rows, rest) {
  return card(null, title, hint, html("div", {class: "scroller"}, html("table", {"aria-label": title}, heading, rows), leftOut(rest, "rows")));
}

function gpuLosses({dropped, untimed, unplaced}) {
  return [[dropped, "dropped"], [untimed, "without times"], [unplaced, "of unknown launches"]]
      .filter(([number]) => number).map(([number, what]) => `; records ${what}: ${count(number)}`).join("");
}

function drawGpu() {
  const gpu = report.gpu;
  if (!gpu || !(gpu.work.length || gpu.dropped)) return;
  const siteCell = row => html("td", {class: "wide"}, frameLabel(row.site));
  const work = gpu.work.map(row => html("tr", {},
      numberCell(seconds(row.seconds), shareBar(row.seconds, gpu.seconds || 1)), numberCell(seconds(row.wait_seconds)),
      numberCell(count(row.launches + row.copies)), numberCell(row.bytes ? bytes(row.bytes) : ""),
      html("td", {}, cut(row.name, 80)), siteCell(row)));
  const idle = gpu.idle.slice(0, GPU_IDLE_ROWS).map(row => html("tr", {},
      numberCell(seconds(row.seconds), shareBar(row.seconds, gpu.idle_seconds)), siteCell(row)));
  const totals = `${seconds(gpu.seconds)}, for which the host waited ${seconds(gpu.wait_seconds)}; whole run`;
  const idleness = (gpu.dropped || gpu.untimed ? "at most " : "") + seconds(gpu.idle_seconds);
  byId("profile").after(
      gpuCard("GPU work", totals + gpuLosses(gpu),
              headingRow(" time", " waited", " count", " bytes", "kernel or copy", "started from"), work, gpu.work_left_out),
      ...idle.length ? [gpuCard("GPU idle", `${idleness}, by what the host was doing`,
                                headingRow(" time", "line"), idle, gpu.idle.length + (gpu.idle_left_out ?? 0) - idle.length)] : []);
}
