// A table that sorts and filters. A row has `keys` to sort by, `words` to search, and `draw`, which gives its element.
function listing(section, rows, step = Infinity) {
  const [body, search, status, more] = ["tbody", "input", "[role=status]", "footer button"].map((x) => section.querySelector(x));
  const headings = [...section.querySelectorAll("thead th")];
  const { compare } = new Intl.Collator("en", { numeric: true });
  let most = step;

  function draw() {
    const words = (search?.value ?? "").toLowerCase().split(" ");
    const found = search?.value ? rows.filter((row) => words.every((word) => row.words().includes(word))) : rows;
    body.replaceChildren(...found.slice(0, most).map((row) => row.draw()));
    if (status) status.textContent = `${Math.min(most, found.length).toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    if (more) more.hidden = found.length <= most;
    oneTabStop(body.parentElement);
  }

  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const each of headings) each.ariaSort = each !== heading ? null : sign > 0 ? "ascending" : "descending";
    rows.sort(({ keys: { [column]: a } }, { keys: { [column]: b } }) => sign * (typeof a === "number" ? a - b : compare(a, b)));
    draw();
  }));
  search?.addEventListener("input", draw);
  more?.addEventListener("click", () => { most *= 4; draw(); });
  draw();
}

function rowsOf(section) {
  return [...section.querySelector("tbody").rows].map((row) => ({
    keys: [...row.cells].map((cell) => (cell.dataset.key ? Number(cell.dataset.key) : cell.textContent)),
    words: () => row.textContent.toLowerCase(),
    draw: () => row,
  }));
}
