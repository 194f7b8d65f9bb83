// The answer in words, the findings, and the table of changes. Each of this page's scripts is a
// block, so that its names cannot clash with those that all pages share.
{
  const more = (number, noun) => `${count(number)} more ${noun}${number === 1 ? "" : "s"}: see heddle diff --json.`;
  const withCode = text => text.split("`").map((part, i) => i % 2 ? html("code", {}, part) : part);

  document.title = `heddle diff: ${data.headline}`;
  byId("diff-headline").textContent = data.headline;
  byId("diff-lead").textContent = data.lead ?? "";
  byId("diff-runs").append(...["old", "new"].map((label, i) => html("li", {}, html("b", {}, label), " ", data.runs[i])));

  byId("diff-findings-card").hidden = !data.findings.length;
  byId("diff-findings").append(...data.findings.map(finding =>
    html("li", {class: finding.came ? "came" : finding.went ? "went" : null},
         html("b", {}, `${finding.label}: `), finding.words,
         finding.cure ? html("p", {class: "diff-aside"}, "Cure: ", withCode(finding.cure)) : null)));
  if (data.left_out.findings) byId("diff-findings").append(html("li", {}, more(data.left_out.findings, "finding")));

  function changeRow(change) {
    const end = 100 * Math.abs(change.excess / data.changes[0].excess);
    const colour = change.noise ? "same" : change.excess > 0 ? "more" : "less";
    return html("tr", {class: change.noise ? "noise" : null},
      numberCell(change.change, `background: linear-gradient(to left, var(--${colour}) ${end}%, transparent ${end}%)`),
      numberCell(change.old), numberCell(change.new),
      html("td", {class: "path"}, change.path.slice(0, -1).map(name => `${name} > `).join(""),
           html("button", {"data-call": change.call, title: "Show in the flame graph"}, change.path.at(-1))),
      html("td", {class: "note"}, change.note));
  }

  byId("diff-caption").textContent = data.caption;
  if (data.changes.length) {
    byId("diff-changes").append(headingRow(data.scales ? " excess" : " change", " old", " new", "call path", "note"),
                                ...data.changes.map(changeRow));
  }
  byId("diff-changes-note").textContent = !data.changes.length ? `No path changed by more than ${data.least}.`
    : data.left_out.changes ? more(data.left_out.changes, "change") : "";
}
