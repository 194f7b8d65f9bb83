// Wall-clock time against ranks. Both axes are logarithmic, so perfect scaling is a straight line.
if (data.sizes) {
  const WIDTH = 520, HEIGHT = 260, LEFT = 64, RIGHT = 24, TOP = 26, BOTTOM = 40;
  const MOST_TICKS = 6, LABEL_ROOM = 44;
  const sizes = [...data.sizes].sort((a, b) => a.ranks - b.ranks);
  const drawn = sizes.filter(size => size.wall_seconds > 0);

  const scale = (least, most, from, to) => value => from + (to - from) * Math.log(value / least) / Math.log(most / least);

  /** Round values from just below `least` to just above `most`. */
  function ticksOver(least, most) {
    const first = Math.floor(Math.log10(least)) - 1, last = Math.ceil(Math.log10(most)) + 1;
    let ticks;
    for (const steps of [[1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8], [1, 2, 5], [1]]) {
      const all = [];
      for (let power = first; power <= last; power++) all.push(...steps.map(step => step * 10 ** power));
      ticks = all.slice(all.findLastIndex(tick => tick < least), all.findIndex(tick => tick > most) + 1);
      if (ticks.length <= MOST_TICKS) break;
    }
    return ticks;
  }

  function plot() {
    const perfect = drawn.filter(size => size.perfect_seconds > 0);
    const times = [...drawn.map(size => size.wall_seconds), ...perfect.map(size => size.perfect_seconds)];
    const ticks = ticksOver(Math.min(...times), Math.max(...times));
    const x = scale(sizes[0].ranks, sizes.at(-1).ranks, LEFT + 12, WIDTH - RIGHT);
    const y = scale(ticks[0], ticks.at(-1), HEIGHT - BOTTOM, TOP);
    const line = (name, points, time) =>
      svg("polyline", {class: name, points: points.map(size => `${x(size.ranks)},${y(size[time])}`).join(" ")});
    const key = (name, left) => [svg("polyline", {class: name, points: `${left},8 ${left + 24},8`}),
                                 svg("text", {x: left + 30, y: 12}, name)];
    const labelled = [];
    for (const {ranks} of sizes) {
      if (!labelled.length || x(ranks) - x(labelled.at(-1)) >= LABEL_ROOM) labelled.push(ranks);
    }
    return svg("svg", {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img",
                       "aria-label": "Wall-clock time against ranks. The table has the same figures."},
      ticks.flatMap(tick => [
        svg("line", {class: "grid", x1: LEFT, x2: WIDTH, y1: y(tick), y2: y(tick)}),
        svg("text", {x: LEFT - 6, y: y(tick) + 4, "text-anchor": "end"}, seconds(tick))]),
      labelled.map(ranks => svg("text", {x: x(ranks), y: HEIGHT - BOTTOM + 18, "text-anchor": "middle"}, count(ranks))),
      svg("text", {x: (LEFT + WIDTH) / 2, y: HEIGHT - 4, "text-anchor": "middle"}, "ranks"),
      key("measured", LEFT),
      perfect.length ? [...key("perfect", LEFT + 110), line("perfect", perfect, "perfect_seconds")] : null,
      line("measured", drawn.filter(size => !size.failed), "wall_seconds"),
      drawn.map(size => svg("circle", {class: size.failed ? "failed" : null, cx: x(size.ranks), cy: y(size.wall_seconds), r: 4},
                            svg("title", {}, `${size.recording}: ${size.time}`))));
  }

  byId("diff-scaling").hidden = false;
  if (drawn.length) byId("diff-plot").append(plot());
  byId("diff-sizes").append(
    headingRow(" ranks", " time", ...data.scales ? [" efficiency"] : [], "recording"),
    ...sizes.map(size => html("tr", {}, numberCell(count(size.ranks)), numberCell(size.time),
                              data.scales ? numberCell(size.efficiency ?? "") : null,
                              html("td", {}, size.recording + (size.failed ? " (FAILED)" : "")))));
  byId("diff-plot-note").textContent = "Both axes are logarithmic." +
    (data.scales ? "" : " With --scaling strong or weak, the plot also shows perfect scaling.");
}
