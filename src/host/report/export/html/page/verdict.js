// The top of the page, and its plain tables: the verdict, the findings, MPI calls, and notes.

const isFault = finding => finding.class === "fault";

const TITLES = {"handle-leak": "Leaked MPI object", "handle-misuse": "Misused MPI object", "mpi-mismatch": "Wrong use of MPI",
                "cuda-error": "CUDA error"};
const titleOf = kind => Object.hasOwn(TITLES, kind) ? TITLES[kind] : kind.charAt(0).toUpperCase() + kind.slice(1).replaceAll("-", " ");

/** The other messages begin with a title of their own. */
const needsTitle = finding => finding.rule ? finding.rule !== "leak" : finding.kind === "interrupted";

const stepLead = finding => finding.step ? `Step ${finding.step}: ` : "";

function frameLabel(frame) {
  const target = choiceForFrame(frame), name = cut(frame.function, 120);
  const show = () => {
    choose(target);
    byId("source").closest(".card").scrollIntoView({block: "nearest"});
  };
  return [target ? html("button", {class: "link", onclick: show}, name) : name, " ",
          html("span", {class: "place"}, placeOf(frame))];
}

function stackDetails(entry, message, open) {
  const where = entry.stack.find(frame => frame.file) ?? entry.stack[0];
  const label = [ranksLabel(entry.ranks), message, where && `${cut(where.function, 80)} ${placeOf(where)}`];
  if (!where && !message) return null;
  return html("details", {open: open ? "" : null}, html("summary", {}, label.filter(Boolean).join(" · ")),
              html("ol", {class: "stack", start: 0}, entry.stack.map(frame => html("li", {}, frameLabel(frame)))));
}

function findingCard(finding, index) {
  const leads = index === 0 && isFault(finding);
  const message = leads ? finding.message.split("\n").slice(1).join("\n") : finding.message;
  const title = titleOf(finding.kind);
  return html("div", {class: `card finding ${isFault(finding) ? "fault" : ""}`},
              html("p", {}, stepLead(finding), needsTitle(finding) ? html("b", {}, message ? `${title}: ` : title) : null, message),
              !isFault(finding) && finding.cure ? html("p", {}, html("b", {}, "Cure: "), finding.cure) : null,
              stackDetails(finding, "", leads && finding.stack.length <= 12),
              finding.related.map(related => stackDetails(related, related.message, false)));
}

function verdictText() {
  const fault = report.findings.find(isFault);
  if (fault) return stepLead(fault) + fault.message.split("\n")[0];
  if (!root.total) return "Nothing was measured here.";
  if (!data.quantity && choice.metric !== "idle") return report.verdict.headline;
  const {fn} = hottestCall();
  const own = calls.reduce((sum, call) => sum + (call.fn === fn ? call.self : 0), 0);
  return `${fn.short} ${choice.metric === "idle" ? "causes" : "takes"} ${shareOf(own)} of the ` +
         `${data.quantity ?? "idleness"}.`;
}

function figures() {
  const {load_balance: balance, communication} = report.efficiency ?? {};
  const states = data.states.map((state, i) => [state.label, root.states[i]])
                     .filter(([, value]) => !data.quantity && value > root.total / 200)
                     .map(([label, value]) => [label, shareOf(value)]);
  const factors = [["load balance", balance], ["communication efficiency", communication]]
                      .filter(([, value]) => typeof value === "number").map(([label, value]) => [label, percent(value, 1)]);
  const size = report.steps ? ["steps", count(data.step_count)] : ["ranks", count(report.ranks)];
  return [["wall time", seconds(report.wall_seconds)], size, ...factors, ...states,
          ["exit status", String(report.exit ?? "unknown")]];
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
  byId("verdict").textContent = verdictText();
  byId("verdict").classList.toggle("fault", report.findings.some(isFault));
  byId("figures").append(...figures().map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
  byId("findings").append(...report.findings.map(findingCard));
}

function drawSteps() {
  if (!report.steps) return;
  const shares = efficiency => ["parallel", "load_balance", "communication"].map(key => efficiency ? percent(efficiency[key], 1) : "-");
  byId("steps-card").hidden = false;
  byId("steps").append(headingRow(" step", " start", " time", " ranks", " efficiency", " load balance", " communication", " exit", "command"),
    ...report.steps.map(step => html("tr", {},
      ...[String(step.step), seconds(step.start_seconds), seconds(step.wall_seconds), count(step.ranks), ...shares(step.efficiency),
          String(step.exit ?? "-")].map(text => numberCell(text)),
      html("td", {class: "wide"}, cut(step.command.join(" "), 200)))));
}

function drawMpiCalls() {
  if (!report.mpi?.calls.length) return;
  byId("mpi-card").hidden = false;
  byId("mpi-name").textContent = `${report.mpi.implementation} ${report.mpi.version}, whole run`;
  byId("mpi").append(headingRow(" time", " calls", " bytes", "function", "ranks", "called from"),
    ...report.mpi.calls.map(call => html("tr", {},
      numberCell(seconds(call.seconds)), numberCell(count(call.count)), numberCell(bytes(call.bytes)),
      html("td", {}, call.function), html("td", {}, cut(call.ranks, 30)), html("td", {class: "wide"}, frameLabel(call.site)))));
}

function drawQuality() {
  const {total, complete, lost} = report.samples;
  const samples = `${count(total)} samples, ${percent(complete, total)} complete, ${count(lost)} lost. ` +
                  `heddle's handler took ${seconds(report.handler_seconds)}` +
                  (report.monitor_seconds ? `, its thread ${seconds(report.monitor_seconds)}.` : ".");
  byId("quality").append(...[samples, ...report.notices].map(text => html("p", {}, text)));
}
