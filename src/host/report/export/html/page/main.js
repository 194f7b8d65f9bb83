// The controls, and the first drawing.

const LEAST_SMALL_SHARE = 0.001;

function drawPictures() {
  paintings.clear();
  drawTracks();
  drawRows();
  drawMatrix();
}

/** The options that make `heddle report` give the figures that are shown. */
function filterWords() {
  const {step, ranks, physical, from_seconds: from, to_seconds: to} = report.filter;
  const [first, end] = choice.period ?? [0, slicing.count];
  const options = {step, metric: choice.metric.name === "time" ? null : choice.metric.name, ranks: choice.group.ranks ?? ranks,
                   from: first ? sliceStart(first) : from, to: end < slicing.count ? sliceStart(end) : to};
  return [...Object.entries(options).flatMap(([name, value]) => value ? [`--${name}`, value] : []), ...physical ? ["--physical"] : []];
}

function drawControls() {
  const matched = matchedTotal();
  byId("metric").value = choice.metric.name;
  byId("ranks").value = data.groups.indexOf(choice.group);
  if (byId("search").value !== choice.search) byId("search").value = choice.search;
  byId("period").hidden = !choice.period;
  byId("period").textContent = choice.period ? `${seconds(sliceStart(choice.period[0]))} to ${seconds(sliceEnd(choice.period[1]))} ×` : "";
  byId("total").textContent = `${costOf(root.total)} in all`;
  byId("matches").textContent = !choice.search.trim() ? "" : matched ? `matches: ${costOf(matched)} (${shareOf(matched)})` : "no match";
  const small = calls.reduce((sum, call) => call.fn === SMALL_CALLS ? sum + call.self : sum, 0);
  byId("command-lead").textContent = small < LEAST_SMALL_SHARE * root.total || !small ? "The same as text:"
    : `${shareOf(small)} is summed as [small calls], so a function or line may have more than is shown. The exact figures:`;
  byId("command").textContent = ["heddle report REC --view", isBottomUp() ? "flat" : "tree", ...filterWords()].join(" ");
}

function redraw(changed) {
  const any = (...keys) => keys.some(key => changed.has(key));
  if (any("metric", "group", "period")) sumProfile();
  if (any("metric", "group", "period", "tree")) plantTree();
  if (any("open")) drawOpenFindings();
  if (any("rows")) drawRows();
  if (any("group", "sort")) drawMpiCalls();
  if (any("group")) {
    drawTracks();
    drawMatrix();
  }
  findMarked(lineOf(leadingFinding?.where));
  drawControls();
  drawTimeMarks();
  // Each returns its current element. Scrolling to them last spares the browser two layouts.
  const keepsFlame = !any("metric", "group", "period", "search", "zoom", "call", "line");
  for (const current of [keepsFlame ? null : drawFlame(), drawTree(), drawSource()]) {
    if (current) reveal(current);
  }
}

/** Goes through the matches from the costliest down. */
function chooseNextMatch() {
  const matches = calls.filter(call => call.total && isMatch(call.fn)).sort((a, b) => b.total - a.total);
  if (matches.length) choose({call: matches[(matches.indexOf(choice.call) + 1) % matches.length], line: null, zoom: root});
}

/** Each press undoes one narrowing. */
function widen() {
  const keys = [...document.activeElement === byId("search") ? ["search"] : [], "zoom", "search", "period", "group"];
  const key = keys.find(key => choice[key] !== DEFAULTS[key]);
  if (key) choose({[key]: DEFAULTS[key]});
}

function buildControls() {
  const groupName = group => !group.ranks ? "all" : isJoined(group) ? groupLabel(group) : cut(group.ranks, 24);
  byId("metric").append(...data.metrics.map(({name, words}) => html("option", {value: name}, name === words ? name : `${name}: ${words}`)));
  byId("ranks").append(...data.groups.map((group, i) => html("option", {value: i}, groupName(group))));
  byId("ranks").addEventListener("change", event => choose({group: data.groups[event.target.value]}));
  byId("metric").addEventListener("change", event => choose({metric: data.metrics[event.target.selectedIndex]}));
  byId("search").addEventListener("input", event => adjust({search: event.target.value}));
  byId("search").addEventListener("keydown", onKeys({Enter: chooseNextMatch}));
  byId("period").addEventListener("click", () => choose({period: null}));
  byId("reset").addEventListener("click", () => choose(DEFAULTS));
  document.addEventListener("keydown", event => {
    onKeys({Escape: widen, "/": event.target === byId("search") ? null : () => byId("search").focus()})(event);
  });
  for (const legend of document.querySelectorAll(".legend.states")) legend.append(...data.states.flatMap(({key, label}) => swatch(key, label)));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPictures);
  addEventListener("popstate", () => show(choiceIn(location.hash)));
}

buildTime();
buildMatrix();
drawViews();
drawGpu();
drawVerdict();
drawAccount();
drawStuck();
buildControls();
views.push(redraw);
show(choiceIn(location.hash), true);
