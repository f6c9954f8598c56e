
// Every string of the data is HTML, in which users' text is already escaped.
const root = document.getElementById("veris"), dialog = root.querySelector("dialog");
const { html, views: records } = JSON.parse(document.getElementById("veris-data").textContent);
const views = records.map(([owner, name, state, took, size, message, label, rivals, time, memory, body], index) => ({
  owner: html[owner], name: html[name], state: html[state], took: html[took], size: html[size], message: html[message],
  label, rivals, time, memory, body, index, link: `#case-${index + 1}`,
}));
const viewAt = (hash) => views[/^#case-(\d+)$/.exec(hash)?.[1] - 1];
const hasFailed = (view) => !["AC", "unchecked", "pass", "skip"].includes(view.state);
const stateOf = (view) => ({ pass: "passed", fail: "failed", skip: "skipped" })[view.state] ?? view.state;
const badge = (view) => `<span class="badge ${view.state}">${stateOf(view)}</span>`;
const asText = (markup) => (markup.includes("&") ? Object.assign(document.createElement("p"), { innerHTML: markup }).textContent : markup);
const describe = (view) => asText([`${view.name}: ${stateOf(view)}`, view.took, view.owner].filter(Boolean).join(", "));

function drawCase(place, view) {
  const facts = [view.owner, view.label && `${view.label} in the grid`, view.took, view.size];
  const rivals = views.filter((other) => view.rivals && other.rivals === view.rivals && other.name === view.name && other !== view);
  const links = rivals.map((other) => `<a class="${other.state}" href="${other.link}">${stateOf(other)} ${other.owner}</a>`);
  place.innerHTML = `<header>${badge(view)}<h2 ${dialog.contains(place) ? 'id="case-title"' : ""}>${view.rivals ? "Case " : ""}${view.name}</h2>
    <p>${facts.filter(Boolean).join(" · ")}</p></header>${view.body.map((part) => html[part]).join("")}
    ${links.length ? `<h4>The other solutions on this case</h4><nav class="cells named">${links.join("")}</nav>` : ""}`;
  for (const box of place.querySelectorAll(".diff > div")) {
    const first = box.querySelector("mark, .absent");
    if (first) box.scrollTop = first.offsetTop - box.clientHeight / 3;
  }
}

// The address says which case is open, so Back closes it, and a case can be linked to.
const turns = {
  previous: (view) => views[view.index - 1],
  next: (view) => views[view.index + 1],
  failure: (view) => views.find((other) => other.index > view.index && hasFailed(other)),
};

function follow() {
  const view = viewAt(location.hash);
  if (!view) return dialog.close();
  if (!dialog.open) dialog.showModal();
  drawCase(dialog.lastElementChild, view);
  for (const [name, turn] of Object.entries(turns)) dialog.querySelector(`[data-go=${name}]`).disabled = !turn(view);
  if (!dialog.contains(document.activeElement) || document.activeElement.disabled) dialog.lastElementChild.focus();
  dialog.scrollTop = 0;
}

function open(view) {
  if (!view) return;
  if (dialog.open) history.replaceState(history.state, "", view.link);
  else history.pushState({ hasOverviewBehind: true }, "", view.link);
  follow();
}

function close() {
  if (history.state?.hasOverviewBehind) return history.back();
  history.replaceState(null, "", location.href.split("#")[0]);
  follow();
}

const go = (name) => (name === "back" ? close() : open(turns[name](viewAt(location.hash))));

root.addEventListener("click", (event) => {
  const link = event.target.closest("a"), button = event.target.closest("[data-go]");
  if (button) go(button.dataset.go);
  else if (event.target === dialog) close();
  else if (link && viewAt(link.hash) && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    open(viewAt(link.hash));
  }
});
root.addEventListener("keydown", (event) => {
  const turn = { ArrowLeft: "previous", ArrowRight: "next" }[event.key];
  const isPlain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
  if (dialog.open && turn && isPlain && !event.target.matches("pre")) go(turn);
  else moveByKey(event);
});
dialog.addEventListener("cancel", (event) => { event.preventDefault(); close(); });
addEventListener("popstate", follow);

function resultRow(view) {
  const cells = [badge(view), view.owner, `<a href="${view.link}">${view.name}</a>`, view.took, view.size, view.message];
  return {
    keys: [stateOf(view), view.owner, view.name, view.time, view.memory, view.message],
    words: () => asText(`${stateOf(view)} ${view.owner} ${view.name} ${view.message}`).toLowerCase(),
    draw: () => Object.assign(document.createElement("tr"), { innerHTML: `<td>${cells.join("<td>")}` }),
  };
}

// Our part takes the whole page. All else, whatever it is, goes into a box at the end once it has been parsed.
document.documentElement.classList.add("has-veris");
document.body.prepend(root);
document.title = `${root.querySelector("h1").textContent} · veris`;
addEventListener("DOMContentLoaded", () => {
  root.querySelector("#from-pytest > div").append(...[...document.body.children].filter((child) => child !== root));
  for (const link of root.querySelectorAll(":is(.cells, .matrix td, .chart div) > a")) {
    const view = viewAt(link.getAttribute("href"));
    if (view) link.title = link.ariaLabel = describe(view);
  }
  for (const grid of root.querySelectorAll("[data-keys]")) oneTabStop(grid);
  for (const section of root.querySelectorAll(".listing:not(#all)")) listing(section, rowsOf(section));
  const all = root.querySelector("#all");
  all.classList.toggle("of-one", views.every((view) => view.owner === views[0].owner));
  const urgency = (view) => hasFailed(view) + (view.state === "fail");
  listing(all, views.toSorted((a, b) => urgency(b) - urgency(a)).map(resultRow), 25);
  for (const place of root.querySelectorAll("[data-view]")) drawCase(place, views[place.dataset.view - 1]);
  follow();
});
