// pytest-html draws every row again on each click, so a row's details are filled in only while it is open.
customElements.define("veris-details", class extends HTMLElement {
  connectedCallback() {
    const template = document.getElementById(`details-${this.dataset.item}`);
    if (template && !this.closest(".hidden") && !this.firstChild) this.append(template.content.cloneNode(true));
  }
});

function openItem(item) {
  const row = () => document.querySelector(`veris-details[data-item="${CSS.escape(item)}"]`)?.closest("tbody");
  if (!row()) document.querySelectorAll("input.filter:not(:checked)").forEach((box) => box.click());
  if (row()?.querySelector(".extras-row.hidden")) row().querySelector("td").click();
  row()?.scrollIntoView();
}

document.getElementById("veris").addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link) openItem(link.hash.slice(1));
});
addEventListener("load", () => location.hash && openItem(location.hash.slice(1)));
