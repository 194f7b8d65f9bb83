// The controls, and the first drawing.

function drawPictures() {
  drawTimeline();
  drawMatrix();
}

function redraw(changes) {
  if ("metric" in changes || "band" in changes) {
    sumProfile();
    if (!choice.call.total) Object.assign(choice, {call: hottestCall(), site: null});
    plantTree();
    drawPictures();
  }
  byId("metric").value = choice.metric;
  byId("ranks").value = choice.band;
  byId("total").textContent = `${costOf(root.total)} in all`;
  const matched = matchedTotal();
  byId("matches").textContent = !choice.search ? "" : matched ? `matches: ${costOf(matched)} (${shareOf(matched)})` : "no match";
  drawFlame();
  drawTree();
  drawSource();
}

/** Goes through the matches from the costliest down. */
function chooseNextMatch() {
  const matches = calls.filter(call => call.total && isMatch(call.fn)).sort((a, b) => b.total - a.total);
  if (matches.length) choose({call: matches[(matches.indexOf(choice.call) + 1) % matches.length], site: null, zoom: root});
}

function buildControls() {
  if (data.quantity) byId("metric").replaceChildren(html("option", {value: choice.metric}, data.quantity));
  const bands = data.bands.length > 1 ? data.bands : [];
  byId("ranks").append(html("option", {value: -1}, "all"), ...bands.map(({ranks}, i) => html("option", {value: i}, ranks)));
  byId("ranks").addEventListener("change", event => choose({band: Number(event.target.value)}));
  byId("metric").addEventListener("change", event => choose({metric: event.target.value}));
  byId("search").addEventListener("input", event => choose({search: event.target.value.trim().toLowerCase()}));
  byId("search").addEventListener("keydown", onKeys({Enter: chooseNextMatch}));
  document.addEventListener("keydown", event => {
    if (event.target !== byId("search")) onKeys({"/": () => byId("search").focus()})(event);
  });
  for (const legend of document.querySelectorAll(".legend")) {
    legend.append(...data.states.flatMap(({key, label}) =>
        [html("span", {}, html("i", {style: `background: var(--${key})`}), label), " "]));
  }
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPictures);
}

sumProfile();
drawVerdict();
drawSteps();
drawStuck();
drawMpiCalls();
drawGpu();
drawQuality();
buildControls();
buildTimeline();
buildMatrix();
views.push(redraw);
choose({band: -1, call: hottestCall(), zoom: root});
