// The top of the page: the verdict, the findings with their evidence, and the account of time.
// And at its foot, the views that the controls do not change.

const words = data.words;
const [leadingFinding] = words.findings;
const LEAST_LISTED_SHARE = 0.005;

const VIEW_TITLES = {loops: "Loops", io: "Files", memory: "Memory", placement: "Placement"};

/** Beside its stacks, the evidence of a kind of advice is in a metric and in a card. */
const EVIDENCE = {
  imbalance: {metric: "idle", card: "time"}, serial: {metric: "idle", card: "time"},
  serialisation: {metric: "idle", card: "time"}, contention: {metric: "idle"},
  communication: {card: "mpi"}, placement: {card: "placement"}, sleep: {card: "time"}, slowdown: {card: "time"},
  paging: {metric: "faults", card: "memory"}, memory: {metric: "resident", card: "memory"},
  io: {metric: "io", card: "io"}, build: {card: "loops"}, loop: {card: "loops"}, leak: {metric: "leaked"},
};

function evidenceLinks(finding) {
  const {metric: name, card: id} = EVIDENCE[finding.kind] ?? {};
  const metric = data.metrics.find(metric => metric.name === name && allRanks.whole[name]), line = lineOf(finding.where);
  const target = byId(`${id}-card`), links = [];
  const link = (text, onclick) => links.push(html("button", {class: "link", onclick}, text));
  if (metric) {
    link(`Profile by ${metric.words}`, () => {
      choose({metric, line, call: null, zoom: root, group: allRanks, period: null});
      byId("flame").closest(".card").scrollIntoView();
    });
  }
  if (target && !target.hidden) link(target.querySelector("h2").textContent, () => target.scrollIntoView());
  return links;
}

const openFindings = () => choice.open.split(",").filter(Boolean).map(Number);

function toggleStacks(index) {
  const open = openFindings();
  choose({open: (open.includes(index) ? open.filter(other => other !== index) : [...open, index]).join(",")});
}

function findingCard(finding, index) {
  const hasStacks = finding.stacks?.length > 0;
  const links = [...hasStacks ? [html("button", {class: "link opener", onclick: () => toggleStacks(index)}, "Stacks")] : [],
                 ...evidenceLinks(finding)];
  return html("div", {class: `card finding ${finding.is_fault ? "fault" : ""}`},
              transcript(finding, "brief", index === 0 && !words.verdict.length ? 1 : 0),
              links.length ? html("p", {class: "evidence"}, html("span", {class: "faint"}, "Evidence:"), links) : null,
              finding.stacks ? null : html("p", {class: "faint"}, "Its stacks are left out: see heddle report --view findings."),
              html("div", {class: "stacks", hidden: ""}));
}

function drawOpenFindings() {
  const open = openFindings();
  byId("findings").querySelectorAll(".finding").forEach((card, index) => {
    const stacks = card.querySelector(".stacks"), opener = card.querySelector(".opener");
    stacks.hidden = !opener || !open.includes(index);
    opener?.setAttribute("aria-expanded", !stacks.hidden);
    if (!stacks.hidden && !stacks.firstChild) stacks.append(...transcript(words.findings[index], "stacks"));
  });
}

function filterText({step, ranks, physical, from_seconds: from, to_seconds: to}) {
  const period = (from || to) && `from ${seconds(from)} to ${to ? seconds(to) : "the end"}`;
  const parts = [step && `step ${step}`, ranksLabel(ranks), period, physical && "physical call paths"].filter(Boolean);
  return parts.length ? ` · only ${parts.join(", ")}` : "";
}

function drawVerdict() {
  const command = cut(report.command.join(" "), 300);
  document.title = `heddle: ${command}`;
  byId("job").append(html("b", {}, "heddle"), " ", html("code", {}, command), filterText(report.filter));
  byId("verdict").textContent = (words.verdict[0] ?? leadingFinding.brief[0])?.text ?? "";
  byId("verdict").classList.toggle("fault", !words.verdict.length);
  byId("ruled-out").append(...transcript(words, "verdict", 1));
  byId("findings").append(...words.findings.map(findingCard), leftOut(words.findings_left_out, "findings") ?? "");
  byId("notes").hidden = !words.notes.length;
  byId("notes").append(...transcript(words, "notes"));
  byId("quality").append(...transcript(words, "samples"));
}

const swatch = (colour, ...label) => [html("span", {}, html("i", {style: `background: var(--${colour})`}), label.flat()), " "];

function drawAccount() {
  const uses = data.uses.map(use => ({...use, seconds: report.time[use.key] ?? 0}));
  const total = uses.reduce((sum, use) => sum + use.seconds, 0);
  const size = data.step_count ? ["steps", count(data.step_count)] : ["ranks", count(report.ranks)];
  const figures = [["wall time", seconds(report.wall_seconds)], size, ["thread time", seconds(total)],
                   ["exit status", String(report.exit ?? "unknown")]];
  byId("figures").append(...figures.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
  byId("account").hidden = !total;
  byId("account").append(...uses.filter(use => use.seconds).map(use => html("div", {
    style: `width: ${100 * use.seconds / total}%; background: var(--use-${use.key})`, title: `${use.label}: ${seconds(use.seconds)}`})));
  byId("account-legend").append(...uses.filter(use => use.seconds / total >= LEAST_LISTED_SHARE).flatMap(use =>
      swatch(`use-${use.key}`, `${use.label} `, html("b", {}, percent(use.seconds, total)), ` (${seconds(use.seconds)})`)));
  byId("facts").append(...transcript(words, "facts"));
}

/** A view without a table has only a line to say that there is nothing. */
function drawViews() {
  const hint = `${report.filter.ranks ? ranksLabel(cut(report.filter.ranks, 40)) : "all ranks"}, whatever is chosen above`;
  if (words.views.steps) {
    byId("account-card").after(card("steps-card", "Steps", "The profile below sums them; export with --step N to see one alone",
                                    transcript(words.views, "steps")));
  }
  byId("views").append(...Object.entries(VIEW_TITLES).filter(([name]) => words.views[name]?.some(block => block.rows))
      .map(([name, title]) => card(`${name}-card`, title, hint, transcript(words.views, name))));
}
