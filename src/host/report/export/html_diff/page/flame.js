// The differential flame graph, root on top. A box's colour is the change of its call and callees.
{
  const ROW = 22, NARROWEST = 0.002, MOST_BOXES = 3000;
  const WIDTHS = {both: call => call.expected + call.actual, old: call => call.expected, new: call => call.actual};
  const flame = byId("diff-flame");

  const calls = data.calls.map((call, index) => ({...call, index, children: []}));
  const top = calls[0];
  for (const call of calls) {
    call.parent = call === top ? null : calls[call.parent];
    call.parent?.children.push(call);
  }
  for (const call of calls) call.children.sort((a, b) => WIDTHS.both(b) - WIDTHS.both(a));

  let view, boxes = new Map();

  /** The address holds the whole view. Whatever is malformed there has its default. */
  function readAddress() {
    const fields = new URLSearchParams(location.hash.slice(1));
    const callIn = name => /^\d+$/.test(fields.get(name)) && calls[Number(fields.get(name))] || top;
    const width = Object.keys(WIDTHS).find(name => name === fields.get("width")) ?? "both";
    view = {width, zoom: callIn("zoom"), call: callIn("call")};
  }

  /** A step with the arrow keys is not worth an entry in the history. */
  function go(changes, isStep = false) {
    const {width, zoom, call} = Object.assign(view, changes);
    const address = `#${new URLSearchParams({width, zoom: zoom.index, call: call.index})}`;
    if (address !== location.hash) location[isStep ? "replace" : "assign"](address);
    draw();
  }

  function describe(call) {
    byId("diff-detail").textContent = [
      `${call.name}: ${call.change}${call.noise ? " (within noise)" : ""}`, `old ${call.old}`, `new ${call.new}`,
      call.moved && "old calls are counted where the new run has them"].filter(Boolean).join(" · ");
  }

  /** A call that doubled or halved has the full colour. */
  function shade(call) {
    const part = (call.actual - call.expected) / Math.max(call.actual, call.expected);
    if (call.noise || !part) return "var(--same)";
    const strength = Math.round(100 * Math.min(0.15 + 1.7 * Math.abs(part), 1));
    return `color-mix(in srgb, var(--${part > 0 ? "more" : "less"}) ${strength}%, var(--same))`;
  }

  function addBox(call, left, width, row, isAbove) {
    boxes.set(call, html("button", {
      class: isAbove ? "above" : null,
      style: `left: ${100 * left}%; width: ${100 * width}%; top: ${row * ROW}px; background: ${shade(call)}`,
      tabindex: -1,
      title: call.name,
      "aria-label": `${call.label}, ${call.change}${call.noise ? ", within noise" : ""}`,
      onclick: () => go({zoom: call, call}),
      onmouseenter: () => describe(call),
      onfocus: () => describe(call),
    }, width < 0.02 ? "" : call.noise ? call.label : `${call.label} ${call.change}`));
  }

  /** Row by row, so that the limit on boxes cuts only the deepest. Returns the number of rows. */
  function layOut(zoom, size) {
    const above = [];
    for (let call = zoom.parent; call; call = call.parent) above.unshift(call);
    above.forEach((call, row) => addBox(call, 0, 1, row, true));
    const queue = [[zoom, 0, above.length]];
    for (const [call, start, row] of queue) {
      addBox(call, start, size(call) / size(zoom), row, false);
      let left = start;
      for (const child of call.children) {
        if (size(child) / size(zoom) < NARROWEST || queue.length === MOST_BOXES) continue;
        queue.push([child, left, row + 1]);
        left += size(child) / size(zoom);
      }
    }
    return queue.at(-1)[2] + 1;
  }

  function draw() {
    const size = WIDTHS[view.width], hadFocus = flame.contains(document.activeElement);
    byId("diff-width").value = view.width;
    boxes = new Map();
    flame.style.height = `${size(top) ? ROW * layOut(size(view.zoom) ? view.zoom : top, size) : 0}px`;
    flame.replaceChildren(...boxes.values());
    const call = boxes.has(view.call) ? view.call : top, box = boxes.get(call);
    if (!box) {
      byId("diff-detail").textContent = "Nothing was measured here.";
      return;
    }
    describe(call);
    box.tabIndex = 0;
    box.setAttribute("aria-current", "true");
    if (hadFocus) box.focus();
    reveal(box);
  }

  const drawnChildren = call => call?.children.filter(child => boxes.has(child)) ?? [];
  const beside = step => call => drawnChildren(call.parent)[drawnChildren(call.parent).indexOf(call) + step];

  function move(next) {
    const [from] = [...boxes].find(([, box]) => box === document.activeElement);
    const call = next(from);
    if (call) go({call}, true);
  }

  flame.addEventListener("keydown", onKeys({
    ArrowUp: () => move(call => call.parent),
    ArrowDown: () => move(call => drawnChildren(call)[0]),
    ArrowLeft: () => move(beside(-1)),
    ArrowRight: () => move(beside(1)),
  }));
  const reset = () => go({width: "both", zoom: top, call: top});
  document.addEventListener("keydown", onKeys({Escape: reset}));
  byId("diff-reset").addEventListener("click", reset);
  byId("diff-width").addEventListener("change", event => go({width: event.target.value}));
  byId("diff-changes").addEventListener("click", event => {
    const call = calls[event.target.dataset.call];
    if (!call) return;
    go({call, zoom: call, width: WIDTHS[view.width](call) ? view.width : "both"});
    boxes.get(call)?.focus();
  });
  addEventListener("hashchange", () => {
    const before = view;
    readAddress();
    if (Object.keys(view).some(key => view[key] !== before[key])) draw();
  });

  const key = (colour, words) => [html("i", {style: `background: var(--${colour})`}), words];
  byId("diff-legend").append(...key("less", "less"), ...key("same", "within noise"),
                             ...key("more", data.scales ? "excess" : "more"));
  byId("diff-flame-note").textContent = "Click or Enter zooms, the arrow keys move, and Escape resets." +
    (data.left_out.calls ? ` Small or very deep calls count in their callers: ${count(data.left_out.calls)} in all.` : "");
  readAddress();
  draw();
}
